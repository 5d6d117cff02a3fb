import dalvik.annotation.optimization.CriticalNative;

class Critical {
  /** Its result needs converting, so the stub calls it. It notes where it will return to. */
  @CriticalNative static native boolean noteCaller(int result);
  @CriticalNative static native long mix(int a, long b, double c, int d, int e, int f, int g, int h);
  @CriticalNative static native int isFlagUp();
  @CriticalNative static native int rebound(int value);
  @CriticalNative static native int missing();
  @CriticalNative static native int excluded(int a, int b);
  @CriticalNative static native int takesReference(Object reference);
}

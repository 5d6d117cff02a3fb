import dalvik.annotation.optimization.FastNative;

class Fast implements Api {
  @FastNative public native long caller();
  @FastNative public native Object pick(int which, Object a, Object b, Object c, Object d,
      Object e, Object f);
  @FastNative public native Object churn(int n, int[] first, double x, long p, long q, long r,
      Object last, float y);
  @FastNative public native void run(Runnable task, boolean swallow);
  @FastNative public native Object weakResult(long weak);
  @FastNative public native int makeLocals(int count);
  @FastNative public native void spinUntilFlag();
  @FastNative public native int rebound();
  @FastNative public native int missing();
  @FastNative static native long callerOfStatic();
  @FastNative static native Class<?> ownClass();
  @FastNative static native void burn(int turns);

  public long staticCaller() { return callerOfStatic(); }
  public Class<?> holder() { return ownClass(); }

  @FastNative synchronized native boolean holdsLock();
}

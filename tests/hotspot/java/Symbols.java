import dalvik.annotation.optimization.CriticalNative;

/** The agent is told that all these are critical, but only some have a JavaCritical_ function. */
class Symbols extends Tools {
  static native int jni(int a, int b);
  static native int both(int a, int b);
  static native boolean critical(int a);
  static native int rebound();
  static native int missing();
  @CriticalNative static native int marked(int a, int b);

  static void calls() {
    for (int i = 0; i < 1000; i++) {
      checkEqual(i - 3, jni(i, 3));
      checkEqual(i * 10 + 3, both(i, 3));
      checkEqual(i * 10 + 3, marked(i, 3));
      checkEqual(i % 2 == 1, critical(i % 2));
      checkEqual(10, rebound());
    }
    critical(1);
    check(isInStub(notedCaller()), "a call of a JavaCritical_ function");
    thrown(UnsatisfiedLinkError.class, Symbols::missing);
  }

  public static void main(String[] arguments) {
    calls();
    register(Symbols.class, false, 2);
    checkEqual(2, rebound());
    unregister(Symbols.class);
    calls();
  }
}

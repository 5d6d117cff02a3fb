class Normal implements Api {
  public native long caller();
  public native Object pick(int which, Object a, Object b, Object c, Object d,
      Object e, Object f);
  public native Object churn(int n, int[] first, double x, long p, long q, long r,
      Object last, float y);
  public native void run(Runnable task, boolean swallow);
  public native Object weakResult(long weak);
  public native int makeLocals(int count);
  public native void spinUntilFlag();
  public native int rebound();
  public native int missing();
  static native long callerOfStatic();
  static native Class<?> ownClass();

  public long staticCaller() { return callerOfStatic(); }
  public Class<?> holder() { return ownClass(); }
}

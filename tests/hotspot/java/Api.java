/** The same natives for each kind of stub. The agent is told to link Normal. */
interface Api {
  /** Where the native will return to. */
  long caller();
  long staticCaller();
  Object pick(int which, Object a, Object b, Object c, Object d, Object e, Object f);
  Class<?> holder();
  /** Allocates and checks its arguments. It returns one of them, by a kind of handle, or throws. */
  Object churn(int n, int[] first, double x, long p, long q, long r, Object last, float y);
  void run(Runnable task, boolean swallow);
  Object weakResult(long weak);
  int makeLocals(int count);
  void spinUntilFlag();
  int rebound();
  int missing();
}

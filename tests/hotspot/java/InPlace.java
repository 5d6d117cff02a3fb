import dalvik.annotation.optimization.CriticalNative;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Critical natives read and write new arrays, on several threads, while collections move them. */
class InPlace extends Tools {
  static final int THREADS = 4;

  /** Adds n to each array's last element, and gives their lengths as digits, with 9 for null. */
  @CriticalNative
  static native long touch(byte[] a, int n, long[] b, char[] c, double[] d, int[] e);
  /** How often that ran as its Java_ function. */
  static native long jniCalls();

  // The agent is told that these are critical, but each lacks one of the two functions.
  static native int onlyJni(byte[] bytes);
  static native int onlyCritical(byte[] bytes);
  @CriticalNative static native int onlyJniMarked(byte[] bytes);

  static void call(int n) {
    byte[] a = n % 5 == 0 ? null : new byte[n % 8];
    long[] b = {1, 1L << 40};
    char[] c = new char[1 + n % 3];
    double[] d = n % 7 == 0 ? null : new double[] {0.5};
    int[] e = {1, 2, 3, 4};
    long digits = (a == null ? 9 : a.length) * 10000 + 2000 + c.length * 100 + (d == null ? 94 : 14);
    check(touch(a, n, b, c, d, e) == digits, "the lengths");
    check(a == null || a.length == 0 || a[a.length - 1] == (byte) n, "the bytes");
    check(b[0] == 1 && b[1] == (1L << 40) + n && c[c.length - 1] == (char) n, "the longs and chars");
    check((d == null || d[0] == 0.5 + n) && e[2] == 3 && e[3] == 4 + n, "the doubles and ints");
  }

  static void halfPairs() {
    for (int i = 0; i < 1000; i++) checkEqual(3, onlyJni(new byte[3]));
    for (Runnable call : List.<Runnable>of(() -> onlyCritical(null), () -> onlyJniMarked(null))) {
      String message = thrown(UnsatisfiedLinkError.class, call).getMessage();
      check(message.contains("needs both"), message);
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    int calls = Integer.parseInt(arguments[0]) / THREADS;
    call(1);
    if (arguments.length > 1) halfPairs();
    unregister(InPlace.class);
    call(2);
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      threads.add(start(() -> {
        for (int n = 0; n < calls; n++) call(n);
      }));
    }
    for (Thread thread : threads) thread.join();
    long collections = ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(collector -> collector.getCollectionCount()).sum();
    System.out.println(jniCalls() + " " + collections);
  }
}

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Times natives through Gangway's stubs and through HotSpot's own wrappers. The cases take turns,
 * and each keeps its best round, so that a busy machine treats them alike.
 */
class Benchmark {
  private static final int CALLS = 20_000;

  static native void emptyJni();
  static native void emptyNormal();
  static native void emptyFast();
  static native void emptyCritical();
  static native int intsJni(int a, int b, int c, int d, int e, int f);
  static native int intsNormal(int a, int b, int c, int d, int e, int f);
  static native int intsFast(int a, int b, int c, int d, int e, int f);
  static native int intsCritical(int a, int b, int c, int d, int e, int f);
  static native Object refsJni(Object a, Object b, Object c, Object d, Object e, Object f);
  static native Object refsNormal(Object a, Object b, Object c, Object d, Object e, Object f);
  static native Object refsFast(Object a, Object b, Object c, Object d, Object e, Object f);
  static native int bytesJni(byte[] bytes, int index);
  static native int bytesCritical(byte[] bytes, int index);

  private static void check(boolean isRight) {
    if (!isRight) throw new AssertionError("a native gave a wrong result");
  }

  /** Each case has a loop of its own, so that the native is called directly. */
  private static Map<String, Runnable> cases() {
    Object o = new Object();
    Map<String, Runnable> cases = new LinkedHashMap<>();
    cases.put("empty/hotspot", () -> { for (int i = 0; i < CALLS; i++) emptyJni(); });
    cases.put("empty/normal", () -> { for (int i = 0; i < CALLS; i++) emptyNormal(); });
    cases.put("empty/fast", () -> { for (int i = 0; i < CALLS; i++) emptyFast(); });
    cases.put("empty/critical", () -> { for (int i = 0; i < CALLS; i++) emptyCritical(); });
    cases.put("ints/hotspot", () -> {
      for (int i = 0; i < CALLS; i++) check(intsJni(i, 1, 2, 3, 4, 5) == i + 15);
    });
    cases.put("ints/normal", () -> {
      for (int i = 0; i < CALLS; i++) check(intsNormal(i, 1, 2, 3, 4, 5) == i + 15);
    });
    cases.put("ints/fast", () -> {
      for (int i = 0; i < CALLS; i++) check(intsFast(i, 1, 2, 3, 4, 5) == i + 15);
    });
    cases.put("ints/critical", () -> {
      for (int i = 0; i < CALLS; i++) check(intsCritical(i, 1, 2, 3, 4, 5) == i + 15);
    });
    cases.put("refs/hotspot", () -> {
      for (int i = 0; i < CALLS; i++) check(refsJni(o, o, o, o, o, o) == o);
    });
    cases.put("refs/normal", () -> {
      for (int i = 0; i < CALLS; i++) check(refsNormal(o, o, o, o, o, o) == o);
    });
    cases.put("refs/fast", () -> {
      for (int i = 0; i < CALLS; i++) check(refsFast(o, o, o, o, o, o) == o);
    });
    byte[] bytes = {0, 1, 2, 3, 4, 5, 6, 7};
    cases.put("bytes/hotspot", () -> {
      for (int i = 0; i < CALLS; i++) check(bytesJni(bytes, i & 7) == (i & 7));
    });
    cases.put("bytes/critical", () -> {
      for (int i = 0; i < CALLS; i++) check(bytesCritical(bytes, i & 7) == (i & 7));
    });
    return cases;
  }

  public static void main(String[] arguments) {
    System.load(arguments[0]);
    int rounds = Integer.parseInt(arguments[1]);
    Map<String, Runnable> cases = cases();
    Map<String, Double> best = new LinkedHashMap<>();
    for (int round = 0; round < rounds; round++) {
      cases.forEach((name, loop) -> {
        long start = System.nanoTime();
        loop.run();
        best.merge(name, (System.nanoTime() - start) / (double) CALLS, Math::min);
      });
    }
    best.forEach((name, time) -> System.out.println(name + " " + time));
  }
}

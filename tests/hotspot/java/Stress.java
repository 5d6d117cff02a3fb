import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Calls from several threads, while objects move, callers are deoptimised and natives throw. */
class Stress extends Tools {
  static final int THREADS = 4;
  static final int PICKS = 20;
  static final Object GLOBAL = new Object();
  static final LongAdder calls = new LongAdder();
  static final LongAdder exceptions = new LongAdder();
  static final LongAdder invalidations = new LongAdder();

  /** Compiled code takes its target as a constant, and is deoptimised when that changes. */
  static final MutableCallSite SITE = new MutableCallSite(zero());
  static final MethodHandle ZERO = SITE.dynamicInvoker();

  static MethodHandle zero() {
    return MethodHandles.constant(int.class, 0);
  }

  public static void main(String[] arguments) throws InterruptedException {
    int rounds = Integer.parseInt(arguments[0]) / THREADS / (2 * PICKS + 2) + 1;
    setGlobal(GLOBAL);
    // While one thread binds a method, the calls of others go through HotSpot's wrapper.
    for (Api api : List.of(new Normal(), new Fast())) {
      api.caller();
      round(api, 1);
    }
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      Api api = i % 2 == 0 ? new Normal() : new Fast();
      threads.add(start(() -> {
        for (int n = 1; n <= rounds; n++) round(api, n);
        check(isInStub(api.caller()), "the calls went through stubs");
      }));
    }
    for (Thread thread : threads) thread.join();
    long collections = ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(collector -> collector.getCollectionCount()).sum();
    System.err.println(calls + " " + collections + " " + exceptions + " " + invalidations);
  }

  static void round(Api api, int n) {
    int[] first = {n};
    Object last = new Object();
    try {
      Object result = api.churn(n + (int) ZERO.invokeExact(), first, n + .5, n, n + 1, n + 2, last,
          1.5f);
      check(n % 97 != 0 && result == (n % 4 == 0 ? last : n % 4 == 3 ? GLOBAL : first), "churn");
    } catch (IllegalStateException expected) {
      check(n % 97 == 0, "an exception");
      exceptions.increment();
    } catch (Throwable other) {
      throw new AssertionError(other);
    }
    for (int i = 0; i < PICKS; i++) {
      check(api.pick(6 - i % 2, first, null, first, null, first, last) == (i % 2 == 0 ? last : first),
          "pick");
      check(Critical.mix(0, 0, 0, 0, 0, 0, n, i) == n + i, "mix");
    }
    check(api.holder() == api.getClass() && first[0] == n, "the class");
    if (n % 20_000 == 0) api.run(Stress::upset, false);
    if (n % 5001 == 1) register(api.getClass(), false, 1 + n % 2);
    check((api.rebound() - 1) >>> 1 == 0, "a native that other threads register");
    calls.add(2 * PICKS + 2);
  }

  /** Runs under a stub's frame, so the stub returns to a deoptimised caller. */
  static void upset() {
    SITE.setTarget(zero());
    invalidations.increment();
    System.gc();
    Thread.getAllStackTraces();
  }
}

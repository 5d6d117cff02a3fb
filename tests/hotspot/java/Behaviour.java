import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;

/** What a program can see of linked natives. */
class Behaviour extends Tools {
  /** Enough calls for HotSpot to compile the caller. */
  static final int HOT = 30_000;

  public static void main(String[] arguments) throws Throwable {
    firstCriticalCall();
    for (Api api : List.of(new Normal(), new Fast())) {
      firstCalls(api);
      references(api);
      indirectCalls(api);
      weakResults(api);
      localHandles(api);
      stackTraces(api);
      stackOverflow(api);
      registration(api);
    }
    virtualCalls();
    criticalRegistration();
    leftToHotSpot();
    collectDuringNormalNative();
    collectDuringCriticalLoop();
    asynchronousException();
    stoppedLoops();
    unregistrationAmongCalls();
    unknownConventions();
    System.out.println("passed");
  }

  static boolean criticalIsInStub() {
    checkEqual(1, Critical.noteCaller(2) ? 1 : 0);
    return isInStub(notedCaller());
  }

  static void firstCriticalCall() {
    checkEqual(1234567L + 8, Critical.mix(1, 2, 3, 4, 5, 6, 7, 8));
    criticalIsInStub(); // The first call returns to the adapter, which a stub has called.
    check(criticalIsInStub(), "a critical call");
    check(!Critical.noteCaller(0x100), "only a boolean's low byte counts");
  }

  static void firstCalls(Api api) throws InterruptedException {
    start(() -> check(isInStub(api.caller()), "the first call")).join();
    check(isInStub(api.staticCaller()), "the first static call");
  }

  static void references(Api api) {
    Object[] all = {api, "a", null, "c", "d", null, "f"};
    for (int i = 0; i < HOT; i++) {
      check(api.pick(i % 7, all[1], all[2], all[3], all[4], all[5], all[6]) == all[i % 7], "pick");
      check(api.holder() == api.getClass(), "the class of a static native");
    }
  }

  static void indirectCalls(Api api) throws Throwable {
    check(isInStub((Long) api.getClass().getMethod("caller").invoke(api)), "by reflection");
    var handle = MethodHandles.lookup()
        .findVirtual(Api.class, "caller", MethodType.methodType(long.class));
    check(isInStub((long) handle.invokeExact(api)), "by a method handle");
  }

  static void weakResults(Api api) {
    Object kept = new Object();
    long strong = newWeak(kept);
    long cleared = newWeak(new Object());
    System.gc();
    check(api.weakResult(strong) == kept, "a weak handle as the result");
    check(api.weakResult(cleared) == null, "a cleared handle as the result");
  }

  /** A native's local handles die with its call. */
  static void localHandles(Api api) {
    int[] array = {1};
    var weak = new WeakReference<>(array);
    api.churn(1, array, 1.5, 1, 2, 3, "last", 1.5f);
    array = null;
    checkEqual(100, api.makeLocals(100));
    System.gc();
    check(weak.get() == null, "a local handle outlived its call");
  }

  static void stackTraces(Api api) {
    Runnable failing = () -> {
      System.gc();
      throw new ArithmeticException();
    };
    var trace = thrown(ArithmeticException.class, () -> api.run(failing, false)).getStackTrace();
    checkEqual(api.getClass().getName() + ".run(Native Method)", trace[1].toString());
    check(trace[2].getMethodName().startsWith("lambda$stackTraces"), "the native's caller");
  }

  static void recurse(Api api) {
    api.run(() -> recurse(api), false);
  }

  static int recurseInJava(int depth) {
    return recurseInJava(depth + 1) + 1;
  }

  static void recurseWithLeaves(Api api) {
    api.holder();
    Critical.isFlagUp();
    recurseWithLeaves(api);
  }

  /** Each overflow needs the guard pages that the one before it opened. */
  static void stackOverflow(Api api) {
    for (int i = 0; i < 3; i++) {
      thrown(StackOverflowError.class, () -> recurse(api));
      thrown(StackOverflowError.class, () -> recurseWithLeaves(api));
      api.run(() -> recurseInJava(0), true);
    }
  }

  static void registration(Api api) {
    Class<?> holder = api.getClass();
    var missing = thrown(UnsatisfiedLinkError.class, api::missing);
    checkEqual(holder.getName() + ".missing()I", missing.getMessage());
    register(holder, false, 1);
    checkEqual(1, api.rebound());
    for (int i = 0; i < HOT; i++) {
      if (i == HOT - 10) register(holder, false, 2);
      checkEqual(i < HOT - 10 ? 1 : 2, api.rebound());
    }
    check(isInStub(notedCaller()), "a call after RegisterNatives");
    register(holder, false, 0);
    thrown(UnsatisfiedLinkError.class, api::rebound);
    register(holder, false, 1);
    unregister(holder);
    thrown(UnsatisfiedLinkError.class, api::rebound);
    check(isInStub(api.caller()), "a call after UnregisterNatives");
    thrown(NoSuchMethodError.class, () -> register(holder, true, 1));
  }

  static class Inheriting extends Fast {}

  static class Overriding extends Fast {
    @Override public long caller() { return -1; }
  }

  static long callerOf(Fast receiver) {
    return receiver.caller();
  }

  /** A compiled call site that has seen only one class meets others. */
  static void virtualCalls() {
    Fast[] receivers = {new Fast(), new Inheriting(), new Overriding()};
    long inStub = callerOf(receivers[0]);
    check(isInStub(inStub), "a virtual call");
    for (int i = 0; i < 4 * HOT; i++) {
      int which = i < 2 * HOT ? 0 : i % 3;
      check(callerOf(receivers[which]) == (which == 2 ? -1 : inStub), "dispatch");
    }
    thrown(NullPointerException.class, () -> callerOf(null));
    register(Inheriting.class, false, 2);
    checkEqual(2, receivers[0].rebound());
    check(isInStub(notedCaller()), "a method that was registered through a subclass");
  }

  static void criticalRegistration() {
    thrown(UnsatisfiedLinkError.class, Critical::missing);
    for (int number = 1; number <= 2; number++) {
      register(Critical.class, true, number);
      for (int i = 0; i < HOT; i++) checkEqual(i + number, Critical.rebound(i));
    }
    unregister(Critical.class);
    thrown(UnsatisfiedLinkError.class, () -> Critical.rebound(0));
    firstCriticalCall();
  }

  static void leftToHotSpot() {
    check(new Fast().holdsLock(), "a synchronized native");
    check(!isInStub(notedCaller()), "a synchronized native has no stub");
    for (int i = 0; i < HOT; i++) checkEqual(i - 3, Critical.excluded(i, 3));
  }

  static void collectDuringNormalNative() throws InterruptedException {
    setFlag(false);
    Thread spinner = start(new Normal()::spinUntilFlag);
    while (!isSpinning()) Thread.yield();
    System.gc();
    checkEqual("spinUntilFlag", spinner.getStackTrace()[0].getMethodName());
    setFlag(true);
    spinner.join();
  }

  static volatile long turns;

  /** Once it is compiled, this loop has no safepoint poll but the stub's. */
  static void collectDuringCriticalLoop() throws InterruptedException {
    setFlag(false);
    Thread spinner = start(() -> {
      while (Critical.isFlagUp() == 0) turns++;
    });
    for (int i = 1; i <= 10; i++) {
      while (turns < i * 2_000_000L) Thread.sleep(1);
      System.gc();
    }
    setFlag(true);
    spinner.join();
    check(criticalIsInStub(), "a critical call after collections");
  }

  @SuppressWarnings("deprecation")
  static void asynchronousException() throws InterruptedException {
    setFlag(false);
    AtomicBoolean wasStopped = new AtomicBoolean();
    Api api = new Normal();
    Thread spinner = start(() -> {
      try {
        api.spinUntilFlag();
      } catch (ThreadDeath stopped) {
        wasStopped.set(true);
      }
    });
    while (!isSpinning()) Thread.yield();
    spinner.stop();
    setFlag(true);
    spinner.join();
    check(wasStopped.get(), "Thread.stop during a native");
  }

  /** Such a loop may have no poll but the stub's, or spend its time in the agent's Java code. */
  static void stoppedLoops() throws InterruptedException {
    Fast fast = new Fast();
    long weak = newWeak(fast);
    for (int i = 0; i < 8; i++) {
      stop(() -> { for (;; turns++) fast.caller(); }, HOT);
      stop(() -> { for (;; turns++) fast.weakResult(weak); }, HOT);
      stop(() -> { for (;; turns++) Critical.isFlagUp(); }, HOT);
      stop(() -> { for (;; turns++) register(Fast.class, false, 1 + (int) turns % 2); }, 3);
    }
    fast.rebound();
    check(isInStub(notedCaller()), "a method whose linking was stopped");
  }

  @SuppressWarnings("deprecation")
  static void stop(Runnable loop, int afterTurns) throws InterruptedException {
    turns = 0;
    Thread looper = start(() -> thrown(ThreadDeath.class, loop));
    while (turns < afterTurns) Thread.sleep(1);
    looper.stop();
    // Where Java code itself has polled, HotSpot keeps the exception until it next enters the VM.
    long limit = turns + 1_000_000;
    while (looper.isAlive()) {
      check(turns <= limit, "Thread.stop was lost");
      looper.join(1);
    }
  }

  static volatile boolean isOver;

  static void unregistrationAmongCalls() throws InterruptedException {
    Api api = new Fast();
    Runnable calls = () -> {
      for (int i = 0; !isOver; i++) {
        checkEqual(1234560L + i + 8, Critical.mix(1, 2, 3, 4, 5, 6, i, 8));
        checkEqual(i - 3, Critical.excluded(i, 3));
        check(api.pick(2, null, "b", null, null, null, null) == "b", "pick");
      }
    };
    Thread[] callers = {start(calls), start(calls)};
    for (int i = 0; i < 1000; i++) {
      unregister(i % 2 == 0 ? Critical.class : Fast.class);
      Thread.yield();
    }
    isOver = true;
    for (Thread caller : callers) caller.join();
  }

  /** A native that may not expect a JNIEnv is not given one. */
  static void unknownConventions() throws Exception {
    var barred = thrown(UnsatisfiedLinkError.class, () -> Critical.takesReference(null));
    check(barred.getMessage().contains("reference"), barred.getMessage());
    Class<?> hidden = MethodHandles.lookup()
        .defineHiddenClass(Lifetimes.bytesOf("Lifetimes$Guest"), true).lookupClass();
    register(hidden, true, 1);
    register(hidden, false, 1);
    var guest = (IntSupplier) hidden.getConstructor().newInstance();
    barred = thrown(UnsatisfiedLinkError.class, guest::getAsInt);
    check(barred.getMessage().matches(".*rebound.I.I: it may be a @Crit.*"), barred.getMessage());
  }
}

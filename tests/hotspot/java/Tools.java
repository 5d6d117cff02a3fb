import java.util.Objects;

/** Natives that are left to HotSpot, and assertions. */
class Tools {
  static {
    System.load(System.getProperty("natives"));
  }

  static void load() {}

  static native boolean isInStub(long address);
  static native long notedCaller();
  static native void setFlag(boolean value);
  static native boolean isSpinning();
  static native long newWeak(Object referent);
  static native void setGlobal(Object referent);
  /** Binds `rebound` to the function that adds this number: 1 or 2, or 0 for a null function. */
  static native void register(Class<?> holder, boolean isCritical, int number);
  static native void unregister(Class<?> holder);

  static void check(boolean condition, String what) {
    if (!condition) throw new AssertionError(what);
  }

  static void checkEqual(Object expected, Object actual) {
    if (!Objects.equals(expected, actual)) throw new AssertionError(actual + " is not " + expected);
  }

  static <T extends Throwable> T thrown(Class<T> type, Runnable task) {
    try {
      task.run();
    } catch (Throwable caught) {
      if (type.isInstance(caught)) return type.cast(caught);
      throw caught;
    }
    throw new AssertionError("no " + type);
  }

  /** A failure on any thread ends the program. */
  static Thread start(Runnable task) {
    Thread thread = new Thread(task);
    thread.setUncaughtExceptionHandler((unused, failure) -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}

/** What interpreter_test.cc runs where the interpreter differs from a JVM by design. */
public class Cases {
  static int runs;
  static volatile boolean isStopped;

  /** The test gives it a body. */
  static void hook() {}

  static class Lazy {
    static final int CONSTANT = 3;
    static int untouched;
    static int direct = 4096;
    static int twice = 2 * direct;
    static int byHelper;
    static int byObject;
    static final Lazy INSTANCE = new Lazy();

    static {
      ++runs;
      hook();
      help();
      Runnable task = new Runnable() {
        @Override
        public void run() {
          byObject = 6;
        }
      };
      task.run();
    }

    static void help() {
      byHelper = 5;
    }

    int touch() {
      return ++untouched;
    }
  }

  static class Stuck {
    static int before = 1;
    static final String NAME = "" + before;
    static int changed = 2;
    static final int[] TABLE = new int[1];
    static final Object TEXT = new StringBuilder();

    static {
      try {
        new java.util.HashMap<String, String>();
      } catch (Throwable e) {
        ++runs;
      }
      changed = TABLE[0] = 3;
    }

    static final int AFTER = before + 3;
  }

  static class Loader {
    static final int[] DIGITS = {4};
    static final int[] TABLE = new int[1];
    static final int[] COPIED = new int[1];
    static final Loader SHARED = new Loader();
    static final int[] AFTER_LAMBDA = new int[1];
    static final Loader INSPECTED = new Loader();
    static final String NAME = new String("name");
    static int loads;
    static int unpacked;
    static int repeated;
    int depth;

    static void load() {
      ++loads;
    }

    static void unpack() {
      int[] own = {DIGITS[0]};
      new java.util.HashMap<String, String>();
      int[] alias = TABLE;
      alias[0] = unpacked = own[0];
      System.arraycopy(DIGITS, 0, COPIED, 0, 1);
      SHARED.depth = INSPECTED.add(computeDepth(INSPECTED));
      NAME.getBytes()[0] = 0;
      Runnable task = () -> {};
      AFTER_LAMBDA[0] = 1;
    }

    int add(int more) {
      return depth + more;
    }

    static int computeDepth(Loader loader) {
      return loader.depth;
    }
  }

  static class Library {
    static {
      Loader.load();
      for (int i = 0; i < 2; ++i) {
        ++Loader.repeated;
        Loader.unpack();
      }
      Options.level = 2;
    }

    static int loads() {
      return Loader.loads;
    }
  }

  static class Options {
    static int level;
  }

  static int usesLibrary() {
    return Library.loads();
  }

  static int meetsALimit(int which) {
    try {
      if (which == 0) return java.nio.ByteBuffer.allocate(4).slice().capacity();
      if (which == 5) return Class.forName("java.util.HashMap").getName().length();
      if (which == 6) return String.class.getMethod("trim").getParameterCount();
      if (which == 4) return "text".getBytes("Shift_JIS").length;
      return String.format(which == 1 ? "%5d" : which == 2 ? "%d %d" : "%", 1).length();
    } catch (Exception e) {
      return -1;
    }
  }

  static String usesTheJdksNatives() {
    String[] words = java.util.Arrays.copyOf(new String[] {"a"}, 2);
    return Integer.toHexString(255) + Math.round(2.5) + Double.compare(0d, -0d) + words.length;
  }

  static int trims() {
    return " a".trim().length();
  }

  static int takesARoot() {
    return (int) Math.sqrt(4);
  }

  enum Status {
    GOOD(0, "good");

    static final java.util.Map<Integer, Status> BY_CODE = new java.util.HashMap<>();
    final int code;
    final String text;

    Status(int code, String text) {
      this.code = code;
      this.text = text;
    }
  }

  static int lambda(int wanted) {
    if (wanted == 0) return 7;
    Runnable task = () -> {};
    return 8;
  }

  static int swallows(Object lock) {
    synchronized (lock) {
      try {
        return lambda(1);
      } catch (Throwable e) {
        return 0;
      }
    }
  }

  static int lacksMethod() {
    return "text".indexOf('x');
  }

  static int usesCollections() {
    java.util.List<Integer> list = new java.util.ArrayList<>();
    list.add(0, 4);
    list.add(5);
    java.util.Map<String, Integer> map = new java.util.HashMap<>();
    for (int element : list) map.put("key" + element, Math.max(element, 0));
    return 10 * map.get("key4") + map.size();
  }

  static int reverses() {
    return new StringBuilder("text").reverse().length();
  }

  static int readsProperties() {
    return System.getProperties() == null ? 0 : 1;
  }

  static class Late extends java.util.ConcurrentModificationException {
    Late() {
      super("late");
    }
  }

  static void throwsLate() {
    throw new Late();
  }

  static int catchesLate() {
    try {
      throwsLate();
    } catch (RuntimeException e) {
      return 1;
    }
    return 0;
  }

  static void spin() {
    hook();
    while (!isStopped) {}
  }

  static int recurse(int depth) {
    return recurse(depth + 1) + 1;
  }

  static int overflows() {
    try {
      return recurse(0);
    } catch (StackOverflowError e) {
      return -1;
    }
  }

  static void rethrow(int depth) {
    try {
      if (depth == 1) {
        hook();
      } else {
        rethrow(depth - 1);
      }
    } catch (RuntimeException e) {
      ++runs;
      throw e;
    }
  }
}

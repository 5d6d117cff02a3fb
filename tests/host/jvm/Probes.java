package p;

/** The classes that probes.c looks at. */
public class Probes {
  static {
    System.loadLibrary("probes");
  }

  static native void run();

  static native int sum(float a, byte b, double c, boolean z);

  native long twice(long number);

  static native void missing();

  static int bytecode() {
    return 7;
  }

  static class Constants {
    static final boolean YES = true;
    static final byte BYTE = -3;
    static final char CHAR = '\ufedc';
    static final short SHORT = -300;
    static final int INT = 4096;
    static final long LONG = -0x123456789aL;
    static final float FLOAT = -1.5f;
    static final double DOUBLE = 0.1;
    static final String TEXT = "t\u00e4g\u0000\ud83d\ude00";
    static final String SAME = "t\u00e4g\u0000\ud83d\ude00";
    static final int COMPUTED = bytecode();
  }

  interface Top {
    int SEVEN = 7;

    static void helper() {}

    long twice(long number);
  }

  static class Base {
    int hidden;

    public native long twice(long number);
  }

  static class Leaf extends Base implements Top {
    static int hidden;
    int \ud835\udc00;

    @Override
    public native long twice(long number);

    native String[] many(int a, String b, long[] c);
  }

  static class Failure extends Exception {
    Failure(int code, String message, Throwable cause) {
      super(message, cause);
    }
  }
}

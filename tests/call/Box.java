package t;

/** The class path of sequence_test.py, whose natives are in probes.c. */
public class Box {
  static int level;
  int count;
  byte[] data;
  Box next;

  static class Big extends Box {
    double weight;
  }

  native int add(int amount);

  static native int overloaded(int number);

  static native int overloaded(long number);

  static native int init();

  static native int callsJava();

  static int inJava() {
    return 5;
  }
}

/** Only its constructors can make one. */
class Point {
  enum Side { LEFT, RIGHT }

  static int origin = 3;

  static {
    System.loadLibrary("call_natives");
  }

  final int x;
  final String label;
  final Side side = Side.RIGHT;

  Point(int x, String label) {
    if (x < 0) throw new Negative(x);
    this.x = x + origin;
    this.label = label + Box.init();
  }

  Point(Point other, Box box) {
    this(other.x + box.count, other.label);
  }

  Point(int x) {
    this(x, "int");
  }

  Point(long x) {
    this((int) x, "long");
  }

  native int abscissa();

  static native int originPlusLength(String text);

  static native int clearsLambda();

  static void lambda() {
    Runnable task = () -> {};
  }

  static class Negative extends IllegalArgumentException {
    final int number;

    Negative(int number) {
      this.number = number;
    }

    @Override
    public String getMessage() {
      return number + " is negative";
    }
  }

  static class Preset {
    static {
      Box.level = 6;
    }

    int x = -1;

    native int abscissa();

    static native int level();
  }
}

/** class_path_test.py makes copies of it with other values. */
class Pick {
  static final int VALUE = 0x7e57ab1e;

  static native int pick();

  static native int findBoxAfter(String command);

  public static void main(String[] arguments) {
    System.out.println(VALUE);
  }
}

package t;

/** The class path of sequence_test.py, whose natives are in probes.c. */
public class Box {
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

/** class_path_test.py makes copies of it with other values. */
class Pick {
  static final int VALUE = 0x7e57ab1e;

  static native int pick();

  static native int findBoxAfter(String command);

  public static void main(String[] arguments) {
    System.out.println(VALUE);
  }
}

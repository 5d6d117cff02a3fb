/** What jni_benchmark.c works on. It registers the natives itself. */
public class Subject {
  int value;

  Subject(int value) {
    this.value = value;
  }

  int getValue() {
    return value;
  }

  native int twice(int number);

  static native void run();
}

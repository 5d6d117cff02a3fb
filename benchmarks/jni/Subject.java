/** What jni_benchmark.c works on. It registers the natives itself. */
public class Subject {
  int value;

  native int twice(int number);

  static native void run();
}

package demo;

/** The Java half of a small JNI library, which docs/testing-jni.md calls, checks and fuzzes. */
public final class RunLength {
  /**
   * Expands pairs of a count and a byte into {@code text}, and ends it with a zero. Returns the
   * length, or throws IllegalArgumentException if it does not fit.
   */
  public static native int expand(byte[] pairs, byte[] text);
}

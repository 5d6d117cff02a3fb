/** What bytecode_benchmark.cc runs. */
public class Rethrow {
  static final RuntimeException FAILURE = new RuntimeException();
  static int handled;

  static void descend(int depth) {
    try {
      if (depth == 1) throw FAILURE;
      descend(depth - 1);
    } catch (RuntimeException e) {
      ++handled;
      throw e;
    }
  }

  /** Gives the number of handlers that ran. */
  static int through(int depth) {
    handled = 0;
    try {
      descend(depth);
    } catch (RuntimeException e) {
      return handled;
    }
    return 0;
  }
}

package other;

/** A method that only this package can override, unless it opens it up. */
public class Base {
  String closed() {
    return "base";
  }

  public String ask() {
    return closed();
  }

  public static class Opened extends Base {
    @Override
    public String closed() {
      return "opened";
    }
  }
}

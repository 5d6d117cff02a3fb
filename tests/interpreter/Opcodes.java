import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/** Each public method of no parameters is run on HotSpot and on the interpreter. */
public class Opcodes {
  static final int[] INTS = {0, 1, -1, 7, -33, 200, 40000, Integer.MIN_VALUE, Integer.MAX_VALUE};
  static final long[] LONGS = {0, 1, -1, 65, -70000, 1L << 32, 0x1000001000000001L,
    Long.MIN_VALUE, Long.MAX_VALUE};
  static final float[] FLOATS = {0f, -0f, 1f, 2f, -0.3f, 3e9f, Float.MIN_VALUE, Float.MAX_VALUE,
    Float.NaN, Float.NEGATIVE_INFINITY};
  // One and the number after it give another sum if they are rounded twice, as by the x87.
  static final double[] DOUBLES = {0d, -0d, 1d, 0x1.0002p-53, -2.5, 3e9, Double.MIN_VALUE,
    Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY};

  /** Tells all values apart, with no help from how a VM prints them. */
  static String exact(double x) {
    if (x != x || x == 0 || x / 2 == x) return "" + 1 / x + x;
    int exponent = 0;
    for (; x > 0x1p120 || x < -0x1p120; x *= 0x1p-60) exponent += 60;
    for (; x < 0x1p-8 && x > -0x1p-8; x *= 0x1p60) exponent -= 60;
    for (; x > 0x1p62 || x < -0x1p62; x *= 0x1p-8) exponent += 8;
    for (; x < 0x1p53 && x > -0x1p53; x *= 0x1p8) exponent -= 8;
    return (long) x + "p" + exponent;
  }

  static String nameOf(Object object) {
    return object == null ? "null" : object.getClass().getName();
  }

  static String ints(int a, int b) {
    String quotient;
    try {
      quotient = a / b + " " + a % b;
    } catch (ArithmeticException e) {
      quotient = e.toString();
    }
    return (a + b) + " " + (a - b) + " " + a * b + " " + quotient + " " + -a + " " + (a << b) + " "
        + (a >> b) + " " + (a >>> b) + " " + (a & b) + " " + (a | b) + " " + (a ^ b) + (a == b)
        + (a != b) + (a < b) + (a >= b) + (a > b) + (a <= b) + ";";
  }

  static String longs(long a, long b) {
    String quotient;
    try {
      quotient = a % b + " " + a / b;
    } catch (ArithmeticException e) {
      quotient = e.toString();
    }
    int n = (int) b;
    return (a + b) + " " + (a - b) + " " + a * b + " " + quotient + " " + -a + " " + (a << n) + " "
        + (a >> n) + " " + (a >>> n) + " " + (a & b) + " " + (a | b) + " " + (a ^ b) + (a == b)
        + (a != b) + (a < b) + (a >= b) + (a > b) + (a <= b) + ";";
  }

  public static String intArithmetic() {
    String text = "";
    for (int a : INTS) for (int b : INTS) text += ints(a, b);
    return text;
  }

  public static String longArithmetic() {
    String text = "";
    for (long a : LONGS) for (long b : LONGS) text += longs(a, b);
    return text;
  }

  public static String floatArithmetic() {
    String text = "";
    for (float a : FLOATS) {
      for (float b : FLOATS) {
        text += exact(a + b) + exact(a - b) + exact(a * b) + exact(a / b) + exact(a % b) + exact(-a)
            + (a < b) + (a > b) + (a == b) + (a <= b) + (a >= b) + ";";
      }
    }
    return text;
  }

  public static String doubleArithmetic() {
    String text = "";
    for (double a : DOUBLES) {
      for (double b : DOUBLES) {
        text += exact(a + b) + exact(a - b) + exact(a * b) + exact(a / b) + exact(a % b) + exact(-a)
            + (a < b) + (a > b) + (a == b) + (a <= b) + (a >= b) + ";";
      }
    }
    return text;
  }

  public static String conversions() {
    String text = "";
    for (int a : INTS) {
      text += (long) a + exact((float) a) + exact(a) + (byte) a + " " + (int) (char) a + " "
          + (short) a + (a == 0) + (a != 0) + (a < 0) + (a >= 0) + (a > 0) + (a <= 0);
    }
    for (long a : LONGS) text += (int) a + " " + exact((float) a) + exact((double) a);
    for (float a : FLOATS) text += (int) a + " " + (long) a + " " + exact(a) + (byte) a;
    for (double a : DOUBLES) text += (int) a + " " + (long) a + " " + exact((float) a);
    return text;
  }

  public static String concatenation() {
    Object nothing = null;
    Object silent = new Object() {
      @Override
      public String toString() {
        return null;
      }
    };
    char c = '\u20ac';
    byte b = -3;
    short s = -300;
    String text = "\u0001" + c + "\u0002\0" + b + s + nothing + silent + Mode.SMALL + "\ud83d";
    for (float a : FLOATS) text += a + " ";
    for (double a : new double[] {1e7, 9999999, 0.001, 1e-4, -0d, Double.MIN_VALUE}) text += a + " ";
    String built = new StringBuilder("<").append(c).append(b).append(1L << 40).append(0.5f)
        .append(0.25).append(true).append(nothing).append((String) null).append(text).toString();
    String units = "";
    for (int i = 0; i < built.length(); ++i) units += (int) built.charAt(i) + ",";
    return units + new StringBuffer().append(3).length();
  }

  public static String strings() {
    String made = new String(new char[] {'n', 'e', 'w'});
    return made + (made == "new") + (made.intern() == "new") + (made.intern() != Shape.NAME) + String.class
        + int[][].class.getName() + String.valueOf(4) + Integer.toString(5);
  }

  public static String arrays() {
    boolean[] z = {true, false};
    byte[] b = {-128, 1};
    char[] c = {65535, 'a'};
    short[] s = {-32768, 1};
    int[] i = {-5, 1};
    long[] j = {Long.MIN_VALUE, 1};
    float[] f = {0.5f, 1};
    double[] d = {-0.25, 1};
    String[] l = {"text", null};
    long both = j[1] = j[1]++ + (b[1] += 200) + (i[1] = 9) + s[1]--;
    int[][][] cube = new int[2][3][];
    long[] copy = j.clone();
    copy[0] = 0;
    return "" + z[0] + z[1] + b[0] + b[1] + (int) c[0] + c[1] + s[0] + s[1] + i[0] + i[1] + j[0]
        + j[1] + f[0] + d[0] + l[0] + l.clone()[0] + l[1] + both + copy[1] + cube.length
        + cube[1].length + cube[1][2] + nameOf(cube) + nameOf(new String[1][1][0][5]);
  }

  static class Fields implements Cloneable {
    static boolean sz; static byte sb; static char sc; static short ss; static int si;
    static long sj; static float sf; static double sd; static Object sl;
    boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;

    Fields copy() throws CloneNotSupportedException {
      return (Fields) clone();
    }
  }

  public static String fields() throws CloneNotSupportedException {
    Fields o = new Fields();
    Fields.sz = o.z = true;
    Fields.sb = o.b = -2;
    Fields.sc = o.c = 65000;
    Fields.ss = o.s = -3;
    Fields.si = o.i = -4;
    Fields.sj = o.j = -5L << 40;
    Fields.sf = o.f = 6.5f;
    Fields.sd = o.d = 7.5;
    Fields.sl = o.l = "eight";
    o = o.copy();
    return "" + o.z + o.b + (int) o.c + o.s + o.i + o.j + o.f + o.d + o.l + Fields.sz + Fields.sb
        + (int) Fields.sc + Fields.ss + Fields.si + Fields.sj + Fields.sf + Fields.sd + Fields.sl;
  }

  enum Mode {
    FAST,
    SMALL {
      @Override
      int weight() {
        return 2;
      }
    };

    int weight() {
      return 1;
    }
  }

  public static String switches() {
    String text = "";
    for (int a : INTS) {
      switch (a) {
        case -1: text += "m";
        case 0: text += "z"; break;
        case 1: text += "o"; break;
        case 2: text += "t"; break;
        default: text += "d";
      }
      switch (a) {
        case Integer.MIN_VALUE: text += "least"; break;
        case 200: text += "some"; break;
        case Integer.MAX_VALUE: text += "most"; break;
      }
    }
    for (Mode mode : Mode.values()) {
      switch (mode) {
        case FAST: text += "fast"; break;
        default: text += mode.ordinal();
      }
      switch (mode.name()) {
        case "SMALL": text += mode.weight() + "" + mode.compareTo(Mode.valueOf("FAST"));
      }
    }
    return text + Mode.SMALL.getDeclaringClass();
  }

  interface Shape {
    String NAME = "new";

    static String kind() {
      return "shape";
    }

    long area();

    default String describe() {
      return secret() + area();
    }

    private String secret() {
      return "area ";
    }
  }

  static class Square implements Shape {
    final int side;

    Square(int side) {
      this.side = side;
    }

    @Override
    public long area() {
      return side * side;
    }

    private String own() {
      return "square";
    }
  }

  static class Tile extends Square {
    Tile() {
      super(3);
    }

    String own() {
      return "tile";
    }
  }

  static class Cube extends Tile {
    @Override
    public long area() {
      return 6 * super.area();
    }

    @Override
    public String describe() {
      return "cube " + super.describe();
    }
  }

  record Pair(int first, String second) {}

  class Inner {
    Object outer() {
      return Opcodes.this;
    }
  }

  static float half(byte b, double d, char c, long j, boolean z, float f, Object l, short s) {
    return (float) (b + d + c + j + (z ? 1 : 0) + f + (l == null ? 0 : 1) + s) / 2;
  }

  static double twice(double d) {
    return 2 * d;
  }

  public static String calls() {
    Shape shape = new Cube();
    Opcodes outer = new Opcodes();
    assert shape == null;
    return shape.describe() + new Square(2).describe() + Shape.kind() + ((Square) shape).own()
        + ((Tile) shape).own() + shape.equals(shape) + new Pair(1, "b").second()
        + (outer.new Inner().outer() == outer) + twice(half((byte) -1, 2, 'a', 4, true, 6, "", (short) -8));
  }

  static class Stranger extends other.Base {
    String closed() {
      return "stranger";
    }
  }

  static class Heir extends other.Base.Opened {
    @Override
    public String closed() {
      return "heir";
    }
  }

  public static String packages() {
    return new Stranger().ask() + new Heir().ask();
  }

  public static String types() {
    String text = "";
    for (Object o : new Object[] {null, "", 1, new Cube(), new Cube[0], new int[0][], Mode.FAST}) {
      text += "" + (o instanceof Shape) + (o instanceof Object[]) + (o instanceof Shape[])
          + (o instanceof Comparable) + (o instanceof Cloneable) + (o != null) + ";";
    }
    return text + (Shape) (Object) null;
  }

  static void fail(int how) throws Exception {
    int[] none = null;
    Square nobody = null;
    Object[] texts = new String[1];
    switch (how) {
      case 0: none[0] = 1; break;
      case 1: how = none.length; break;
      case 2: how = nobody.side; break;
      case 3: nobody.area(); break;
      case 4: synchronized (nobody) { break; }
      case 5: throw null;
      case 6: nobody = (Square) (Object) texts; break;
      case 7: fail(how); break;
      case 8: Mode.valueOf("NONE"); break;
      case 9: texts[0] = 1; break;
      case 10: texts[1] = ""; break;
      case 11: how = INTS[-1]; break;
      case 12: none = new int[-2]; break;
      case 13: texts = new int[0][-3]; break;
      case 14: new Opcodes().clone(); break;
      case 15: throw new Coded(19, "duplicate");
      case 16: throw new AssertionError(new Coded(1, "inner"));
      default: throw new RuntimeException(new Coded(2, "cause"));
    }
  }

  static class Coded extends java.sql.SQLException {
    Coded(int code, String reason) {
      super(reason, "23505", code);
    }

    @Override
    public String getMessage() {
      return super.getMessage() + " (" + getErrorCode() + ", " + getSQLState() + ")";
    }
  }

  public static String exceptions() {
    String text = "";
    for (int how = 0; how <= 17; ++how) {
      if (how == 7) continue;
      try {
        try {
          fail(how);
        } catch (NullPointerException | ClassCastException | IllegalArgumentException e) {
          text += nameOf(e);  // Their messages are each VM's own.
        } finally {
          text += "/";
        }
      } catch (Throwable e) {
        text += e + " " + e.getCause() + ";";
      }
    }
    return text;
  }

  static synchronized int locked(Object lock, int depth) {
    synchronized (lock) {
      return depth == 0 ? 1 / depth : locked(lock, depth - 1);
    }
  }

  public static String monitors() {
    Object lock = new Object();
    try {
      return "" + locked(lock, 3);
    } catch (ArithmeticException e) {
      synchronized (lock) {
        return Raw.unlocks(new Object()) + "" + e;
      }
    }
  }

  public static String lists() {
    List<Object> a = new ArrayList<>();
    List<Object> b = new ArrayList<>(1);
    String text = "" + a.equals(b) + a + a.hashCode();
    for (Object element : new Object[] {"one", null, 3L}) {
      a.add(element);
      text += "" + a.equals(b) + b.add(element) + a.equals(b) + a + a.hashCode();
    }
    return text + a.equals("");
  }

  static class Failing {
    static int value = 1 / INTS[0];
  }

  static class Ring {
    static int first = Link.second + 1;
  }

  static class Link {
    static int second = Ring.first + 10;
  }

  public static String initialisers() {
    String text = Ring.first + " " + Link.second;
    for (int i = 0; i < 2; ++i) {
      try {
        text += Failing.value;
      } catch (ExceptionInInitializerError e) {
        text += "first " + e.getCause();
      } catch (NoClassDefFoundError e) {
        text += "again";
      }
    }
    return text;
  }

  enum Code {
    GOOD, BAD;

    Code() {
      Registry.BY_NUMBER[ordinal()] = this;
    }

    static Code of(int number) {
      return Registry.BY_NUMBER[number];
    }
  }

  static class Registry {
    static final Code[] BY_NUMBER = new Code[2];
    static int digits = 9;
    static int replaced;
    static int beside;
    static final int[] WIDTHS = {1, 2};
  }

  static class First {
    static {
      Registry.digits = 10 * Registry.digits + 1;
      Holder.NAMES[0] = "first";
    }

    static class Holder {
      static final String[] NAMES = new String[1];
    }

    static void use() {}
  }

  static class Second extends First {
    static int own = 5;

    static {
      Registry.digits = 10 * Registry.digits + 2;
    }

    static void useToo() {}
  }

  static class Replaced {
    static {
      Registry.replaced = Registry.beside = 1;
    }

    static void use() {}
  }

  public static String initialisersThatWriteOtherClasses() {
    String text = Registry.digits + " " + Code.of(1);
    Second.useToo();
    Replaced.use();
    Registry.replaced = 2;
    return text + " " + Second.own + Registry.digits + " " + First.Holder.NAMES[0] + " "
        + Registry.beside + Registry.replaced;
  }

  static class Settings {
    static final int[][] GRID = new int[2][2];
    static final byte[] COPIED = new byte[1];
    static final List<String> NAMES = new ArrayList<>();
    static final Settings SHARED = new Settings();
    static int level = 3;
    static int made;
    int depth;

    Settings() {
      ++made;
    }

    static void setUp(String name) {
      level = 5;
      NAMES.add(name);
      int[] row = GRID[1];
      row[1] = 7;
      System.arraycopy(new byte[] {8}, 0, COPIED, 0, 1);
      SHARED.depth = 9;
    }
  }

  static class Client {
    static final Settings OWN = new Settings();

    static {
      Settings.setUp("client");
    }

    static void use() {}
  }

  public static String initialisersThatCallAThirdClass() {
    Client.use();
    return "" + Settings.level + Settings.made + Settings.NAMES + Settings.GRID[1][1]
        + Settings.COPIED[0] + Settings.SHARED.depth;
  }

  static class Hub {
    static final Hub BY_GETTER = new Hub();
    static final Hub BY_METHOD = new Hub();
    static final int[] BY_PARAMETER = new int[1];
    static final StringBuilder LOG = new StringBuilder();
    static int byName;
    final List<String> names = new ArrayList<>();
    int count;

    static Hub instance() {
      return BY_GETTER;
    }

    Hub self() {
      return this;
    }

    void enrol(String name) {
      names.add(name);
      ++count;
    }

    static void store(long value, int[] to) {
      to[0] = (int) value;
    }
  }

  // One for each field, as any read that runs an initialiser shows all its writes.
  static class ByGetter {
    static { Hub.instance().self().enrol("a"); }
  }

  static class ByMethod {
    static { Hub.BY_METHOD.enrol("b"); }
  }

  static class ByParameter {
    static { Hub.store(7, Hub.BY_PARAMETER); }
  }

  static class ByAppending {
    static { Hub.LOG.append("c"); }
  }

  static class ByName {
    static { Hub.byName = 8; }
  }

  public static String initialisersThatChangeObjectsFromAfar() throws Exception {
    Object[] inUse = {new ByGetter(), new ByMethod(), new ByParameter(), new ByAppending()};
    Class.forName("Opcodes$ByName");
    return "" + Hub.BY_GETTER.names + Hub.BY_METHOD.count + Hub.BY_PARAMETER[0] + Hub.LOG
        + Hub.byName;
  }

  public static String localClassesAndBits() {
    class Local {}
    return new Object() {}.getClass().getSimpleName() + Local.class.getSimpleName()
        + Float.floatToRawIntBits(-1f) + Float.intBitsToFloat(0xbfc00000)
        + Double.doubleToRawLongBits(-1d) + Double.longBitsToDouble(1L << 62)
        + nameOf(java.lang.reflect.Array.newInstance(int[].class, 2));
  }

  public static String aSearchForAFieldEndsAtObject() {
    String searched = "";
    for (Class<?> type = Hub.class; type != null; type = type.getSuperclass()) {
      try {
        type.getDeclaredField("missing");
      } catch (NoSuchFieldException e) {
        searched += type.getName();
      }
    }
    return searched;
  }

  static class Traced extends RuntimeException {
    String seen;

    Traced(boolean isTraced) {
      super("message", null, true, isTraced);
    }

    Traced() {
      super("message");
    }

    @Override
    public Throwable fillInStackTrace() {
      seen = "saw " + getMessage();
      return this;
    }
  }

  public static String overriddenTraces() {
    return new Traced().seen + new Traced(true).seen + new Traced(false).seen;
  }

  enum Pen {
    FINE;

    final int width = Registry.WIDTHS[0];
  }

  enum Stroke {
    DOUBLE;

    final int width = Registry.WIDTHS[1] * Pen.FINE.width;

    static void use() {}
  }

  public static String initialisersThatShareATable() {
    Stroke.use();
    return Pen.FINE.width + " " + Stroke.DOUBLE.width;
  }

  public static String formats() {
    return String.format("%s(%d) %d%% %s %s%n", "a", -3, 5000000000L, null, Code.BAD, "spare").length()
        + String.format("%s(%d) %d%% %s %s", "a", (byte) -3, 5000000000L, null, Code.BAD)
        + new ExceptionInInitializerError(new Error("cause")).getMessage();
  }

  public static String whatJavacSeldomWrites() {
    return Raw.locals() + " " + Raw.shuffles() + " " + Raw.far() + " " + Raw.narrows();
  }

  public static void main(String[] arguments) throws Exception {
    for (Method method : Opcodes.class.getDeclaredMethods()) {
      if (Modifier.isPublic(method.getModifiers()) && method.getParameterCount() == 0) {
        System.out.println(method.getName() + " " + method.invoke(null));
      }
    }
  }
}

import dalvik.annotation.optimization.CriticalNative;
import dalvik.annotation.optimization.FastNative;
import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.util.function.IntSupplier;

/** Classes with linked natives are unloaded and redefined. It is its own agent, for the second. */
public class Lifetimes extends Tools {
  static Instrumentation instrumentation;

  public static void premain(String options, Instrumentation given) throws Exception {
    if (options != null) Class.forName(options, false, Lifetimes.class.getClassLoader());
    instrumentation = given;
  }

  public static class Guest implements IntSupplier {
    @FastNative native int rebound();
    @CriticalNative static native int rebound(int value);

    public int getAsInt() { return 10 * rebound(0) + rebound(); }
  }

  static byte[] bytesOf(String name) throws IOException {
    return ClassLoader.getSystemResourceAsStream(name + ".class").readAllBytes();
  }

  static class Loader extends ClassLoader {
    Class<?> define(byte[] bytes) {
      return defineClass(null, bytes, 0, bytes.length);
    }
  }

  static WeakReference<Class<?>> useGuest(int number) throws Exception {
    Class<?> guest = new Loader().define(bytesOf("Lifetimes$Guest"));
    // The class is not prepared yet when its first native is registered.
    register(guest, true, number);
    register(guest, false, 3 - number);
    checkEqual(9 * number + 3, ((IntSupplier) guest.getConstructor().newInstance()).getAsInt());
    check(isInStub(notedCaller()), "a call in a class of another loader");
    return new WeakReference<>(guest);
  }

  static void unloading() throws Exception {
    for (int i = 0; i < 10; i++) {
      WeakReference<Class<?>> guest = useGuest(1 + i % 2);
      System.gc();
      check(guest.get() == null, "a class with stubs was not unloaded");
    }
  }

  static void redefinition() throws Exception {
    Api api = new Fast();
    Critical.isFlagUp();
    ClassDefinition[] same = {new ClassDefinition(Fast.class, bytesOf("Fast")),
        new ClassDefinition(Critical.class, bytesOf("Critical"))};
    api.run(() -> {
      try {
        instrumentation.redefineClasses(same);
      } catch (Exception failure) {
        throw new AssertionError(failure);
      }
      System.gc();
    }, false);
    stubsComeBack(api);
    instrumentation.retransformClasses(Fast.class, Critical.class);
    stubsComeBack(api);
  }

  static void stubsComeBack(Api api) throws InterruptedException {
    for (int round = 0; !isInStub(api.caller()) || !Behaviour.criticalIsInStub(); round++) {
      check(round < 1000, "the stubs of a redefined class are gone");
      for (int i = 0; i < 1000; i++) {
        check(Critical.mix(0, 0, 0, 0, 0, 0, i, 1) == i + 1, "a critical call after redefinition");
        check(api.holder() == Fast.class, "a fast call after redefinition");
        api.caller();
        Critical.noteCaller(i);
      }
      Thread.sleep(10);
    }
  }

  public static void main(String[] arguments) throws Exception {
    unloading();
    redefinition();
    System.out.println("passed");
  }
}

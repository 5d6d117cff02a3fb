package gangway.hotspot;

import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The border with the agent's native library, in both directions. */
final class NativeHalf {
  private static final String LIBRARY = "libgangway-hotspot.so";

  private static Installer installer;

  private NativeHalf() {}

  static void start(Options options) throws Refusal {
    try {
      System.load(findLibrary().toString());
      installer = new Installer();
    } catch (IOException | URISyntaxException | ReflectiveOperationException failure) {
      throw new Refusal(failure.toString());
    }
    String refusal = start(ClassLoader.getPlatformClassLoader(), options.report,
        array(options.normal), array(options.fast), array(options.critical),
        array(options.exclude));
    if (refusal != null) throw new Refusal(refusal);
  }

  /** It is beside the jar in a build folder. The jar has the way to it in an installation. */
  private static Path findLibrary() throws IOException, URISyntaxException, Refusal {
    Path jar = Path.of(Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Path beside = jar.toRealPath().resolveSibling(LIBRARY);
    if (Files.exists(beside)) return beside;
    try (InputStream way = Agent.class.getResourceAsStream("library-folder")) {
      Path installed =
          beside.resolveSibling(decode(way.readAllBytes())).resolve(LIBRARY).normalize();
      if (Files.exists(installed)) return installed;
      throw new Refusal("its native half is neither " + installed + " nor " + beside);
    }
  }

  private static String[] array(List<String> texts) {
    return texts.toArray(new String[0]);
  }

  /** Returns null, or why it cannot start. */
  private static native String start(ClassLoader platformLoader, String report, String[] normal,
      String[] fast, String[] critical, String[] exclude);

  // The library calls the rest.

  private static native void doNothing();

  private static native void neverBound();

  private static String decode(byte[] utf8) {
    return new String(utf8, StandardCharsets.UTF_8);
  }

  private static long jvmciField(String name) {
    return installer.field(name);
  }

  private static long install(long methodId, byte[] code, int inlineCacheEntry, int anchor,
      int frameSize, int[] roots) throws Throwable {
    return installer.install(methodId, code, inlineCacheEntry, anchor, frameSize, roots);
  }
}

package gangway.hotspot;

import java.util.List;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;
import jdk.vm.ci.hotspot.HotSpotVMConfigAccess;

/** Stubs depend on the VM's insides, so the agent runs only where they are known to fit. */
final class VmCheck {
  static final String NO_JVMCI = "it needs -XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI. "
      + "HotSpot turns JVMCI off under -Xint, and for any collector but G1, Parallel and Serial";

  /**
   * The options that add a step to HotSpot's own wrapper of an unsynchronized native, or that take
   * away what a stub's record points at.
   */
  private static final String[][] CONFLICTS = {
      {"CheckJNICalls", "checked JNI expects HotSpot's own wrappers"},
      {"RestoreMXCSROnJNICalls", "stubs do not restore MXCSR"},
      {"UseRTMLocking", "stubs do not end a hardware transaction"},
      {"PostLoopMultiversioning", "stubs do not restore the mask register"},
      {"AllowRedefinitionToAddDeleteMethods", "a stub would outlive a method that is deleted"}};

  private VmCheck() {}

  static void checkVm() throws Refusal {
    String vm = System.getProperty("java.vm.name") + " " + Runtime.version().feature() + " ("
        + System.getProperty("jdk.debug") + ") on " + System.getProperty("os.name") + " "
        + System.getProperty("os.arch");
    String tested = "OpenJDK 64-Bit Server VM 17 (release) on Linux amd64";
    if (!vm.equals(tested)) throw new Refusal("it is tested with " + tested + ", and not " + vm);
  }

  /** It asks the VM for each value, so it does not matter how or where an option was given. */
  static void checkOptions(List<String> allowed) throws Refusal {
    for (String argument : jdk.internal.misc.VM.getRuntimeArguments()) {
      if (isDebugger(argument)) {
        throw new Refusal("it cannot run with JDWP: a debugger expects HotSpot's own frames");
      }
    }
    HotSpotVMConfigAccess vm;
    try {
      vm = new HotSpotVMConfigAccess(HotSpotJVMCIRuntime.runtime().getConfigStore());
    } catch (InternalError isOff) {
      throw new Refusal(NO_JVMCI);
    }
    for (String[] conflict : CONFLICTS) {
      String flag = conflict[0];
      if (!vm.getFlag(flag, Boolean.class) || allowed.contains(flag)) continue;
      throw new Refusal("it cannot run with -XX:+" + flag + ": " + conflict[1]
          + ". Leave that out, or take the risk with the agent's option allow=" + flag);
    }
  }

  private static boolean isDebugger(String argument) {
    return argument.startsWith("-agentlib:jdwp") || argument.startsWith("-Xrunjdwp")
        || argument.startsWith("-agentpath:") && argument.contains("libjdwp.so");
  }
}

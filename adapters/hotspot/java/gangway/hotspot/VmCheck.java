package gangway.hotspot;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Stubs depend on the VM's insides, so the agent runs only where they are known to fit. */
final class VmCheck {
  /** Options that the tests run with. */
  private static final Set<String> TESTED = Set.of(
      "UseG1GC", "UseParallelGC", "UseSerialGC", "EnableJVMCI", "TieredCompilation",
      "TieredStopAtLevel", "BackgroundCompilation", "UseCompressedOops",
      "UseCompressedClassPointers", "PreserveFramePointer", "ExplicitGCInvokesConcurrent",
      "SafepointALot", "HandshakeALot", "StartFlightRecording");

  /** Sizes, thresholds, logs and self-checks, which do not change how natives are called. */
  private static final Pattern TUNING = Pattern.compile(
      "Unlock.*VMOptions|(Print|Log|Verify|Trace|HeapDump|G1|CICompiler|Tier[0-4]).*"
      + "|.*(Size|Ratio|Percent|Percentage|Threshold|Threads|Millis|Interval|File|Count)"
      + "|.*On(OutOfMemory)?Error|CreateCoredumpOnCrash|MaxRAM|UsePerfData|UseContainerSupport"
      + "|AlwaysPreTouch|DisableExplicitGC|OmitStackTraceInFastThrow|CompileThresholdScaling|Flags");

  private static final String BARRIERS = "stubs do not have this collector's barriers: "
      + "use G1, Parallel or Serial";

  private VmCheck() {}

  static void checkVm() throws Refusal {
    String vm = System.getProperty("java.vm.name") + " " + Runtime.version().feature() + " ("
        + System.getProperty("jdk.debug") + ") on " + System.getProperty("os.name") + " "
        + System.getProperty("os.arch");
    String tested = "OpenJDK 64-Bit Server VM 17 (release) on Linux amd64";
    if (!vm.equals(tested)) throw new Refusal("it is tested with " + tested + ", and not " + vm);
  }

  /** The arguments include those from the environment and from option files. */
  static void checkOptions(String[] arguments, List<String> allowed) throws Refusal {
    for (String argument : arguments) {
      String name = flagName(argument);
      String conflict = argument.startsWith("-XX:-") ? null : conflict(name, argument);
      if (conflict != null) throw new Refusal("it cannot run with " + argument + ": " + conflict);
      if (name == null || TESTED.contains(name) || TUNING.matcher(name).matches()) continue;
      if (allowed.contains(name)) continue;
      throw new Refusal("it has not been tested with " + argument + ": leave that out, or take the "
          + "risk with the agent's option allow=" + name);
    }
  }

  /** Null for all but -Xcomp and -XX options. Those from a flags file come without the prefix. */
  private static String flagName(String argument) {
    if (argument.equals("-Xcomp")) return "Xcomp";
    boolean hasPrefix = argument.startsWith("-XX:");
    if (!hasPrefix && !argument.matches("[+-]?(?!D|X)[A-Z].*|\\+.*")) return null;
    return argument.substring(hasPrefix ? 4 : 0).replaceAll("^[+-]|[=:].*", "");
  }

  private static String conflict(String name, String argument) {
    if (argument.startsWith("-Xcheck:jni")) name = "CheckJNICalls";
    if (argument.equals("-Xint") || argument.endsWith("TieredStopAtLevel=0")) {
      return "HotSpot then turns JVMCI off";
    }
    if (argument.startsWith("-agentlib:jdwp") || argument.startsWith("-Xrunjdwp")) {
      return "a debugger expects HotSpot's own frames";
    }
    return name == null ? null : switch (name) {
      case "UseZGC", "UseShenandoahGC" -> BARRIERS;
      case "CheckJNICalls" -> "checked JNI expects HotSpot's own wrappers";
      case "RestoreMXCSROnJNICalls" -> "stubs do not restore MXCSR";
      case "CriticalJNINatives" -> "stubs do not call JavaCritical_ functions";
      default -> null;
    };
  }
}

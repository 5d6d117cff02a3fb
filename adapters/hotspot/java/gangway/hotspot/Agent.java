package gangway.hotspot;

import java.lang.instrument.Instrumentation;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Links native methods to Gangway's stubs. It is started by {@code -javaagent}. */
public final class Agent {
  private static boolean isStarted;

  private Agent() {}

  public static void premain(String arguments, Instrumentation instrumentation) {
    try {
      start(Options.parse(arguments), instrumentation);
    } catch (Refusal refusal) {
      refuse(refusal.getMessage());
    } catch (RuntimeException | LinkageError failure) {
      refuse(failure.getCause() == null ? failure.toString() : failure.getCause().toString());
    }
  }

  private static void start(Options options, Instrumentation instrumentation) throws Refusal {
    if (isStarted) throw new Refusal("the agent is given twice: join the two lists of options");
    isStarted = true;
    VmCheck.checkVm();
    open(instrumentation, Object.class.getModule(), "jdk.internal.misc");
    Module jvmci = ModuleLayer.boot().findModule("jdk.internal.vm.ci").orElse(null);
    if (jvmci == null) throw new Refusal(VmCheck.NO_JVMCI);
    open(instrumentation, jvmci, "jdk.vm.ci.code", "jdk.vm.ci.code.site", "jdk.vm.ci.hotspot",
        "jdk.vm.ci.meta", "jdk.vm.ci.runtime");
    VmCheck.checkOptions(options.allowed);
    NativeHalf.start(options);
  }

  private static void open(Instrumentation instrumentation, Module module, String... packages) {
    Map<String, Set<Module>> opens = new HashMap<>();
    for (String name : packages) opens.put(name, Set.of(Agent.class.getModule()));
    instrumentation.redefineModule(module, Set.of(), Map.of(), opens, Set.of(), Map.of());
  }

  /** An exception from premain would abort the VM, with a crash report. */
  private static void refuse(String reason) {
    System.err.println("gangway: cannot start: " + reason);
    System.exit(1);
  }
}

package gangway.hotspot;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.vm.ci.code.BytecodePosition;
import jdk.vm.ci.code.CodeCacheProvider;
import jdk.vm.ci.code.DebugInfo;
import jdk.vm.ci.code.Location;
import jdk.vm.ci.code.StackSlot;
import jdk.vm.ci.code.site.DataPatch;
import jdk.vm.ci.code.site.Infopoint;
import jdk.vm.ci.code.site.InfopointReason;
import jdk.vm.ci.code.site.Mark;
import jdk.vm.ci.code.site.Site;
import jdk.vm.ci.hotspot.HotSpotCompiledNmethod;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;
import jdk.vm.ci.hotspot.HotSpotReferenceMap;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.hotspot.HotSpotVMConfigStore;
import jdk.vm.ci.hotspot.VMField;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ValueKind;
import jdk.vm.ci.runtime.JVMCICompiler;

/**
 * Installs stubs through JVMCI. HotSpot treats any compiled code of a native method as it does its
 * own wrappers: the frame shows in stack traces, and is never deoptimised or flushed for its age.
 */
final class Installer {
  private static final int NONE = -1;
  private static final int WORD = 8;

  private final HotSpotVMConfigStore vm;
  private final CodeCacheProvider codeCache;
  private final Object compilerToVm;
  private final Method methodAt;

  Installer() throws ReflectiveOperationException {
    HotSpotJVMCIRuntime runtime = HotSpotJVMCIRuntime.runtime();
    vm = runtime.getConfigStore();
    codeCache = runtime.getHostJVMCIBackend().getCodeCache();
    // The public way starts from reflection, which would load the classes of the parameters.
    compilerToVm = runtime.getCompilerToVM();
    methodAt = compilerToVm.getClass().getDeclaredMethod("getResolvedJavaMethod",
        Class.forName("jdk.vm.ci.hotspot.HotSpotObjectConstantImpl"), long.class);
    methodAt.setAccessible(true);
    rehearse();
  }

  /**
   * Builds code and drops it. A class that first initialised on a thread that is out of stack would
   * stay broken for good.
   */
  private void rehearse() throws ReflectiveOperationException {
    var method = (HotSpotResolvedJavaMethod) HotSpotJVMCIRuntime.runtime().getHostJVMCIBackend()
        .getMetaAccess().lookupJavaMethod(NativeHalf.class.getDeclaredMethod("doNothing"));
    describe(method, new byte[0], 0, 0, 0, new int[1]);
  }

  long field(String name) {
    VMField field = vm.getFields().get(name);
    if (field == null) return NONE;
    return field.isStatic() ? (Long) field.value : field.offset;
  }

  /** The parameters are those of MethodCode, in the native half. Returns the nmethod's address. */
  long install(long methodId, byte[] code, int inlineCacheEntry, int anchor, int frameSize,
      int[] roots) throws Throwable {
    try {
      var method = (HotSpotResolvedJavaMethod) methodAt.invoke(compilerToVm, null, methodId);
      var described = describe(method, code, inlineCacheEntry, anchor, frameSize, roots);
      return codeCache.setDefaultCode(method, described).getAddress();
    } catch (InvocationTargetException wrapped) {
      throw wrapped.getCause();
    }
  }

  private HotSpotCompiledNmethod describe(HotSpotResolvedJavaMethod method, byte[] code,
      int inlineCacheEntry, int anchor, int frameSize, int[] roots) {
    List<Site> sites = new ArrayList<>();
    sites.add(mark("VERIFIED_ENTRY", 0));
    if (anchor != NONE) {
      sites.add(mark("FRAME_COMPLETE", anchor));
      sites.add(new Infopoint(anchor, stackMap(roots), InfopointReason.SAFEPOINT));
      // JFR drops a sample of a thread in the Java state, unless a position follows the frame's pc.
      DebugInfo position = new DebugInfo(new BytecodePosition(null, method, 0));
      sites.add(new Infopoint(anchor + 1, position, InfopointReason.BYTECODE_POSITION));
    }
    if (inlineCacheEntry != NONE) sites.add(mark("UNVERIFIED_ENTRY", inlineCacheEntry));
    // JVMCI insists on a slot for deoptimisation, which never happens to these frames.
    StackSlot unused = StackSlot.get(ValueKind.Illegal, 0, false);
    int entry = JVMCICompiler.INVOCATION_ENTRY_BCI;
    return new HotSpotCompiledNmethod("gangway", code, code.length, sites.toArray(new Site[0]),
        null, new ResolvedJavaMethod[0], null, new byte[0], 1, new DataPatch[0], false, frameSize,
        unused, method, entry, method.allocateCompileId(entry), 0, false);
  }

  private Mark mark(String name, int offset) {
    return new Mark(offset, vm.getConstants().get("CodeInstaller::".concat(name)).intValue());
  }

  private static DebugInfo stackMap(int[] roots) {
    Location[] slots = new Location[roots.length];
    for (int i = 0; i < roots.length; i++) slots[i] = Location.stack(roots[i]);
    int[] sizes = new int[roots.length];
    Arrays.fill(sizes, WORD);
    DebugInfo info = new DebugInfo(null);
    info.setReferenceMap(new HotSpotReferenceMap(slots, new Location[slots.length], sizes, WORD));
    return info;
  }
}

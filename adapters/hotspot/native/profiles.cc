#include "profiles.h"

#include <cstddef>
#include <initializer_list>
#include <string>

#include <gangway/host_target.h>

namespace gangway::hotspot {
namespace {

std::vector<Register> Named(std::initializer_list<std::string_view> names) {
  std::vector<Register> registers;
  for (const std::string_view name : names) registers.push_back(*ParseRegister(kHostTarget, name));
  return registers;
}

Profile RegisterProfile(std::initializer_list<std::string_view> arguments, std::string_view method,
                        std::initializer_list<std::string_view> preserved) {
  RegisterConvention convention{
      .thread = Named({"r15"})[0],
      .method = Named({method})[0],
      .core_arguments = Named(arguments),
      .float_arguments = Named({"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7"}),
      .stack_slot_size = 8};
  for (const Register reg : Named(preserved)) convention.preserved.Add(reg);
  return {.name = "hotspot",
          .entry = Entry::kRegisters,
          .policy = {.transition = Transition::kFence, .local_frames = LocalFrames::kNone},
          .layout64 = Layout{.reference_size = 8},
          .registers = {{kHostTarget, convention}}};
}

// r12 holds the heap's base.
Profile JavaConvention() {
  return RegisterProfile({"rsi", "rdx", "rcx", "r8", "r9", "rdi"}, "rbx", {"rbp", "r12"});
}

std::string InThread(int64_t offset) { return "thread+" + std::to_string(offset); }

void SetPath(Layout& layout, LayoutField field, const std::string& path) {
  layout.Set(field, *FieldPath::Parse(path));
}

void SetAddress(Layout& layout, LayoutField field, const void* address) {
  layout.Set(field,
             {.start = FieldPath::Start::kNumber, .first = reinterpret_cast<intptr_t>(address)});
}

StubSteps Steps(const std::string& text) { return *StubSteps::Parse(text); }

// A stack walker may look at any time, and trusts the pc whenever the sp is set.
void DescribeSteps(const VmLayout& vm, Kind kind, StepLayout& steps) {
  const std::string sp = InThread(vm.last_java_sp);
  const std::string pc = InThread(vm.last_java_pc);
  const std::string clear_anchor = sp + " = 0; " + pc + " = 0";
  steps.enter = Steps(pc + " = pc; " + sp + " = sp");
  if (kind == Kind::kFast) {
    // Every JNI function leaves the thread in the native state. So a native that comes back in the
    // Java state has called none, and has left nothing to tidy.
    steps.poll = Steps(InThread(vm.state) + " != " + std::to_string(vm.in_java));
    steps.exit = Steps(clear_anchor);
    return;
  }
  steps.poll = Steps(InThread(vm.suspend_flags) + " != 0; " + InThread(vm.guard_state) +
                     " != " + std::to_string(kGuardPagesArmed));
  steps.exit = Steps("u32 [" + InThread(vm.active_handles) + "]+" + std::to_string(vm.handles_top) +
                     " = 0; " + clear_anchor);
}

void DescribeJniCall(const VmLayout& vm, const EntryPoints& entry_points, Layout& layout) {
  layout.thread.state = vm.state;
  layout.thread.exception = vm.exception;
  layout.thread.jni_env = vm.jni_env;
  layout.runnable_state = vm.in_java;
  layout.native_state = vm.in_native;
  layout.handle_tag_mask = kWeakHandleTag;
  layout.method.native = offsetof(MethodRecord, jni_function);
  SetPath(layout, LayoutField::kDeclaringClass,
          "[method+" + std::to_string(offsetof(MethodRecord, class_slot)) + "]");
  SetAddress(layout, LayoutField::kResolve, &entry_points.resolve);
  SetAddress(layout, LayoutField::kDecodeHandle, &entry_points.decode_handle);
  SetAddress(layout, LayoutField::kExceptionExit, &entry_points.exception_exit);
}

}  // namespace

Profile JavaCallerProfile(const VmLayout& vm, const EntryPoints& entry_points, Kind kind) {
  Profile profile = JavaConvention();
  Layout& layout = *profile.layout64;
  layout.thread.flags = vm.poll_word;
  layout.poll_mask = kPollBit;
  SetAddress(layout, LayoutField::kSuspend, &entry_points.suspend);
  if (kind == Kind::kCritical) {
    // The compilers drop the safepoint poll of a loop that has a call, so every callee must poll.
    layout.method.native = offsetof(MethodRecord, critical_function);
    SetAddress(layout, LayoutField::kCriticalDetour, &entry_points.critical_detour);
    // Compiled code passes references uncompressed, and every collector that JVMCI allows moves
    // objects only at a safepoint.
    layout.array_length = vm.array_length;
    layout.array_elements = vm.array_elements;
    return profile;
  }
  // A caller may keep a reference in rbp, which collectors update under the return address.
  profile.policy.frame_records = true;
  profile.policy.class_root = true;
  DescribeJniCall(vm, entry_points, layout);
  DescribeSteps(vm, kind, layout.steps);
  return profile;
}

Profile JniCallerProfile() {
  Profile profile =
      RegisterProfile({"rdx", "rcx", "r8", "r9"}, "rax", {"rbx", "rbp", "r12", "r13", "r14"});
  profile.layout64->method.native = offsetof(MethodRecord, critical_function);
  return profile;
}

Profile JumpProfile() {
  Profile profile = JavaConvention();
  profile.layout64->method.native = 0;
  return profile;
}

}  // namespace gangway::hotspot

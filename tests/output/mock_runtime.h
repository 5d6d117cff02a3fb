// Sends a linked stub down each of its paths, on the mock runtime's thread. Its callees are real
// functions on the real stack, and not traps, so that the system's unwinder can start from them.
#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string_view>
#include <vector>

#include <gangway/call.h>
#include <gangway/generator.h>
#include <gangway/upcall_table.h>

#include "../stubs/mock_thread.h"

namespace gangway {

using test::kEntryPointCount;

template <typename Function>
gangway_code AsCode(Function* function) {
  return reinterpret_cast<gangway_code>(function);
}

// An object made from methods.list or c_functions.list, and the generator that its options stand
// for.
struct Variant {
  const gangway_table* table = nullptr;
  Polls polls = Polls::kInline;
  bool hooks = false;
  bool has_records_and_signs = false;
  const gangway_upcall_table* upcalls = nullptr;
  const gangway_generic_table* generic = nullptr;  // If its rows go through these stubs instead.

  Generator MakeGenerator() const;
  Method MethodOf(uint32_t method) const;
  const gangway_prepared* PreparedOf(uint32_t method) const;
  const gangway_stub& StubOf(uint32_t method) const;
  const gangway_upcall* UpcallOf(uint32_t method) const;  // Null for a downcall.
};

// What the generator makes for a JNI method, a C function or an upcall, which has no binder.
CodeBlob StubFor(const Generator& generator, const Method& method);
CodeBlob BinderFor(const Generator& generator, const Method& method);

std::vector<Variant> JniVariants();
std::vector<Variant> CVariants();
std::vector<Variant> AllVariants();  // Those two.
std::vector<Variant> GenericVariants();
void PrintTo(const Variant& variant, std::ostream* out);

// The address of code's first byte.
inline uintptr_t StartOf(gangway_code code) {
  return reinterpret_cast<uintptr_t>(code) & ~uintptr_t{1};
}

enum Condition : uint32_t {
  kUnbound = 1 << 0,
  kHooked = 1 << 1,
  kContended = 1 << 2,
  kEntryThrows = 1 << 3,
  kStateChangedBefore = 1 << 4,
  kStateChangedDuring = 1 << 5,
  kSuspended = 1 << 6,
  kNativeThrows = 1 << 7,
  kNullResult = 1 << 8,
  kTaggedResult = 1 << 9,

  // An upcall's, in the places of those that mean nothing to it.
  kNoThreadOffset = kUnbound,
  kUnattached = kHooked,
  kAttachFails = kContended,
  kStackIsLow = kNullResult,
  kAlreadyRunnable = kStateChangedBefore,
  kAlreadyThrowing = kTaggedResult,
  kStateChangedOutside = kEntryThrows,
};

// No condition, each alone, and every pair.
std::vector<uint32_t> AllConditions();

// What call_with_registers.S loads.
struct Machine {
  uintptr_t core[32];
  uint64_t floats[32];  // Only arm64 and RISC-V load any.
  uintptr_t stack[32];
  uintptr_t stack_pointer;  // Set before the call.
};

extern "C" void call_with_registers(Machine* machine);
extern "C" const char return_from_stub[];

// One exists at a time.
class MockRuntime {
 public:
  explicit MockRuntime(const Variant& variant);
  MockRuntime(const MockRuntime&) = delete;
  ~MockRuntime();

  // Resets the records, and sets `machine` to call the method with the object as every argument.
  void Prepare(uint32_t method, uint32_t conditions);

  void* thread() const;
  void* method() const;
  void* object() const;
  char* top_frame() const;
  void SetNative(gangway_code native);  // Or an upcall's handler.
  int saved_errno() const;
  const Generator& generator() const { return generator_; }

  Machine machine = {};
  // Runs last in the native, in `resolve` and in each entry point, and gets its name. For an
  // upcall the handler is the native.
  std::function<void(std::string_view callee)> on_call = [](std::string_view) {};

 private:
  friend struct Callees;

  void PrepareUpcall(const gangway_upcall& upcall);
  void PrepareMachine(gangway_code code, const Method& method);

  Variant variant_;
  Generator generator_;
  test::MockThread thread_{generator_};
  const Layout& layout_ = thread_.layout();
  struct Records* records_;
  uint32_t conditions_ = 0;
  gangway_code native_ = nullptr;
  gangway_callback* callback_ = nullptr;
};

}  // namespace gangway

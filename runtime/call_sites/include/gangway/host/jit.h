// What a JIT over the host runtime needs: natives whose stubs come from a code cache, and call
// sites that profile themselves and can be inlined. docs/jit.md shows them in use.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <gangway/code_cache.h>
#include <gangway/fragment.h>
#include <gangway/generator.h>
#include <gangway/host/runtime.h>
#include <gangway/host/upcalls.h>
#include <gangway/result.h>
#include <gangway/value_profile.h>

namespace gangway::host {

// A C function pointer that enters the runtime. Any thread may destroy it, also while its handler
// runs, and a call after that is a fault. If the runtime shuts down first, it returns zero.
class Upcall {
 public:
  Upcall(Upcall&& other) noexcept;
  Upcall& operator=(Upcall&& other) noexcept;
  ~Upcall();

  gangway_code function() const;
  template <typename Function>
  Function* As() const {
    return reinterpret_cast<Function*>(function());
  }

 private:
  friend class Jit;
  explicit Upcall(std::unique_ptr<struct UpcallState> state);

  std::unique_ptr<UpcallState> state_;
};

namespace upcall_internal {

// What can be seen of a C++ type, to compare with a C signature.
struct Outline {
  template <typename T>
  static constexpr Outline Of() {
    return {sizeof(T), std::is_floating_point_v<T>};  // NOLINT(bugprone-sizeof-expression)
  }

  size_t size = 0;
  bool is_float = false;
};
template <>
constexpr Outline Outline::Of<void>() {
  return {};
}

Status CheckOutlines(const Shape& shape, std::span<const Outline> result_and_parameters);

template <typename Function>
struct Typed;
template <typename R, typename... Args>
struct Typed<R(Args...)> {
  using Closure = upcall_internal::Closure<R, Args...>;
  static constexpr Outline kOutlines[] = {Outline::Of<R>(), Outline::Of<Args>()...};
};

}  // namespace upcall_internal

// Any number of threads may use one. Its natives stay callable after it has gone.
class Jit {
 public:
  static Result<std::unique_ptr<Jit>> Create(Runtime& runtime,
                                             const CodeCacheOptions& options = {});

  Runtime& runtime() const { return runtime_; }
  CodeCache& cache() { return cache_; }
  const Generator& generator() const { return c_entry_; }  // For the `c` entry, and for fragments.

  // Safepoint. Compiles a stub with the `array` entry for a native or a C function, which is bound
  // at its first call. Calls that went through a generic stub move to that one, on every thread.
  Result<const MethodRecord*> DeclareNative(Thread& thread, const Method& method);

  // As BindUpcall and BindRawUpcall, for a shape with `is_upcall`. `Function` is the pointer's C
  // type, such as `int(void*, void*)`. A raw handler has the `c` entry.
  template <typename Function>
  Result<Upcall> NewUpcall(const Shape& shape,
                           typename upcall_internal::Typed<Function>::Closure::Handler handler);
  Result<Upcall> NewRawUpcall(const Shape& shape, gangway_code handler, void* data,
                              std::shared_ptr<const void> owner = {});

 private:
  friend class ProfiledSite;
  Jit(Runtime& runtime, CodeCache cache, Generator c_entry, Generator array_entry);
  Result<Upcall> ConnectUpcall(const Generator& generator, const Shape& shape, gangway_code handler,
                               void* data, std::shared_ptr<const void> owner);
  // Null if such a call cannot be inlined.
  Result<const MethodRecord*> RecordForHeir(const MethodRecord& inherited, const Class& heir);

  Runtime& runtime_;
  CodeCache cache_;
  const Generator c_entry_;
  const Generator array_entry_;
};

template <typename Function>
Result<Upcall> Jit::NewUpcall(const Shape& shape,
                              typename upcall_internal::Typed<Function>::Closure::Handler handler) {
  using Typed = upcall_internal::Typed<Function>;
  try {
    if (!handler) return Error{"an upcall was given an empty handler"};
    if (const Status fits = upcall_internal::CheckOutlines(shape, Typed::kOutlines); !fits)
      return fits.error();
    const auto closure = std::make_shared<typename Typed::Closure>();
    closure->handler = std::move(handler);
    closure->self = closure;
    return NewRawUpcall(shape, Typed::Closure::HandlerFor(Entry::kC), closure.get(), closure);
  } catch (const std::bad_alloc&) {
    return Error{"out of memory", ErrorCode::kOutOfMemory};
  }
}

// Profiles of the runtime's objects, for runnable threads. Destroy them before the runtime.
std::shared_ptr<ValueProfile> CreateClassProfile(Runtime& runtime);
std::shared_ptr<ValueProfile> CreateIdentityProfile(Runtime& runtime);
std::shared_ptr<ValueProfile> CreateEqualityProfile(Runtime& runtime,
                                                    std::function<bool(Object*, Object*)> equals);

// Which of a site's profiles to keep and act on, besides that of the receiver's class. Each costs a
// guard, which is more than it saves unless indirect calls or the arguments are unusually dear.
struct Speculation {
  bool native = true;     // Call the native directly.
  bool arguments = true;  // Pass the arguments that have not varied as constants.
};

// Keep it for as long as the code into which its fragment was copied.
struct InlinedCall {
  // False if the method has been overridden since, or if its native was assumed and has been
  // rebound, unbound or hooked. The fragment is still right, but each call takes a slower way.
  bool IsCurrent() const;

  Fragment fragment;
  Specialization assumed;
  const MethodRecord* target = nullptr;
  const MethodRecord* record = nullptr;  // What the fragment calls through: that, or a twin of it.
  Code shared_stub;
};

enum class Dispatch : uint8_t { kDirect, kVirtual };

// One call in a program. Any number of threads may use it. It must not outlive its Jit.
class ProfiledSite {
 public:
  // A static or private method, or a constructor, is called directly, whatever `dispatch` says.
  ProfiledSite(Jit& jit, const MethodRecord& method, Dispatch dispatch = Dispatch::kDirect,
               Speculation speculation = {false, false});

  // Safepoint: for interpreters, and for dispatch exits. As Thread::Call, with dispatch, and it
  // feeds the profiles.
  Value Call(Thread& thread, std::span<Value> arguments);

  // The bytes to leave free at the stack pointer, whichever override is inlined.
  int32_t FrameSize() const;

  // Generates the call for `places`, whose method and specialization it fills in. A virtual call is
  // guarded by its receiver's class, so the receiver must not be null. It gives nothing if the site
  // must go on using Call: the receiver's class is not known or not fixed, or the target is
  // managed, or critical and missing, or both synchronized and inherited. Of the site's own
  // Speculation, it acts on what `allowed` has too.
  Result<std::optional<InlinedCall>> Specialize(CallSite places, Speculation allowed = {});

 private:
  Result<std::optional<InlinedCall>> Generate(CallSite& places, Speculation allowed);
  const MethodRecord* Override(const Class& receiver) const;
  Status PredictTarget(InlinedCall& call) const;
  void RecordNative(const MethodRecord& target);
  void RecordArguments(std::span<const Value> arguments);

  Jit& jit_;
  const MethodRecord& method_;
  // Those that the site has no use for are null.
  std::shared_ptr<ValueProfile> receiver_class_;
  std::shared_ptr<ValueProfile> native_;
  std::vector<std::shared_ptr<ValueProfile>> arguments_;
};

}  // namespace gangway::host

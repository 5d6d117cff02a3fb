// A runtime with the calling thread attached and generated stubs linked.
#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <gangway/host/runtime.h>

namespace gangway::host {

inline constexpr const char* kObjectType = "Ljava/lang/Object;";

// The stubs of natives.list under one policy, and the transition that a runtime needs for them.
struct Stubs {
  const char* name;
  const gangway_table* table;
  Transition transition;
  const gangway_table* array_twin = nullptr;  // Without one, Thread::Call of a `c` stub is generic.
};

// membarrier, fence, cas, call (whose polls are calls), array (whose entry is), or generic, which
// is call with no twin. membarrier has none either.
const Stubs& StubsNamed(std::string_view name);

[[noreturn]] void Die(const std::string& message);

template <typename T>
T Must(Result<T> result) {
  if (!result) Die(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// The error's message, or `no error`.
template <typename T>
std::string ErrorOf(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

// Gives a lambda a C address. Each lambda expression has room for one closure at a time.
template <typename F, typename R, typename... Args>
gangway_code CodeOf(const F& lambda, R (F::*)(Args...) const) {
  static std::optional<F> closure;
  closure.emplace(lambda);
  return reinterpret_cast<gangway_code>(+[](Args... args) -> R { return (*closure)(args...); });
}

template <typename F>
gangway_code CodeOf(const F& lambda) {
  return CodeOf(lambda, &F::operator());
}

// As compiled code would, with no runtime function in between. It needs the `c` entry.
template <typename R, typename... Args>
R CallStub(Thread& thread, const MethodRecord& method, Args... args) {
  return reinterpret_cast<R (*)(Thread*, const MethodRecord*, Args...)>(method.stub())(
      &thread, &method, args...);
}

// The pending exception as text, or `none`. It is cleared.
std::string TakeException(JNIEnv* env);

std::string Text(JNIEnv* env, jobject string);

class TestVm {
 public:
  // The heap always poisons, and the stubs set the transition.
  explicit TestVm(Options options = {}, const Stubs& stubs = StubsNamed("membarrier"),
                  DefaultHeapOptions heap_options = {});

  void Link(const gangway_table& table);

  // The one linked method whose `class.name(descriptor)` starts so.
  const MethodRecord& Native(std::string_view start) const;

  template <typename F>
  const MethodRecord& Bind(std::string_view start, const F& lambda) {
    const MethodRecord& method = Native(start);
    runtime->Bind(method, CodeOf(lambda));
    return method;
  }

  // Runs `body` as the native `run` of t/Normal or t/Fast. Any attached thread may call it.
  void RunNative(std::string_view owner, const std::function<void(JNIEnv*)>& body) const;

  const MethodRecord& Define(const Method& method, ManagedFunction body) const;
  const Class& ClassNamed(std::string_view name) const { return *Must(runtime->FindClass(name)); }
  Object* New(std::string_view type) const { return thread.NewObject(ClassNamed(type)); }
  void Collect() const { Must(heap->Collect(*Thread::Current())); }
  std::string TakeException() const { return host::TakeException(thread.env()); }

  const std::shared_ptr<DefaultHeap> heap;
  const std::unique_ptr<Runtime> runtime;
  Thread& thread;

 private:
  std::vector<MethodRecord*> natives_;
};

// One way to run a test.
struct Variant {
  const char* stubs;
  const char* owner;  // t/Normal or t/Fast.
  bool is_harsh;      // Checked, and moving every object at every safepoint.

  Options options() const { return {.checked = is_harsh, .collect_at_every_safepoint = is_harsh}; }
  std::string operator/(std::string_view member) const {
    return owner + ("." + std::string(member));
  }
};

// As a test's name: fence_Fast_harsh.
std::ostream& operator<<(std::ostream& out, const Variant& variant);

// Both kinds, harsh and not, with each of these stubs.
std::vector<Variant> VariantsOf(std::initializer_list<const char*> stubs);

}  // namespace gangway::host

// C function pointers that enter the runtime: the upcalls of a generated object. Jit::NewUpcall
// makes one while the program runs. docs/runtime.md is the manual.
//
//   BindUpcall(*runtime, app_upcalls, app_upcall_compare,
//              [](Thread& thread, void* a, void* b) -> int32_t { ... });
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include <gangway/host/runtime.h>
#include <gangway/upcall_table.h>

namespace gangway::host {

// It runs on a runnable thread, inside a Frame. A C++ exception that leaves it becomes a pending
// OutOfMemoryError or RuntimeException.
template <typename R, typename... Args>
using UpcallHandler = std::type_identity_t<std::function<R(Thread&, Args...)>>;

// Makes `function`, one of the table's upcalls, run `handler` until the runtime shuts down. After
// that it returns zero, as do those of the table that were never bound. It may be bound again, even
// while it runs, and every handler is kept until the runtime is freed. The table must outlive the
// runtime, and an upcall serves one runtime at a time.
template <typename R, typename... Args>
Status BindUpcall(Runtime& runtime, const gangway_upcall_table& table, R (*function)(Args...),
                  UpcallHandler<R, Args...> handler);

// The same, at no cost beyond the stub's: the stub itself calls `handler`, as the table's entry
// says, with `data` in the place of a method. It has no Frame, and must let no C++ exception out.
// Do not bind it again while it may be called. The runtime keeps `owner`.
Status BindRawUpcall(Runtime& runtime, const gangway_upcall_table& table, gangway_code function,
                     gangway_code handler, void* data, std::shared_ptr<const void> owner = {});

// Not for use outside Gangway's headers.
namespace upcall_internal {

// Inside a catch block. The end of the thread goes on unwinding.
void RaiseCaughtException(Thread& thread);

// As GoesByAddress says of its CType.
template <typename T>
inline constexpr bool kGoesByAddress = [] {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) return sizeof(T) > 8;
  return !std::is_void_v<T> && !std::is_pointer_v<T> && !std::is_same_v<T, float> &&
         !std::is_same_v<T, double>;
}();

template <typename T>
T Load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);  // NOLINT(bugprone-sizeof-expression): may be a pointer.
  return value;
}

// A handler for each entry, whose `data` is the closure.
template <typename R, typename... Args>
struct Closure {
  static gangway_code HandlerFor(Entry entry) {
    if (entry == Entry::kArray) return reinterpret_cast<gangway_code>(FromArray);
    if (entry == Entry::kPointers) return reinterpret_cast<gangway_code>(FromPointers);
    return reinterpret_cast<gangway_code>(Run);
  }

  static R Run(Thread* thread, void* data, Args... arguments) {
    const Closure& closure = *static_cast<Closure*>(data);
    const std::shared_ptr<Closure> kept = closure.self.lock();
    const Frame frame(*thread, nullptr);
    try {
      return closure.handler(*thread, arguments...);
    } catch (...) {
      RaiseCaughtException(*thread);
      return R();
    }
  }

  static uint64_t FromArray(Thread* thread, void* data, Value* values) {
    uint64_t bits = 0;
    void* const result = kGoesByAddress<R> ? values++->p : &bits;
    auto next = [&](bool is_address) -> void* { return is_address ? values++->p : values++; };
    static_cast<void>(next);
    void* const pointers[] = {next(kGoesByAddress<Args>)..., nullptr};
    FromPointers(thread, data, result, pointers);
    return bits;
  }

  static void FromPointers(Thread* thread, void* data, void* result, void* const* pointers) {
    auto run = [&]<size_t... kIndices>(std::index_sequence<kIndices...>) {
      return Run(thread, data, Load<Args>(pointers[kIndices])...);
    };
    if constexpr (std::is_void_v<R>) {
      run(std::index_sequence_for<Args...>());
    } else {
      constexpr bool kIsNarrow = std::is_integral_v<R> && alignof(R) < alignof(intptr_t);
      using Stored = std::conditional_t<kIsNarrow, intptr_t, R>;
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number, and keeps its sign.
      const Stored value = run(std::index_sequence_for<Args...>());
      std::memcpy(result, &value, sizeof value);  // NOLINT(bugprone-sizeof-expression)
    }
  }

  using Handler = UpcallHandler<R, Args...>;

  Handler handler;
  std::weak_ptr<Closure> self;  // Set if the closure can be freed while it runs.
};

}  // namespace upcall_internal

template <typename R, typename... Args>
Status BindUpcall(Runtime& runtime, const gangway_upcall_table& table, R (*function)(Args...),
                  UpcallHandler<R, Args...> handler) {
  using Closure = upcall_internal::Closure<R, Args...>;
  try {
    if (!handler) return Error{"an upcall was given an empty handler"};
    const auto closure = std::make_shared<Closure>();
    closure->handler = std::move(handler);
    return BindRawUpcall(runtime, table, reinterpret_cast<gangway_code>(function),
                         Closure::HandlerFor(static_cast<Entry>(table.table->entry)), closure.get(),
                         closure);
  } catch (const std::bad_alloc&) {
    return Error{"out of memory", ErrorCode::kOutOfMemory};
  }
}

}  // namespace gangway::host

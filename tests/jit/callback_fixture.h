// Callbacks that can be called with no runtime.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include <gangway/cached_callback.h>

#include "cache_fixture.h"

namespace gangway::test {

// A thread of the `host` profile, in the native state and with no flags up.
inline void* ThisBareThread() {
  thread_local std::array<void*, 32> thread = [] {
    std::array<void*, 32> fields{};
    const Layout& layout = Host().layout();
    std::memcpy(reinterpret_cast<char*>(&fields) + layout.thread.state.value(),
                &layout.native_state, sizeof(layout.native_state));
    return fields;
  }();
  return &thread;
}

template <typename Handler>
CallbackTarget TargetOf(Handler* handler, void* data) {
  return {reinterpret_cast<void (*)()>(handler), data,
          [](const gangway_callback*) { return ThisBareThread(); }};
}

inline int AddData(void*, void* data, int number) {
  return number + static_cast<int>(reinterpret_cast<intptr_t>(data));
}

inline const Shape& AdderShape() {
  static const Shape shape = Must(Shape::Parse("upcall (i32) -> i32"));
  return shape;
}

inline Code AdderStub(CodeCache& cache) { return Must(cache.Stub(Host(), AdderShape())); }

inline Result<CachedCallback> NewAdder(CodeCache& cache, const Code& stub, intptr_t addend) {
  return CachedCallback::Create(cache, stub, TargetOf(AddData, reinterpret_cast<void*>(addend)));
}

inline int CallAdder(const CachedCallback& adder, int number) {
  return adder.As<int(int)>()(number);
}

}  // namespace gangway::test

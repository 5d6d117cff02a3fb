#include <gangway/call.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "preparing.h"
#include "table.h"

// Those of the bundled profile `plain`, with the `pointers` entry.
extern "C" const gangway_generic_table gangway_plain_generic;

namespace gangway::generic {
namespace {

thread_local char last_error[320];

std::nullptr_t Refuse(std::string_view message) {
  size_t size = std::min(message.size(), sizeof last_error - 1);
  while (size < message.size() && (message[size] & 0xc0) == 0x80) --size;  // Keep it UTF-8.
  last_error[message.copy(last_error, size)] = '\0';
  return nullptr;
}

// It may have a convention before its parenthesis.
Result<Shape> FunctionShape(const char* text) {
  if (*text != '(') return Shape::Parse(std::string("c ") + text);
  Result<CSignature> signature = CSignature::Parse(text);
  return signature ? Shape::Of(*std::move(signature)) : signature.error();
}

Result<Shape> PlainShape(const char* text) {
  Result<Shape> shape = FunctionShape(text);
  if (!shape || !(shape->is_upcall() || shape->signature().thread_position)) return shape;
  return Error{"an upcall or a `thread` parameter needs gangway_prepare_for"};
}

[[noreturn]] void RefusePlainCall() {
  std::fputs("gangway: gangway_call takes only what gangway_prepare gives\n", stderr);
  std::abort();
}

gangway_prepared* PrepareText(const gangway_generic_table* generic, const char* text,
                              bool is_signature) {
  if (!generic || !text) return Refuse("an argument is null");
  gangway_prepared* prepared = nullptr;
  const bool had_memory = RunPreparation([&] {
    const Result<Shape> shape = is_signature ? PlainShape(text) : Shape::Parse(text);
    const Result<gangway_prepared*> made = shape ? Prepare(*generic, *shape) : shape.error();
    prepared = made ? *made : Refuse(made.error().message);
  });
  if (prepared) prepared->plain_call = is_signature ? prepared->stub.code : RefusePlainCall;
  return had_memory ? prepared : Refuse("out of memory");
}

bool IsUpcallOf(const gangway_generic_table& generic, const gangway_prepared& prepared, Kind kind) {
  return std::ranges::any_of(generic.stubs, [&](const auto& stubs) {
    const gangway_stub* const stub = stubs[StubIndex({.kind = kind, .is_upcall = true})];
    return stub && stub->code == prepared.stub.code;
  });
}

[[noreturn]] void RefuseCallOfFreeTrampoline() {
  std::fputs("gangway: a trampoline was called after it was freed\n", stderr);
  std::abort();
}

const gangway_trampoline* TakeTrampoline(const gangway_generic_table& generic,
                                         const gangway_prepared& upcall, gangway_callback target) {
  if (!IsUpcallOf(generic, upcall, Kind::kCritical)) {
    if (!IsUpcallOf(generic, upcall, Kind::kNormal))
      return Refuse("this was not prepared as an upcall of these stubs");
    if (!target.attach)
      return Refuse("a callback needs an `attach` function, unless its upcall is critical");
  }
  if (!target.handler) return Refuse("a callback needs a handler");
  target.stub = upcall.stub.code;
  // The search goes on from where the last one ended, so that taking them all is not quadratic.
  static std::atomic<uint32_t> next;
  const size_t first = next.load(std::memory_order_relaxed);
  for (size_t i = 0; i < generic.trampoline_count; ++i) {
    const uint32_t index = (first + i) % generic.trampoline_count;
    const gangway_trampoline& trampoline = generic.trampolines[index];
    const std::atomic_ref owner(trampoline.callback->prepared);
    const gangway_prepared* none = nullptr;
    if (owner.load(std::memory_order_relaxed) || !owner.compare_exchange_strong(none, &upcall))
      continue;
    next.store(index + 1, std::memory_order_relaxed);
    trampoline.callback->callback = target;
    return &trampoline;
  }
  return Refuse("no trampoline is free: give `gangway gen` more with --trampolines");
}

}  // namespace
}  // namespace gangway::generic

GANGWAY_EXPORT gangway_prepared* gangway_prepare(const char* signature) {
  return gangway::generic::PrepareText(&gangway_plain_generic, signature, true);
}

GANGWAY_EXPORT gangway_prepared* gangway_prepare_for(const gangway_generic_table* generic,
                                                     const char* shape) {
  return gangway::generic::PrepareText(generic, shape, false);
}

GANGWAY_EXPORT void gangway_call(const gangway_prepared* prepared, gangway_code function,
                                 void* result, void* const* arguments) {
  const struct {
    gangway_code native;
    const gangway_prepared* prepared;
  } method = {function, prepared};
  using Stub = void(void* thread, const void* method, void* result, void* const* arguments);
  reinterpret_cast<Stub*>(prepared->plain_call)(nullptr, &method, result, arguments);
}

GANGWAY_EXPORT const gangway_stub* gangway_prepared_stub(const gangway_prepared* prepared) {
  return &prepared->stub;
}

GANGWAY_EXPORT void gangway_prepared_free(gangway_prepared* prepared) { std::free(prepared); }

GANGWAY_EXPORT const gangway_trampoline* gangway_trampoline_take(
    const gangway_generic_table* generic, const gangway_prepared* upcall,
    const gangway_callback* target) {
  if (!generic || !upcall || !target) return gangway::generic::Refuse("an argument is null");
  return gangway::generic::TakeTrampoline(*generic, *upcall, *target);
}

GANGWAY_EXPORT void gangway_trampoline_free(const gangway_trampoline* trampoline) {
  if (!trampoline) return;
  trampoline->callback->callback = {.stub = gangway::generic::RefuseCallOfFreeTrampoline};
  std::atomic_ref(trampoline->callback->prepared).store(nullptr);
}

GANGWAY_EXPORT const char* gangway_prepare_error() { return gangway::generic::last_error; }

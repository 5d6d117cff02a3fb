#include <gangway/call.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "preparing.h"
#include "table.h"

// Those of the bundled profile `plain`, with the `pointers` entry.
extern "C" const gangway_generic_table gangway_plain_generic;

namespace gangway::generic {
namespace {

thread_local char last_error[256];

void SetError(std::string_view message) {
  last_error[message.copy(last_error, sizeof last_error - 1)] = '\0';
}

// It may have a convention before its parenthesis.
Result<Shape> FunctionShape(const char* text) {
  if (*text != '(') {
    const Result<Shape> shape = Shape::Parse(std::string("c ") + text);
    return shape && shape->is_upcall() ? Error{"an upcall needs gangway_prepare_for"} : shape;
  }
  Result<CSignature> signature = CSignature::Parse(text);
  return signature ? Shape::Of(*std::move(signature)) : signature.error();
}

gangway_prepared* PrepareText(const gangway_generic_table* generic, const char* text,
                              bool is_signature) {
  if (!generic || !text) return SetError("an argument is null"), nullptr;
  gangway_prepared* prepared = nullptr;
  const bool had_memory = RunPreparation([&] {
    const Result<Shape> shape = is_signature ? FunctionShape(text) : Shape::Parse(text);
    const Result<gangway_prepared*> made = shape ? Prepare(*generic, *shape) : shape.error();
    made ? void(prepared = *made) : SetError(made.error().message);
  });
  if (!had_memory) SetError("out of memory");
  return prepared;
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
  reinterpret_cast<Stub*>(prepared->stub.code)(nullptr, &method, result, arguments);
}

GANGWAY_EXPORT const gangway_stub* gangway_prepared_stub(const gangway_prepared* prepared) {
  return &prepared->stub;
}

GANGWAY_EXPORT void gangway_prepared_free(gangway_prepared* prepared) { std::free(prepared); }

GANGWAY_EXPORT const char* gangway_prepare_error() { return gangway::generic::last_error; }

// A row for each value: where the stub's caller has it, and where its callee does.
#include <gangway/generator.h>

#include <utility>

#include "call_sides.h"

namespace gangway {
namespace {

class Table {
 public:
  Table(const StubContext& context, const Shape& call)
      : target_(context.target()),
        call_(call),
        sides_(LayOutStub(context, call)),
        is_raw_(context.passes_raw()) {}

  std::string Print() {
    const RuntimeSide& runtime = sides_.runtime;
    const NativeSide& native = sides_.native;
    const bool pinned = runtime.thread_base.kind == Location::Kind::kMemory;
    const Location thread = pinned ? Location::In(runtime.thread_base.reg) : runtime.thread_base;

    is_upcall() ? Row("", "handler", "caller") : Row("", "caller", "native");
    Row("thread", At(runtime.thread.is_none() ? thread : runtime.thread),
        At(native.env, call_.is_method() ? " (JNIEnv*)" : ""));
    Row(is_upcall() ? "data" : "method", At(runtime.method),
        call_.has_receiver() ? "-" : At(native.object, " (jclass)"));
    if (!runtime.array.is_none()) Row("array", At(runtime.array), "-");
    if (call_.has_receiver()) {
      Row("this", ToString(target_, runtime.arguments[0]),
          At(native.object, is_raw_ ? "" : " (handle)"));
    }
    for (size_t i = 0; i < native.parameters.size(); ++i) {
      ValueRow("argument " + std::to_string(i), ParameterSpelling(call_, i),
               sides_.runtime_parameter(i), native.parameters[i]);
    }
    ValueRow("result", Spelling(call_, call_.result()), runtime.result, native.result);
    return std::move(text_);
  }

 private:
  bool is_upcall() const { return call_.is_upcall(); }

  std::string At(Location location, const char* note = "") const {
    return location.is_none() ? "-" : ToString(target_, location, PointerSize(target_)) + note;
  }

  // A C type can be long, so it comes last.
  void ValueRow(const std::string& what, const std::string& spelling, const Value& runtime,
                const Value& native) {
    Row(call_.is_method() ? what + ' ' + spelling : what, ToString(target_, runtime),
        ToString(target_, native), call_.is_method() ? "" : spelling);
  }

  void Row(const std::string& what, const std::string& runtime, const std::string& native,
           const std::string& type = "") {
    const size_t width = call_.is_method() ? kWidth : kWideWidth;
    Cell(what, kWidth);
    Cell(is_upcall() ? native : runtime, width);
    const std::string& callee = is_upcall() ? runtime : native;
    if (type.empty()) {
      text_ += callee;
    } else {
      Cell(callee, width);
    }
    text_ += type + '\n';
  }

  void Cell(const std::string& text, size_t width) {
    text_.append(text).append(text.size() < width ? width - text.size() : 1, ' ');
  }

  static constexpr size_t kWidth = 14;
  static constexpr size_t kWideWidth = 22;

  const Target target_;
  const Shape& call_;
  const CallSides sides_;
  const bool is_raw_;
  std::string text_;
};

}  // namespace

Result<std::string> Generator::DescribePlacement(const Shape& shape) const {
  if (const Status known = shape.CheckOn(target()); !known) return known.error();
  return Table(*context_, context_->Describe(shape)).Print();
}

}  // namespace gangway

#include "call_layout.h"

namespace gangway {
namespace {

constexpr int kJvalueSize = 8;

Scalar Managed(const StubContext& context, Type type) {
  return Scalar::Of(type, context.layout.reference_size);
}

void PlaceArguments(const StubContext& context, const Shape& shape, Classifier& classifier,
                    CallerSide& caller) {
  caller.arguments.reserve(shape.signature().parameters().size() + 1);
  if (!shape.modifiers().is_static) {
    caller.arguments.push_back(classifier.Place(Managed(context, Type::kReference)));
  }
  classifier.PlaceAll(shape.signature().parameters(), context.layout.reference_size,
                      caller.arguments);
  caller.stack_size = classifier.stack_size();
}

CallerSide StartCSide(const StubContext& context, Classifier& classifier) {
  return {.thread = classifier.PlacePointer(),
          .thread_base = Location::At(context.abi.thread, 0),
          .method = classifier.PlacePointer(),
          .preserved = context.abi.callee_saved};
}

CallerSide LayOutArrayEntry(const StubContext& context, const Shape& shape) {
  Classifier classifier(context.abi.c);
  CallerSide caller = StartCSide(context, classifier);
  caller.array = classifier.PlacePointer();
  caller.array_register =
      caller.array.is_register() ? caller.array.reg : context.abi.c.core_results[0];
  caller.stack_size = classifier.stack_size();
  Location element = Location::At(caller.array_register, 0);
  for (const Type type : ArgumentTypes(shape)) {
    caller.arguments.push_back(PlaceInMemory(context.target(), element, Managed(context, type)));
    element = element.Plus(kJvalueSize);
  }
  caller.result = PlaceResult(context.abi.c, Managed(context, Type::kLong));
  caller.widens_result = true;
  return caller;
}

CallerSide LayOutRegistersEntry(const StubContext& context, const Shape& shape) {
  const RegisterConvention& registers = *context.registers;
  CallerSide caller{
      .thread_base = ThreadBase(registers.thread),
      .method = Location::In(registers.method),
      .result = PlaceResult(context.entry, Managed(context, shape.signature().result())),
      .widens_result = registers.stack_slot_size == 8 && context.abi.word() == 8,
      .preserved = registers.preserved};
  Classifier classifier(context.entry);
  PlaceArguments(context, shape, classifier, caller);
  return caller;
}

class Table {
 public:
  void Row(const std::string& what, const std::string& from, const std::string& to) {
    for (const std::string* cell : {&what, &from}) {
      text_ += *cell + std::string(cell->size() < kWidth ? kWidth - cell->size() : 1, ' ');
    }
    text_ += to + '\n';
  }
  const std::string& text() const { return text_; }

 private:
  static constexpr size_t kWidth = 14;
  std::string text_;
};

}  // namespace

std::vector<Type> ArgumentTypes(const Shape& shape) {
  std::vector<Type> types(shape.modifiers().is_static ? 0 : 1, Type::kReference);
  for (const Type type : shape.signature().parameters()) types.push_back(type);
  return types;
}

Location ThreadBase(const std::variant<Register, Segment>& thread) {
  if (const Register* reg = std::get_if<Register>(&thread)) return Location::At(*reg, 0);
  return {std::get<Segment>(thread) == Segment::kFs ? Location::Kind::kFs : Location::Kind::kGs};
}

NativeSide LayOutNative(const StubContext& context, const Shape& shape) {
  const NativeAbi& abi = context.abi;
  Classifier classifier(abi.c);
  NativeSide native{.method = abi.method};
  if (shape.modifiers().kind != Kind::kCritical) {
    native.env = classifier.PlacePointer();
    native.object = classifier.PlacePointer();
  }
  const bool class_is_method = context.layout.method.declaring_class == 0;
  if (shape.modifiers().is_static && class_is_method && native.object.is_register()) {
    native.method = native.object.reg;
  }
  native.parameters.reserve(shape.signature().parameters().size());
  classifier.PlaceAll(shape.signature().parameters(), abi.word(), native.parameters);
  native.stack_size = classifier.stack_size();
  native.result = PlaceResult(abi.c, Scalar::Of(shape.signature().result(), abi.word()));
  return native;
}

CallerSide LayOutCEntry(const StubContext& context, const Shape& shape) {
  Classifier classifier(context.abi.c);
  CallerSide caller = StartCSide(context, classifier);
  PlaceArguments(context, shape, classifier, caller);
  caller.result = PlaceResult(context.abi.c, Managed(context, shape.signature().result()));
  return caller;
}

CallerSide LayOutEntry(const StubContext& context, const Shape& shape) {
  if (context.profile.entry == Entry::kArray) return LayOutArrayEntry(context, shape);
  return context.registers ? LayOutRegistersEntry(context, shape) : LayOutCEntry(context, shape);
}

CallLayout LayOutStub(const StubContext& context, const Shape& shape) {
  return {shape, LayOutEntry(context, shape), LayOutNative(context, shape)};
}

std::string ToString(const StubContext& context, const CallLayout& layout) {
  const CallerSide& caller = layout.caller;
  const NativeSide& native = layout.native;
  auto at = [&](Location l) { return ToString(context.target(), l, context.abi.word()); };
  auto in = [&](const Value& value) { return ToString(context.target(), value); };
  auto as = [&](Location l, const char* what) { return l.is_none() ? "-" : at(l) + what; };
  const bool pinned = caller.thread_base.kind == Location::Kind::kMemory;
  const Location thread = pinned ? Location::In(caller.thread_base.reg) : caller.thread_base;

  Table table;
  table.Row("", "caller", "native");
  table.Row("thread", at(caller.thread.is_none() ? thread : caller.thread),
            as(native.env, " (JNIEnv*)"));
  const bool is_static = layout.shape.modifiers().is_static;
  table.Row("method", at(caller.method), is_static ? as(native.object, " (jclass)") : "-");
  if (!caller.array.is_none()) table.Row("array", at(caller.array), "-");
  if (!is_static) table.Row("this", in(caller.arguments[0]), as(native.object, " (handle)"));
  const std::span<const Type> types = layout.shape.signature().parameters();
  for (size_t i = 0; i < types.size(); ++i) {
    table.Row("argument " + std::to_string(i) + ' ' + static_cast<char>(types[i]),
              in(layout.source_of(i)),
              in(native.parameters[i]) + (types[i] == Type::kReference ? " (handle)" : ""));
  }
  table.Row(std::string("result ") + static_cast<char>(layout.result_type()), in(caller.result),
            in(native.result) + (layout.result_type() == Type::kReference ? " (handle)" : ""));
  return table.text();
}

}  // namespace gangway

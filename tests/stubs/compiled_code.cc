#include "compiled_code.h"

#include "machine.h"

namespace gangway::test {
namespace {

constexpr const char* kPreamble = R"(
typedef unsigned char Z; typedef signed char B; typedef unsigned short C; typedef short S;
typedef int I; typedef long long J; typedef float F; typedef double D; typedef void *L;
typedef void V;
typedef union { I I; J J; F F; D D; L L; } Value;
__attribute__((visibility("protected"), aligned(8)))
struct { Value thread, method, native_result, caller_result, sent[256], received[512]; } exchange;
#define x exchange
)";

// The sender of a small integer declares an int, so that it can leave noise in the upper bits.
std::string Wide(Type type, int reference_size = kWord) {
  const bool is_int = type != Type::kVoid && !IsFloat(type) && SizeOf(type, reference_size) <= 4;
  return {is_int ? 'I' : static_cast<char>(type)};
}

std::string Element(const char* array, size_t index, const std::string& type) {
  return std::string("x.") + array + '[' + std::to_string(index) + "]." + type;
}

std::string NativeSource(const Shape& shape, size_t number) {
  std::vector<Type> types(shape.modifiers().kind == Kind::kCritical ? 0 : 2, Type::kReference);
  for (const CType& type : shape.parameters()) {
    if (type.is_reference() && shape.is_critical()) types.push_back(Type::kInt);
    types.push_back(JavaType(type));
  }
  std::string parameters;
  std::string body;
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string name = 'a' + std::to_string(i);
    std::string member = types[i] == Type::kReference ? "L" : Wide(types[i]);
    // Optimised code stores the whole register, which shows whether it arrived widened.
    if (kIsRiscv && member == "I") member = "J";
    parameters.append(i == 0 ? "" : ", ").append({static_cast<char>(types[i]), ' '}).append(name);
    body.append(Element("received", i, member)).append(" = ");
    body.append(member == "F" ? "UNBOX(" + name + ')' : name).append("; ");
  }
  const std::string result = Wide(JavaType(shape.result()));
  if (result != "V") body += "return x.native_result." + result + ';';
  return "PCS " + result + " native" + std::to_string(number) + '(' +
         (types.empty() ? "void" : parameters) + ") { " + body + " }\n";
}

std::string CallerSource(Target target, const Wanted& wanted, size_t number) {
  const std::string result = Wide(JavaType(wanted.shape.result()), wanted.reference_size);
  std::string parameters = "L, L";
  std::string arguments;
  size_t i = 0;
  int cores = 2;
  for (const Type type : AllArguments(wanted.shape)) {
    // Apple packs the stack, which leaves no room for noise.
    const bool is_packed = target == Target::kArm64Apple && !IsFloat(type) && ++cores > 8 &&
                           SizeOf(type, wanted.reference_size) < 4;
    parameters += ", ";
    parameters +=
        is_packed ? std::string{static_cast<char>(type)} : Wide(type, wanted.reference_size);
    arguments += ", " + Element("sent", i++, Wide(type, wanted.reference_size));
  }
  // The empty asm keeps the call from becoming a jump.
  return "void caller" + std::to_string(number) + '(' + result + " (PCS *stub)(" + parameters +
         ")) { " + (result == "V" ? "" : "x.caller_result." + result + " = ") +
         "stub(x.thread.L, x.method.L" + arguments + "); __asm__ volatile(\"\"); }\n";
}

std::string WholeSource(Target target, std::span<const Wanted> functions) {
  std::string source = std::string(kPreamble) + kUnboxMacro;
  source += target == Target::kArmSoftFp ? "#define PCS __attribute__((pcs(\"aapcs\")))\n"
                                         : "#define PCS\n";
  for (size_t i = 0; i < functions.size(); ++i) {
    source += NativeSource(functions[i].shape, i);
    if (functions[i].entry == Entry::kC) source += CallerSource(target, functions[i], i);
  }
  return source;
}

}  // namespace

std::vector<Type> AllArguments(const Shape& shape) {
  std::vector<Type> types(shape.modifiers().is_static ? 0 : 1, Type::kReference);
  for (const CType& type : shape.parameters()) types.push_back(JavaType(type));
  return types;
}

int SizeOf(Type type, int reference_size) {
  switch (type) {
    case Type::kVoid: return 0;
    case Type::kBoolean:
    case Type::kByte: return 1;
    case Type::kChar:
    case Type::kShort: return 2;
    case Type::kInt:
    case Type::kFloat: return 4;
    case Type::kReference: return reference_size;
    default: return 8;
  }
}

std::vector<CompiledCode> CompiledCode::Build(Target target, std::span<const Wanted> functions) {
  const std::vector<Library> libraries = Library::Build(target, WholeSource(target, functions));
  return {libraries.begin(), libraries.end()};
}

}  // namespace gangway::test

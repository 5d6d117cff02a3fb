#include "c_source.h"

#include <algorithm>
#include <map>

namespace gangway::test {
namespace {

using Form = CType::Form;

constexpr const char* kPreamble = R"(
typedef _Bool bool; typedef signed char i8; typedef unsigned char u8; typedef short i16;
typedef unsigned short u16; typedef int i32; typedef unsigned u32; typedef long long i64;
typedef unsigned long long u64; typedef float f32; typedef double f64; typedef void *ptr;
typedef __PTRDIFF_TYPE__ isize; typedef __SIZE_TYPE__ usize; typedef unsigned long ulong;
typedef long double longdouble;
__attribute__((visibility("protected"), aligned(16)))
struct { u8 sent[ROOM], received[ROOM], result[ROOM], returned[ROOM]; ptr context[2]; } exchange;
#define AT(type, array, offset) (*(type *)(exchange.array + offset))
#define SPOIL(value) (*(volatile u8 *)&value ^= 1)
#define IS(fact, number) _Static_assert(fact == number, #fact);
)";

class SourceWriter {
 public:
  explicit SourceWriter(Target target) {
    text_ = "#define ROOM " + std::to_string(CExchange::kRoom) + kPreamble + kUnboxMacro +
            "#define PCS ";
    text_ += target == Target::kArmSoftFp ? "__attribute__((pcs(\"aapcs\")))\n" : "\n";
  }

  void Add(const WantedFunctions& wanted, const std::string& index) {
    const CSignature& signature = wanted.signature;
    Callee("native" + index, signature, false, signature.fixed_count);
    Caller("calls_back" + index, signature, false);
    if (!wanted.has_c_entry) return;
    Callee("handler" + index, signature, true, std::nullopt);
    Caller("calls_stub" + index, signature, true);
  }

  const std::string& text() const { return text_; }

 private:
  // Defines the type first, if it is new.
  std::string NameOf(const CType& type) {
    if (!type.is_aggregate()) return ToString(type);
    const auto [known, is_new] =
        names_.try_emplace(ToString(type), 'T' + std::to_string(names_.size()));
    if (is_new) Define(type, known->second);
    return known->second;
  }

  void Define(const CType& type, const std::string& name) {
    std::string members;
    std::string facts = "IS(sizeof(" + name + "), " + std::to_string(SizeOf(type)) +
                        ") IS(_Alignof(" + name + "), " +
                        std::to_string(type.AlignmentOn(tested_target)) + ')';
    if (type.form() == Form::kArray) {
      const std::string element = NameOf(type.members()[0]);
      text_ += "typedef " + element + ' ' + name + '[' + std::to_string(type.count()) + "]; " +
               facts + '\n';
      return;
    }
    const std::vector<size_t> offsets = type.OffsetsOn(tested_target);
    for (size_t i = 0; i < offsets.size(); ++i) {
      const std::string member = 'm' + std::to_string(i);
      members.append(NameOf(type.members()[i])).append(" ").append(member).append("; ");
      facts.append(" IS(__builtin_offsetof(")
          .append(name)
          .append(", ")
          .append(member)
          .append("), ");
      facts.append(std::to_string(offsets[i])).append(")");
    }
    text_ += type.form() == Form::kUnion ? "typedef union " : "typedef struct ";
    if (type.form() == Form::kPacked) text_ += "__attribute__((packed)) ";
    text_ += "{ " + members + "} " + name + "; " + facts + '\n';
  }

  // A small integer is kept as an int, which shows whether it arrived extended.
  std::string Promoted(const CType& type) { return IsSmallInteger(type) ? "i32" : NameOf(type); }

  static std::string At(const std::string& type, const char* array, size_t offset) {
    return "AT(" + type + ", " + array + ", " + std::to_string(offset) + ')';
  }

  void Callee(const std::string& name, const CSignature& signature, bool has_context,
              std::optional<size_t> fixed_count) {
    std::string parameters = has_context ? ", ptr t, ptr d" : "";
    std::string body = has_context ? "exchange.context[0] = t; exchange.context[1] = d; " : "";
    for (size_t i = 0, at = 0; i < signature.arguments.size();
         at += CExchange::Stride(SizeOf(signature.arguments[i++]))) {
      const CType& type = signature.arguments[i];
      const std::string argument = 'a' + std::to_string(i);
      // Optimised code stores the whole register, which shows whether it arrived widened.
      const bool is_widened = kIsRiscv && IsNarrowInteger(type);
      body.append(At(is_widened ? "i64" : Promoted(type), "received", at));
      body.append(is_widened ? " = (i32)" : " = ");
      if (fixed_count && i >= *fixed_count) {
        body.append("__builtin_va_arg(rest, ").append(Promoted(type)).append("); ");
        continue;
      }
      parameters.append(", ").append(NameOf(type)).append(" ").append(argument);
      body.append(type == CScalar::kF32 ? "UNBOX(" + argument + ')' : argument).append("; ");
      if (type.is_aggregate()) body.append("SPOIL(").append(argument).append("); ");
      if (i + 1 != fixed_count) continue;
      parameters += ", ...";
      body.append("__builtin_va_list rest; __builtin_va_start(rest, ")
          .append(argument)
          .append("); ");
    }
    const std::string result = NameOf(signature.result);
    if (!signature.result.is_void()) body += "return " + At(result, "result", 0) + ';';
    text_ += "PCS " + result + ' ' + name + '(' +
             (parameters.empty() ? "void" : parameters.substr(2)) + ") { " + body + " }\n";
  }

  // The empty asm keeps the call from becoming a jump.
  void Caller(const std::string& name, const CSignature& signature, bool has_context) {
    std::string types = has_context ? ", ptr, ptr" : "";
    std::string arguments = has_context ? ", exchange.context[0], exchange.context[1]" : "";
    for (size_t i = 0, at = 0; i < signature.arguments.size();
         at += CExchange::Stride(SizeOf(signature.arguments[i++]))) {
      const std::string type = NameOf(signature.arguments[i]);
      types.append(", ").append(type);
      arguments.append(", ").append(At(type, "sent", at));
    }
    const std::string result = NameOf(signature.result);
    const std::string kept =
        signature.result.is_void() ? "" : At(Promoted(signature.result), "returned", 0) + " = ";
    text_ += "void " + name + '(' + result + " (PCS *f)(" +
             (types.empty() ? "void" : types.substr(2)) + ")) { " + kept + "f(" +
             (arguments.empty() ? "" : arguments.substr(2)) + "); __asm__ volatile(\"\"); }\n";
  }

  std::string text_;
  std::map<std::string, std::string> names_;
};

}  // namespace

void CExchange::Send(const CValues& values) {
  size_t used = 0;
  for (const Bytes& argument : values.arguments) {
    Check(used + argument.size() <= kRoom, "the arguments fit the exchange");
    std::ranges::copy(argument, &sent[used]);
    used += Stride(argument.size());
  }
  std::ranges::copy(values.result, result.data());
  std::memset(received.data(), 0xee, used);
  std::memset(returned.data(), 0xee, values.result.size() + 4);
}

void CExchange::CheckReceived(const CSignature& signature, const CValues& values) const {
  for (size_t i = 0, at = 0; i < values.arguments.size();
       at += Stride(values.arguments[i++].size())) {
    CheckValue(signature.arguments[i], AddressOf(&received[at]), values.arguments[i], i, 4);
    Check(!IsNarrowInteger(signature.arguments[i]) || IsWidened(Peek(AddressOf(&received[at]), 8)),
          "an argument is widened");
  }
}

std::string CSource(Target target, std::span<const WantedFunctions> wanted) {
  SourceWriter writer(target);
  for (size_t i = 0; i < wanted.size(); ++i) writer.Add(wanted[i], std::to_string(i));
  return writer.text();
}

}  // namespace gangway::test

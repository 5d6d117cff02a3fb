#include "c_source.h"

#include <algorithm>
#include <bit>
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
#define i128 __int128
#define u128 unsigned __int128
#define f16 _Float16
#if defined __x86_64__ || defined __i386__
#define f128 float __attribute__((mode(TF)))
#define complex_f128 _Complex float __attribute__((mode(TC)))
#else
#define f128 long double
#define complex_f128 _Complex long double
#endif
#define complex_f16 _Complex _Float16
#define complex_f32 _Complex float
#define complex_f64 _Complex double
#define complex_longdouble _Complex long double
static __attribute__((noinline)) int first_bit(const volatile u8 *bytes) {
  for (int bit = 0;; ++bit) if (bytes[bit / 8] >> bit % 8 & 1) return bit;
}
#define FIELD(type, m, bit) { static const type one = {.m = 1}; if (first_bit((u8 *)&one) != bit) return __LINE__; }
__attribute__((visibility("protected"), aligned(128)))
struct { u8 sent[ROOM], received[ROOM], result[ROOM], returned[ROOM]; ptr context[2]; usize misalignment; } exchange;
#define AT(type, array, offset) (*(type *)(exchange.array + offset))
#define SPOIL(value) if (sizeof value) *(volatile u8 *)&value ^= 1
#ifndef __clang__ // As a caller, gcc does not align its copies.
#define SEE(value)
#else
#define SEE(value) { usize at = (usize)&value; __asm__("" : "+r"(at)); exchange.misalignment |= at % _Alignof(value); }
#endif
#define IS(fact, number) _Static_assert(fact == number, #fact);
)";

class SourceWriter {
 public:
  explicit SourceWriter(Target target)
      : usual_(target == Target::kArmSoftFp ? CConvention::kAapcs : CConvention::kDefault) {}

  // The handler and the stub follow the usual convention, and are never variadic.
  void Add(const WantedFunctions& wanted, const std::string& index) {
    const auto& [signature, convention] = wanted.call;
    Callee("native" + index, wanted.call, false);
    Caller("calls_back" + index, wanted.call, false);
    if (!wanted.has_c_entry) return;
    const CCall fixed = {{signature.result, signature.arguments}};
    Callee("handler" + index, fixed, true);
    Caller("calls_stub" + index, fixed, true);
  }

  std::string Text() const {
    return text_ + "int misplaced_field(void) {\n" + fields_ + "return 0; }\n";
  }

 private:
  std::string Attribute(CConvention convention) const {
    if (convention == CConvention::kDefault) convention = usual_;
    if (convention == CConvention::kDefault) return "";
    const bool is_arm = convention == CConvention::kAapcs;
    return "__attribute__((" + std::string(is_arm ? "pcs(\"aapcs\")" : Name(convention)) + ")) ";
  }

  // Defines the type first, if it is new.
  std::string NameOf(const CType& type) {
    if (type.is_void()) return "void";
    const bool is_plain = !type.is_aggregate() && type.scalar() != CScalar::kF128;
    if (is_plain) return std::string(Name(type.scalar()));
    const auto [known, is_new] =
        names_.try_emplace(ToString(type), 'T' + std::to_string(names_.size()));
    if (!is_new) return known->second;
    const std::string& name = known->second;
    const std::string definition = Definition(type, name);
    text_ += definition + " IS(sizeof(" + name + "), " + std::to_string(SizeOf(type)) +
             ") IS(_Alignof(" + name + "), " + std::to_string(type.AlignmentOn(tested_target)) +
             ") // " + known->first + '\n';
    return name;
  }

  std::string Definition(const CType& type, const std::string& name) {
    if (!type.is_aggregate()) return "typedef f128 " + name + ';';
    if (!type.has_elements()) return Record(type, name);
    const CType& element = type.members()[0];
    if (type.form() == Form::kComplex)
      return "typedef complex_" + ToString(element) + ' ' + name + ';';
    const std::string suffix =
        type.form() == Form::kArray
            ? '[' + std::to_string(type.count()) + ']'
            : " __attribute__((vector_size(" + std::to_string(SizeOf(type)) + ")))";
    return "typedef " + NameOf(element) + ' ' + name + suffix + ';';
  }

  std::string Record(const CType& type, const std::string& name) {
    std::string members;
    std::string facts;
    const std::vector<size_t> offsets = type.BitOffsetsOn(tested_target);
    for (size_t i = 0; i < offsets.size(); ++i) {
      const CType& member = type.members()[i];
      const std::string field = member.is_unnamed() ? "" : 'm' + std::to_string(i);
      members.append(NameOf(member)).append(" ").append(field).append(Suffix(member)).append("; ");
      const std::string which = std::string(name).append(", ").append(field);
      if (!member.is_bit_field()) {
        facts += " IS(__builtin_offsetof(" + which + "), " + std::to_string(offsets[i] / 8) + ')';
      } else if (!member.is_unnamed()) {
        fields_ +=
            "FIELD(" + which + ", " + std::to_string(offsets[i]) + ") // " + ToString(type) + '\n';
      }
    }
    const auto [is_packed, pack, alignment] = type.attributes();
    std::string text = pack != 0 ? "_Pragma(\"pack(" + std::to_string(pack) + ")\") " : "";
    text += type.form() == Form::kUnion ? "typedef union " : "typedef struct ";
    if (is_packed) text += "__attribute__((packed)) ";
    if (alignment != 0) text += "__attribute__((aligned(" + std::to_string(alignment) + "))) ";
    return text + "{ " + members + "} " + name + "; _Pragma(\"pack()\")" + facts;
  }

  static std::string Suffix(const CType& member) {
    if (member.is_bit_field()) return " : " + std::to_string(member.bit_width());
    if (member.given_alignment() == 0) return "";
    return " __attribute__((packed, aligned(" + std::to_string(member.given_alignment()) + ")))";
  }

  // A small integer is kept as an int, which shows whether it arrived extended.
  std::string Promoted(const CType& type) { return IsSmallInteger(type) ? "i32" : NameOf(type); }

  static std::string At(const std::string& type, const char* array, size_t offset) {
    return "AT(" + type + ", " + array + ", " + std::to_string(offset) + ')';
  }

  // Then the callee's parameter is the caller's own copy, and shows how that is aligned.
  static bool IsInCallersMemory(const CType& type, CConvention convention) {
    return kWord == 8 && convention == CConvention::kDefault &&
           type.AlignmentOn(tested_target) > 16 && SizeOf(type) > 64;
  }

  // Outside Windows, gcc's va_arg does not know that Microsoft passes some types by address.
  std::string NextVariadic(const CType& type, CConvention convention) {
    // For Windows on arm64, clang's callers align an argument to 16 and its va_arg does not.
    if (tested_target == Target::kArm64Windows && SizeOf(type) == 16 &&
        type.AlignmentOn(tested_target) == 16) {
      return "(rest += (usize)rest % 16, __builtin_va_arg(rest, " + NameOf(type) + "))";
    }
    const bool is_indirect = convention == CConvention::kMsAbi &&
                             (SizeOf(type) > 8 || !std::has_single_bit<unsigned>(SizeOf(type)));
    return (is_indirect ? "*" : "") + ("__builtin_va_arg(rest, " + Promoted(type)) +
           (is_indirect ? " *)" : ")");
  }

  void Callee(const std::string& name, const CCall& call, bool has_context) {
    const CSignature& signature = call.signature;
    const std::optional<size_t> fixed_count = signature.fixed_count;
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
        body.append(NextVariadic(type, call.convention)).append("; ");
        continue;
      }
      parameters.append(", ").append(NameOf(type)).append(" ").append(argument);
      body.append(type == CScalar::kF32 ? "UNBOX(" + argument + ')' : argument).append("; ");
      if (IsInCallersMemory(type, call.convention))
        body.append("SEE(").append(argument).append(") ");
      if (type.is_aggregate()) body.append("SPOIL(").append(argument).append("); ");
      if (i + 1 != fixed_count) continue;
      parameters += ", ...";
      const char* const kind = call.convention == CConvention::kMsAbi     ? "__builtin_ms_"
                               : call.convention == CConvention::kSysvAbi ? "__builtin_sysv_"
                                                                          : "__builtin_";
      body.append(kind).append("va_list rest; ").append(kind).append("va_start(rest, ");
      body.append(argument).append("); ");
    }
    const std::string result = NameOf(signature.result);
    if (!signature.result.is_void()) body += "return " + At(result, "result", 0) + ';';
    text_ += Attribute(call.convention) + result + ' ' + name + '(' +
             (parameters.empty() ? "void" : parameters.substr(2)) + ") { " + body + " }\n";
  }

  // The empty asm keeps the call from becoming a jump.
  void Caller(const std::string& name, const CCall& call, bool has_context) {
    const CSignature& signature = call.signature;
    std::string types = has_context ? ", ptr, ptr" : "";
    std::string arguments = has_context ? ", exchange.context[0], exchange.context[1]" : "";
    for (size_t i = 0, at = 0; i < signature.arguments.size();
         at += CExchange::Stride(SizeOf(signature.arguments[i++]))) {
      const std::string type = NameOf(signature.arguments[i]);
      if (i < signature.fixed_count.value_or(i + 1)) types.append(", ").append(type);
      if (i + 1 == signature.fixed_count) types += ", ...";
      // clang's callers do not split one as its va_arg expects, so they are given the two words.
      const bool is_split = i == SplitArgument(signature);
      arguments.append(", ").append(At(is_split ? "u64" : type, "sent", at));
      if (is_split) arguments.append(", ").append(At("u64", "sent", at + 8));
    }
    const std::string result = NameOf(signature.result);
    const std::string kept =
        signature.result.is_void() ? "" : At(Promoted(signature.result), "returned", 0) + " = ";
    text_ += "void " + name + '(' + result + " (" + Attribute(call.convention) + "*f)(" +
             (types.empty() ? "void" : types.substr(2)) + ")) { " + kept + "f(" +
             (arguments.empty() ? "" : arguments.substr(2)) + "); __asm__ volatile(\"\"); }\n";
  }

  const CConvention usual_;
  std::string text_;
  std::string fields_;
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
  misalignment = 0;
  std::memset(received.data(), 0xee, used);
  std::memset(returned.data(), 0xee, values.result.size() + 4);
}

void CExchange::CheckReceived(const CSignature& signature, const CValues& values) const {
  Check(misalignment == 0, "a copy is aligned");
  for (size_t i = 0, at = 0; i < values.arguments.size();
       at += Stride(values.arguments[i++].size())) {
    CheckValue(signature.arguments[i], AddressOf(&received[at]), values.arguments[i], i, 4);
    Check(!IsNarrowInteger(signature.arguments[i]) || IsWidened(Peek(AddressOf(&received[at]), 8)),
          "an argument is widened");
  }
}

std::string CSource(Target target, std::span<const WantedFunctions> wanted) {
  SourceWriter for_gcc(target);
  SourceWriter for_clang(target);
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Judges judges = JudgesOf(wanted[i].call);
    if (judges.gcc) for_gcc.Add(wanted[i], std::to_string(i));
    if (judges.clang) for_clang.Add(wanted[i], std::to_string(i));
  }
  return "#define ROOM " + std::to_string(CExchange::kRoom) + kPreamble + kUnboxMacro +
         "#if defined __clang__ && !defined __MINGW32__\n" + for_clang.Text() + "#else\n" +
         for_gcc.Text() + "#endif\n";
}

}  // namespace gangway::test

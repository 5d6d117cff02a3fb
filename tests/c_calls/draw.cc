// Random C calls.
#include <algorithm>

#include "values.h"

namespace gangway::test {
namespace {

using enum CScalar;
using Alphabet = std::vector<CType>;

Alphabet Known(std::initializer_list<const char*> texts) {
  Alphabet types;
  for (const char* text : texts) {
    const CType type = Must(CType::Parse(text));
    if (type.CheckOn(tested_target)) types.push_back(type);
  }
  return types;
}

// A narrow alphabet makes homogeneous aggregates, and exhausts one class of registers.
std::vector<Alphabet> Alphabets(bool has_extensions) {
  const Alphabet all = {kBool, kI8,  kU8,    kI16,   kU16,  kI32,   kU32,        kI64, kU64,
                        kF32,  kF64, kIsize, kUsize, kLong, kUlong, kLongDouble, kPtr};
  std::vector<Alphabet> alphabets = {
      all,          all,         all,          {kF32},       {kF64},
      {kF32, kF64}, {kU8, kI16}, {kF32, kI32}, {kI64, kF64}, {kLongDouble, kLongDouble, kI64}};
  if (!has_extensions) return alphabets;
  alphabets.insert(
      alphabets.end(),
      {Known({"i128", "u128", "i64", "f64"}), Known({"f16", "f16", "complex f16", "f32"}),
       Known({"f16", "i16", "f32"}),
       Known({"f128", "complex f128", "longdouble", "complex longdouble"}),
       Known({"complex f32", "complex f64", "f32", "f64"}),
       Known({"vector f32[4]", "vector i64[2]", "vector u8[16]", "vector f64[2]"}),
       Known({"vector f32[2]", "vector i16[4]", "vector i64[1]", "f64", "vector i32[4]"})});
  return alphabets;
}

class Drawer {
 public:
  explicit Drawer(Random& random) : random_(random) {}

  // C can start its variadic arguments only after a parameter that it would not promote.
  CSignature Signature() {
    CSignature signature{random_.OneIn(8) ? CType() : Type()};
    signature.arguments.resize(random_.Below(random_.OneIn(3) ? 16 : 6));
    std::ranges::generate(signature.arguments, [&] { return Type(); });
    if (signature.arguments.empty() || !random_.OneIn(5)) return signature;
    signature.fixed_count = 1 + random_.Below(signature.arguments.size());
    for (size_t i = *signature.fixed_count - 1; i < signature.arguments.size(); ++i) {
      CType& type = signature.arguments[i];
      if (type == kF32) type = kF64;
      if (i < *signature.fixed_count && IsSmallInteger(type)) type = kI32;
    }
    return signature;
  }

 private:
  bool Extension(int one_in) { return has_extensions_ && random_.OneIn(one_in); }
  size_t PowerOfTwo(int count) { return size_t{1} << random_.Below(count); }

  CType Type() {
    const Alphabet alphabet = mixes_ ? random_.From(alphabets_) : usual_;
    if (random_.OneIn(2)) return random_.From(alphabet);
    for (;;) {
      if (CType type = Record(alphabet, 0); SizeOf(type) <= 400) return type;
    }
  }

  CType Record(const Alphabet& alphabet, int depth) {
    std::vector<CType> members(Extension(12) ? 0 : 1 + random_.Below(random_.OneIn(3) ? 5 : 2));
    for (CType& member : members) member = Member(alphabet, depth);
    const bool is_union = random_.OneIn(6);
    const CAttributes attributes = {.is_packed = is_union ? Extension(8) : random_.OneIn(6),
                                    .pack = Extension(8) ? PowerOfTwo(5) : 0,
                                    .alignment = Extension(8) ? PowerOfTwo(8) : 0};
    return Must((is_union ? CType::Union : CType::Struct)(members, attributes));
  }

  CType Member(const Alphabet& alphabet, int depth) {
    if (has_bit_fields_ && random_.OneIn(2)) return BitField();
    CType member =
        depth < 2 && random_.OneIn(5) ? Record(alphabet, depth + 1) : random_.From(alphabet);
    if (random_.OneIn(5)) {
      const size_t count = Extension(8) ? 0 : 1 + random_.Below(random_.OneIn(10) ? 24 : 4);
      member = Must(CType::Array(member, count));
    }
    return Extension(12) ? Must(CType::Aligned(member, PowerOfTwo(7))) : member;
  }

  CType BitField() {
    const CScalar integer =
        random_.From(std::array{kBool, kU8, kI8, kI16, kU32, kI32, kU64, kLong});
    const int most = integer == kBool ? 1 : 8 * SizeOf(integer);
    const size_t width = random_.OneIn(5) ? 0 : 1 + random_.Below(most);
    return Must(CType::BitField(integer, width, !random_.OneIn(6)));
  }

  Random& random_;
  const bool has_extensions_ = random_.OneIn(2);
  const bool has_bit_fields_ = Extension(3);
  const bool mixes_ = random_.OneIn(2);
  const std::vector<Alphabet> alphabets_ = Alphabets(has_extensions_);
  const Alphabet usual_ = random_.From(alphabets_);
};

CConvention OtherConvention() {
  if (IsThumb(tested_target)) return CConvention::kAapcs;
  if (kIsWindows) return CConvention::kSysvAbi;
  return kHostTarget == Target::kX86_64 ? CConvention::kMsAbi : CConvention::kDefault;
}

}  // namespace

CCall DrawCall(Random& random) {
  for (;;) {
    CCall call = {Drawer(random).Signature()};
    if (random.OneIn(6)) call.convention = OtherConvention();
    const Shape shape = Must(Shape::Of(call.signature, {.convention = call.convention}));
    const auto [gcc, clang] = JudgesOf(call);
    if ((gcc || clang) && shape.CheckOn(tested_target)) return call;
  }
}

}  // namespace gangway::test

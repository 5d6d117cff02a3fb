// From a Code attribute to instructions, by chapter 6 of the JVM specification.
#include <algorithm>
#include <functional>
#include <utility>

#include "arithmetic.h"
#include "constant_pool.h"
#include "descriptor.h"
#include "program.h"

namespace gangway::host {
namespace {

// What follows an opcode.
enum class Operand : uint8_t {
  kNone,
  kSmallNumber,
  kByte,
  kShort,
  kConstant,
  kWideConstant,
  kLocal,
  kSmallLocal,
  kLocalAndStep,
  kBranch,
  kWideBranch,
  kTable,
  kPairs,
  kField,
  kMethod,
  kInterfaceMethod,
  kCallSite,
  kClass,
  kElementType,
  kElementClass,
  kDimensions,
};

// A run of opcodes, up to the next row's. `types` and `variants` have a letter for each, or one for
// all. `effect` is the operands and then the result, where T is the type and V the variant.
struct OpcodeRow {
  uint32_t first;
  Op op;
  std::string_view types;
  std::string_view effect;
  Operand operand = Operand::kNone;
  std::string_view variants = " ";
};

constexpr uint32_t kFirstShuffle = 87;
constexpr uint32_t kWideOpcode = 196;
constexpr uint32_t kLastOpcode = 201;

constexpr OpcodeRow kOpcodeRows[] = {
    {0, Op::kNop, "V", ">"},
    {1, Op::kConstant, "L", ">T"},
    {2, Op::kConstant, "IIIIIIIJJFFFDD", ">T", Operand::kSmallNumber, "/0123450101201"},
    {16, Op::kConstant, "I", ">T", Operand::kByte},
    {17, Op::kConstant, "I", ">T", Operand::kShort},
    {18, Op::kConstant, "V", ">T", Operand::kConstant, "1"},
    {19, Op::kConstant, "V", ">T", Operand::kWideConstant, "12"},
    {21, Op::kLoad, "IJFDL", ">T", Operand::kLocal},
    {26, Op::kLoad, "IIIIJJJJFFFFDDDDLLLL", ">T", Operand::kSmallLocal, "01230123012301230123"},
    {46, Op::kGetElement, "IJFDLBCS", "LI>T"},
    {54, Op::kStore, "IJFDL", "T>", Operand::kLocal},
    {59, Op::kStore, "IIIIJJJJFFFFDDDDLLLL", "T>", Operand::kSmallLocal, "01230123012301230123"},
    {79, Op::kPutElement, "IJFDLBCS", "LIT>"},
    {kFirstShuffle, Op::kShuffle, "V", ">"},
    {96, Op::kCompute, "IJFDIJFDIJFDIJFDIJFD", "TT>T", Operand::kNone, "++++----****////%%%%"},
    {116, Op::kCompute, "IJFD", "T>T", Operand::kNone, "n"},
    {120, Op::kCompute, "IJIJIJ", "TI>T", Operand::kNone, "<<>>uu"},
    {126, Op::kCompute, "IJIJIJ", "TT>T", Operand::kNone, "&&||^^"},
    {132, Op::kIncrement, "I", ">", Operand::kLocalAndStep},
    {133, Op::kConvert, "IIIJJJFFFDDDIII", "T>V", Operand::kNone, "JFDIFDIJDIJFBCS"},
    {148, Op::kCompare, "JFFDD", "TT>I", Operand::kNone, "llglg"},
    {153, Op::kIf, "I", "T>", Operand::kBranch, "=!<g>l"},
    {159, Op::kIf, "IIIIIILL", "TT>", Operand::kBranch, "=!<g>l=!"},
    {167, Op::kGoto, "V", ">", Operand::kBranch},
    {168, Op::kUnsupported, "V", ">", Operand::kShort},  // jsr
    {169, Op::kUnsupported, "V", ">", Operand::kLocal},  // ret
    {170, Op::kSwitch, "I", "T>", Operand::kTable},
    {171, Op::kSwitch, "I", "T>", Operand::kPairs},
    {172, Op::kReturn, "IJFDLV", "T>"},
    {178, Op::kGetStatic, "V", ">T", Operand::kField},
    {179, Op::kPutStatic, "V", "T>", Operand::kField},
    {180, Op::kGetField, "V", "L>T", Operand::kField},
    {181, Op::kPutField, "V", "LT>", Operand::kField},
    {182, Op::kCallVirtual, "V", ">T", Operand::kMethod},
    {183, Op::kCallSpecial, "V", ">T", Operand::kMethod},
    {184, Op::kCallStatic, "V", ">T", Operand::kMethod},
    {185, Op::kCallVirtual, "V", ">T", Operand::kInterfaceMethod},
    {186, Op::kConcatenate, "V", ">T", Operand::kCallSite},
    {187, Op::kNew, "L", ">T", Operand::kClass},
    {188, Op::kNewArray, "L", "I>T", Operand::kElementType},
    {189, Op::kNewArray, "L", "I>T", Operand::kElementClass},
    {190, Op::kLength, "I", "L>T"},
    {191, Op::kThrow, "L", "T>"},
    {192, Op::kCast, "L", "L>T", Operand::kClass},
    {193, Op::kInstanceOf, "I", "L>T", Operand::kClass},
    {194, Op::kEnter, "L", "T>"},
    {195, Op::kExit, "L", "T>"},
    {197, Op::kNewArray, "L", ">T", Operand::kDimensions},
    {198, Op::kIf, "L", "T>", Operand::kBranch, "=!"},
    {200, Op::kGoto, "V", ">", Operand::kWideBranch},
    {201, Op::kUnsupported, "V", ">", Operand::kWideBranch},  // jsr_w
};

// From pop to swap: how many slots each takes, and which of them it leaves.
constexpr std::pair<size_t, std::string_view> kShuffles[] = {
    {1, ""},     {2, ""},      {1, "00"},     {2, "101"}, {3, "2012"},
    {2, "0101"}, {3, "12012"}, {4, "230123"}, {2, "10"}};

size_t BytesOf(const Instruction& i) {
  if (!i.symbol) return sizeof i;
  size_t bytes =
      sizeof i + i.symbol->owner.size() + i.symbol->name.size() + i.symbol->descriptor.size();
  for (const std::u16string& text : i.symbol->texts)
    bytes += sizeof(std::u16string) + 2 * text.size();
  return bytes;
}

class Decoder {
 public:
  explicit Decoder(const MethodCode& code)
      : state_(code.file->bytes.size()),
        pool_(*code.file, state_),
        in_(code.attribute, "its code", state_) {}

  Result<Program> Decode() {
    program_.slots = in_.Big(2);
    program_.locals = in_.Big(2);
    program_.slots += program_.locals;
    const std::string_view bytes = in_.Take(in_.Big(4));
    if (bytes.empty() || bytes.size() > UINT16_MAX) state_.Fail("its code is empty or too long");
    size_ = static_cast<uint32_t>(bytes.size());
    ByteReader handlers = std::exchange(in_, {bytes, "an instruction", state_});
    while (state_.ok() && !in_.rest().empty())
      ReadInstruction(program_.instructions.emplace_back());
    for (Instruction& instruction : program_.instructions) {
      for (Jump& jump : instruction.jumps) jump.target = IndexAt(jump.target);
      program_.bytes += BytesOf(instruction);
    }
    for (uint32_t n = handlers.Big(2); n > 0 && state_.ok(); --n) ReadHandler(handlers);
    if (!state_.ok()) return state_.fault();
    return std::move(program_);
  }

 private:
  uint32_t offset() const { return size_ - static_cast<uint32_t>(in_.rest().size()); }

  int32_t Signed(size_t size) {
    const size_t unused = 32 - 8 * size;
    return static_cast<int32_t>(in_.Big(size) << unused) >> unused;
  }

  uint32_t IndexAt(uint32_t offset) {
    const std::vector<Instruction>& all = program_.instructions;
    const auto found = std::ranges::lower_bound(all, offset, {}, &Instruction::offset);
    if (found == all.end() || found->offset != offset) {
      state_.Fail("no instruction starts at offset " + std::to_string(offset));
    }
    return static_cast<uint32_t>(found - all.begin());
  }

  void ReadHandler(ByteReader& in) {
    ExceptionHandler& handler = program_.handlers.emplace_back();
    handler.begin = IndexAt(in.Big(2));
    const uint32_t end = in.Big(2);
    handler.end = end == size_ ? static_cast<uint32_t>(program_.instructions.size()) : IndexAt(end);
    handler.target = IndexAt(in.Big(2));
    if (const uint32_t type = in.Big(2); type != 0) handler.class_name = pool_.ClassName(type);
    if (handler.begin >= handler.end) state_.Fail("a handler covers nothing");
  }

  void ReadInstruction(Instruction& i) {
    i.offset = offset();
    uint32_t opcode = in_.Big(1);
    const bool is_wide = opcode == kWideOpcode;
    if (is_wide) opcode = in_.Big(1);
    const OpcodeRow& row = std::ranges::upper_bound(kOpcodeRows, opcode, {}, &OpcodeRow::first)[-1];
    const bool may_be_wide =
        row.operand == Operand::kLocal || row.operand == Operand::kLocalAndStep;
    if (opcode > kLastOpcode || (is_wide && !may_be_wide)) {
      return state_.Fail("it has the unknown opcode " + std::to_string(opcode));
    }
    i.op = row.op;
    i.type = static_cast<Type>(row.types[(opcode - row.first) % row.types.size()]);
    i.variant = row.variants[(opcode - row.first) % row.variants.size()];
    if (i.op == Op::kUnsupported) NewSymbol(i).name = "jsr and ret";
    ReadOperand(i, row.operand, is_wide ? 2 : 1);
    if (i.op == Op::kShuffle) {
      i.takes.assign(kShuffles[opcode - kFirstShuffle].first, '?');
      i.gives = kShuffles[opcode - kFirstShuffle].second;
    }
    std::string* kinds = &i.takes;
    for (const char letter : row.effect) {
      if (letter == '>') {
        kinds = &i.gives;
      } else {
        *kinds +=
            KindsOf(letter == 'T' ? i.type : static_cast<Type>(letter == 'V' ? i.variant : letter));
      }
    }
  }

  void ReadOperand(Instruction& i, Operand operand, size_t local_size) {
    switch (operand) {
      case Operand::kNone: break;
      case Operand::kSmallNumber:
        i.constant = Converted(Type::kInt, i.type, {.i = i.variant - '0'});
        break;
      case Operand::kByte: i.constant.i = Signed(1); break;
      case Operand::kShort: i.constant.i = Signed(2); break;
      case Operand::kConstant: return ReadConstant(i, in_.Big(1));
      case Operand::kWideConstant: return ReadConstant(i, in_.Big(2));
      case Operand::kLocal: i.local = in_.Big(local_size); break;
      case Operand::kSmallLocal: i.local = i.variant - '0'; break;
      case Operand::kLocalAndStep:
        i.local = in_.Big(local_size);
        i.constant.i = Signed(local_size);
        break;
      case Operand::kBranch: return ReadJump(i, 0, 2);
      case Operand::kWideBranch: return ReadJump(i, 0, 4);
      case Operand::kTable:
      case Operand::kPairs: return ReadSwitch(i, operand == Operand::kTable);
      case Operand::kField: return ReadField(i);
      case Operand::kMethod: return ReadMethod(i, 0);
      case Operand::kInterfaceMethod: return ReadMethod(i, 2);
      case Operand::kCallSite: return ReadCallSite(i);
      case Operand::kClass: NewSymbol(i).owner = pool_.ClassName(in_.Big(2)); break;
      case Operand::kElementType:
      case Operand::kElementClass:
      case Operand::kDimensions: NewSymbol(i).owner = ReadArrayClass(i, operand); break;
    }
  }

  static PoolSymbol& NewSymbol(Instruction& i) {
    return *(i.symbol = std::make_unique<PoolSymbol>());
  }

  void ReadConstant(Instruction& i, uint32_t index) {
    using enum ConstantTag;
    const ConstantTag tag = pool_.TagAt(index);
    i.type = Type::kReference;
    if (tag >= kInteger && tag <= kDouble) {
      i.type = static_cast<Type>("IFJD"[static_cast<int>(tag) - static_cast<int>(kInteger)]);
      i.constant.bits = pool_.Bits(index);
    } else if (tag == kString) {
      i.op = Op::kString;
      NewSymbol(i).texts.push_back(pool_.String(index));
    } else if (tag == kMethodHandle || tag == kMethodType || tag == kDynamic) {
      i.op = Op::kUnsupported;
      NewSymbol(i).name = "a constant of java.lang.invoke";
      return;
    } else {
      i.op = Op::kClass;
      NewSymbol(i).owner = pool_.ClassName(index);
    }
    if (std::cmp_not_equal(KindsOf(i.type).size(), i.variant - '0'))
      state_.Fail("a constant has the wrong size");
  }

  void ReadJump(Instruction& i, int32_t key, size_t size) {
    i.jumps.push_back({key, i.offset + Signed(size)});
  }

  void ReadSwitch(Instruction& i, bool is_table) {
    in_.Take(-offset() % 4);
    ReadJump(i, 0, 4);
    const int64_t first = is_table ? Signed(4) : 1;
    const int64_t last = Signed(4);
    for (int64_t key = first; key <= last && state_.ok(); ++key) {
      ReadJump(i, is_table ? static_cast<int32_t>(key) : Signed(4), 4);
    }
    const auto cases = std::span(i.jumps).subspan(1);
    if (std::ranges::adjacent_find(cases, std::greater_equal(), &Jump::key) != cases.end()) {
      state_.Fail("a switch's cases are out of order");
    }
  }

  // The instruction takes the arguments, and has the result's type. It returns how many there are.
  size_t ApplyDescriptor(Instruction& i, const std::string& descriptor, bool has_receiver) {
    const Result<CSignature> signature = ParseDescriptor(descriptor, has_receiver);
    if (!signature) return state_.Fail(signature.error().message), 0;
    for (const CType& argument : signature->arguments) i.takes += KindsOf(JavaType(argument));
    i.type = JavaType(signature->result);
    return signature->arguments.size();
  }

  void ReadField(Instruction& i) {
    pool_.ReadMember(in_.Big(2), /*is_field=*/true, NewSymbol(i));
    ApplyDescriptor(i, "()" + i.symbol->descriptor, false);
    if (i.type == Type::kVoid) state_.Fail("a field is void");
  }

  void ReadMethod(Instruction& i, size_t padding) {
    pool_.ReadMember(in_.Big(2), /*is_field=*/false, NewSymbol(i));
    in_.Take(padding);
    ApplyDescriptor(i, i.symbol->descriptor, i.op != Op::kCallStatic);
    if (i.symbol->name == "<init>" && i.op != Op::kCallSpecial)
      state_.Fail("it calls a constructor as a method");
  }

  void ReadCallSite(Instruction& i) {
    PoolSymbol& site = NewSymbol(i);
    const bool joins_strings = pool_.ReadConcatenation(in_.Big(2), site);
    in_.Take(2);
    const size_t values = ApplyDescriptor(i, site.descriptor, false);
    if (!joins_strings) {
      i.op = Op::kUnsupported;
      site.name = "invokedynamic, with " + site.owner;
      return;
    }
    if (site.texts.empty()) site.texts.resize(values + 1);
    if (site.texts.size() != values + 1 || i.type != Type::kReference) {
      state_.Fail("a concatenation does not fit its recipe");
    }
  }

  std::string ReadArrayClass(Instruction& i, Operand operand) {
    if (operand == Operand::kElementType) {
      const uint32_t element = in_.Big(1) - 4;
      if (element >= 8) state_.Fail("an array has an unknown type");
      return {'[', "ZCFDBSIJ"[element % 8]};
    }
    std::string name = pool_.ClassName(in_.Big(2));
    if (operand == Operand::kElementClass)
      return name.starts_with('[') ? "[" + name : "[L" + name + ";";
    i.takes.assign(in_.Big(1), 'I');
    if (i.takes.empty() || i.takes.size() > name.find_first_not_of('[')) {
      state_.Fail("an array has the wrong number of dimensions");
    }
    return name;
  }

  ParseState state_;
  ConstantPool pool_;
  ByteReader in_;
  uint32_t size_ = 0;
  Program program_;
};

}  // namespace

Result<Program> DecodeProgram(const MethodCode& code) { return Decoder(code).Decode(); }

}  // namespace gangway::host

#include "listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "convention.h"
#include "platform.h"

namespace gangway {
namespace {

std::string_view Describe(ResultState state) {
  switch (state) {
    case ResultState::kNone: return "no result";
    case ResultState::kPrimitive: return "the result is a primitive";
    case ResultState::kHandle: return "the result is a handle";
    case ResultState::kReference: return "the result is a reference";
  }
  return "unknown";
}

// Replays unwind events into the rows of an unwind table.
class UnwindRows {
 public:
  explicit UnwindRows(const CodeBlob& blob)
      : target_(blob.target),
        events_(blob.unwind),
        frame_size_(AbiOf(target_).entry_frame_size()) {}

  // A line for the row that is in force at `offset`, or nothing if that has not changed.
  std::string AdvanceTo(uint32_t offset) {
    for (; !events_.empty() && events_.front().code_offset <= offset;
         events_ = events_.subspan(1)) {
      Apply(events_.front());
    }
    std::string row = fmt::format("        ; unwind: cfa = {}+{}", base_, frame_size_);
    for (const auto& [index, at] : saved_) row += fmt::format(", {} at {:+}", NameOf(index), at);
    if (is_signed_) row += ", return address signed";
    if (row == last_row_) return "";
    last_row_ = row;
    return row + '\n';
  }

 private:
  void Apply(const UnwindEvent& event) {
    switch (event.kind) {
      case UnwindEvent::Kind::kFrameSize:
      case UnwindEvent::Kind::kFrameBase:
        frame_size_ = event.value;
        base_ = event.kind == UnwindEvent::Kind::kFrameBase ? Name(target_, event.reg) : "sp";
        break;
      case UnwindEvent::Kind::kSaved: saved_[event.reg.index()] = event.value; break;
      case UnwindEvent::Kind::kRestored: saved_.erase(event.reg.index()); break;
      case UnwindEvent::Kind::kReturnSigned: is_signed_ = event.value != 0; break;
    }
  }

  std::string NameOf(int index) const {
    const Register reg = index < 32 ? Register::Core(index) : Register::Float(index);
    if (reg.is_float() && IsaOf(target_).has_paired_floats)
      return fmt::format("d{}", reg.number() / 2);
    return Name(target_, reg);
  }

  Target target_;
  std::span<const UnwindEvent> events_;
  int32_t frame_size_;
  std::string base_ = "sp";
  std::map<int, int32_t> saved_;
  bool is_signed_ = false;
  std::string last_row_;
};

std::string PhaseLines(const CodeBlob& blob, uint32_t offset) {
  std::string lines = offset == blob.slow_offset ? "\n; slow paths\n" : "";
  for (const Phase& phase : blob.phases) {
    if (phase.code_offset == offset) lines += fmt::format("; {}\n", phase.name);
  }
  return lines;
}

std::string InstructionLines(const CodeBlob& blob, const Instruction& instruction, uint32_t end) {
  std::string lines = fmt::format("  {:04x}  ", instruction.offset);
  lines += instruction.operands.empty()
               ? instruction.mnemonic + '\n'
               : fmt::format("{:<7} {}\n", instruction.mnemonic, instruction.operands);
  for (const Safepoint& safepoint : blob.safepoints) {
    if (safepoint.return_offset != end) continue;
    lines += fmt::format("        ; safepoint: {}\n", Describe(safepoint.result));
  }
  return lines;
}

std::string DescribeFrame(const CodeBlob& blob) {
  const FrameMap& frame = blob.frame;
  if (frame == FrameMap{}) return "frame: not published\n";
  std::string text = fmt::format("frame, from the method slot: {} root{} below", frame.root_count,
                                 frame.root_count == 1 ? "" : "s");
  if (frame.result_offset != 0) text += fmt::format(", result at {:+}", frame.result_offset);
  if (frame.spilled_registers != 0) text += fmt::format(", spills at {:+}", frame.spill_offset);
  return text + fmt::format(", return address at {:+}, caller at {:+}\n", frame.return_offset,
                            frame.caller_offset);
}

}  // namespace

Result<std::string> Disassemble(const CodeBlob& blob) {
  const Result<std::vector<Instruction>> instructions = DecodeInstructions(blob);
  if (!instructions) return instructions.error();
  std::string text;
  UnwindRows rows(blob);
  for (size_t i = 0; i < instructions->size(); ++i) {
    const Instruction& instruction = (*instructions)[i];
    const std::string phases = PhaseLines(blob, instruction.offset);
    const std::string row = rows.AdvanceTo(instruction.offset);
    // On the fast path a row follows from the instruction above. A slow path brings its own.
    const bool follows = instruction.offset != 0 && instruction.offset < blob.slow_offset;
    text += follows ? row + phases : phases + row;
    const bool is_last = i + 1 == instructions->size();
    text += InstructionLines(blob, instruction,
                             is_last ? blob.code.size() : (*instructions)[i + 1].offset);
  }
  const auto fast = std::ranges::count_if(
      *instructions, [&](const Instruction& each) { return each.offset < blob.slow_offset; });
  return text + fmt::format("\nfast path: {} instructions\n", fast);
}

Result<std::string> Listing(const Generator& generator, const Method& method) {
  const Result<Shape> shape = Shape::Of(method);
  if (!shape) return shape.error();
  const Result<CodeBlob> blob = generator.StubWithPhases(*shape);
  const Result<std::string> placement = generator.DescribePlacement(*shape);
  if (!blob) return blob.error();
  if (!placement) return placement.error();
  const Result<std::string> code = Disassemble(*blob);
  if (!code) return code.error();
  return fmt::format("{}\ntarget {}, profile {}, entry {}, {} bytes\n\n{}\n{}\n{}",
                     ToString(method), Name(generator.target()), generator.profile().name,
                     Name(generator.profile().entry), blob->code.size(), *placement,
                     DescribeFrame(*blob), *code);
}

}  // namespace gangway

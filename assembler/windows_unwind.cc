// By Microsoft's "x64 exception handling".
#include "windows_unwind.h"

#include <algorithm>
#include <array>
#include <utility>

namespace gangway {
namespace {

constexpr int kWin64CoreCount = 16;
constexpr int kWin64RegisterCount = 32;
constexpr int32_t kWin64EntrySize = 8;

// The frame from one instruction on.
struct FrameRow {
  bool HasSameFrame(const FrameRow& other) const {
    return size == other.size && base == other.base && slots == other.slots;
  }
  // Whether `other` is this frame with more added to it, or nothing.
  bool IsPartOf(const FrameRow& other) const {
    const auto is_kept = [](int32_t mine, int32_t theirs) { return mine == 0 || mine == theirs; };
    return size <= other.size && is_kept(base, other.base) &&
           std::ranges::equal(slots, other.slots, is_kept);
  }

  uint32_t offset = 0;
  int32_t size = kWin64EntrySize;
  std::array<int32_t, kWin64RegisterCount> slots{};  // From the CFA, or 0. The floats come last.
  int32_t base = 0;  // The register that has the stack pointer's place, or 0.
};

bool ApplyToRow(const UnwindEvent& event, FrameRow& row) {
  if (event.kind == UnwindEvent::Kind::kReturnSigned) return false;
  if (event.kind == UnwindEvent::Kind::kFrameSize) {
    // What has left the frame has been restored, whether or not an event says so.
    for (int32_t& slot : row.slots) {
      if (slot < -event.value && slot >= -row.size) slot = 0;
    }
    row.size = event.value;
    row.base = 0;
    return true;
  }
  if (event.kind == UnwindEvent::Kind::kFrameBase) {
    row.base = event.reg.number();
    return row.base != 0 && row.base < kWin64CoreCount && event.value == row.size;
  }
  if (event.reg.number() >= kWin64CoreCount) return false;
  const int index = event.reg.number() + (event.reg.is_float() ? kWin64CoreCount : 0);
  row.slots[index] = event.kind == UnwindEvent::Kind::kSaved ? event.value : 0;
  return true;
}

bool IsDescribable(const FrameRow& row) {
  for (int i = 0; i < kWin64RegisterCount; ++i) {
    const int32_t slot = row.slots[i];
    if (slot < -row.size || slot % (i < kWin64CoreCount ? 8 : 16) != 0) return false;
  }
  return row.size >= kWin64EntrySize && row.size % 8 == 0;
}

// Each differs from the one before it. Empty if an event cannot be described.
std::vector<FrameRow> FrameRowsOf(size_t code_size, std::span<const UnwindEvent> events) {
  std::vector<FrameRow> rows(1);
  for (const UnwindEvent& event : events) {
    if (event.code_offset >= code_size) break;
    if (event.code_offset != rows.back().offset) {
      rows.push_back({event.code_offset, rows.back().size, rows.back().slots, rows.back().base});
    }
    if (!ApplyToRow(event, rows.back())) return {};
  }
  rows.erase(std::unique(rows.begin(), rows.end(),
                         [](const FrameRow& a, const FrameRow& b) { return a.HasSameFrame(b); }),
             rows.end());
  if (!std::ranges::all_of(rows, IsDescribable)) rows.clear();
  return rows;
}

// How many of these rows are an epilogue of `body` that ends in `ret`, with that of the body
// which comes back after it. Else 0. Only `ret` can leave a function in one byte.
size_t EpilogueRows(std::span<const FrameRow> rows, const FrameRow& body, size_t code_size) {
  size_t count = 0;
  while (count < rows.size() && rows[count].IsPartOf(count == 0 ? body : rows[count - 1])) ++count;
  if (count == 0 || !rows[count - 1].HasSameFrame({})) return 0;
  const bool is_last = count == rows.size();
  if ((is_last ? code_size : rows[count].offset) != rows[count - 1].offset + 1) return 0;
  if (is_last) return count;
  return rows[count].HasSameFrame(body) ? count + 1 : 0;
}

// One range's UNWIND_INFO. The frame that it starts with is a prologue of no bytes.
class UnwindInfoWriter {
 public:
  explicit UnwindInfoWriter(const FrameRow& first) : begin_(first.offset) { GrowTo(first); }

  const FrameRow& frame() const { return frame_; }
  void EndPrologue() { is_in_prologue_ = false; }

  // A save counts from the final stack pointer, so the frame cannot grow after one.
  bool ContinuesPrologue(const FrameRow& row) const {
    constexpr size_t kMostCodesOfRow = size_t{3} * (kWin64RegisterCount + 1);
    return is_in_prologue_ && frame_.IsPartOf(row) && (row.size == frame_.size || !has_saves_) &&
           row.offset - begin_ <= UINT8_MAX && codes_.size() + kMostCodesOfRow <= UINT8_MAX;
  }

  void GrowTo(const FrameRow& row) {
    frame_.offset = row.offset;
    while (frame_.size < row.size && AddPush(row)) continue;
    if (frame_.size < row.size) AddAllocation(row.size - frame_.size);
    if (row.base != frame_.base) Add(kSetFrameRegister, 0);
    for (int i = 0; i < kWin64RegisterCount; ++i) {
      if (row.slots[i] != frame_.slots[i]) AddSave(i, row.size + row.slots[i]);
    }
    frame_ = row;
  }

  WindowsUnwindRange Finish(size_t end) const {
    constexpr uint8_t kVersion = 1;
    std::vector<uint8_t> info = {kVersion, prologue_size(), static_cast<uint8_t>(codes_.size()),
                                 static_cast<uint8_t>(frame_.base)};
    for (size_t i = codes_.size(); i-- > 0;) {
      info.push_back(codes_[i] & 0xff);
      info.push_back(codes_[i] >> 8);
    }
    info.resize(info.size() + info.size() % 4);
    return {begin_, static_cast<uint32_t>(end), std::move(info)};
  }

 private:
  enum Operation : uint8_t {
    kPush = 0,
    kAllocateLarge = 1,
    kAllocateSmall = 2,
    kSetFrameRegister = 3,
    kSaveCore = 4,
    kSaveCoreFar = 5,
    kSaveFloat = 8,
    kSaveFloatFar = 9,
  };

  uint8_t prologue_size() const { return static_cast<uint8_t>(frame_.offset - begin_); }

  bool AddPush(const FrameRow& row) {
    for (int i = 0; i < kWin64CoreCount; ++i) {
      if (row.slots[i] != -frame_.size - 8) continue;
      Add(kPush, i);
      frame_.size += 8;
      frame_.slots[i] = -frame_.size;
      return true;
    }
    return false;
  }

  void AddAllocation(int32_t bytes) {
    if (bytes <= 128) return Add(kAllocateSmall, bytes / 8 - 1);
    if (bytes / 8 <= UINT16_MAX) return Add(kAllocateLarge, 0, bytes / 8, 1);
    Add(kAllocateLarge, 1, bytes, 2);
  }

  void AddSave(int index, int32_t above_stack_pointer) {
    const bool is_core = index < kWin64CoreCount;
    const int number = index % kWin64CoreCount;
    const int32_t unit = is_core ? 8 : 16;
    if (above_stack_pointer % unit == 0 && above_stack_pointer / unit <= UINT16_MAX) {
      Add(is_core ? kSaveCore : kSaveFloat, number, above_stack_pointer / unit, 1);
    } else {
      Add(is_core ? kSaveCoreFar : kSaveFloatFar, number, above_stack_pointer, 2);
    }
    has_saves_ = true;
  }

  void Add(Operation operation, int information, uint32_t operand = 0, int operand_codes = 0) {
    for (int i = operand_codes; i-- > 0;) codes_.push_back(operand >> 16 * i);
    codes_.push_back(prologue_size() | operation << 8 | information << 12);
  }

  uint32_t begin_;
  FrameRow frame_;
  std::vector<uint16_t> codes_;  // From the last to the first.
  bool is_in_prologue_ = true;
  bool has_saves_ = false;
};

}  // namespace

Result<std::vector<WindowsUnwindRange>> EncodeWindowsX64Unwind(
    size_t code_size, std::span<const UnwindEvent> events) {
  const std::vector<FrameRow> rows = FrameRowsOf(code_size, events);
  if (rows.empty()) {
    return Error{
        "on Windows a frame's size is a multiple of 8, and registers are saved within the frame: "
        "rax to r15 at multiples of 8, and xmm0 to xmm15 at multiples of 16"};
  }
  std::vector<WindowsUnwindRange> ranges;
  UnwindInfoWriter writer(rows.front());
  for (std::span rest = std::span(rows).subspan(1); !rest.empty();) {
    size_t used = 1;
    if (writer.ContinuesPrologue(rest.front())) {
      writer.GrowTo(rest.front());
    } else if (const size_t epilogue = EpilogueRows(rest, writer.frame(), code_size)) {
      writer.EndPrologue();
      used = epilogue;
    } else {
      ranges.push_back(writer.Finish(rest.front().offset));
      writer = UnwindInfoWriter(rest.front());
    }
    rest = rest.subspan(used);
  }
  ranges.push_back(writer.Finish(code_size));
  return ranges;
}

std::vector<uint8_t> WindowsFunctionTable(Target target, std::span<const WindowsUnwindRange> ranges,
                                          uint32_t code_offset, uint32_t table_offset) {
  std::vector<uint8_t> table;
  const auto add = [&](size_t number) {
    for (int i = 0; i < 4; ++i) table.push_back(static_cast<uint8_t>(number >> 8 * i));
  };
  add(ranges.size());
  const bool has_ends = RuntimeFunctionHasEnd(target);
  size_t info_offset = table_offset + 4 + (has_ends ? 12 : 8) * ranges.size();
  for (const WindowsUnwindRange& range : ranges) {
    add(code_offset + range.begin);
    if (has_ends) add(code_offset + range.end);
    add(std::exchange(info_offset, info_offset + range.info.size()));
  }
  for (const WindowsUnwindRange& range : ranges) {
    table.insert(table.end(), range.info.begin(), range.info.end());
  }
  table.resize(table.size() + table.size() % 8);
  return table;
}

}  // namespace gangway

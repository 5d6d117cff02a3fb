// One thread's events on their way to the writer. Slices go through a ring with no lock; they are
// stored raw, so that the cost of encoding them falls on the writer.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frame_record.h"
#include "gangway/trace.h"
#include "pages.h"

namespace gangway::trace_internal {

inline constexpr size_t kLongestText = 1024;
inline std::string_view Clipped(std::string_view text) { return text.substr(0, kLongestText); }

enum class RecordKind : uint32_t {
  kBegin,
  kEnd,
  // Annotations of the innermost slice.
  kBool,
  kUnsigned,
  kSigned,
  kDouble,
  kString,
  kPointer,
};

struct Record {
  RecordKind kind;
  uint64_t value = 0;  // A time, or an annotation's bits.
  std::string_view name;
  std::string_view text;
};

// Removes the first record from `records`, which came from a ThreadBuffer.
Record PopRecord(std::string_view& records);

// Only the constructor throws. Without memory, an event is counted as lost.
class ThreadBuffer {
 public:
  // `capacity` is a power of two. `wake_writer` is called as the ring fills, and must not block.
  ThreadBuffer(size_t capacity, std::string_view name, std::function<void()> wake_writer);

  // For the owning thread. A slice is kept or lost whole, with all that is inside it: there is
  // always room for the ends of the slices that are open.
  void Begin(std::string_view name) {
    name = Clipped(name);
    if (lost_depth_ > 0 || !Claim(2 * sizeof(Header) + name.size())) [[unlikely]] {
      ++lost_depth_;
      CountLoss();
      return;
    }
    ++depth_;
    Append({RecordKind::kBegin, TraceNow(), name});
  }
  void End() {
    if (lost_depth_ > 0) [[unlikely]] {
      --lost_depth_;
    } else if (depth_ > 0) {  // Otherwise the slice began before the trace did.
      --depth_;
      Append({RecordKind::kEnd, TraceNow()});
    }
  }
  void Annotate(Record annotation);
  void AddFrame(FrameRecord frame);
  void SetName(std::string_view name);
  void CountLoss() { lost_.fetch_add(1, std::memory_order_relaxed); }
  // The thread's last call. Trades the ring for a copy of what is in it, and returns its own size.
  size_t Exit();

  // For the writer: what the thread has recorded since the last call. They allocate nothing.
  std::vector<FrameRecord> TakeFrames();
  std::optional<std::string> TakeName();
  uint64_t TakeLosses() { return lost_.exchange(0, std::memory_order_relaxed); }
  size_t WaitingBytes();  // Of whole records.
  // Replaces `records` with as many of the next `waiting` bytes as its capacity holds.
  void TakeRecords(std::string& records, size_t waiting);
  std::optional<uint64_t> exit_time();
  // Gives the ring's pages back while leaving it safe to write, as its thread may still do.
  void Abandon();

 private:
  friend Record PopRecord(std::string_view& records);

  struct Header {
    uint64_t value;
    RecordKind kind;
    uint16_t name_size;
    uint16_t text_size;
  };
  // A record is written in one piece, so it may run this far past the ring's end before its tail
  // is copied to the start.
  static constexpr size_t kOverhang = sizeof(Header) + 2 * kLongestText;

  static size_t WholeRecordBytes(std::string_view bytes);

  bool Claim(size_t size) {
    if (size > credit_ && !RenewCredit(size)) [[unlikely]] {
      return false;
    }
    credit_ -= size;
    return true;
  }
  bool RenewCredit(size_t size);

  [[gnu::always_inline]] void Append(const Record& record) {
    const Header header{record.value, record.kind, static_cast<uint16_t>(record.name.size()),
                        static_cast<uint16_t>(record.text.size())};
    const size_t head = head_.load(std::memory_order_relaxed);
    const size_t offset = head & (capacity_ - 1);
    char* const ring = ring_.data();
    char* const out = ring + offset;
    std::memcpy(out, &header, sizeof(header));
    // gcc turns a memcpy that it knows to be this short into `rep movs`, which starts slowly.
    char* const text = std::ranges::copy(record.name, out + sizeof(header)).out;
    const size_t size = std::ranges::copy(record.text, text).out - out;
    if (offset + size > capacity_) [[unlikely]] {
      std::memcpy(ring, ring + capacity_, offset + size - capacity_);
    }
    head_.store(head + size, std::memory_order_release);
  }

  size_t RingBytes() const;
  void CopyRingTo(std::string& records, size_t size) const;

  os::LazyPages ring_;
  const size_t capacity_;
  const std::function<void()> wake_writer_;
  size_t credit_ = 0;  // Bytes that may be claimed without a look at `tail_`.
  size_t depth_ = 0;
  size_t lost_depth_ = 0;
  std::atomic<size_t> head_ = 0;
  std::atomic<size_t> tail_ = 0;
  std::atomic<size_t> lost_ = 0;

  std::mutex mutex_;  // Held only to copy, never across a write to the file.
  std::optional<std::string> new_name_;
  std::vector<FrameRecord> frames_;
  size_t frame_bytes_ = 0;
  std::optional<uint64_t> exit_time_;
  std::string last_records_;  // What the ring held at the exit.
  size_t last_records_taken_ = 0;
};

}  // namespace gangway::trace_internal

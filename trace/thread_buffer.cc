#include "thread_buffer.h"

#include <new>
#include <utility>

#include "errors.h"

namespace gangway::trace_internal {

Record PopRecord(std::string_view& records) {
  ThreadBuffer::Header header;
  std::memcpy(&header, records.data(), sizeof(header));
  const Record record{header.kind, header.value, records.substr(sizeof(header), header.name_size),
                      records.substr(sizeof(header) + header.name_size, header.text_size)};
  records.remove_prefix(sizeof(header) + header.name_size + header.text_size);
  return record;
}

ThreadBuffer::ThreadBuffer(size_t capacity, std::string_view name,
                           std::function<void()> wake_writer)
    : ring_(capacity + kOverhang),
      capacity_(capacity),
      wake_writer_(std::move(wake_writer)),
      new_name_(name) {
  if (ring_.data() == nullptr) throw std::bad_alloc();
}

// Credit comes a quarter of the ring at a time, so the writer is woken well before it is full.
bool ThreadBuffer::RenewCredit(size_t size) {
  const size_t quarter = capacity_ / 4;
  const size_t used = head_.load(std::memory_order_relaxed) - tail_.load(std::memory_order_acquire);
  if (used >= quarter / 2) wake_writer_();
  credit_ = std::min(quarter, capacity_ - used - depth_ * sizeof(Header));
  return size <= credit_;
}

void ThreadBuffer::Annotate(Record annotation) {
  if (lost_depth_ > 0 || depth_ == 0) return;
  annotation.name = Clipped(annotation.name);
  annotation.text = Clipped(annotation.text);
  if (Claim(sizeof(Header) + annotation.name.size() + annotation.text.size())) {
    Append(annotation);
  } else {
    CountLoss();
  }
}

// The last frame to be let in may pass the limit, so that no number of threads is too many.
void ThreadBuffer::AddFrame(FrameRecord frame) {
  const size_t size = SizeInMemory(frame);
  const std::lock_guard lock(mutex_);
  if (frame_bytes_ >= capacity_ || !IfMemoryAllows([&] { frames_.push_back(std::move(frame)); })) {
    return CountLoss();
  }
  frame_bytes_ += size;
  if (frame_bytes_ >= capacity_ / 4) wake_writer_();
}

void ThreadBuffer::SetName(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (!IfMemoryAllows([&] { new_name_ = name; })) CountLoss();
}

size_t ThreadBuffer::Exit() {
  const std::lock_guard lock(mutex_);
  exit_time_ = TraceNow();
  const size_t size = RingBytes();
  if (IfMemoryAllows([&] { last_records_.reserve(size); })) {
    CopyRingTo(last_records_, size);
    ring_.Free();
  }
  return sizeof(*this) + frame_bytes_ + (ring_.data() != nullptr ? capacity_ : size);
}

std::vector<FrameRecord> ThreadBuffer::TakeFrames() {
  const std::lock_guard lock(mutex_);
  frame_bytes_ = 0;
  return std::exchange(frames_, {});
}

std::optional<std::string> ThreadBuffer::TakeName() {
  const std::lock_guard lock(mutex_);
  return std::exchange(new_name_, std::nullopt);
}

size_t ThreadBuffer::WaitingBytes() {
  const std::lock_guard lock(mutex_);
  return ring_.data() != nullptr ? RingBytes() : last_records_.size() - last_records_taken_;
}

void ThreadBuffer::TakeRecords(std::string& records, size_t waiting) {
  const std::lock_guard lock(mutex_);
  const bool has_ring = ring_.data() != nullptr;
  const size_t size = std::min(waiting, records.capacity());
  if (has_ring) {
    CopyRingTo(records, size);
  } else {
    records.assign(last_records_, last_records_taken_, size);
  }
  if (size < waiting) records.resize(WholeRecordBytes(records));
  if (has_ring) {
    tail_.fetch_add(records.size(), std::memory_order_release);
  } else {
    last_records_taken_ += records.size();
  }
}

std::optional<uint64_t> ThreadBuffer::exit_time() {
  const std::lock_guard lock(mutex_);
  return exit_time_;
}

void ThreadBuffer::Abandon() {
  const std::lock_guard lock(mutex_);
  ring_.Discard();
}

size_t ThreadBuffer::WholeRecordBytes(std::string_view bytes) {
  size_t whole = 0;
  for (Header header; bytes.size() - whole >= sizeof(header);) {
    std::memcpy(&header, bytes.data() + whole, sizeof(header));
    const size_t end = whole + sizeof(header) + header.name_size + header.text_size;
    if (end > bytes.size()) break;
    whole = end;
  }
  return whole;
}

size_t ThreadBuffer::RingBytes() const {
  return head_.load(std::memory_order_acquire) - tail_.load(std::memory_order_relaxed);
}

void ThreadBuffer::CopyRingTo(std::string& records, size_t size) const {
  const size_t offset = tail_.load(std::memory_order_relaxed) & (capacity_ - 1);
  const size_t before_the_end = std::min(size, capacity_ - offset);
  records.assign(ring_.data() + offset, before_the_end);
  records.append(ring_.data(), size - before_the_end);
}

}  // namespace gangway::trace_internal

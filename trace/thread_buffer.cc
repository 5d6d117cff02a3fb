#include "thread_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "errno_keeper.h"

namespace gangway::trace_internal {

Record PopRecord(std::string_view& records) {
  ThreadBuffer::Header header;
  std::memcpy(&header, records.data(), sizeof(header));
  const Record record{header.kind, header.value, records.substr(sizeof(header), header.name_size),
                      records.substr(sizeof(header) + header.name_size, header.text_size)};
  records.remove_prefix(sizeof(header) + header.name_size + header.text_size);
  return record;
}

// The ring is mapped, so a thread that records little pays for only the pages that it touches.
std::shared_ptr<ThreadBuffer> ThreadBuffer::Create(size_t capacity,
                                                   std::function<void()> wake_writer) {
  void* ring = mmap(nullptr, capacity + kOverhang, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (ring == MAP_FAILED) return nullptr;
  return std::make_shared<ThreadBuffer>(static_cast<char*>(ring), capacity, std::move(wake_writer));
}

ThreadBuffer::ThreadBuffer(char* ring, size_t capacity, std::function<void()> wake_writer)
    : ring_(ring), capacity_(capacity), wake_writer_(std::move(wake_writer)) {}

ThreadBuffer::~ThreadBuffer() {
  if (ring_ != nullptr) munmap(ring_, capacity_ + kOverhang);
}

// Credit comes a quarter of the ring at a time, so the writer is woken well before it is full.
bool ThreadBuffer::RenewCredit(size_t size) {
  const size_t quarter = capacity_ / 4;
  const size_t used = head_.load(std::memory_order_relaxed) - tail_.load(std::memory_order_acquire);
  if (used >= quarter / 2) {
    const ErrnoKeeper errno_keeper;
    wake_writer_();
  }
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
  const std::lock_guard lock(mutex_);
  if (pending_frame_bytes_ >= capacity_) return CountLoss();
  pending_frame_bytes_ += SizeInMemory(frame);
  pending_.frames.push_back(std::move(frame));
  if (pending_frame_bytes_ >= capacity_ / 4) wake_writer_();
}

void ThreadBuffer::SetName(std::string_view name) {
  const std::lock_guard lock(mutex_);
  pending_.new_name = name;
}

size_t ThreadBuffer::Exit() {
  const std::lock_guard lock(mutex_);
  MoveRingTo(pending_.records);
  munmap(std::exchange(ring_, nullptr), capacity_ + kOverhang);
  pending_.exit_time = TraceNow();
  return sizeof(*this) + pending_.records.size() + pending_frame_bytes_;
}

void ThreadBuffer::Take(Batch& batch) {
  const std::lock_guard lock(mutex_);
  batch.records = pending_.records;
  if (ring_ != nullptr) MoveRingTo(batch.records);
  batch.frames = std::move(pending_.frames);
  batch.new_name = std::move(pending_.new_name);
  batch.exit_time = pending_.exit_time;
  batch.lost = lost_.exchange(0, std::memory_order_relaxed);
  pending_ = {};
  pending_frame_bytes_ = 0;
}

void ThreadBuffer::Abandon() {
  const std::lock_guard lock(mutex_);
  if (ring_ != nullptr) madvise(ring_, capacity_ + kOverhang, MADV_DONTNEED);
}

void ThreadBuffer::MoveRingTo(std::string& records) {
  const size_t head = head_.load(std::memory_order_acquire);
  const size_t tail = tail_.load(std::memory_order_relaxed);
  const size_t offset = tail & (capacity_ - 1);
  const size_t before_the_end = std::min(head - tail, capacity_ - offset);
  records.append(ring_ + offset, before_the_end);
  records.append(ring_, head - tail - before_the_end);
  tail_.store(head, std::memory_order_release);
}

}  // namespace gangway::trace_internal

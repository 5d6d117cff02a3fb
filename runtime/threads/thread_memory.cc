// The memory of thread records. A library may keep a JNIEnv, which is a record's first word, after
// its thread has detached or its runtime has gone. So the memory is never freed: it becomes a
// JNIEnv whose functions do nothing, and serves another thread only much later.
#include <mutex>
#include <new>

#include "host_thread.h"
#include "jni/jni_tables.h"
#include "process/fork.h"

namespace gangway::host {
namespace {

constexpr size_t kRestingRecords = 1024;

struct DeadRecord {
  JNIEnv env;
  DeadRecord* newer;
};

// Guarded by the process's mutex.
constinit struct {
  DeadRecord* oldest = nullptr;
  DeadRecord* newest = nullptr;
  size_t count = 0;
} dead_records;

}  // namespace

void* HostThread::operator new(size_t size, std::align_val_t alignment) {
  std::unique_lock lock(ProcessMutex());
  if (dead_records.count > kRestingRecords) {
    --dead_records.count;
    return std::exchange(dead_records.oldest, dead_records.oldest->newer);
  }
  lock.unlock();
  return ::operator new(size, alignment);
}

void HostThread::operator delete(void* memory, std::align_val_t) {
  auto* const record = new (memory) DeadRecord{{&JniFunctions().detached}, nullptr};
  const std::lock_guard lock(ProcessMutex());
  (dead_records.count++ == 0 ? dead_records.oldest : dead_records.newest->newer) = record;
  dead_records.newest = record;
}

}  // namespace gangway::host

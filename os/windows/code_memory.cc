// Code lies in one section that is mapped twice, executable in its place and writable elsewhere.
#include "code_memory.h"

#include <algorithm>
#include <utility>

#include <gangway/host_target.h>

#include "platform.h"
#include "windows/viewed_range.h"
#include "windows/win32.h"

namespace gangway::os {
namespace {

class SectionMemory final : public CodeMemory {
 public:
  explicit SectionMemory(const ViewedRange& range)
      : executable_(range.code().data()), writable_(range.writable_code()) {}

  Status Commit(size_t size) override {
    if (!VirtualAlloc(writable_, size, MEM_COMMIT, PAGE_READWRITE)) return RefusedForCode("memory");
    if (!VirtualAlloc(executable_, size, MEM_COMMIT, PAGE_EXECUTE_READ)) {
      return RefusedForCode("executable memory");
    }
    committed_ = std::max(committed_, size);
    return {};
  }

  size_t backed_bytes() const override { return committed_; }  // A section's pages stay committed.

  Status Write(size_t offset, std::span<const uint8_t> bytes) override {
    std::ranges::copy(bytes, writable_ + offset);
    FlushInstructionCache(GetCurrentProcess(), executable_ + offset, bytes.size());
    // This interrupts the cores that run the process, which serialises them.
    if (std::exchange(has_retired_code_, false)) FlushProcessWriteBuffers();
    return {};
  }

  void FillWithTraps(size_t offset, size_t size) override {
    std::fill_n(writable_ + offset, size, IsaOf(kHostTarget).trap_byte);
  }

  void Retire(size_t /*offset*/, size_t /*size*/) override { has_retired_code_ = true; }
  void Discard(size_t offset, size_t size) override { DropPages(writable_ + offset, size); }
  void PrepareForFork() override {}

 private:
  uint8_t* const executable_;
  uint8_t* const writable_;
  size_t committed_ = 0;
  bool has_retired_code_ = false;
};

}  // namespace

Result<std::unique_ptr<CodeMemory>> CodeMemory::Create(const CodeRange& range, Options options) {
  if (options.takes_breakpoints) {
    return Error{"the code cache's `gdb` option needs Linux", ErrorCode::kUnsupported};
  }
  return std::unique_ptr<CodeMemory>(
      std::make_unique<SectionMemory>(static_cast<const ViewedRange&>(range)));
}

}  // namespace gangway::os

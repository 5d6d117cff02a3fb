#include "linux/jit_dump.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>
#include <vector>

#include <gangway/host_target.h>

#include "align.h"
#include "linux/eh_frame.h"
#include "platform.h"

namespace gangway::os {
namespace {

enum class DumpRecord : uint32_t { kCodeLoad = 0, kUnwindingInfo = 4 };

constexpr size_t kDumpAlignment = 8;
constexpr size_t kDumpIndexSize = sizeof(EhFrameHeader) + sizeof(EhFrameEntry);

template <typename... Fields>
std::string Packed(const Fields&... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
  return bytes;
}

// By the clock that `perf record -k 1` uses.
uint64_t DumpTime() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

std::string AsDumpRecord(DumpRecord kind, const std::string& body) {
  constexpr size_t kPrefixSize = 16;
  return Packed(kind, static_cast<uint32_t>(kPrefixSize + body.size()), DumpTime()) + body;
}

// .eh_frame follows the code at the next multiple of 8, and .eh_frame_hdr follows that.
std::string UnwindingInfo(size_t code_size, std::span<const uint8_t> frames) {
  std::vector<uint8_t> eh_frame(frames.begin(), frames.end());
  const auto to_code = -static_cast<int32_t>(AlignUp(code_size, kDumpAlignment));
  const auto fde = static_cast<int32_t>(AimFde(eh_frame, to_code));
  const auto to_frames = -static_cast<int32_t>(eh_frame.size());
  const EhFrameHeader header = {.eh_frame = to_frames - int32_t{offsetof(EhFrameHeader, eh_frame)},
                                .count = 1};
  const uint64_t size = eh_frame.size() + kDumpIndexSize;
  const uint64_t mapped_size = AlignUp(code_size, kDumpAlignment) - code_size + size;
  std::string body = Packed(size, uint64_t{kDumpIndexSize}, mapped_size);
  body.append(eh_frame.begin(), eh_frame.end());
  body += Packed(header, EhFrameEntry{.function = to_frames + to_code, .fde = to_frames + fde});
  body.resize(AlignUp(body.size(), kDumpAlignment));
  return AsDumpRecord(DumpRecord::kUnwindingInfo, body);
}

std::string CodeLoad(uint64_t number, std::string_view name, std::span<const uint8_t> code) {
  const uint64_t address = reinterpret_cast<uintptr_t>(code.data());
  std::string body =
      Packed(static_cast<uint32_t>(getpid()), static_cast<uint32_t>(syscall(SYS_gettid)), address,
             address, uint64_t{code.size()}, number);
  body.append(name).push_back('\0');
  body.append(code.begin(), code.end());
  return AsDumpRecord(DumpRecord::kCodeLoad, body);
}

}  // namespace

std::string JitDumpHeader() {
  constexpr uint32_t kMagic = 0x4a695444;
  constexpr uint32_t kVersion = 1;
  constexpr uint32_t kSize = 40;
  constexpr uint32_t kPadding = 0;
  constexpr uint64_t kFlags = 0;
  return Packed(kMagic, kVersion, kSize, uint32_t{PlatformOf(kHostTarget).elf.machine}, kPadding,
                static_cast<uint32_t>(getpid()), DumpTime(), kFlags);
}

std::string JitDumpRecords(uint64_t number, std::string_view name, std::span<const uint8_t> code,
                           std::span<const uint8_t> frames) {
  std::string records = frames.empty() ? "" : UnwindingInfo(code.size(), frames);
  return records += CodeLoad(number, name, code);
}

size_t JitDumpTablesSize(size_t frames_size) {
  return frames_size == 0 ? 0 : kDumpAlignment + frames_size + kDumpIndexSize;
}

}  // namespace gangway::os

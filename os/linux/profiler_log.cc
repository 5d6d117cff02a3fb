// perf reads two files. Its map gives names with no further step. A dump also has the code and the
// unwind rules, and the time at which each function came.
#include "profiler_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <gangway/host_target.h>

#include "errors.h"
#include "linux/brief_file.h"
#include "linux/jit_dump.h"
#include "linux/mapping.h"
#include "platform.h"
#include "text.h"
#include "this_thread.h"

namespace gangway::os {
namespace {

// Other JITs append to the map too, and anyone could have put something else under a name in /tmp.
Status AppendToOwnFile(const std::string& path, int flags, std::string_view text) {
  const BriefFile file([&] {
    return open(path.c_str(), flags | O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                0600);
  });
  struct stat facts {};
  if (file && fstat(file.descriptor(), &facts) == 0) {
    if (!S_ISREG(facts.st_mode) || facts.st_uid != geteuid() || facts.st_nlink != 1) {
      return Error{"cannot write " + path + ": it is not a plain file of this user's",
                   ErrorCode::kSystem};
    }
    if (file.Append(std::as_bytes(std::span(text)))) return {};
  }
  const int cause = errno;
  return ErrnoError("cannot write " + path, cause);
}

Status AppendToPerfMap(std::string_view text) {
  return AppendToOwnFile("/tmp/perf-" + std::to_string(getpid()) + ".map", O_CREAT, text);
}

std::string PerfMapLine(const std::string& name, std::span<const uint8_t> code) {
  char range[40];
  std::snprintf(range, sizeof(range), "%" PRIxPTR " %zx ", reinterpret_cast<uintptr_t>(code.data()),
                code.size());
  return range + name + '\n';
}

// perf finds a dump by seeing it mapped. Where that cannot be executable, only a recording with
// DWARF call graphs sees it.
Mapping ShowToPerf(const std::string& path) {
  const BriefFile file([&] { return open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC); });
  Mapping marker(PageSize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file.descriptor());
  return marker ? std::move(marker)
                : Mapping(PageSize(), PROT_READ, MAP_PRIVATE, file.descriptor());
}

class PerfLog final : public ProfilerLog {
 public:
  size_t GapAfter(size_t rules_size) const override {
    return ReadsRules() ? JitDumpTablesSize(rules_size) : 0;
  }

  void Add(std::string_view name, std::span<const uint8_t> code,
           std::span<const uint8_t> rules) override {
    const std::string one_line = OneLine(name);
    static_cast<void>(AppendToPerfMap(PerfMapLine(one_line, code)));
    if (dump_process_ != getpid() && !StartDump()) return;
    const std::string records =
        JitDumpRecords(++function_count_, one_line, code, ReadsRules() ? rules : rules.first(0));
    static_cast<void>(AppendToOwnFile(dump_path_, 0, records));
  }

 private:
  static bool ReadsRules() { return PlatformOf(kHostTarget).unwind_format == UnwindFormat::kDwarf; }

  // The file's name is fixed, so it gets a folder in which no other JIT's can be.
  bool StartDump() {
    const NoCancellation no_cancellation;  // Now and then mkdtemp waits for random bytes.
    const std::string process = std::to_string(getpid());
    std::string folder = "/tmp/gangway-perf-" + process + "-XXXXXX";
    if (!mkdtemp(folder.data())) return false;
    dump_path_ = folder + "/jit-" + process + ".dump";
    const Status started = AppendToOwnFile(dump_path_, O_CREAT | O_EXCL, JitDumpHeader());
    dump_process_ = getpid();
    if (started) marker_ = ShowToPerf(dump_path_);
    return static_cast<bool>(started);
  }

  pid_t dump_process_ = 0;  // The child of a fork starts its own.
  std::string dump_path_;
  Mapping marker_;
  uint64_t function_count_ = 0;
};

}  // namespace

Result<std::unique_ptr<ProfilerLog>> ProfilerLog::Create() {
  if (const Status writable = AppendToPerfMap(""); !writable) return writable.error();
  return std::unique_ptr<ProfilerLog>(std::make_unique<PerfLog>());
}

}  // namespace gangway::os

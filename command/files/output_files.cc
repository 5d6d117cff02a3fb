#include "output_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "descriptors.h"
#include "errors.h"
#include "text.h"
#include "write_bytes.h"

namespace gangway {
namespace {

namespace fs = std::filesystem;

Error CannotWrite(const OutputFile& file, const Error& cause) {
  return ErrorIn("cannot write " + Quoted(file.path), cause);
}

struct Destination {
  const OutputFile* file = nullptr;
  fs::path path;
  bool is_stream = false;  // It is written to, where a file is replaced.
  std::optional<int> descriptor;
};

Result<Destination> Locate(const OutputFile& file) {
  if (file.path.empty()) return ErrnoError(ENOENT);
  std::error_code error;
  const fs::file_status status = fs::status(file.path, error);
  if (error && status.type() != fs::file_type::not_found) return ErrnoError(error.value());
  if (fs::is_directory(status) || file.path.ends_with('/')) return ErrnoError(EISDIR);

  const Result<LinkEnd> end = FollowLinks(file.path);
  if (!end) return end.error();
  // Now, before a file of the command's own can have the number of one that is closed.
  if (end->own_descriptor && !IsOpenFor(O_WRONLY, *end->own_descriptor)) return ErrnoError(EBADF);
  return Destination{&file, end->path, end->is_descriptor || fs::is_other(status),
                     end->own_descriptor};
}

bool AreOneRegularFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
}

// A stream takes one output after another. But a file that is replaced loses what else it got.
bool Clash(const Destination& a, const Destination& b) {
  if (a.is_stream == b.is_stream) return !a.is_stream && a.path == b.path;
  return AreOneRegularFile(a.path, b.path);
}

Status CheckNoClash(const Destination& destination, std::span<const Destination> earlier,
                    std::span<const std::string> inputs) {
  for (const Destination& other : earlier) {
    if (Clash(other, destination)) return Error{"it is named as two outputs"};
  }
  for (const std::string& input : inputs) {
    if (AreOneRegularFile(destination.path, input)) return Error{"it is also an input"};
  }
  return {};
}

Status CopyFromStart(int from, int to) {
  TextWriter out(to);
  std::vector<char> chunk(size_t{64} << 10);
  ssize_t size = 0;
  for (off_t at = 0; (size = pread(from, chunk.data(), chunk.size(), at)) > 0; at += size) {
    out << std::string_view(chunk.data(), size);
  }
  return size < 0 ? ErrnoError(errno) : out.Finish();
}

// By way of an unnamed file, because a writer may seek.
Status WriteToStream(const Destination& destination) {
  const std::unique_ptr<FILE, int (*)(FILE*)> scratch(std::tmpfile(), std::fclose);
  if (scratch == nullptr) return ErrnoError("cannot make a temporary file", errno);
  const int scratch_fd = fileno(scratch.get());
  if (Status status = destination.file->write(scratch_fd); !status) return status;
  // Opening its path again would lose the position that it shares, and fail for a socket.
  if (destination.descriptor) return CopyFromStart(scratch_fd, *destination.descriptor);

  std::error_code ignored;  // Opening it reports it.
  const int append = fs::is_regular_file(destination.path, ignored) ? O_APPEND : 0;
  const int fd = open(destination.path.c_str(), O_WRONLY | O_CLOEXEC | append);
  if (fd < 0) return ErrnoError(errno);
  Status status = CopyFromStart(scratch_fd, fd);
  if (close(fd) != 0 && status) return ErrnoError(errno);
  return status;
}

// A file beside its destination, which is removed unless it takes the destination's place.
class StagedFile {
 public:
  explicit StagedFile(const Destination& destination) : destination_(destination) {}
  StagedFile(const StagedFile&) = delete;
  ~StagedFile() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  const OutputFile& file() const { return *destination_.file; }

  Status Write() {
    std::string path = destination_.path.parent_path() / ".gangway-XXXXXX";
    const int fd = mkstemp(path.data());
    if (fd < 0) return ErrnoError(errno);
    path_ = std::move(path);
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(fd, 0666 & ~mask);  // A file system without modes may refuse, which does no harm.
    Status status = file().write(fd);
    if (close(fd) != 0 && status) return ErrnoError(errno);
    return status;
  }

  Status Commit() {
    if (std::rename(path_.c_str(), destination_.path.c_str()) != 0) return ErrnoError(errno);
    path_.clear();
    return {};
  }

 private:
  const Destination& destination_;
  std::string path_;
};

// Holds back an interrupt while there are staged files, which it would leave behind.
class InterruptGuard {
 public:
  InterruptGuard() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&held, number);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  InterruptGuard(const InterruptGuard&) = delete;
  ~InterruptGuard() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

Status ReplaceFiles(std::span<const Destination> destinations) {
  const InterruptGuard guard;
  std::deque<StagedFile> staged;
  for (const Destination& destination : destinations) {
    if (destination.is_stream) continue;
    if (Status status = staged.emplace_back(destination).Write(); !status) {
      return CannotWrite(*destination.file, status.error());
    }
  }
  for (StagedFile& file : staged) {
    if (Status status = file.Commit(); !status) return CannotWrite(file.file(), status.error());
  }
  return {};
}

}  // namespace

Status WriteFiles(std::span<const OutputFile> files, std::span<const std::string> inputs) {
  std::vector<Destination> destinations;
  for (const OutputFile& file : files) {
    const Result<Destination> destination = Locate(file);
    if (!destination) return CannotWrite(file, destination.error());
    if (Status status = CheckNoClash(*destination, destinations, inputs); !status) {
      return CannotWrite(file, status.error());
    }
    destinations.push_back(*destination);
  }
  // What goes to a stream cannot be taken back, so a failure there must come before any renaming.
  for (const Destination& destination : destinations) {
    if (!destination.is_stream) continue;
    if (Status status = WriteToStream(destination); !status) {
      return CannotWrite(*destination.file, status.error());
    }
  }
  return ReplaceFiles(destinations);
}

}  // namespace gangway

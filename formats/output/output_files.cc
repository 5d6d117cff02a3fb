#include "output_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <deque>
#include <filesystem>
#include <memory>
#include <vector>

#include "text.h"

namespace gangway {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBufferSize = size_t{64} << 10;

Error SystemError(int number = errno) { return Error{std::strerror(number)}; }

Error CannotWrite(const OutputFile& file, const Error& cause) {
  return Error{"cannot write " + Quoted(file.path) + ": " + cause.message};
}

struct Destination {
  const OutputFile* file = nullptr;
  fs::path path;  // Of a regular file, absolute and with no symbolic link.
  bool is_stream = false;
};

Result<Destination> Locate(const OutputFile& file) {
  if (file.path.empty()) return SystemError(ENOENT);
  std::error_code error;
  const fs::file_status status = fs::status(file.path, error);
  if (error && status.type() != fs::file_type::not_found) return Error{error.message()};
  if (fs::is_directory(status) || file.path.ends_with('/')) return SystemError(EISDIR);
  if (fs::is_other(status)) return Destination{&file, file.path, true};

  // A link may name a file that is still to be made. A loop of links has failed above.
  fs::path path = file.path;
  while (fs::is_symlink(path, error)) {
    path = path.parent_path() / fs::read_symlink(path, error);
    if (error) return Error{error.message()};
  }
  const fs::path folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
  if (error) return Error{error.message()};
  return Destination{&file, folder / path.filename()};
}

Status CheckNoClash(const Destination& destination, std::span<const Destination> earlier,
                    std::span<const std::string> inputs) {
  if (destination.is_stream) return {};
  for (const Destination& other : earlier) {
    if (other.path == destination.path) return Error{"it is named as two outputs"};
  }
  std::error_code ignored;
  auto is_same = [&](const auto& input) {
    return fs::equivalent(input, destination.path, ignored);
  };
  if (fs::exists(destination.path, ignored) && std::ranges::any_of(inputs, is_same)) {
    return Error{"it is also an input"};
  }
  return {};
}

// By way of an unnamed file, because a writer may seek.
Status WriteToStream(const OutputFile& file) {
  const std::unique_ptr<FILE, int (*)(FILE*)> scratch(std::tmpfile(), std::fclose);
  if (scratch == nullptr) return SystemError();
  const int scratch_fd = fileno(scratch.get());
  if (Status status = file.write(scratch_fd); !status) return status;
  const int fd = open(file.path.c_str(), O_WRONLY | O_CLOEXEC);
  if (fd < 0) return SystemError();
  TextWriter out(fd);
  std::vector<char> chunk(kBufferSize);
  ssize_t size = 0;
  for (off_t at = 0; (size = pread(scratch_fd, chunk.data(), chunk.size(), at)) > 0; at += size) {
    out << std::string_view(chunk.data(), size);
  }
  Status status = size < 0 ? SystemError() : out.Finish();
  close(fd);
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
    if (fd < 0) return SystemError();
    path_ = std::move(path);
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(fd, 0666 & ~mask);  // A file system without modes may refuse, which does no harm.
    Status status = file().write(fd);
    if (close(fd) != 0 && status) return SystemError();
    return status;
  }

  Status Commit() {
    if (std::rename(path_.c_str(), destination_.path.c_str()) != 0) return SystemError();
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

Status AppendMakePath(std::string_view path, std::string& out) {
  if (path.find_first_of("\n\r\t") != path.npos || path.ends_with('\\')) {
    return Error{"a depfile cannot name " + Quoted(path) +
                 ", which has a line break, a tab or a final backslash"};
  }
  size_t backslashes = 0;
  for (const char c : path) {
    if (c == ' ') out.append(backslashes, '\\');  // Only here does a backslash need another.
    if (c == ' ' || c == '#' || c == ':') out += '\\';
    if (c == '$') out += '$';
    out += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return {};
}

}  // namespace

TextWriter& TextWriter::operator<<(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= kBufferSize) Flush();
  return *this;
}

void TextWriter::Flush() {
  for (std::string_view rest = buffer_; !rest.empty() && error_ == 0;) {
    const ssize_t written = write(fd_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
  buffer_.clear();
}

Status TextWriter::Finish() {
  Flush();
  if (error_ != 0) return SystemError(error_);
  return {};
}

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
    if (Status status = WriteToStream(*destination.file); !status) {
      return CannotWrite(*destination.file, status.error());
    }
  }
  return ReplaceFiles(destinations);
}

Result<std::string> DepfileText(std::string_view target, std::span<const std::string> inputs) {
  std::string text;
  if (Status status = AppendMakePath(target, text); !status) return status.error();
  text += ':';
  for (const std::string& input : inputs) {
    text += " \\\n  ";
    if (Status status = AppendMakePath(input, text); !status) return status.error();
  }
  return text + '\n';
}

}  // namespace gangway

#include "input_walker.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <vector>

#include "class_file.h"
#include "dex_file.h"
#include "errors.h"
#include "input_format.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

namespace fs = std::filesystem;

Error At(std::string_view place, const Error& error) { return ErrorIn(OneLine(place), error); }

Status At(std::string_view place, const Status& status) {
  if (status) return {};
  return At(place, status.error());
}

Result<std::vector<fs::directory_entry>> SortedChildren(const std::string& folder) {
  std::vector<fs::directory_entry> children;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    children.push_back(*it);
  }
  if (error) return ErrnoError("cannot read the folder", error.value());
  std::ranges::sort(children);
  return children;
}

// Each native method gets a copy of its class's name.
uint64_t TextSize(const ClassInfo& info) {
  uint64_t size = info.name.size() + info.super_name.size();
  for (const std::string& name : info.interfaces) size += name.size();
  for (const auto* members : {&info.fields, &info.methods}) {
    for (const MemberInfo& member : *members) {
      size += member.name.size() + member.descriptor.size();
      if ((member.access_flags & kAccessNative) != 0) size += info.name.size();
    }
  }
  return size;
}

}  // namespace

std::string InputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

Status InputWalker::Walk(const std::string& path) {
  if (path.empty()) return Error{"the name of an input is empty"};
  std::error_code ignored;  // Opening the path reports it.
  if (path == "-" || !fs::is_directory(path, ignored)) return WalkFile(path);
  std::set<std::string> seen;
  return WalkFolder(path, seen);
}

// Symbolic links are followed, as build systems make trees of them, but to each folder only once.
Status InputWalker::WalkFolder(const std::string& path, std::set<std::string>& seen) {
  std::error_code error;
  const fs::path real_path = fs::canonical(path, error);
  if (error) return At(path, ErrnoError("cannot read the folder", error.value()));
  if (!seen.insert(real_path.string()).second) return {};
  files_.insert(path);

  const auto children = SortedChildren(path);
  if (!children) return At(path, children.error());
  for (const fs::directory_entry& child : *children) {
    const std::string name = child.path().string();
    const fs::file_status kind = child.status(error);
    // It may be a folder, and to pass over it would lose its methods in silence.
    if (error == std::errc::permission_denied || error == std::errc::filename_too_long) {
      return At(name, ErrnoError("cannot open it", error.value()));
    }
    if (!fs::is_directory(kind) && !HoldsClasses(name)) continue;
    // Opening a pipe would wait for ever.
    if (fs::is_other(kind)) return At(name, Error{"it is not a regular file"});
    Status status = fs::is_directory(kind) ? WalkFolder(name, seen) : WalkFile(name);
    if (!status) return status;
  }
  return {};
}

Status InputWalker::WalkFile(const std::string& path) {
  const bool is_stdin = path == "-";
  const std::string place = InputName(path);
  Result<InputFile> file = is_stdin ? InputFile::StandardInput() : InputFile::Open(path);
  if (!file) return At(place, file.error());
  const bool is_on_disk = !is_stdin && file->is_regular();
  if (is_on_disk) files_.insert(path);

  std::string bytes;
  if (Status status = file->ReadUpTo(FileEnds::kHeadSize, bytes); !status) return At(place, status);
  // An archive on disk may be of any size, since only its code is read.
  if (is_on_disk && !bytes.empty()) {
    const Result<std::string> tail = file->ReadTail(FileEnds::kTailSize);
    if (!tail) return At(place, tail.error());
    const FileEnds ends = {bytes, *tail, file->regular_size().value_or(0)};
    const InputFormat format = FormatOf(place, ends);
    if (format == InputFormat::kZip || format == InputFormat::kJmod) {
      return WalkArchive(ZipArchive::OpenFile(path, ArchiveStart(ends)),
                         format == InputFormat::kJmod, place, /*depth=*/1);
    }
  }
  if (Status status = file->ReadRest(limits_.entry_size, bytes); !status) return At(place, status);
  if (Status status = Spend(bytes.size()); !status) return At(place, status);
  return WalkBytes(bytes, place, /*depth=*/0);
}

// `depth` counts the archives around the bytes.
Status InputWalker::WalkBytes(std::string_view bytes, const std::string& place, int depth) {
  const FileEnds ends = FileEnds::Of(bytes);
  const InputFormat format = FormatOf(place, ends);
  switch (format) {
    case InputFormat::kClass: {
      Result<ClassInfo> info = ParseClassFile(bytes);
      if (!info) return At(place, info.error());
      return At(place, VisitClass(std::move(*info), place));
    }
    case InputFormat::kDex: {
      auto visit = [&](ClassInfo info) { return VisitClass(std::move(info), place); };
      return At(place, ParseDexFile(bytes, visit));
    }
    case InputFormat::kZip:
    case InputFormat::kJmod:
      if (bytes.empty()) return At(place, Error{"bad archive: it is empty"});
      bytes.remove_prefix(ArchiveStart(ends));
      if (bytes.empty()) return At(place, Error{"bad archive: it is cut short"});
      return WalkArchive(ZipArchive::OpenBytes(bytes), format == InputFormat::kJmod, place,
                         depth + 1);
    case InputFormat::kList: break;
  }
  return visitor_.on_list(bytes, place);
}

Status InputWalker::WalkArchive(Result<ZipArchive> archive, bool is_jmod, const std::string& place,
                                int depth) {
  if (depth > limits_.nesting) {
    return At(place,
              Error{"archives nest deeper than the limit of " + std::to_string(limits_.nesting)});
  }
  if (!archive) return At(place, archive.error());
  Result<std::vector<ZipArchive::Entry>> entries = archive->Entries();
  if (!entries) return At(place, entries.error());
  KeepCodeEntries(*entries, is_jmod);

  // The declared sizes are binding, so an archive past a limit is refused before any is expanded.
  for (const ZipArchive::Entry& entry : *entries) {
    if (entry.size > limits_.entry_size) {
      return At(place + "!" + entry.name,
                Error{"it expands to " + SizeText(entry.size) + ", past the limit of " +
                      SizeText(limits_.entry_size)});
    }
    if (Status status = Spend(entry.size); !status) return At(place + "!" + entry.name, status);
  }
  for (const ZipArchive::Entry& entry : *entries) {
    const std::string entry_place = place + "!" + entry.name;
    const Result<std::string> bytes = archive->Read(entry);
    if (!bytes) return At(entry_place, bytes.error());
    if (Status status = WalkBytes(*bytes, entry_place, depth); !status) return status;
  }
  return {};
}

Status InputWalker::VisitClass(ClassInfo info, const std::string& place) {
  if (Status status = Spend(TextSize(info)); !status) return status;
  return visitor_.on_class(std::move(info), place);
}

Status InputWalker::Spend(uint64_t size) {
  if (size > limits_.total_size - spent_) {
    return Error{"the inputs expand past the limit of " + SizeText(limits_.total_size) + " in all"};
  }
  spent_ += size;
  return {};
}

}  // namespace gangway

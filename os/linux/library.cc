#include "library.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "pages.h"
#include "text.h"

namespace gangway::os {
namespace {

constexpr size_t kHeaderSize = sizeof(Elf32_Ehdr);

// Empty if the header is of no kind of library. ELF's two classes have the machine at one offset.
std::string MachineOf(std::string_view header) {
  if (header.starts_with("MZ")) return "Windows";
  if (header.starts_with("\xcf\xfa\xed\xfe") || header.starts_with("\xca\xfe\xba\xbe")) {
    return "Apple's systems";
  }
  if (!header.starts_with(ELFMAG)) return "";
  Elf32_Ehdr elf;
  std::memcpy(&elf, header.data(), sizeof elf);
  if (elf.e_ident[EI_DATA] == ELFDATA2MSB) return "a big-endian machine";
  switch (elf.e_machine) {
    case EM_386: return "x86";
    case EM_X86_64: return "x86_64";
    case EM_ARM: return "arm";
    case EM_AARCH64: return "arm64";
    case EM_RISCV: return elf.e_ident[EI_CLASS] == ELFCLASS64 ? "riscv64" : "riscv32";
    default: return "ELF machine " + std::to_string(elf.e_machine);
  }
}

// All zeros if the file ends first.
template <typename T>
T ReadRecord(const MappedFile& file, uint64_t offset) {
  T record{};
  if (offset > file.size() || file.size() - offset < sizeof record) return record;
  const Result<std::string> bytes = file.Copy(offset, sizeof record);
  if (bytes) std::memcpy(&record, bytes->data(), sizeof record);
  return record;
}

std::string ReadShortName(const MappedFile& file, uint64_t offset) {
  std::string name;
  while (name.size() < 32) {
    const char c = ReadRecord<char>(file, offset + name.size());
    if (c == '\0') break;
    name += c;
  }
  return name;
}

// The NDK gives each library a note. One with none still needs Android's libraries, whose names
// have no version.
template <typename Header, typename Segment, typename Dynamic>
std::string SystemOf(const MappedFile& file) {
  constexpr std::string_view kAndroids[] = {"libandroid.so", "libc++_shared.so", "libdl.so",
                                            "liblog.so",     "libm.so",          "libstdc++.so"};
  const auto header = ReadRecord<Header>(file, 0);
  std::vector<Segment> segments;
  uint64_t dynamic = file.size();
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = ReadRecord<Segment>(file, header.e_phoff + i * sizeof(Segment));
    if (segment.p_type == PT_LOAD) segments.push_back(segment);
    if (segment.p_type == PT_DYNAMIC) dynamic = segment.p_offset;
    if (segment.p_type == PT_NOTE &&
        ReadShortName(file, segment.p_offset + sizeof(Elf32_Nhdr)) == "Android") {
      return "Android";
    }
  }
  uint64_t strings = 0;
  std::vector<uint64_t> needs;
  for (Dynamic entry; (entry = ReadRecord<Dynamic>(file, dynamic)).d_tag != DT_NULL;
       dynamic += sizeof entry) {
    if (entry.d_tag == DT_NEEDED) needs.push_back(entry.d_un.d_val);
    if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
  }
  const auto holder = std::ranges::find_if(
      segments, [&](const Segment& s) { return strings - s.p_vaddr < s.p_filesz; });
  if (holder == segments.end()) return "";
  std::string system;
  for (const uint64_t need : needs) {
    const std::string name =
        ReadShortName(file, strings - holder->p_vaddr + holder->p_offset + need);
    if (std::ranges::count(kAndroids, name) != 0) return "Android";
#ifdef __GLIBC__
    if (name == "libc.so") system = "Android or musl";
#endif
  }
  return system;
}

// Empty unless it is known to be for another C library than this program's.
std::string OtherSystemOf(const MappedFile& file, std::string_view header) {
#ifdef __ANDROID__
  return "";
#endif
  if (!header.starts_with(ELFMAG) || header[EI_DATA] != ELFDATA2LSB) return "";
  return header[EI_CLASS] == ELFCLASS64 ? SystemOf<Elf64_Ehdr, Elf64_Phdr, Elf64_Dyn>(file)
                                        : SystemOf<Elf32_Ehdr, Elf32_Phdr, Elf32_Dyn>(file);
}

// The loader says that such a file or what it needs does not exist, or has an invalid header.
std::string WhyForeign(const std::string& path) {
  Dl_info self;
  if (path.find('/') == path.npos || !dladdr(reinterpret_cast<void*>(MachineOf), &self)) return "";
  const Result<MappedFile> file = MappedFile::Open(path);
  if (!file || file->size() < kHeaderSize) return "";
  const Result<std::string> header = file->Copy(0, kHeaderSize);
  if (!header) return "";
  const std::string theirs = MachineOf(*header);
  if (const std::string system = OtherSystemOf(*file, *header); !system.empty()) {
    return "it is built for " + system + " on " + theirs +
           ", and needs that system's C library and loader: build its source for this system";
  }
  const std::string ours = MachineOf({static_cast<const char*>(self.dli_fbase), kHeaderSize});
  if (theirs.empty() || theirs == ours) return "";
  return "it is built for " + theirs + ", and this program for Linux on " + ours;
}

}  // namespace

Result<void*> OpenLibrary(const std::string& path, bool is_global) {
  void* library = dlopen(path.empty() ? nullptr : path.c_str(),
                         RTLD_LAZY | (is_global ? RTLD_GLOBAL : RTLD_LOCAL));
  if (library) return library;
  const char* words = dlerror();
  Error refusal = {words ? OneLine(words) : "the loader gives no cause", ErrorCode::kSystem};
  const std::string why = WhyForeign(path);
  return why.empty() ? std::move(refusal) : Error{why, ErrorCode::kUnsupported};
}

void CloseLibrary(void* library) { dlclose(library); }

void* FindSymbol(void* library, const char* name) { return dlsym(library, name); }
void* FindProcessSymbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

}  // namespace gangway::os

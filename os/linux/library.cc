#include "library.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>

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

// The loader says that such a file does not exist, or that its header is invalid.
std::string WhyOtherMachine(const std::string& path) {
  Dl_info self;
  if (path.find('/') == path.npos || !dladdr(reinterpret_cast<void*>(MachineOf), &self)) return "";
  const Result<MappedFile> file = MappedFile::Open(path);
  if (!file || file->size() < kHeaderSize) return "";
  const Result<std::string> header = file->Copy(0, kHeaderSize);
  const std::string theirs = header ? MachineOf(*header) : "";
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
  const std::string why = WhyOtherMachine(path);
  return why.empty() ? std::move(refusal) : Error{why, ErrorCode::kUnsupported};
}

void CloseLibrary(void* library) { dlclose(library); }

void* FindSymbol(void* library, const char* name) { return dlsym(library, name); }
void* FindProcessSymbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

}  // namespace gangway::os

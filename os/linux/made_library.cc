// By the System V ABI's chapter on dynamic linking, and the LSB's on symbol versions.
#include "library.h"

#include <dlfcn.h>

#include <cstring>
#include <vector>

#include "linux/empty_object.h"
#include "linux/loaded_range.h"
#include "this_thread.h"

namespace gangway::os {
namespace {

uint32_t ElfHash(std::string_view name) {
  uint32_t hash = 0;
  for (const char c : name) {
    hash = (hash << 4) + static_cast<uint8_t>(c);
    hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

struct VersionDefinition {
  ElfW(Verdef) head;
  ElfW(Verdaux) name;
};

// The file is one segment, so an offset in it is also an address.
class MadeLibrary {
 public:
  MadeLibrary(std::string_view name, std::string_view version,
              std::span<const ExportedFunction> functions) {
    AddEntry(DT_SONAME, AddString(name));
    AddVersions(name, version, functions.size());
    AddSymbols(functions);
    AddTable(DT_STRTAB, std::span(strings_));
    AddEntry(DT_STRSZ, strings_.size());
    AddEntry(DT_NULL, 0);
    WriteHeaders(Append(std::as_bytes(std::span(dynamic_))));
  }

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  void AddVersions(std::string_view name, std::string_view version, size_t function_count) {
    const VersionDefinition definitions[] = {
        {{VER_DEF_CURRENT, VER_FLG_BASE, 1, 1, ElfHash(name), sizeof(ElfW(Verdef)),
          sizeof(VersionDefinition)},
         {AddString(name), 0}},
        {{VER_DEF_CURRENT, 0, 2, 1, ElfHash(version), sizeof(ElfW(Verdef)), 0},
         {AddString(version), 0}}};
    AddTable(DT_VERDEF, std::span(definitions));
    AddEntry(DT_VERDEFNUM, std::size(definitions));
    const std::vector<ElfW(Versym)> versions(function_count + 1, 2);
    AddTable(DT_VERSYM, std::span(versions));
  }

  // The symbols are absolute. The hash table is two counts, the buckets and the chains.
  void AddSymbols(std::span<const ExportedFunction> functions) {
    const auto count = static_cast<uint32_t>(functions.size() + 1);
    std::vector<ElfW(Sym)> symbols(count);
    std::vector<uint32_t> hash = {count, count};
    hash.resize(2 + size_t{2} * count);
    for (uint32_t i = 1; i < count; ++i) {
      const ExportedFunction& function = functions[i - 1];
      symbols[i].st_name = AddString(function.name);
      symbols[i].st_info = STB_GLOBAL << 4 | STT_FUNC;
      symbols[i].st_shndx = SHN_ABS;
      symbols[i].st_value = reinterpret_cast<uintptr_t>(function.address);
      hash[2 + count + i] = std::exchange(hash[2 + ElfHash(function.name) % count], i);
    }
    AddTable(DT_SYMTAB, std::span(symbols));
    AddEntry(DT_SYMENT, sizeof(ElfW(Sym)));
    AddTable(DT_HASH, std::span(hash));
  }

  // An empty object's, less its range of addresses and the index of that.
  void WriteHeaders(size_t dynamic_offset) {
    EmptyObject object(0, {});
    for (ElfW(Phdr) & segment : object.segments) {
      if (segment.p_type == PT_DYNAMIC) {
        segment.p_offset = segment.p_vaddr = segment.p_paddr = dynamic_offset;
        segment.p_filesz = segment.p_memsz = bytes_.size() - dynamic_offset;
      } else if (segment.p_type == PT_LOAD && segment.p_vaddr == 0) {
        segment.p_flags = PF_R | PF_W;
        segment.p_filesz = segment.p_memsz = bytes_.size();
      } else if (segment.p_type == PT_LOAD || segment.p_vaddr > sizeof(object)) {
        segment = {};
      }
    }
    std::memcpy(bytes_.data(), &object, sizeof(object));
  }

  uint32_t AddString(std::string_view text) {
    const auto offset = static_cast<uint32_t>(strings_.size());
    strings_.append(text).push_back('\0');
    return offset;
  }

  size_t Append(std::span<const std::byte> table) {
    const size_t offset = (bytes_.size() + 7) / 8 * 8;
    bytes_.resize(offset + table.size());
    std::memcpy(&bytes_[offset], table.data(), table.size());
    return offset;
  }

  void AddEntry(int tag, uintptr_t value) { dynamic_.push_back({tag, {value}}); }
  void AddTable(int tag, auto table) { AddEntry(tag, Append(std::as_bytes(table))); }

  std::vector<std::byte> bytes_ = std::vector<std::byte>(sizeof(EmptyObject));
  std::string strings_ = std::string(1, '\0');
  std::vector<ElfW(Dyn)> dynamic_;
};

}  // namespace

Status LoadMadeLibrary(std::string_view name, std::string_view version,
                       std::span<const ExportedFunction> functions) {
  const NoCancellation no_cancellation;
  const std::string own_name(name);
  if (void* namesake = dlopen(own_name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    const void* const its_first = dlsym(namesake, std::string(functions.front().name).c_str());
    dlclose(namesake);
    if (its_first != reinterpret_cast<void*>(functions.front().address)) {
      return Error{"the process has loaded a " + own_name + " already", ErrorCode::kBadState};
    }
  } else {
    const Result<void*> loaded = LoadObject(MadeLibrary(name, version, functions).bytes());
    if (!loaded) return loaded.error();
  }
  if (dlopen(own_name.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL)) return {};
  return Error{"the loader does not know " + own_name + " by its name", ErrorCode::kSystem};
}

}  // namespace gangway::os

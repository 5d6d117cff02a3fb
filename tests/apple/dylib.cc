// The offsets are those of <mach-o/loader.h>, <mach-o/nlist.h> and <mach-o/fixup-chains.h>.
#include "dylib.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace gangway::test {
namespace {

#ifdef __x86_64__
constexpr uint32_t kOwnCpu = 0x01000007;
#else
constexpr uint32_t kOwnCpu = 0x0100000c;
#endif
constexpr uint32_t kSymbolTableCommand = 0x02;
constexpr uint32_t kSegmentCommand = 0x19;
constexpr uint32_t kChainedFixupsCommand = 0x80000034;

void Need(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("cannot load the dylib: it needs " + what);
}

}  // namespace

template <typename T>
T Dylib::At(size_t offset) const {
  Need(offset + sizeof(T) <= file_.size(), "to be whole");
  T value;
  std::memcpy(&value, &file_[offset], sizeof value);
  return value;
}

// Without its underscore.
std::string Dylib::NameAt(size_t offset) const { return &file_.at(offset + 1); }

std::vector<size_t> Dylib::Commands(uint32_t id) const {
  std::vector<size_t> found;
  for (size_t at = 32, left = At<uint32_t>(16); left > 0; --left, at += At<uint32_t>(at + 4)) {
    if (At<uint32_t>(at) == id) found.push_back(at);
  }
  return found;
}

Dylib::Dylib(const std::string& path)
    : file_((std::ostringstream() << std::ifstream(path).rdbuf()).str()) {
  Need(At<uint32_t>(0) == 0xfeedfacf && At<uint32_t>(4) == kOwnCpu,
       "to be Mach-O for this processor");
  std::vector<Segment> segments;
  for (const size_t command : Commands(kSegmentCommand)) {
    segments.push_back(At<Segment>(command + 24));
  }
  Map(segments);
  ApplyFixups(At<uint32_t>(Commands(kChainedFixupsCommand).at(0) + 8));
  // Mach's bits for a protection are the same as Linux's.
  for (const Segment& segment : segments) {
    Need(mprotect(base_ + segment.address, segment.size, static_cast<int>(segment.protection)) == 0,
         "its protections");
  }
  char* const text = reinterpret_cast<char*>(base_);
  __builtin___clear_cache(text, text + segments[0].size);
  ReadSymbols(Commands(kSymbolTableCommand).at(0));
}

void Dylib::Map(const std::vector<Segment>& segments) {
  void* const pages = mmap(nullptr, segments.back().address + segments.back().size,
                           PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Need(pages != MAP_FAILED, "memory");
  base_ = static_cast<uint8_t*>(pages);
  for (const Segment& segment : segments) {
    file_.copy(reinterpret_cast<char*>(base_ + segment.address), segment.file_size,
               segment.file_offset);
  }
}

void Dylib::ApplyFixups(size_t header) {
  Need(At<uint32_t>(header + 20) == 1, "imports with no addends");
  std::vector<void*> imports;
  for (size_t i = 0; i < At<uint32_t>(header + 16); ++i) {
    const auto import = At<uint32_t>(header + At<uint32_t>(header + 8) + 4 * i);
    const std::string name = NameAt(header + At<uint32_t>(header + 12) + (import >> 9));
    imports.push_back(dlsym(RTLD_DEFAULT, name.c_str()));
    Need(imports.back() != nullptr, name);
  }
  const size_t image = header + At<uint32_t>(header + 4);
  for (size_t i = 0; i < At<uint32_t>(image); ++i) {
    const size_t segment = image + At<uint32_t>(image + 4 + 4 * i);
    if (segment == image) continue;
    Need(At<uint16_t>(segment + 6) == 2, "DYLD_CHAINED_PTR_64");
    for (size_t page = 0; page < At<uint16_t>(segment + 20); ++page) {
      const auto first = At<uint16_t>(segment + 22 + 2 * page);
      const size_t start = At<uint64_t>(segment + 8) + page * At<uint16_t>(segment + 4);
      if (first != 0xffff) ApplyChain(base_ + start + first, imports);
    }
  }
}

// Each pointer holds an import or an address in the library, and the distance to the next.
void Dylib::ApplyChain(uint8_t* first, const std::vector<void*>& imports) const {
  for (size_t at = 0, step = 1; step != 0; at += 4 * step) {
    uint64_t bits = 0;
    std::memcpy(&bits, first + at, 8);
    step = bits >> 51 & 0xfff;
    const uint8_t* const pointer =
        bits >> 63 != 0 ? static_cast<uint8_t*>(imports.at(bits & 0xffffff)) + (bits >> 24 & 0xff)
                        : base_ + (bits & 0xfffffffff);
    std::memcpy(first + at, &pointer, 8);
  }
}

void Dylib::ReadSymbols(size_t command) {
  constexpr uint8_t kExported = 0x0f;
  for (size_t i = 0; i < At<uint32_t>(command + 12); ++i) {
    const size_t symbol = At<uint32_t>(command + 8) + 16 * i;
    if (At<uint8_t>(symbol + 4) != kExported) continue;
    exports_[NameAt(At<uint32_t>(command + 16) + At<uint32_t>(symbol))] =
        base_ + At<uint64_t>(symbol + 8);
  }
}

void* Dylib::Find(const std::string& symbol) const {
  const auto found = exports_.find(symbol);
  return found == exports_.end() ? nullptr : found->second;
}

}  // namespace gangway::test

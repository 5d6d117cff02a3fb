// Code lies in chunks. Each is mapped twice, executable in its place and writable elsewhere, so a
// write needs no system call. A chunk that must not be written where it is, because a fork has
// shared it or old code has run in it, is renewed: a copy takes its place in one atomic step.
#include "code_memory.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include <gangway/host_target.h>

#include "instruction_cache.h"
#include "linux/brief_file.h"
#include "linux/mapping.h"
#include "platform.h"

namespace gangway::os {
namespace {

constexpr size_t kSmallestChunk = size_t{64} << 10;
constexpr size_t kMostChunks = 1024;  // A process may have only so many mappings.
constexpr int kReadWrite = PROT_READ | PROT_WRITE;

// Where a chunk's pages come from, best first.
enum class Backing : uint8_t {
  // A debugger can put breakpoints only in private pages. They have no second view, so each write
  // renews the chunk.
  kPrivate,
  // It needs no descriptor, and perf looks up names for it.
  kSharedAnonymous,
  // qemu and valgrind cannot map the last twice, and SELinux may not let it be executable.
  kMemoryFile,
};

// New pages. Private ones have only `executable`, which is writable until they are filled.
struct Views {
  std::span<uint8_t> to_fill() const { return (writable ? writable : executable).bytes(); }

  Mapping executable;
  Mapping writable;
};

Result<Views> MapPrivate(size_t size) {
  Mapping pages(size, kReadWrite, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE);
  if (!pages) return RefusedForCode("memory");
  return Views{std::move(pages)};
}

// The executable view comes first, as a hardened process may not add that permission later.
Result<Views> MapSharedAnonymous(size_t size, int protection) {
  Mapping executable(size, protection, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE);
  if (!executable) return RefusedForCode("executable memory");
  Mapping writable(size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS);
  // With an old size of zero, mremap maps the same pages again.
  if (!writable ||
      mremap(executable.bytes().data(), 0, size, MREMAP_MAYMOVE | MREMAP_FIXED,
             writable.bytes().data()) == MAP_FAILED ||
      !writable.Protect(kReadWrite)) {
    return RefusedForCode("memory");
  }
  return Views{std::move(executable), std::move(writable)};
}

Result<Views> MapMemoryFile(size_t size, int protection) {
  const BriefFile file([] { return memfd_create("gangway-code", MFD_CLOEXEC); });
  if (!file) return RefusedForCode("memfd_create");
  if (!file.Allocate(size)) return RefusedForCode("memory");
  Mapping executable(size, protection, MAP_SHARED | MAP_POPULATE, file.descriptor());
  if (!executable) return RefusedForCode("executable memory");
  Mapping writable(size, kReadWrite, MAP_SHARED | MAP_POPULATE, file.descriptor());
  if (!writable) return RefusedForCode("memory");
  return Views{std::move(executable), std::move(writable)};
}

int LandingPadProtection() {
#if defined(PROT_BTI) && defined(HWCAP2_BTI)
  if ((getauxval(AT_HWCAP2) & HWCAP2_BTI) != 0) return PROT_BTI;
#endif
  return 0;
}

class ChunkedMemory final : public CodeMemory {
 public:
  ChunkedMemory(std::span<uint8_t> range, int protection, Backing backing)
      : range_(range),
        chunk_size_(std::max(kSmallestChunk, std::bit_ceil(range.size() / kMostChunks))),
        protection_(protection),
        backing_(backing) {}

  Status Commit(size_t size) override {
    while (chunks_.size() * chunk_size_ < size) {
      if (chunks_.size() == chunks_.capacity()) chunks_.reserve(2 * chunks_.size() + 1);
      const std::span<uint8_t> place = PlaceOf(chunks_.size());
      // perf hears of what mmap puts at an address, but not of what mremap moves there.
      if (backing_ != Backing::kMemoryFile && !MapZerosOver(place, protection_)) {
        return RefusedForCode("executable memory");
      }
      Result<Mapping> writable = Replace(place, [](std::span<uint8_t>) {});
      if (!writable) return writable.error();
      chunks_.push_back({*std::move(writable)});
    }
    return {};
  }

  Status Write(size_t offset, std::span<const uint8_t> bytes) override {
    for (size_t done = 0; done < bytes.size();) {
      const Piece piece = FirstPiece(offset + done, bytes.size() - done);
      if (Status written = WritePiece(piece, &bytes[done]); !written) return written;
      done += piece.size;
    }
    SynchronizeCores();
    return {};
  }

  void FillWithTraps(size_t offset, size_t size) override {
    for (size_t done = 0; done < size;) {
      const Piece piece = FirstPiece(offset + done, size - done);
      if (const Chunk& chunk = chunks_[piece.chunk]; chunk.takes_writes()) {
        std::ranges::fill(piece.In(chunk.writable.bytes()), IsaOf(kHostTarget).trap_byte);
      }
      done += piece.size;
    }
  }

  // Renewing interrupts the cores that run this process, which serialises them.
  void Retire(size_t offset, size_t size) override {
    for (size_t i = offset / chunk_size_; i * chunk_size_ < offset + size; ++i) {
      chunks_[i].is_frozen = true;
    }
  }

  void PrepareForFork() override {
    for (Chunk& chunk : chunks_) chunk.is_frozen = true;
  }

 private:
  struct Chunk {
    bool takes_writes() const { return writable && !is_frozen; }

    Mapping writable;
    bool is_frozen = false;
  };

  // Bytes that lie in one chunk.
  struct Piece {
    std::span<uint8_t> In(std::span<uint8_t> view) const { return view.subspan(offset, size); }

    size_t chunk;
    size_t offset;
    size_t size;
  };

  Piece FirstPiece(size_t offset, size_t size) const {
    const size_t within = offset % chunk_size_;
    return {offset / chunk_size_, within, std::min(size, chunk_size_ - within)};
  }

  std::span<uint8_t> PlaceOf(size_t chunk) const {
    const size_t offset = chunk * chunk_size_;
    return range_.subspan(offset, std::min(chunk_size_, range_.size() - offset));
  }

  Status WritePiece(const Piece& piece, const uint8_t* bytes) {
    Chunk& chunk = chunks_[piece.chunk];
    const std::span<uint8_t> place = PlaceOf(piece.chunk);
    if (chunk.takes_writes()) {
      std::memcpy(piece.In(chunk.writable.bytes()).data(), bytes, piece.size);
      FlushInstructionCache(piece.In(chunk.writable.bytes()));
      FlushInstructionCache(piece.In(place));
      return {};
    }
    Result<Mapping> writable = Replace(place, [&](std::span<uint8_t> copy) {
      std::memcpy(copy.data(), place.data(), place.size());
      std::memcpy(piece.In(copy).data(), bytes, piece.size);
    });
    if (!writable) return writable.error();
    chunk = {*std::move(writable)};
    return {};
  }

  // Puts new pages at `place`, once `fill` has written them. Returns their writable view, if any.
  template <typename Fill>
  Result<Mapping> Replace(std::span<uint8_t> place, Fill fill) const {
    Result<Views> views = MapViews(place.size());
    if (!views) return views.error();
    fill(views->to_fill());
    FlushInstructionCache(views->to_fill());
    if (!views->writable && !views->executable.Protect(protection_)) {
      return RefusedForCode("executable memory");
    }
    FlushInstructionCache(views->executable.bytes());
    if (!views->executable.MoveTo(place.data())) return RefusedForCode("memory");
    return std::move(views->writable);
  }

  Result<Views> MapViews(size_t size) const {
    if (backing_ == Backing::kPrivate) return MapPrivate(size);
    if (backing_ == Backing::kSharedAnonymous) return MapSharedAnonymous(size, protection_);
    return MapMemoryFile(size, protection_);
  }

  const std::span<uint8_t> range_;
  const size_t chunk_size_;
  const int protection_;
  const Backing backing_;
  std::vector<Chunk> chunks_;
};

}  // namespace

Result<std::unique_ptr<CodeMemory>> CodeMemory::Create(const CodeRange& range, Options options) {
  if (const Status ready = PrepareToSynchronizeCores(); !ready) return ready.error();
  const int protection =
      PROT_READ | PROT_EXEC | (options.enforces_landing_pads ? LandingPadProtection() : 0);
  Status committed;
  for (const Backing backing :
       {Backing::kPrivate, Backing::kSharedAnonymous, Backing::kMemoryFile}) {
    if (backing == Backing::kPrivate && !options.takes_breakpoints) continue;
    std::unique_ptr<CodeMemory> memory =
        std::make_unique<ChunkedMemory>(range.code(), protection, backing);
    if (committed = memory->Commit(1); committed) return memory;
  }
  return committed.error();
}

}  // namespace gangway::os

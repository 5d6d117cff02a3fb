// Code lies in chunks. Each is mapped twice, executable in its place and writable elsewhere, so a
// write needs no system call. A chunk that must not be written where it is, because a fork has
// shared it or old code has run in it, loses its writable view. The next write renews it: a copy
// takes its place in one atomic step. That one step serves forks, reuse and a debugger's private
// pages, with no descriptor and no page that is both writable and executable.
#include "code_memory.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include <gangway/host_target.h>

#include "align.h"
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
Result<Views> MapSharedAnonymous(size_t size, int protection, int flags) {
  Mapping executable(size, protection, MAP_SHARED | MAP_ANONYMOUS | flags);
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

  // Finds out whether the system allows this backing.
  Status Start() {
    chunks_.resize(1);
    return Renew({}, nullptr);
  }

  Status Commit(size_t size) override {
    chunks_.resize(std::max(chunks_.size(), AlignUp(size, chunk_size_) / chunk_size_));
    return {};
  }

  size_t backed_bytes() const override { return backed_bytes_; }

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
      if (const Mapping& writable = chunks_[piece.chunk].writable) {
        std::ranges::fill(piece.In(writable.bytes()), IsaOf(kHostTarget).trap_byte);
      }
      done += piece.size;
    }
  }

  // Renewing interrupts the cores that run this process, which serialises them.
  void Retire(size_t offset, size_t size) override {
    for (size_t i = offset / chunk_size_; i * chunk_size_ < offset + size; ++i) {
      chunks_[i].writable = {};
    }
  }

  void Discard(size_t offset, size_t size) override {
    for (size_t i = AlignUp(offset, chunk_size_) / chunk_size_; i < chunks_.size(); ++i) {
      const std::span<uint8_t> place = PlaceOf(i);
      if (i * chunk_size_ + place.size() > offset + size) return;
      if (!chunks_[i].is_backed || !MapZerosOver(place, PROT_READ)) continue;
      chunks_[i] = {};
      backed_bytes_ -= place.size();
    }
  }

  void PrepareForFork() override {
    for (Chunk& chunk : chunks_) chunk.writable = {};
  }

 private:
  struct Chunk {
    Mapping writable;
    bool is_backed = false;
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
    // Pages count as resident once for each view that has touched them.
    if (const size_t last = std::exchange(last_written_, piece.chunk); last != piece.chunk) {
      DropPages(chunks_[last].writable.bytes());
    }
    const Mapping& writable = chunks_[piece.chunk].writable;
    if (!writable) return Renew(piece, bytes);
    std::copy_n(bytes, piece.size, piece.In(writable.bytes()).data());
    FlushInstructionCache(piece.In(writable.bytes()));
    FlushInstructionCache(piece.In(PlaceOf(piece.chunk)));
    return {};
  }

  // Gives a chunk new pages, which have what it had and `bytes`.
  Status Renew(const Piece& piece, const uint8_t* bytes) {
    Chunk& chunk = chunks_[piece.chunk];
    const std::span<uint8_t> place = PlaceOf(piece.chunk);
    // perf hears of what mmap puts at an address, but not of what mremap moves there.
    if (!chunk.is_backed && backing_ != Backing::kMemoryFile && !MapZerosOver(place, protection_)) {
      return RefusedForCode("executable memory");
    }
    Result<Views> views = MapViews(place.size());
    if (!views) return views.error();
    if (chunk.is_backed) std::ranges::copy(place, views->to_fill().data());
    std::copy_n(bytes, piece.size, piece.In(views->to_fill()).data());
    FlushInstructionCache(views->to_fill());
    if (!views->writable && !views->executable.Protect(protection_)) {
      return RefusedForCode("executable memory");
    }
    FlushInstructionCache(views->executable.bytes());
    if (!views->executable.MoveTo(place.data())) return RefusedForCode("memory");
    // `_Fork` and a raw `clone` run no hooks, and their child must not write its parent's code.
    const std::span<uint8_t> writable = views->writable.bytes();
    if (!writable.empty()) madvise(writable.data(), writable.size(), MADV_DONTFORK);
    if (!chunk.is_backed) backed_bytes_ += place.size();
    chunk = {std::move(views->writable), true};
    return {};
  }

  // Many a program never fills its first chunk, so that one gets its pages as they are touched.
  Result<Views> MapViews(size_t size) const {
    if (backing_ == Backing::kPrivate) return MapPrivate(size);
    if (backing_ == Backing::kMemoryFile) return MapMemoryFile(size, protection_);
    return MapSharedAnonymous(size, protection_, backed_bytes_ == 0 ? 0 : MAP_POPULATE);
  }

  const std::span<uint8_t> range_;
  const size_t chunk_size_;
  const int protection_;
  const Backing backing_;
  std::vector<Chunk> chunks_;
  size_t backed_bytes_ = 0;
  size_t last_written_ = 0;
};

}  // namespace

Result<std::unique_ptr<CodeMemory>> CodeMemory::Create(const CodeRange& range, Options options) {
  if (const Status ready = PrepareToSynchronizeCores(); !ready) return ready.error();
  const int protection =
      PROT_READ | PROT_EXEC | (options.enforces_landing_pads ? LandingPadProtection() : 0);
  Status started;
  for (const Backing backing :
       {Backing::kPrivate, Backing::kSharedAnonymous, Backing::kMemoryFile}) {
    if (backing == Backing::kPrivate && !options.takes_breakpoints) continue;
    auto memory = std::make_unique<ChunkedMemory>(range.code(), protection, backing);
    if (started = memory->Start(); started) return std::unique_ptr<CodeMemory>(std::move(memory));
  }
  return started.error();
}

}  // namespace gangway::os

// All that the package needs of a C++ library, where it links none. See preparing.h.
#include <algorithm>
#include <csetjmp>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <utility>

#include "align.h"
#include "preparing.h"

namespace gangway::generic {
namespace {

class Arena {
 public:
  ~Arena() {
    for (Chunk* chunk = chunks_; chunk;) std::free(std::exchange(chunk, chunk->previous));
  }

  void* Allocate(size_t size) {
    size = AlignUp(size, alignof(std::max_align_t));
    if (size > left_) AddChunk(size);
    left_ -= size;
    return std::exchange(next_, next_ + size);
  }

  std::jmp_buf no_memory;

 private:
  struct alignas(std::max_align_t) Chunk {
    Chunk* previous;
  };

  void AddChunk(size_t least) {
    left_ = std::max<size_t>(least, 64 << 10);
    void* const bytes = std::malloc(sizeof(Chunk) + left_);
    if (!bytes) std::longjmp(no_memory, 1);
    chunks_ = new (bytes) Chunk{chunks_};
    next_ = reinterpret_cast<std::byte*>(chunks_ + 1);
  }

  alignas(std::max_align_t) std::byte first_[4096];
  std::byte* next_ = first_;
  size_t left_ = sizeof first_;
  Chunk* volatile chunks_ = nullptr;
};

thread_local Arena* current_arena;

}  // namespace

bool RunInArena(void (*run)(void* work), void* work) {
  Arena arena;
  current_arena = &arena;
  if (setjmp(arena.no_memory) != 0) return false;
  run(work);
  return true;
}

}  // namespace gangway::generic

void* operator new(size_t size) { return gangway::generic::current_arena->Allocate(size); }
void operator delete(void* /*bytes*/) noexcept {}
void operator delete(void* /*bytes*/, size_t /*size*/) noexcept {}

// The limits of a signature keep every size far below those that would lead here.
// NOLINTBEGIN(bugprone-std-namespace-modification): no other code sees these.
namespace std {

void __throw_bad_alloc() { abort(); }
void __throw_bad_array_new_length() { abort(); }
void __throw_length_error(const char* /*what*/) { abort(); }
void __throw_logic_error(const char* /*what*/) { abort(); }
void __throw_out_of_range_fmt(const char* /*format*/, ...) { abort(); }
bool _Sp_make_shared_tag::_S_eq(const type_info& /*type*/) noexcept { return false; }

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

// Where libstdc++ calls these to count a shared_ptr's owners, as on RISC-V. One thread has them
// all.
#if !defined(_GLIBCXX_ATOMIC_BUILTINS) && !defined(_GLIBCXX_ATOMIC_WORD_BUILTINS)
_Atomic_word __gnu_cxx::__exchange_and_add(volatile _Atomic_word* count, int more) noexcept {
  const _Atomic_word before = *count;
  *count = before + more;
  return before;
}
void __gnu_cxx::__atomic_add(volatile _Atomic_word* count, int more) noexcept {
  __exchange_and_add(count, more);
}
#endif

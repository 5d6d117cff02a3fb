// How the parser and the classifiers run with no C++ library to link.
//
// gcc compiles the package as a whole program with no exceptions, so that no template of it is seen
// outside. It then allocates from an arena, and leaves by longjmp if that runs out. No other
// compiler can hide the templates, so there the package is ordinary C++.
#pragma once

#ifdef __cpp_exceptions
#include "errors.h"

#define GANGWAY_EXPORT

namespace gangway::generic {

bool RunPreparation(auto work) { return IfMemoryAllows(work); }

}  // namespace gangway::generic
#else
// Or libstdc++ would supply parts of std::string, which allocate in its own way.
#include <version>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0  // NOLINT(bugprone-reserved-identifier)

// These come before any use, so that the process's own are neither called nor replaced.
void* operator new(decltype(sizeof 0) size) __asm__("gangway_call_new");
void operator delete(void* bytes) noexcept __asm__("gangway_call_delete");
void operator delete(void* bytes, decltype(sizeof 0) size) noexcept
    __asm__("gangway_call_delete_sized");

#define GANGWAY_EXPORT [[gnu::externally_visible]]

namespace gangway::generic {

bool RunInArena(void (*run)(void* work), void* work);

// False if memory ran out. `work` keeps nothing that it allocates.
template <typename Work>
bool RunPreparation(Work work) {
  return RunInArena([](void* given) { (*static_cast<Work*>(given))(); }, &work);
}

}  // namespace gangway::generic
#endif

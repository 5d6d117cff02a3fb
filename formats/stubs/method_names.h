// What methods are called in headers and by the linker. Lists of methods are sorted.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <gangway/c_function.h>
#include <gangway/method.h>

namespace gangway {

// Letters, digits and underscores that no other type gets: `struct2_f64_f64`. Not for an array.
std::string TypeWords(const CType& type);

// For each method, letters, digits and underscores that no other gets: `java_lang_Math_sin`, with
// an overload's parameters as in its JNI name, and a hash where that is still not enough. A C
// function has its own name, with the variadic types if it has several calls.
std::vector<std::string> HeaderNames(std::span<const Method> methods);

// The symbol that `javac -h` would give each native: the long name for an overload, and else the
// short one. `left_out` has, by class, the names of natives that were not selected, which make
// overloads all the same. Refuses methods that would get one symbol, or none. A C function links by
// its name, and an upcall to nothing, which is an empty string.
Result<std::vector<std::string>> LinkNames(
    std::span<const Method> methods, const std::map<std::string, std::set<std::string>>& left_out);

}  // namespace gangway

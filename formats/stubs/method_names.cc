#include "method_names.h"

#include <fmt/core.h>

#include <tuple>

#include "descriptor.h"
#include "index_table.h"
#include "text.h"

namespace gangway {
namespace {

auto ClassAndName(const Method& method) { return std::tie(method.class_name, method.name); }

bool HasOverloadBeside(std::span<const Method> methods, size_t index) {
  auto is_overload = [&](size_t other) {
    return other < methods.size() && ClassAndName(methods[other]) == ClassAndName(methods[index]);
  };
  return is_overload(index - 1) || is_overload(index + 1);
}

std::string Readable(std::string_view text) {
  std::string out;
  for (const unsigned char c : text) {
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) {
      out += static_cast<char>(c);
    } else if (c < 0x80) {
      out += '_';
    } else {
      out += fmt::format("x{:02x}", c);
    }
  }
  return out;
}

// `__i32_f64` for the call `(ptr, ..., i32, f64) -> i32`.
std::string VariadicSuffix(const Method& function) {
  const CSignature signature = *CSignature::Parse(function.descriptor);
  std::string words;
  for (const CType& type : std::span(signature.arguments).subspan(*signature.fixed_count)) {
    words += '_' + TypeWords(type);
  }
  return words.empty() ? "__" : '_' + words;
}

std::string ReadableName(const Method& method, bool is_overload) {
  const bool is_c = method.form() != Form::kMethod;
  std::string name = Readable(is_c ? method.name : method.class_name + '_' + method.name);
  if (is_overload) name += is_c ? VariadicSuffix(method) : JniOverloadSuffix(method.descriptor);
  return name;
}

// FNV-1a. Unlike a serial number, it stays with its method when others come and go.
uint64_t StableHash(const Method& method) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : method.class_name + "." + method.name + method.descriptor) {
    hash = (hash ^ c) * 0x100000001b3;
  }
  return hash;
}

}  // namespace

std::string TypeWords(const CType& type) { return Shape::Of({.result = type})->type_words(); }

std::vector<std::string> HeaderNames(std::span<const Method> methods) {
  std::vector<std::string> names;
  names.reserve(methods.size());
  IndexTable owners(2 * methods.size());
  auto first_owner = [&](size_t i) {
    return owners.FindOrAdd(names[i], i, [&](uint32_t other) { return names[other] == names[i]; });
  };
  std::set<size_t> disputed;
  for (size_t i = 0; i < methods.size(); ++i) {
    names.push_back(ReadableName(methods[i], HasOverloadBeside(methods, i)));
    if (const size_t owner = first_owner(i); owner != i) disputed.insert({owner, i});
  }

  // Every holder of a disputed name gives it up, so code that used it cannot call the wrong one.
  for (const size_t i : disputed) {
    names[i] += fmt::format("_{:016x}", StableHash(methods[i]));
    while (first_owner(i) != i) names[i] += fmt::format("_{}", i);
  }
  return names;
}

Result<std::vector<std::string>> LinkNames(
    std::span<const Method> methods, const std::map<std::string, std::set<std::string>>& left_out) {
  std::vector<std::string> names;
  names.reserve(methods.size());
  IndexTable owners(methods.size());
  for (size_t i = 0; i < methods.size(); ++i) {
    const Method& method = methods[i];
    if (method.form() != Form::kMethod) {
      names.push_back(method.modifiers.is_upcall ? "" : method.name);
      continue;
    }
    const auto others = left_out.find(method.class_name);
    const bool is_overload = HasOverloadBeside(methods, i) ||
                             (others != left_out.end() && others->second.contains(method.name));
    names.push_back(is_overload ? JniLongName(method) : JniShortName(method));
    if (names.back().empty()) {
      return Error{Quoted(ToString(method)) +
                   " has no JNI symbol, as a part of a name starts with a digit from 0 to 3: "
                   "exclude it, or bind it at run time"};
    }
    const size_t owner =
        owners.FindOrAdd(names[i], i, [&](uint32_t other) { return names[other] == names[i]; });
    if (owner != i) {
      return Error{Quoted(ToString(methods[owner])) + " and " + Quoted(ToString(method)) +
                   " would both link to " + Quoted(names.back()) +
                   ": exclude one, or bind them at run time"};
    }
  }
  return names;
}

}  // namespace gangway

// Describes types as the header has them, and meets every function type on the way.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "clang_types.h"
#include "header_input.h"

namespace gangway {

// A function's type, and where it is written.
struct FunctionType {
  std::string name;
  std::string owner;  // The declaration that it is in, unless it has a name of its own.
  CXType type;
  CXCursor declaration;
  bool is_own = false;
  bool is_declared = true;  // Or else the declaration, and any parameters' names, are another's.
};

class TypeDescriber {
 public:
  // It adds records and enums to `contents`. `names` are those that no made name may be.
  TypeDescriber(const Libclang& clang, TypeTranslator& translator, HeaderContents& contents,
                std::set<std::string> names, std::function<bool(CXCursor)> is_own)
      : clang_(clang),
        translator_(translator),
        contents_(contents),
        names_(std::move(names)),
        is_own_(std::move(is_own)) {}

  // Fills in the result and the parameters.
  void DescribeFunction(const FunctionType& of, HeaderFunction& function);
  // For a declaration that is no function and no typedef of one.
  void DescribeOther(CXCursor declaration);
  // The next that has no typedef, until there is none.
  std::optional<FunctionType> TakeUnnamed();

  // Says of each record so far why its layout may not be the library's, if it may not.
  void AddDoubts();

  std::string UniqueName(std::string wanted);

 private:
  // `place` is what a function or a record with no name there would be called.
  DeclaredType Describe(CXType written, const FunctionType& place, size_t depth = 0);
  std::string NameTagged(CXType type, const FunctionType& place);
  void DescribeRecord(const FunctionType& record);
  void DescribeEnum(const std::string& name, CXType type);
  std::string Listed(CXType type);
  size_t MembersIn(CXType type, size_t depth);

  const Libclang& clang_;
  TypeTranslator& translator_;
  HeaderContents& contents_;
  std::set<std::string> names_;
  const std::function<bool(CXCursor)> is_own_;
  std::map<const void*, std::string> tagged_;
  std::map<const void*, size_t> member_counts_;
  std::vector<std::pair<std::string, CXType>> laid_out_;
  std::deque<FunctionType> pending_;  // Records too, so that a long chain takes no stack.
};

// The function type that a type is, or points to. Otherwise it is invalid.
CXType FunctionBehind(const Libclang& clang, CXType type);

}  // namespace gangway

// The parts of a header that only C functions and upcalls need.
#pragma once

#include <set>
#include <string>

#include "stub_declaration.h"
#include "stub_set.h"

namespace gangway {

class CDeclarations {
 public:
  explicit CDeclarations(const StubSet& set) : set_(set), entry_(set.generator.profile().entry) {}

  // What all the rest relies on.
  std::string Opening() const;

  // Defines the types of a signature that no earlier call has defined.
  std::string NewTypes(const CSignature& signature);

  HeaderOperand OperandOf(const CType& type) const;

  // For a function with aggregates, a macro that takes and gives the library's own types. `name` is
  // from HeaderNames.
  std::string PassingMacro(const CSignature& signature, const std::string& name) const;

  // The function, its record, and the type of its handler.
  std::string Upcall(const Shape& shape, const std::string& name) const;

 private:
  std::string NameOf(const CType& type) const;
  std::string Definition(const CType& type, const std::string& name);
  std::string GnuDefinition(const CType& type, const std::string& name);
  std::string Member(const CType& member, size_t number, std::string& inner_types);

  const StubSet& set_;
  Entry entry_;
  std::set<std::string> defined_;
  size_t inner_count_ = 0;
};

}  // namespace gangway

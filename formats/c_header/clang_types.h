// Turns clang's types into Gangway's. Every size, alignment and offset is checked against clang's.
// An error's message names what cannot be expressed: "an incomplete type".
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gangway/c_function.h>
#include <gangway/target.h>

#include "c_compilers.h"
#include "doubts.h"
#include "pack_pragmas.h"
#include "parsed_header.h"

namespace gangway {

class TypeTranslator {
 public:
  // `packs_all` says that an argument of clang's does what `#pragma pack` does.
  TypeTranslator(const ParsedHeader& header, const Doubts& doubts, PackPragmas pragmas,
                 Target target, bool packs_all)
      : clang_(header.clang()),
        header_(header),
        doubts_(doubts),
        pragmas_(std::move(pragmas)),
        target_(target),
        packs_all_(packs_all) {}

  // Of a function type. A variadic one has no arguments after its `...`.
  Result<CSignature> SignatureOf(CXType function);
  // Without any alignment that a typedef gives it.
  Result<CType> Translate(CXType written, size_t depth = 0);

 private:
  static constexpr const char* kTooDeep = "a type that is nested too deeply";

  Result<CType> Passed(CXType written, CXType canonical, bool is_result);
  Result<CType> TranslateBare(CXType type, size_t depth);
  Result<CType> TranslateVector(CXType type);
  Result<CType> TranslateRecord(CXType type, size_t depth);
  Result<CType> TranslateNewRecord(CXType type, CXCursor declaration, size_t depth);
  bool IsUnpacked(CXType record) const;
  Result<CType> TranslateEnum(CXCursor declaration, size_t depth);
  Result<std::vector<Attribute>> AttributesOfTag(CXCursor declaration) const;
  Result<std::vector<CType>> TranslateFields(CXType record, bool is_packed, size_t depth);
  bool GccIgnoresAnAttribute(CXCursor field) const;
  Result<CType> TranslateField(CXCursor field, bool is_in_packed, size_t depth);
  Result<CType> WithLayoutOf(CXType record, const std::vector<CType>& members, CAttributes written);
  Result<size_t> AlignmentGiven(const std::vector<Attribute>& attributes);
  void EvaluateAlignments();
  bool Has(CCompilers::Habit habit) const { return CompilersOf(target_).Has(habit); }
  bool HasGcc() const { return !Has(CCompilers::kHasNoGcc); }
  bool HasExtentOf(const CType& type, CXType clangs) const;
  static Result<CType> WithinLimits(Result<CType> type);

  const Libclang& clang_;
  const ParsedHeader& header_;
  const Doubts& doubts_;
  const PackPragmas pragmas_;
  const Target target_;
  const bool packs_all_;
  // How many have been met of those that a list spells as something plainer, where that matters.
  size_t odd_members_ = 0;
  std::map<const void*, Result<CType>> records_;             // Those with none.
  std::optional<std::map<std::string, size_t>> alignments_;  // By their expressions.
};

}  // namespace gangway

// What an object file holds, in the terms of no format. A format's writer chooses the names of the
// sections, the numbers of the relocations and the encoding of the unwind rules.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway {

class ObjectModel {
 public:
  enum class SymbolId : uint32_t {};

  enum class Scope : uint8_t {
    kLocal,     // Only this object refers to it, so its name need not be written.
    kHidden,    // The program or library that the object is linked into sees it.
    kExported,  // Other libraries see it too.
    kImported,  // Another object defines it.
  };

  // A field that the linker sets, and that is zero in the section's bytes.
  struct Relocation {
    enum class Kind : uint8_t {
      kPointer,     // The address, as wide as a pointer. A function's is fit to be called.
      kRelative32,  // The address minus the field's own.
    };

    uint32_t offset = 0;
    Kind kind = Kind::kPointer;
    SymbolId symbol = {};
    int32_t addend = 0;
  };

  // One function, constant or variable, which a linker keeps or drops whole: a section in ELF and
  // COFF, and a subsection in Mach-O.
  struct Section {
    SymbolId symbol = {};  // The one that it was added with.
    uint32_t alignment = 1;
    const CodeBlob* function = nullptr;  // Its bytes and unwind rules, or null for data.
    std::vector<uint8_t> data;
    std::vector<Relocation> relocations;
    std::optional<uint32_t> literals;  // Where a function's instructions end, if data follows.
    bool is_writable = false;

    std::span<const uint8_t> bytes() const { return function ? function->code : data; }
  };

  // Names a whole section. The name is as C spells it, without any underscore that a format adds.
  struct Symbol {
    std::string name;
    Scope scope = Scope::kLocal;
    uint32_t section = 0;  // An imported symbol has none.
  };

  // `signs_returns` promises that all the code signs any return address that it saves.
  explicit ObjectModel(Target target, bool signs_returns = false)
      : target_(target), signs_returns_(signs_returns) {}

  // A function's blob must outlive this object.
  SymbolId AddSection(std::string name, Scope scope, Section section) {
    section.symbol = Add({std::move(name), scope, static_cast<uint32_t>(sections_.size())});
    return sections_.emplace_back(std::move(section)).symbol;
  }

  // Another name for a section, with the same scope.
  SymbolId AddAlias(std::string name, SymbolId original) {
    return Add({std::move(name), symbol(original).scope, symbol(original).section});
  }

  SymbolId AddImport(std::string name) { return Add({std::move(name), Scope::kImported}); }

  // A program that has this object links only if it defines the symbol.
  void Require(std::string name) { required_ = std::move(name); }
  const std::string& required() const { return required_; }

  // A linker that can be made to do so refuses a program that has a function of this name.
  void Forbid(std::string name) { forbidden_.push_back(std::move(name)); }
  std::span<const std::string> forbidden() const { return forbidden_; }

  Target target() const { return target_; }
  bool signs_returns() const { return signs_returns_; }

  // Both are in the order of adding, so a relocation's symbol comes before its section's.
  const std::deque<Section>& sections() const { return sections_; }
  const std::deque<Symbol>& symbols() const { return symbols_; }

  const Symbol& symbol(SymbolId id) const { return symbols_[static_cast<uint32_t>(id)]; }

 private:
  SymbolId Add(Symbol symbol) {
    symbols_.push_back(std::move(symbol));
    return static_cast<SymbolId>(symbols_.size() - 1);
  }

  Target target_;
  bool signs_returns_;
  std::string required_;
  std::vector<std::string> forbidden_;
  std::deque<Section> sections_;
  std::deque<Symbol> symbols_;
};

}  // namespace gangway

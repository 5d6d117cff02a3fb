// Makes rows of what headers declare, and holds the C lines of lists to those declarations.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "header_input.h"
#include "inputs.h"
#include "method_merger.h"
#include "method_selector.h"

namespace gangway {

class HeaderRows {
 public:
  HeaderRows(MethodSelector& selector, MethodMerger& merger, const HeaderReader& reader)
      : selector_(selector), merger_(merger), reader_(reader) {}

  // Gives the number of functions that the patterns were tried on. All headers come before any
  // list.
  Result<size_t> AddHeader(HeaderContents header);
  // Gives whether it was selected.
  Result<bool> AddListed(Method method, const std::string& place, uint32_t line);

  // Why a pattern that is just this name found nothing, or empty.
  std::string WhyMissing(const std::string& name) const;
  void Finish(NativeMethods& result) &&;

 private:
  struct Declared {
    const HeaderContents* header;
    const HeaderFunction* function;
  };

  const Declared* Find(const Method& listed) const;
  Status AddRow(Method method, const HeaderFunction& function, const std::string& place,
                uint32_t line);

  MethodSelector& selector_;
  MethodMerger& merger_;
  const HeaderReader& reader_;
  std::vector<std::shared_ptr<const HeaderContents>> headers_;
  // In the order in which a listed name is looked for: as C would take it, and then as a symbol.
  std::map<std::string, Declared> by_macro_, by_name_, by_symbol_;
  std::map<std::string, const HeaderFunction*> rows_;
  std::vector<std::pair<Declared, std::string>> refused_;
  std::set<std::string> listed_;  // By their names in C.
  std::set<std::string> unchecked_;
};

}  // namespace gangway

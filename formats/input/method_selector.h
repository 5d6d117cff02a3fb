// Applies a Selection to methods, one at a time.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/method.h>

#include "inputs.h"

namespace gangway {

// `*` is any text, `?` one character, and `.` a dot or a slash.
bool GlobMatches(std::string_view pattern, std::string_view text);

class MethodSelector {
 public:
  static Result<MethodSelector> Of(const Selection& selection);

  // With its declaration, a C function also goes by its owner's name and its macros'.
  bool Keeps(const Method& method, const HeaderFunction* declared = nullptr);
  // Whether a pattern of `include` is just one of its names.
  bool IsIncludedByName(const HeaderFunction& function) const;
  // For a method that is kept. Fails if a pattern makes it critical and it cannot be.
  Status Adjust(Method& method, const HeaderFunction* declared = nullptr);
  // After the last method: a pattern that matched nothing is most likely mistyped. `explain` may
  // know another cause.
  Status CheckAllMatched(const std::function<std::string(const std::string&)>& explain) const;

 private:
  struct Pattern {
    std::string typed;
    std::string glob;
    bool has_matched = false;
  };
  using Patterns = std::vector<Pattern>;

  const Pattern* FirstMatch(Patterns& patterns, const Method& method,
                            const HeaderFunction* declared);
  void AdjustUpcall(Method& upcall);

  Patterns include_, exclude_, fast_, critical_, capture_errno_;
  std::string subject_;  // Kept for its capacity.
};

}  // namespace gangway

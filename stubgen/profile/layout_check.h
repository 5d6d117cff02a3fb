// The half of FindFault that concerns one layout, and what both halves report with.
#pragma once

#include <initializer_list>
#include <variant>

#include "profile_check.h"

namespace gangway {

// Keeps the first fault. Every generator's profile is checked, so no text is made without one.
class ProfileChecker {
 public:
  using Word = std::variant<const char*, int64_t, LayoutField, Register>;

  // The table that the next keys are in. A target's has its name too, and spells its registers.
  void Enter(const char* table, std::optional<Target> target = std::nullopt) {
    table_ = table;
    target_ = target;
  }

  // `otherwise` gives the cause and the remedy, with a `%` for each word.
  void Require(bool holds, Word key, const char* otherwise, auto... words) {
    if (!holds) Fail(key, otherwise, {words...});
  }

  std::optional<ProfileFault> fault;

 private:
  [[gnu::cold, gnu::noinline]] void Fail(Word key, const char* otherwise,
                                         std::initializer_list<Word> words);
  void Append(const Word& word, std::string& text) const;

  const char* table_ = nullptr;
  std::optional<Target> target_;
};

void CheckLayout(ProfileChecker& checker, const Profile& profile, const Layout& layout, int word);

}  // namespace gangway

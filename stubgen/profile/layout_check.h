// The half of FindFault that concerns one layout.
#pragma once

#include "profile_check.h"

namespace gangway {

// Keeps the first fault.
class ProfileChecker {
 public:
  void Require(bool holds, const std::string& key, const std::string& otherwise) {
    if (!holds && !fault) fault = ProfileFault{key, otherwise};
  }

  std::optional<ProfileFault> fault;
};

void CheckLayout(ProfileChecker& checker, const Profile& profile, const Layout& layout, int word);

}  // namespace gangway

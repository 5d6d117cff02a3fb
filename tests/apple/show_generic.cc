// Prints the listings of the generic stubs, as `gangway show` does for others. The argument is a
// target, and the profile is `host` with the `pointers` entry and signed returns.
#include <algorithm>
#include <iostream>

#include "listing.h"

int main(int /*argc*/, char** argv) {
  using namespace gangway;
  Profile profile = *BundledProfile("host");
  profile.entry = Entry::kPointers;
  profile.policy.sign_returns = true;
  const GenericStubs generic = *Generator::Create(profile, *ParseTarget(argv[1]))->Generic();
  const auto print = [](const std::optional<CodeBlob>& blob) {
    if (blob) std::cout << *Disassemble(*blob) << '\f';
  };
  for (const auto& row : generic.stubs) std::ranges::for_each(row, print);
  std::ranges::for_each(generic.binders, print);
}

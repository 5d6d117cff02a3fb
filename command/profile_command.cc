#include "profile_file.h"
#include "subcommand.h"

namespace gangway {

Action DeclareProfile(Options& options) {
  const auto name = std::make_shared<std::string>();
  options.Describe("Print a profile as commented TOML, to start your own from",
                   "Example:\n  gangway profile host > my_runtime.toml");
  options.Add({"NAME", "", "plain, host, host-jit, art-like, or a file to check", true}, *name);
  return [=](TextWriter& out) -> Status {
    const Result<Profile> profile = LoadProfile(*name);
    if (!profile) return profile.error();
    out << ToToml(*profile);
    return {};
  };
}

}  // namespace gangway

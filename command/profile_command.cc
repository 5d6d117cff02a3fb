#include "profile_file.h"
#include "subcommand.h"

namespace gangway {
namespace {

class ProfileCommand final : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Describe("Print a profile as commented TOML, to start your own from",
                     "Example:\n  gangway profile host > my_runtime.toml");
    options.Add({"NAME", "", "plain, host, host-jit, art-like, or a file to check", true}, name_);
  }

  Status Run(TextWriter& out) override {
    const Result<Profile> profile = LoadProfile(name_);
    if (!profile) return profile.error();
    out << ToToml(*profile);
    return {};
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeProfile() { return std::make_unique<ProfileCommand>(); }

}  // namespace gangway

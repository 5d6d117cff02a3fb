#include "common_options.h"
#include "subcommand.h"

namespace gangway {
namespace {

class ListCommand final : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Describe("Print native methods, in the list format", InputOptions::kHelp);
    inputs_.Declare(options);
    DeclareTarget(options, "For C headers: ", target_);
  }

  Status Run(TextWriter& out) override {
    const Result<NativeMethods> natives = inputs_.Read(target_);
    if (!natives) return natives.error();
    for (const Method& method : natives->methods) out << ToString(method) << "\n";
    return {};
  }

 private:
  InputOptions inputs_;
  std::string target_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeList() { return std::make_unique<ListCommand>(); }

}  // namespace gangway

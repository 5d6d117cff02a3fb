#include "common_options.h"
#include "listing.h"
#include "method_list.h"
#include "subcommand.h"

namespace gangway {
namespace {

class ShowCommand final : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Describe("Print where a method's arguments go, and its stub's instructions",
                     "Example:\n  gangway show 'static fast "
                     "java/lang/StrictMath.sin(D)D'");
    options.Add({"METHOD", "", "One line of the list format, in quotes", true}, line_);
    generator_.Declare(options);
  }

  Status Run(TextWriter& out) override {
    const Result<Method> method = ParseMethodLine(line_);
    if (!method) return method.error();
    const Result<Generator> generator = generator_.Create();
    if (!generator) return generator.error();
    if (Status served = generator_.CheckServes({&*method, 1}); !served) return served;
    const Result<std::string> listing = Listing(*generator, *method);
    if (!listing) return listing.error();
    out << *listing;
    return {};
  }

 private:
  std::string line_;
  GeneratorOptions generator_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeShow() { return std::make_unique<ShowCommand>(); }

}  // namespace gangway

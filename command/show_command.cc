#include "common_options.h"
#include "listing.h"
#include "method_list.h"
#include "subcommand.h"

namespace gangway {

Action DeclareShow(Options& options) {
  const auto line = std::make_shared<std::string>();
  const auto generator_options = std::make_shared<GeneratorOptions>();
  options.Describe("Print where a method's arguments go, and its stub's instructions",
                   "Example:\n  gangway show 'static fast "
                   "java/lang/StrictMath.sin(D)D'");
  options.Add({"METHOD", "", "One line of the list format, in quotes", true}, *line);
  generator_options->Declare(options);
  return [=](TextWriter& out) -> Status {
    const Result<Method> method = ParseMethodLine(*line);
    if (!method) return method.error();
    const Result<Generator> generator = generator_options->Create();
    if (!generator) return generator.error();
    if (Status same = generator_options->CheckLongDoubles({&*method, 1}); !same) return same;
    const Result<std::string> listing = Listing(*generator, *method);
    if (!listing) return listing.error();
    out << *listing;
    return {};
  };
}

}  // namespace gangway

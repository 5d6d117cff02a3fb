#include "common_options.h"
#include "subcommand.h"

namespace gangway {

Action DeclareList(Options& options) {
  const auto inputs = std::make_shared<InputOptions>();
  const auto target = std::make_shared<std::string>();
  options.Describe("Print native methods, in the list format", InputOptions::kHelp);
  inputs->Declare(options);
  DeclareTarget(options, "For C headers: ", *target);
  return [=](TextWriter& out) -> Status {
    const Result<NativeMethods> natives = inputs->Read(*target);
    if (!natives) return natives.error();
    for (const Method& method : natives->methods) out << ToString(method) << "\n";
    return {};
  };
}

}  // namespace gangway

#include "common_options.h"
#include "list_json.h"
#include "subcommand.h"

namespace gangway {

Action DeclareList(Options& options) {
  const auto inputs = std::make_shared<InputOptions>();
  const auto target = std::make_shared<std::string>();
  const auto as_json = std::make_shared<bool>();
  options.Describe("Print native methods, in the list format", InputOptions::kHelp);
  options.Add({"--json", "", "Print JSON, with the names, records and constants of C headers"},
              *as_json);
  inputs->Declare(options);
  DeclareTarget(options, "For C headers: ", *target);
  return [=](TextWriter& out) -> Status {
    inputs->headers().describes_all = *as_json;
    const Result<NativeMethods> natives = inputs->Read(*target);
    if (!natives) return natives.error();
    if (*as_json) return WriteJson(*natives, out);
    for (const Method& method : natives->methods) out << ToString(method) << "\n";
    return {};
  };
}

}  // namespace gangway

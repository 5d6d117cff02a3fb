#include "subcommand.h"
#include "trace_reader.h"

namespace gangway {

Action DeclareTrace(Options& options) {
  const auto path = std::make_shared<std::string>();
  options.Describe("Summarise a trace: thread start-up, pauses, and the natives that delayed them",
                   "Example:\n  GANGWAY_TRACE=run.pftrace ./program\n  gangway trace run.pftrace");
  options.Add({"FILE", "", "A trace that Gangway wrote, even if it is cut off", true}, *path);
  return [=](TextWriter& out) -> Status {
    const Result<TraceDigest> digest = ReadTrace(*path);
    if (!digest) return digest.error();
    out << Summarize(*digest);
    return {};
  };
}

}  // namespace gangway

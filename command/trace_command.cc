#include "subcommand.h"
#include "trace_summary.h"

namespace gangway {
namespace {

class TraceCommand final : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Describe(
        "Summarise a trace: thread start-up, pauses, and the natives that delayed them",
        "Example:\n  GANGWAY_TRACE=run.pftrace ./program\n  gangway trace run.pftrace");
    options.Add({"FILE", "", "A trace that Gangway wrote, even if it is cut off", true}, path_);
  }

  Status Run(TextWriter& out) override {
    const Result<TraceDigest> digest = ReadTrace(path_);
    if (!digest) return digest.error();
    out << Summarize(*digest);
    return {};
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeTrace() { return std::make_unique<TraceCommand>(); }

}  // namespace gangway

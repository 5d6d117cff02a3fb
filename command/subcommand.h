// What a subcommand of `gangway` implements. Only main.cc includes CLI11, which is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "write_bytes.h"

namespace CLI {
class App;
}

namespace gangway {

struct Option {
  std::string names;  // `-o,--output`, or with no dash a positional argument: `INPUT`.
  std::string value;  // What the help calls an option's value: `FILE`.
  std::string help;
  bool required = false;
  std::function<Status(std::string_view)> check;  // A value that it refuses is bad usage.
};

struct OrderedValue {
  std::string option;  // Its `names`.
  std::string value;
};

class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  // The summary goes in the list of subcommands, and the details end this one's own help.
  void Describe(const std::string& summary, const std::string& details = "");

  void Add(const Option& option, std::string& value);
  void Add(const Option& option, std::vector<std::string>& values);  // It may be repeated.
  void Add(const Option& option, bool& flag);

  // For one that is required only with some values of the others.
  void RequireIf(const std::string& name, const std::function<bool()>& is_required);

  // Options whose order matters, once for a subcommand. All but the required ones may be repeated.
  void AddInOrder(const std::vector<Option>& options, std::vector<OrderedValue>& values);

 private:
  CLI::App& app_;
};

// What a subcommand does once its options have their values, which it owns. `out` is standard
// output. An error is printed, and makes the exit status 1.
using Action = std::function<Status(TextWriter& out)>;

// A line on standard error.
void PrintMessage(std::string_view message);

// By name, in the order of the help.
std::vector<std::pair<const char*, Action (*)(Options&)>> Subcommands();

// Each has a file of its own, and a line in subcommands.cc.
Action DeclareList(Options& options);
Action DeclareGen(Options& options);
Action DeclareShow(Options& options);
Action DeclareCall(Options& options);
Action DeclareProfile(Options& options);
Action DeclareBench(Options& options);
Action DeclareTrace(Options& options);

}  // namespace gangway

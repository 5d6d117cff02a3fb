#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <map>

#include "errors.h"
#include "files/descriptors.h"
#include "subcommand.h"
#include "text.h"

namespace gangway {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

constexpr const char* kFooter = R"(Examples:
  gangway list lz4-java.jar
  gangway gen -o stubs.o --header stubs.h lz4-java.jar
  gangway show 'static fast java/lang/StrictMath.sin(D)D'

`gangway SUBCOMMAND --help` and `man gangway` say more.
Exit status: 0, 1 for bad input, 2 for bad usage.)";

// CLI11 splits an argument that looks like `[a,b]` into a list, and gives `++`, `%%` and `{}`
// meanings of its own. A zero byte after one, which no real argument has, keeps it plain. The
// result is in reverse order, as CLI11 takes it.
std::vector<std::string> Shield(int argc, char** argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    std::string& argument = arguments.emplace_back(argv[i]);
    if (argument.ends_with(']') || argument == "++" || argument == "%%" || argument == "{}") {
      argument += '\0';
    }
  }
  if (!arguments.empty() && arguments.back() == "help") {
    arguments.pop_back();
    arguments.insert(arguments.begin(), "--help");
  }
  return arguments;
}

std::string Unshield(const std::string& value) { return value.substr(0, value.find('\0')); }

CLI::Option* Configure(CLI::Option* added, const Option& option) {
  added->type_name(option.value)->required(option.required);
  return added->check([check = option.check](const std::string& value) -> std::string {
    const Status status = check ? check(Unshield(value)) : Status();
    return status ? "" : status.error().message;
  });
}

int ExitStatus(const Status& status, TextWriter& out) {
  const Status written = out.Finish();
  if (!status) PrintMessage(status.error().message);
  if (!written) PrintMessage("cannot write standard output: " + written.error().message);
  return status && written ? 0 : kBadInput;
}

std::string Unexpected(const std::string& argument) {
  return "unexpected argument " + Quoted(argument) +
         (argument.starts_with('-') ? "" : ": put quotes around what has spaces in it");
}

int ReportBadUsage(const CLI::App& app, const CLI::ParseError& error) {
  if (!app.get_subcommands().empty()) {
    const CLI::App& chosen = *app.get_subcommands().front();
    // A misspelt option is the cause of a missing one, which CLI11 would report first.
    const std::vector<std::string> unknown = app.remaining(true);
    const bool is_misspelt = !unknown.empty() && unknown.front() != "--";
    PrintMessage(is_misspelt ? Unexpected(Unshield(unknown.front())) : error.what());
    PrintMessage("see `gangway " + chosen.get_name() + " --help`");
  } else if (app.remaining().empty()) {
    std::fputs(app.help().c_str(), stderr);
  } else {
    PrintMessage("unknown subcommand " + Quoted(Unshield(app.remaining().front())) +
                 ": see `gangway --help`");
  }
  return kBadUsage;
}

int Main(int argc, char** argv) {
  if (const Status reserved = ReserveStandardDescriptors(); !reserved) {
    PrintMessage(reserved.error().message);
    return kBadInput;
  }
  std::signal(SIGXFSZ, SIG_IGN);  // So that a file-size limit is an error like a full disk.

  CLI::App app(
      "Generates the stubs that carry calls from a managed runtime into JNI natives and C "
      "functions.",
      "gangway");
  app.set_version_flag("--version", "gangway " GANGWAY_VERSION, "Print the version and exit");
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("REQUIRED", "(required)");
  app.require_subcommand(1);
  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, declare] : Subcommands()) {
    CLI::App* parser = app.add_subcommand(name);
    Options options(*parser);
    actions[parser] = declare(options);
  }
  app.footer(kFooter);

  TextWriter out(STDOUT_FILENO);
  try {
    app.parse(Shield(argc, argv));
  } catch (const CLI::CallForVersion& version) {
    return ExitStatus({}, out << version.what() << "\n");
  } catch (const CLI::CallForHelp&) {
    return ExitStatus({}, out << app.help());
  } catch (const CLI::ParseError& error) {
    return ReportBadUsage(app, error);
  }
  const Action& action = actions[app.get_subcommands().front()];
  return ExitStatus(ErrorIfNoMemory([&] { return action(out); }), out);
}

}  // namespace

void Options::Describe(const std::string& summary, const std::string& details) {
  app_.description(summary)->footer(details);
}

void Options::Add(const Option& option, std::string& value) {
  auto take = [&value](const CLI::results_t& results) {
    value = Unshield(results.front());
    return true;
  };
  Configure(app_.add_option(option.names, CLI::callback_t(take), option.help), option);
}

void Options::Add(const Option& option, std::vector<std::string>& values) {
  auto take = [&values](const CLI::results_t& results) {
    for (const std::string& result : results) values.push_back(Unshield(result));
    return true;
  };
  CLI::Option* added =
      Configure(app_.add_option(option.names, CLI::callback_t(take), option.help), option);
  added->take_all();
  if (added->get_positional()) added->expected(1, -1)->allow_extra_args();
}

void Options::Add(const Option& option, bool& flag) {
  app_.add_flag(option.names, flag, option.help);
}

void Options::RequireIf(const std::string& name, const std::function<bool()>& is_required) {
  app_.final_callback([&app = app_, name, is_required] {
    if (app.count(name) == 0 && is_required()) throw CLI::RequiredError(name);
  });
}

void Options::AddInOrder(const std::vector<Option>& options, std::vector<OrderedValue>& values) {
  std::map<const CLI::Option*, std::string> names;
  for (const Option& option : options) {
    CLI::Option* added =
        Configure(app_.add_option(option.names, CLI::callback_t(), option.help), option);
    if (!option.required) added->take_all();
    if (!option.required && added->get_positional()) added->expected(1, -1)->allow_extra_args();
    names[added] = option.names;
  }
  app_.final_callback([&app = app_, &values, names] {
    std::map<const CLI::Option*, size_t> taken;
    for (const CLI::Option* given : app.parse_order()) {
      if (!names.contains(given)) continue;
      values.push_back({names.at(given), Unshield(given->results().at(taken[given]++))});
    }
  });
}

void PrintMessage(std::string_view message) {
  std::fprintf(stderr, "gangway: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace gangway

int main(int argc, char** argv) { return gangway::Main(argc, argv); }

#include "invocation.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include <gangway/host/class_path.h>

#include "text.h"
#include "this_process.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

// These tune what only a JVM has, and are taken so that one list of options serves both.
constexpr std::string_view kIgnoredOptions[] = {
    "-XX:",   "-Xbatch",   "-Xcomp",      "-Xdebug", "-Xint",    "-Xlog",   "-Xmixed",
    "-Xmn",   "-Xms",      "-Xnoclassgc", "-Xrs",    "-Xshare:", "-Xss",    "-Xverify",
    "-da",    "-disable",  "-dsa",        "-ea",     "-enable",  "-esa",    "-verbose",
    "--add-", "--enable-", "--illegal-",  "abort",   "exit",     "vfprintf"};

struct VmSettings {
  Options options;
  DefaultHeapOptions heap;
  std::vector<std::string> class_path;
};

void PrintJniCall(const std::string& line) {
  const os::NoCancellation no_cancellation;
  std::fprintf(stderr, "gangway: [%s] %s\n", OneLine(Thread::Current()->name()).c_str(),
               line.c_str());
}

// 64m.
Result<size_t> ParseHeapSize(std::string_view text) {
  uint64_t count = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const std::string unit = LowerCase(text.substr(end - text.data()));
  const size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  if (count == 0 || unit.size() > 1 || (power == 0 && !unit.empty())) {
    return Error{"-Xmx takes a size such as 64m, not " + Quoted(text)};
  }
  const uint64_t most = SIZE_MAX / 2;
  return static_cast<size_t>(count > most >> 10 * power ? most : count << 10 * power);
}

Status ReadVmOption(std::string_view option, bool ignores_unknown, VmSettings& settings) {
  std::string_view value;
  auto takes = [&](std::string_view start) {
    if (option.starts_with(start)) value = option.substr(start.size());
    return option.starts_with(start);
  };
  if (takes("-D")) {
    const size_t equals = std::min(value.find('='), value.size());
    settings.options.properties[std::string(value.substr(0, equals))] =
        value.substr(std::min(equals + 1, value.size()));
  } else if (option == "-Xcheck:jni") {
    settings.options.checked = true;
  } else if (option == "-verbose:jni") {
    settings.options.on_jni_call = PrintJniCall;
  } else if (takes("-Xbootclasspath/a:")) {
    settings.class_path.emplace_back(value);
  } else if (takes("-Xmx")) {
    const Result<size_t> limit = ParseHeapSize(value);
    if (!limit) return limit.error();
    settings.heap.limit = *limit;
  } else if (!ignores_unknown && std::ranges::none_of(kIgnoredOptions, takes)) {
    return Error{"the option " + Quoted(option) + " is not known"};
  }
  return {};
}

// As in HotSpot, white space parts them, except between quotes.
std::vector<std::string> SplitOptions(std::string_view text) {
  std::vector<std::string> options(1);
  char quote = 0;
  for (const char c : text) {
    if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? '\0' : c;
    } else if (quote || !std::isspace(static_cast<unsigned char>(c))) {
      options.back() += c;
    } else {
      options.emplace_back();
    }
  }
  std::erase(options, "");
  return options;
}

// They are meant for every JVM that the user starts, so one that is of no use here stops nothing.
void ReadToolOptions(VmSettings& settings) {
  for (const std::string& option : SplitOptions(os::TrustedVariable("JAVA_TOOL_OPTIONS"))) {
    const Status read = ReadVmOption(option, false, settings);
    if (read) continue;
    std::fprintf(stderr, "gangway: in JAVA_TOOL_OPTIONS, %s\n", read.error().message.c_str());
  }
}

// Gangway's own options are properties, which a JVM passes over.
Status ReadOwnProperties(Options& options) {
  for (const auto& [name, value] : options.properties) {
    if (name == "gangway.bytecode" && (value == "zero" || value == "error")) {
      options.bytecode = value == "zero" ? Bytecode::kLogAndReturnZero : Bytecode::kRaise;
    } else if (name == "gangway.move-objects" && (value == "true" || value == "false")) {
      options.collect_at_every_safepoint = value == "true";
    } else if (name.starts_with("gangway.")) {
      return Error{Quoted(std::string("-D").append(name).append("=").append(value)) +
                   " is neither -Dgangway.bytecode=zero nor -Dgangway.move-objects=true"};
    }
  }
  return {};
}

void AddPaths(VmSettings& settings) {
  auto& properties = settings.options.properties;
  if (const auto home = properties.find("java.home"); home != properties.end()) {
    settings.class_path.insert(settings.class_path.begin(), home->second + "/jmods/java.base.jmod");
    std::string& libraries = properties["java.library.path"];
    libraries += (libraries.empty() ? "" : ":") + home->second + "/lib";
  }
  const char* usual = std::getenv("CLASSPATH");
  const std::string& named =
      properties.try_emplace("java.class.path", usual ? usual : "").first->second;
  settings.class_path.push_back(named.empty() ? "." : named);
}

}  // namespace

Result<Options> ReadVmOptions(const JavaVMInitArgs& arguments) {
  VmSettings settings;
  ReadToolOptions(settings);
  for (const JavaVMOption& option : std::span(arguments.options, std::max(arguments.nOptions, 0))) {
    const Status read = ReadVmOption(option.optionString ? option.optionString : "",
                                     arguments.ignoreUnrecognized, settings);
    if (!read) return read.error();
  }
  Options& options = settings.options;
  if (const Status read = ReadOwnProperties(options); !read) return read.error();
  AddPaths(settings);
  const Result<std::shared_ptr<ClassPath>> class_path = ClassPath::Open(settings.class_path);
  if (!class_path) return class_path.error();
  options.class_source = *class_path;
  options.bytecode_remedy =
      "do its work in the caller, or pass -Dgangway.bytecode=zero to log it and go on";
  settings.heap.poison = options.collect_at_every_safepoint;
  options.heap = DefaultHeap::Create(settings.heap);
  return std::move(options);
}

}  // namespace gangway::host

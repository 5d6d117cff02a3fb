#include <algorithm>
#include <clocale>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include <gangway/host/class_path.h>
#include <gangway/host/jvm.h>
#include <gangway/trace.h>

#include "c_function_call.h"
#include "call_plan.h"
#include "call_sequence.h"
#include "method_list.h"
#include "native_failures.h"
#include "subcommand.h"
#include "text.h"

namespace gangway {
namespace {

constexpr const char* kDetails = R"(Each ARG is read by its parameter's type:
  a primitive     a number, true or false
  a string        its text
  an array        '[1, 2, 3]', zeros as in byte[16], @FILE, or utf8:TEXT
  a ByteBuffer    the same, as a direct buffer
  another object  '(ARG, ...)' for its constructor, {} for a blank one, or
                  '{FIELD=VALUE, ...}', each after the name of any subclass
  any of them     null, %NAME or %NAME.FIELD
The VALUE of --let shows its type: byte[16], 'int[]{1, 2}', @FILE, utf8:TEXT, string:TEXT,
direct:byte[16], 'a.Class(1, 2)' or 'a.Class{}'. The instance methods of a class share a receiver
from its constructor of no arguments. Put `--` before METHOD if an ARG starts with a dash and is not
a number. For a C function, a ptr is null, @FILE or a string's text, and an aggregate is its members
in braces: '{3, 1}'.

Examples:
  gangway call --lib libc.so.6 'c div(i32, i32) -> {i32, i32}' 7 2
  gangway call --lib liblz4-java.so 'static net/jpountz/lz4/LZ4JNI.LZ4_compressBound(I)I' 1000
  gangway call --lib libxapian_jni.so --classpath xapian.jar --checked \
      new_Stem__SWIG_0 english --as stem --then Stem_apply %stem null running)";

// Unlike membarrier, it works on every system, and for one call its cost is nothing.
constexpr Transition kTransition = Transition::kFence;

Status CheckNotEmpty(std::string_view path) {
  return path.empty() ? Error{"the path is empty"} : Status();
}

Status CheckLet(std::string_view word) {
  if (word.find('=') == word.npos) return Error{Quoted(word) + " is not NAME=VALUE"};
  return CheckName(SplitAtEquals(word).first);
}

void Report(const Status& status) {
  if (!status) PrintMessage(status.error().message);
}

// What the runtime's messages most likely mean on a command line.
Error WithRemedy(Error error) {
  constexpr const char* kClassPath =
      "is its jar, or a jmod such as java.base.jmod, in --classpath?";
  constexpr const char* kInitialise = "does a native such as init or initIDs have to come first?";
  constexpr std::pair<const char*, const char*> kRemedies[] = {
      {"NoClassDefFoundError", kClassPath},
      {"NoSuchFieldError", kClassPath},
      {"NoSuchMethodError", kClassPath},
      {"a null jmethodID", kInitialise},
      {"the jfieldID is not", kInitialise},
      {"a JNI function was given null", kInitialise},
      {", not java/lang/String", "an Object argument is text: make anything else with --let"}};
  if (error.message.find("is set as a JVM starts") != std::string::npos ||
      error.message.find("is not kept by") != std::string::npos) {
    return error;  // No class path would help.
  }
  for (const auto& [symptom, remedy] : kRemedies) {
    if (error.message.find(symptom) != std::string::npos) {
      return {error.message + " (" + remedy + ")", error.code};
    }
  }
  return error;
}

// The dynamic linker does not look in the current folder for a bare name.
std::string LibraryPath(const std::string& name) {
  std::error_code ignored;  // Loading it reports it.
  return name.find('/') == name.npos && std::filesystem::exists(name, ignored) ? "./" + name : name;
}

void LogJniCall(const std::string& line) {
  if (OwnJniCalls::AreUnderWay()) return;
  PrintMessage("[" + OneLine(host::Thread::Current()->name()) + "] " + line);
}

// What checked mode finds, on any thread. The library goes on, so that one run shows it all.
class Misuses {
 public:
  void Add(const std::string& message) {
    const std::lock_guard lock(mutex_);
    if (seen_.insert(message).second) PrintMessage(message);
  }

  Status Verdict() {
    const std::lock_guard lock(mutex_);
    if (seen_.empty()) return {};
    return Error{"checked mode found " + std::to_string(seen_.size()) +
                 (seen_.size() == 1 ? " misuse" : " misuses") + " of JNI"};
  }

 private:
  std::mutex mutex_;
  std::set<std::string> seen_;
};

class CallCommand {
 public:
  void Declare(Options& options) {
    options.Describe("Call JNI natives, with no JVM, or one C function, and print the results",
                     kDetails);
    options.Add({"--lib", "LIB.so", "A library; may be repeated", true, CheckNotEmpty}, libraries_);
    options.Add({"--classpath", "JAR", "Its classes; may be repeated"}, class_path_);
    options.Add({"-D", "KEY=VALUE", "A system property; may be repeated"}, properties_);
    options.Add(
        {"--let", "NAME=VALUE", "Make an object for %NAME; may be repeated", false, CheckLet},
        lets_);
    AddCallOptions(options, call_options_);
    options.Add({"--checked", "", "Report misuse of JNI, and writes outside arrays"}, is_checked_);
    options.Add({"--move-objects", "", "Move every object at every safepoint"}, moves_objects_);
    options.Add({"--log-jni", "", "Log each JNI call on standard error"}, logs_jni_);
    options.Add({"--skip-bytecode", "", "Run no bytecode: log its calls, and return zero"},
                skips_bytecode_);
    options.Add({"--trace", "FILE", "Write a Perfetto trace", false, CheckNotEmpty}, trace_);
  }

  Status Run(TextWriter& out) {
    const Result<std::vector<PlannedCall>> plan = PlanCalls(call_options_);
    if (!plan) return plan.error();
    std::ranges::transform(libraries_, libraries_.begin(), LibraryPath);
    if (const std::string& line = plan->front().method; !MayBeShortName(line)) {
      const Result<Method> method = ParseMethodLine(line);
      if (!method) return method.error();
      if (method->form() != Form::kMethod) return RunCFunction(*method, plan->front().words, out);
    }
    const Status called = Traced([&] { return RunNatives(*plan, out); });
    return called ? misuses_.Verdict() : WithRemedy(called.error());
  }

 private:
  Status Traced(const std::function<Status()>& call) const {
    if (!trace_.empty()) Report(StartTrace({.path = trace_, .native_calls = true}));
    Status called = call();
    Report(StopTrace());
    return called;
  }

  // Empty if none is given.
  std::string FirstOptionForJni() const {
    const std::pair<const char*, bool> options[] = {{"--classpath", !class_path_.empty()},
                                                    {"--let", !lets_.empty()},
                                                    {"--checked", is_checked_},
                                                    {"--move-objects", moves_objects_},
                                                    {"--log-jni", logs_jni_},
                                                    {"--skip-bytecode", skips_bytecode_},
                                                    {"-D", !properties_.empty()}};
    for (const auto& [name, is_given] : options) {
      if (is_given) return name;
    }
    for (const OrderedValue& given : call_options_) {
      if (given.option.starts_with('-')) return given.option;
    }
    return "";
  }

  Status RunCFunction(const Method& function, std::span<const std::string> words,
                      TextWriter& out) const {
    if (const std::string option = FirstOptionForJni(); !option.empty()) {
      return Error{"a C function has no use for " + option};
    }
    Result<std::deque<CValue>> arguments = ParseCArguments(function, words);
    if (!arguments) return arguments.error();
    return Traced([&] {
      StartTraceFromEnvironment();  // As a runtime would.
      return RunNativeCode([&] { return CallCFunction(function, *arguments, libraries_, out); });
    });
  }

  host::Options RuntimeOptions(std::shared_ptr<host::ClassPath> path) {
    host::Options options = {.transition = kTransition,
                             .checked = is_checked_,
                             .collect_at_every_safepoint = moves_objects_,
                             .on_misuse = [this](const std::string& text) { misuses_.Add(text); }};
    if (logs_jni_) options.on_jni_call = LogJniCall;
    options.class_source = std::move(path);
    options.bytecode = skips_bytecode_ ? host::Bytecode::kLogAndReturnZero : host::Bytecode::kRaise;
    options.bytecode_remedy = "--skip-bytecode logs each call of bytecode and returns zero from it";
    for (const std::string& property : properties_) {
      const auto [key, value] = SplitAtEquals(property);
      options.properties[key] = value;
    }
    return options;
  }

  Status RunNatives(std::span<const PlannedCall> plan, TextWriter& out) {
    std::setlocale(LC_ALL, "");  // As a JVM does. Natives convert file names by it.
    const auto path = host::ClassPath::Open(class_path_, {.takes_any_input = true});
    if (!path) return path.error();
    Status called = RunOn(*path, plan, out);
    const std::string why = (*path)->WhyMissing();
    if (called || called.error().message.find(why) != std::string::npos) return called;
    return Error{called.error().message + " (" + why + ")", called.error().code};
  }

  Status RunOn(const std::shared_ptr<host::ClassPath>& path, std::span<const PlannedCall> plan,
               TextWriter& out) {
    const auto runtime = host::Runtime::Create(RuntimeOptions(path));
    if (!runtime) return runtime.error();
    if (Status standing = host::StandInForJvm(**runtime); !standing) return standing;
    const Result<host::Thread*> thread = (*runtime)->Attach("main");
    if (!thread) return thread.error();
    Objects objects(**thread, *path);
    CallSequence calls(objects, *path, plan);
    // Before the libraries, so that RegisterNatives in a JNI_OnLoad finds the methods.
    if (Status prepared = calls.Prepare(lets_); !prepared) return prepared;
    std::vector<std::string> inputs = libraries_;
    inputs.insert(inputs.end(), class_path_.begin(), class_path_.end());
    return RunNativeCode([&] {
      for (const std::string& library : libraries_) {
        if (Status loaded = (*runtime)->LoadLibrary(**thread, library); !loaded) return loaded;
      }
      return calls.Run(out, inputs);
    });
  }

  std::vector<std::string> libraries_;
  std::vector<std::string> class_path_;
  std::vector<std::string> properties_;
  std::vector<std::string> lets_;
  std::vector<OrderedValue> call_options_;
  bool is_checked_ = false;
  bool moves_objects_ = false;
  bool logs_jni_ = false;
  bool skips_bytecode_ = false;
  std::string trace_;

  Misuses misuses_;
};

}  // namespace

Action DeclareCall(Options& options) {
  const auto command = std::make_shared<CallCommand>();
  command->Declare(options);
  return std::bind_front(&CallCommand::Run, command);
}

}  // namespace gangway

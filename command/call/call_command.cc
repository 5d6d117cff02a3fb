#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include <gangway/host/jit.h>
#include <gangway/trace.h>

#include "c_function_call.h"
#include "call_values.h"
#include "class_path.h"
#include "method_list.h"
#include "subcommand.h"

namespace gangway {
namespace {

using host::Value;

constexpr const char* kDetails =
    R"(Each ARG is read by its parameter's type: a number, true or false, a string's text, @FILE for
a byte array, or null. An instance method gets a blank receiver. Put `--` before METHOD if an
ARG starts with a dash and is not a number. For a C function, a ptr is null, @FILE or a string's
text, and an aggregate is its members in braces: '{3, 1}'.

Examples:
  gangway call --lib libc.so.6 'c div(i32, i32) -> {i32, i32}' 7 2
  gangway call --lib liblz4-java.so 'static net/jpountz/lz4/LZ4JNI.LZ4_compressBound(I)I' 1000)";

// Unlike membarrier, it works on every system, and for one call its cost is nothing.
constexpr Transition kTransition = Transition::kFence;

Status CheckNotEmpty(std::string_view path) {
  return path.empty() ? Error{"the path is empty"} : Status();
}

void Report(const Status& status) {
  if (!status) PrintMessage(status.error().message);
}

// Without a class path a library finds no class but the method's, and that one blank.
Error WithRemedy(Error error) {
  for (const char* name : {"NoClassDefFoundError", "NoSuchFieldError", "NoSuchMethodError"}) {
    if (error.message.find(name) != std::string::npos) {
      return {error.message + " (is its jar in --classpath?)", error.code};
    }
  }
  return error;
}

// The dynamic linker does not look in the current folder for a bare name.
std::string LibraryPath(const std::string& name) {
  std::error_code ignored;  // Loading it reports it.
  return name.find('/') == name.npos && std::filesystem::exists(name, ignored) ? "./" + name : name;
}

// Says whose fault it is, and then lets the signal end the process as it would have.
void ExplainCrashes() {
  struct sigaction action = {};
  action.sa_flags = SA_RESETHAND | SA_ONSTACK;
  action.sa_handler = [](int signal) {
    constexpr std::string_view kMessage =
        "gangway: the native code crashed: check the method's kind, descriptor and arguments\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    std::raise(signal);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigaction(signal, &action, nullptr);
}

Result<const host::MethodRecord*> Compile(host::Thread& thread, const Method& method) {
  // With names for gdb, since a native that crashes is a common reason to be here.
  const auto jit = host::Jit::Create(thread.runtime(), {.gdb = true});
  if (!jit) return jit.error();
  return (*jit)->DeclareNative(thread, method);
}

// A safepoint. The receiver comes first. An allocation that fails leaves an exception.
std::vector<Value> MakeValues(host::Thread& thread, const host::MethodRecord& record,
                              std::span<const CallArgument> arguments) {
  const size_t first = record.method().modifiers.is_static ? 0 : 1;
  std::vector<Value> values(first + arguments.size());
  std::vector<host::Object*> objects(values.size());
  const host::Frame frame(thread, nullptr, objects);
  if (first == 1) objects[0] = thread.NewObject(record.owner());
  for (size_t i = 0; i < arguments.size() && !thread.exception(); ++i) {
    if (const auto* value = std::get_if<Value>(&arguments[i])) {
      values[first + i] = *value;
    } else {
      objects[first + i] = NewObject(thread, arguments[i]);
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (objects[i]) values[i].l = objects[i];
  }
  return values;
}

Status CallAndPrint(host::Thread& thread, const host::MethodRecord& record,
                    std::span<const CallArgument> arguments, TextWriter& out) {
  std::vector<Value> values = MakeValues(thread, record, arguments);
  const Value result = thread.Call(record, std::span(values));
  std::fflush(stdout);  // What the native has printed comes before its result.
  if (host::Object* exception = thread.exception()) {
    thread.SetException(nullptr);
    return Error{thread.runtime().Describe(exception)};
  }
  if (const Type type = record.shape().signature().result(); type != Type::kVoid) {
    out << ResultText(thread.runtime(), type, result) << "\n";
  }
  if (record.method().modifiers.captures_errno) PrintErrno(thread.saved_errno());
  return {};
}

class CallCommand final : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Describe("Call one JNI native, with no JVM, or one C function, and print its result",
                     kDetails);
    options.Add({"METHOD", "", "One line of the list format, in quotes", true}, line_);
    options.Add({"ARG", "", "One for each parameter"}, words_);
    options.Add({"--lib", "LIB.so", "A library; may be repeated", true, CheckNotEmpty}, libraries_);
    options.Add({"--classpath", "JAR", "The classes that it looks up; may be repeated"},
                class_path_);
    options.Add({"--trace", "FILE", "Write a Perfetto trace", false, CheckNotEmpty}, trace_);
  }

  Status Run(TextWriter& out) override {
    const Result<Method> method = ParseMethodLine(line_);
    if (!method) return method.error();
    return IsCFunction(*method) ? RunCFunction(*method, out) : RunMethod(*method, out);
  }

 private:
  Status Traced(const std::function<Status()>& call) const {
    if (!trace_.empty()) Report(StartTrace({.path = trace_, .native_calls = true}));
    Status called = call();
    Report(StopTrace());
    return called;
  }

  Status RunCFunction(const Method& function, TextWriter& out) const {
    if (!class_path_.empty()) return Error{"a C function has no use for --classpath"};
    Result<std::deque<CValue>> arguments = ParseCArguments(function, words_);
    if (!arguments) return arguments.error();
    std::vector<std::string> paths(libraries_.size());
    std::ranges::transform(libraries_, paths.begin(), LibraryPath);
    ExplainCrashes();
    return Traced([&] {
      StartTraceFromEnvironment();  // As a runtime would.
      return CallCFunction(function, *arguments, paths, out);
    });
  }

  Status RunMethod(const Method& method, TextWriter& out) const {
    const Result<std::vector<CallArgument>> arguments = ParseCallArguments(method, words_);
    if (!arguments) return arguments.error();
    Status called = Traced([&] { return Call(method, *arguments, out); });
    return called ? called : WithRemedy(called.error());
  }

  Status Call(const Method& method, std::span<const CallArgument> arguments,
              TextWriter& out) const {
    const auto runtime = host::Runtime::Create({.transition = kTransition});
    if (!runtime) return runtime.error();
    if (Status added = AddClassPath(**runtime, class_path_, method); !added) return added;
    const Result<host::Thread*> thread = (*runtime)->Attach("main");
    if (!thread) return thread.error();
    // Before the libraries, so that RegisterNatives in a JNI_OnLoad finds the method.
    const Result<const host::MethodRecord*> record = Compile(**thread, method);
    if (!record) return record.error();
    ExplainCrashes();
    for (const std::string& library : libraries_) {
      if (Status loaded = (*runtime)->LoadLibrary(**thread, LibraryPath(library)); !loaded) {
        return loaded;
      }
    }
    Status called = CallAndPrint(**thread, **record, arguments, out);
    // The runtime waits for the library's threads, and the result should not.
    out.Flush();
    return called;
  }

  std::string line_;
  std::vector<std::string> words_;
  std::vector<std::string> libraries_;
  std::vector<std::string> class_path_;
  std::string trace_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeCall() { return std::make_unique<CallCommand>(); }

}  // namespace gangway

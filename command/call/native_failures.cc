#include "native_failures.h"

#include <cxxabi.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include <gangway/trace.h>

#include "subcommand.h"
#include "text.h"

namespace gangway {
namespace {

void ExplainCrash(int signal) {
  constexpr std::string_view kMessage =
      "gangway: the native code crashed: check the method's kind, descriptor and arguments\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::raise(signal);
}

std::string WhatWasThrown() {
  if (!std::current_exception()) return "called std::terminate, or threw what C++ cannot catch";
  const char* mangled = abi::__cxa_current_exception_type()->name();
  const char* type = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  std::string start = std::string("let a C++ exception out: ") + (type ? type : mangled);
  try {
    throw;
  } catch (const std::exception& exception) {
    return start + ": " + OneLine(exception.what());
  } catch (...) {
    return start;
  }
}

// The library is in no state to have its destructors run.
[[noreturn]] void ExplainException() {
  std::fflush(stdout);
  PrintMessage("the native code " + WhatWasThrown());
  static_cast<void>(StopTrace());
  _exit(1);
}

}  // namespace

Status RunNativeCode(const std::function<Status()>& run) {
  struct sigaction action = {};
  action.sa_flags = SA_RESETHAND | SA_ONSTACK;
  action.sa_handler = ExplainCrash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigaction(signal, &action, nullptr);
  std::set_terminate(ExplainException);
  // A library with a private copy of the C++ runtime has its own std::terminate.
  try {
    return run();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    if (!std::current_exception()) throw;  // The end of the thread goes on unwinding.
    ExplainException();
  }
}

}  // namespace gangway

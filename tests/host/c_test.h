// A runtime with the stubs of c_functions.list, under one transition and one entry.
#pragma once

#include <gangway/host/upcalls.h>

#include "host_test.h"

extern "C" const gangway_upcall_table c_membarrier_upcalls, c_cas_upcalls, c_call_upcalls;

namespace gangway::host {

struct Point {
  double x, y;
};

struct Large {
  int64_t words[5];
};

// `membarrier` has the `c` entry, `cas` the `array` one, and `call` the `pointers` one.
class CTest : public testing::TestWithParam<const char*> {
 protected:
  CTest() { vm_->Link(*table_.table); }

  const MethodRecord& C(std::string_view name, std::string_view signature = {}) const {
    return *Must(vm_->runtime->FindCFunction(name, signature));
  }

  template <typename Function>
  Function* UpcallNamed(std::string_view name) const {
    for (const gangway_upcall& upcall : std::span(table_.upcalls, table_.upcall_count)) {
      if (table_.table->strings + upcall.method->name != name) continue;
      return reinterpret_cast<Function*>(upcall.function);
    }
    Die("no upcall is named " + std::string(name));
  }

  // Runs `body` as the C function `run` or `run_fast`.
  void InC(const char* name, const std::function<void()>& body) const {
    auto* run = +[](void* function) { (*static_cast<const std::function<void()>*>(function))(); };
    vm_->runtime->Bind(C(name), reinterpret_cast<gangway_code>(run));
    Thread::Current()->Call(C(name), {{.p = const_cast<std::function<void()>*>(&body)}});
  }

  const std::string stubs_ = GetParam();
  const gangway_upcall_table& table_ = stubs_ == "cas"    ? c_cas_upcalls
                                       : stubs_ == "call" ? c_call_upcalls
                                                          : c_membarrier_upcalls;
  Lines uncaught_;
  std::optional<TestVm> vm_{std::in_place,
                            Options{.on_uncaught =
                                        [this](Thread& thread, Object*& exception) {
                                          uncaught_.push_back(thread.runtime().Describe(exception));
                                        }},
                            StubsNamed(stubs_)};
  Thread& thread_ = vm_->thread;
};

#define INSTANTIATE_FOR_C_STUBS(suite)                                            \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("membarrier", "cas", "call"), \
                           [](const auto& test) { return test.param; })

}  // namespace gangway::host

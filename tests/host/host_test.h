// What the GoogleTest files share.
#pragma once

#include <gtest/gtest.h>

#include <mutex>
#include <utility>

#include "test_vm.h"

namespace gangway::host {

using Lines = std::vector<std::string>;
using Arguments = std::span<Value>;

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

// Has a runtime for each variant, and ends with no exception or misuse left over.
class VariantTest : public testing::TestWithParam<Variant> {
 protected:
  void TearDown() override {
    EXPECT_EQ(vm_.TakeException(), "none");
    EXPECT_EQ(misuses_, "");
  }

  // After a misuse, checked mode has a report, and otherwise there is an exception.
  void ExpectMisuse(JNIEnv* env, const std::string& report, const std::string& exception) {
    EXPECT_CONTAINS(TakeException(env), variant_.is_harsh ? "none" : exception);
    ExpectReport(report);
  }
  void ExpectReport(const std::string& part) {
    EXPECT_CONTAINS(std::exchange(misuses_, {}), variant_.is_harsh ? part : "");
  }

  Options RecordingOptions() {
    Options options = variant_.options();
    options.on_misuse = [this](const std::string& text) { Record(misuses_, text); };
    options.on_warning = [this](const std::string& text) { Record(warnings_, text); };
    return options;
  }
  void Record(std::string& lines, const std::string& text) {
    const std::lock_guard lock(mutex_);
    lines += text + "\n";
  }

  void InNative(const std::function<void(JNIEnv*)>& body) { vm_.RunNative(variant_.owner, body); }

  const Variant variant_ = GetParam();
  std::mutex mutex_;
  std::string misuses_;
  std::string warnings_;
  TestVm vm_{RecordingOptions(), StubsNamed(variant_.stubs)};
  Runtime& runtime_ = *vm_.runtime;
  Thread& thread_ = vm_.thread;
};

#define INSTANTIATE_FOR_STUBS(suite, ...)                                         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(VariantsOf({__VA_ARGS__})), \
                           testing::PrintToStringParamName())

}  // namespace gangway::host

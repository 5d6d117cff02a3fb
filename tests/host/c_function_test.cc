// Linking, finding, binding and calling C functions.
#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "c_membarrier.h"
#include "c_test.h"

namespace gangway::host {
namespace {

using CFunctions = CTest;

TEST_P(CFunctions, EveryKindIsFoundInTheProcessAtItsFirstCall) {
  EXPECT_EQ(C("abs").native(), C("abs").binder());
  EXPECT_EQ(thread_.Call(C("abs"), {{.i = -3}}).j, 3);
  EXPECT_NE(C("abs").native(), C("abs").binder());
  EXPECT_EQ(thread_.Call(C("labs"), {{.j = -4}}).j, 4);
  EXPECT_EQ(thread_.Call(C("close"), {{.i = -1}}).j, -1);
  EXPECT_EQ(thread_.saved_errno(), EBADF);
}

TEST_P(CFunctions, OneOfALoadedLibraryIsFoundOnceThatIsLoaded) {
  auto call = [&] {
    return thread_
        .Call(C("Java_t_Library_critical"), {{.i = 1}, {.j = int64_t{2} << 32}, {.f = 3}, {.d = 4}})
        .d;
  };
  EXPECT_EQ(call(), 0);
  EXPECT_CONTAINS(vm_->TakeException(), "UnsatisfiedLinkError: no native for c Java_t_Library_c");
  for (const char* event : {"onLoad", "onUnload"}) {
    vm_->Define({"t/Library", event, "()I", {.is_static = true}},
                [](Thread&, Arguments) { return Value{.i = JNI_VERSION_1_6}; });
  }
  Must(vm_->runtime->LoadLibrary(thread_, GANGWAY_TEST_LIBRARY));
  EXPECT_EQ(call(), 1234);
}

TEST_P(CFunctions, TheCallsOfAVariadicOneAreToldApartAndBoundTogether) {
  const MethodRecord& numbers = C("snprintf", "(ptr, usize, ptr, ..., i32, f64) -> i32");
  const MethodRecord& text = C("snprintf", "(ptr,usize,ptr,...,ptr)->i32");
  std::string format = "%d %.1f";
  char out[16] = {};
  thread_.Call(numbers, {{.p = out}, {sizeof out}, {.p = format.data()}, {.i = 7}, {.d = 0.5}});
  EXPECT_STREQ(out, "7 0.5");
  const gangway_code other = [] {};
  vm_->runtime->Bind(numbers, other);
  EXPECT_EQ(text.native(), other);
  EXPECT_EQ(ErrorOf(vm_->runtime->FindCFunction("snprintf", "()")),
            "no C function 'snprintf()' is linked");
  EXPECT_EQ(vm_->runtime->FindCFunction("compare").error().code, ErrorCode::kNotFound);
}

TEST_P(CFunctions, ANarrowValueIsExtendedByItsOwnType) {
  vm_->runtime->Bind(C("next_byte"), CodeOf([](uint8_t byte) -> uint8_t { return byte + 1; }));
  EXPECT_EQ(thread_.Call(C("next_byte"), {{0x12345678c8}}).bits, 0xc9U);
}

TEST_P(CFunctions, AStructureGoesByValueOrByAddressAsTheEntrySays) {
  div_t result = {};
  thread_.Call(C("div"), {{.p = &result}, {.i = 7}, {.i = 2}});
  EXPECT_EQ(std::pair(result.quot, result.rem), std::pair(3, 1));
  if (stubs_ == "membarrier") {
    result = c_membarrier_pass_div(div_t, &thread_, const_cast<MethodRecord*>(&C("div")), 9, 2);
    EXPECT_EQ(std::pair(result.quot, result.rem), std::pair(4, 1));
  }
  thread_.Call(C("div"), {{.i = 7}, {.i = 2}});
  EXPECT_CONTAINS(vm_->TakeException(), "takes 3 arguments, any result's address included, not 2");
}

// Often enough to overflow or underflow any stack that a stand-in leaves wrong.
TEST_P(CFunctions, AMissingOneRaisesAndGivesZeroWhateverItsResult) {
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(thread_.Call(C("missing_float")).f, 0);
    EXPECT_CONTAINS(vm_->TakeException(), "tried missing_float in the process and its libraries");
    long double wide = 1;
    if (stubs_ == "membarrier") {
      wide = CallStub<long double>(thread_, C("missing_wide"));
    } else {
      thread_.Call(C("missing_wide"), {{.p = &wide}});
    }
    EXPECT_EQ(wide, 0);
    EXPECT_CONTAINS(vm_->TakeException(), "tried missing_wide");
    for (const std::string name : {"missing_large", "missing_critical"}) {
      Large large = {{1, 1, 1, 1, 1}};
      if (stubs_ == "membarrier") {
        large = CallStub<Large>(thread_, C(name), 1);
      } else {
        thread_.Call(C(name), {{.p = &large}, {.i = 1}});
      }
      const bool is_zeroed = stubs_ != "membarrier" || name == "missing_large";
      EXPECT_TRUE(!is_zeroed || large.words[4] == 0);
      EXPECT_CONTAINS(vm_->TakeException(), "tried " + name);
    }
  }
}

// As the row of an inline function has its wrapper's.
TEST_P(CFunctions, OneIsFoundByItsRowsSymbol) {
  gangway_table table = *table_.table;
  std::vector<gangway_method> rows(table.methods, table.methods + table.method_count);
  const auto row = [&](std::string_view name) {
    return std::ranges::find(rows, name, [&](auto& each) { return table.strings + each.name; });
  };
  row("next_byte")->jni_short_name = row("abs")->name;
  table.methods = rows.data();
  const auto records = Must(vm_->runtime->Link(thread_, table));
  EXPECT_EQ(thread_.Call(*records[row("next_byte") - rows.begin()], {{.i = 5}}).i, 5);
}

TEST_P(CFunctions, AMissingCriticalOneUnwindsFromItsOwnCall) {
  std::string caught;
  auto call = [&] {
    Large large;
    if (stubs_ == "membarrier") {
      CallStub<Large>(thread_, C("missing_critical"), 1);
    } else {
      thread_.Call(C("missing_critical"), {{.p = &large}, {.i = 1}});
    }
    ADD_FAILURE() << "it returned";
  };
  thread_.Try(call, {{nullptr, [&](Object*& error) { caught = vm_->runtime->Describe(error); }}});
  EXPECT_CONTAINS(caught, "tried missing_critical");
}

TEST_P(CFunctions, HooksAndStackWalksNameIt) {
  Lines log;
  vm_->runtime->SetHooks(
      {[&](Thread&, const MethodRecord& method) { log.push_back(ToString(method.method())); },
       [&](Thread&, const MethodRecord& method, const Value& result) {
         const bool is_structure = method.shape().result().is_aggregate();
         log.push_back(
             std::to_string(is_structure ? static_cast<div_t*>(result.p)->rem : result.j));
       }});
  thread_.Call(C("close"), {{.i = -1}});
  div_t result = {};
  if (stubs_ == "membarrier") {
    CallStub<div_t>(thread_, C("div"), 9, 5);
  } else {
    thread_.Call(C("div"), {{.p = &result}, {.i = 9}, {.i = 5}});
  }
  EXPECT_EQ(log, (Lines{"c errno close(i32) -> i32", "-1", "c div(i32, i32) -> {i32, i32}", "4"}));
  vm_->runtime->SetHooks({});
  const MethodRecord* innermost = nullptr;
  InC("run_fast", [&] {
    thread_.WalkStack(
        [&](const StackFrame& frame) { return (innermost = frame.method) == nullptr; });
  });
  EXPECT_EQ(innermost, &C("run_fast"));
}

TEST_P(CFunctions, TheJniNativesOfTheSameTableRunUnderEachEntry) {
  const MethodRecord& echo = vm_->Bind("t/Entry.echo", [&](JNIEnv*, jclass, jobject object) {
    vm_->runtime->SetHooks({.exit = [&](Thread&, auto&, auto&) { vm_->Collect(); }});
    return object;
  });
  const MethodRecord& mixed = vm_->Bind("t/Entry.mixed", [](JNIEnv*, jobject, jbyte b, jlong j,
                                                            jfloat f) { return b * 1.0 * j + f; });
  EXPECT_EQ(vm_->runtime->Text(thread_.Call(echo, {{.l = thread_.NewString("same")}}).l), "same");
  EXPECT_EQ(thread_.Call(mixed, {{.l = vm_->New("t/Entry")}, {.b = -2}, {.j = 10}, {.f = 0.5}}).d,
            -19.5);
}

INSTANTIATE_FOR_C_STUBS(CFunctions);

}  // namespace
}  // namespace gangway::host

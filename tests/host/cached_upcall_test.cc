// Upcalls that are made, and freed, while the program runs.
#include <algorithm>

#include <gangway/host/jit.h>

#include "host_test.h"
#include "worker.h"

namespace gangway::host {
namespace {

class CachedUpcalls : public testing::Test {
 protected:
  using Step = int32_t(int32_t);

  std::optional<TestVm> vm_{std::in_place};
  std::unique_ptr<Jit> jit_ = Must(Jit::Create(*vm_->runtime));
  const Shape step_ = Must(Shape::Parse("upcall (i32) -> i32"));
};

TEST_F(CachedUpcalls, AFunctionLeavesItsGenericStubOnceItIsCompiled) {
  const Method abs = {"", "abs", "(i32) -> i32"};
  const MethodRecord& early = *Must(vm_->runtime->DeclareNative(vm_->thread, abs));
  const gangway_code generic = early.stub();
  EXPECT_EQ(vm_->thread.Call(early, {{.i = -3}}).i, 3);
  const gangway_code compiled = Must(jit_->DeclareNative(vm_->thread, abs))->stub();
  jit_.reset();
  EXPECT_NE(compiled, generic);
  EXPECT_EQ(early.stub(), compiled);
  EXPECT_EQ(vm_->thread.Call(early, {{.i = -4}}).i, 4);
}

TEST_F(CachedUpcalls, QsortRunsWithNothingGeneratedBeforehand) {
  const Method qsort = {"", "qsort", "(ptr, usize, usize, ptr)"};
  const MethodRecord& sort = *Must(jit_->DeclareNative(vm_->thread, qsort));
  const Upcall compare = Must(jit_->NewUpcall<int(const int*, const int*)>(
      Must(Shape::Parse("upcall (ptr, ptr) -> i32")), [&](Thread&, const int* a, const int* b) {
        vm_->Collect();
        return *a - *b;
      }));
  std::vector<int> items = {3, 1, 4, 2};
  vm_->thread.Call(sort, {{.p = items.data()},
                          {items.size()},
                          {sizeof(int)},
                          {.p = reinterpret_cast<void*>(compare.function())}});
  EXPECT_EQ(items, (std::vector<int>{1, 2, 3, 4}));
}

TEST_F(CachedUpcalls, OneThatIsFreedWhileItRunsKeepsItsHandlerUntilItReturns) {
  for (const bool is_by_itself : {true, false}) {
    auto captured = std::make_shared<int32_t>(42);
    const std::weak_ptr<int32_t> watched = captured;
    std::optional<Upcall> upcall;
    upcall = Must(jit_->NewUpcall<Step>(step_, [&, kept = std::move(captured)](Thread&, int32_t) {
      if (is_by_itself) upcall.reset();
      std::thread([&] { upcall.reset(); }).join();
      jit_->cache().Trim();
      return watched.expired() ? 0 : *kept;
    }));
    EXPECT_EQ(upcall->As<Step>()(0), 42);
    EXPECT_TRUE(watched.expired());
  }
}

TEST_F(CachedUpcalls, OneThatOutlivesItsRuntimeReturnsZero) {
  const Upcall upcall = Must(jit_->NewUpcall<Step>(step_, [](Thread&, int32_t n) { return n; }));
  EXPECT_EQ(upcall.As<Step>()(3), 3);
  jit_.reset();
  vm_.emplace();
  EXPECT_EQ(upcall.As<Step>()(3), 0);
}

TEST_F(CachedUpcalls, AShapeThatIsNotTheHandlersIsRefused) {
  EXPECT_EQ(ErrorOf(jit_->NewUpcall<int32_t(float)>(step_, [](Thread&, float) { return 0; })),
            "the handler's C++ types are not those of (i32) -> i32");
  EXPECT_CONTAINS(ErrorOf(jit_->NewUpcall<void()>(Must(Shape::Parse("c ()")), [](Thread&) {})),
                  "only a shape that has `is_upcall`");
}

}  // namespace
}  // namespace gangway::host

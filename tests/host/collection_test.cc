// What collections cost, and what they promise to threads that allocate at once.
#include <sys/mman.h>
#include <unistd.h>

#include <deque>

#include "host_test.h"
#include "worker.h"

namespace gangway::host {
namespace {

TEST(Collections, AnAllocationThatFitsNeverFailsWhileOthersAllocate) {
  constexpr int32_t kUnit = 64 << 10;
  const TestVm vm({}, StubsNamed("call"), {.limit = 32 * kUnit, .collect_after = 4 * kUnit});
  const Class& bytes = vm.ClassNamed("[B");
  const Rooted live(vm.thread, vm.thread.NewArray(bytes, 8 * kUnit));
  std::atomic<int> failures = 0;
  auto allocate = [&](Thread& thread, int32_t size) {
    if (!thread.NewArray(bytes, size)) ++failures;
    thread.SetException(nullptr);
  };
  std::deque<Worker> rivals;
  for (int i = 0; i < 3; ++i) {
    rivals.emplace_back(vm, "rival", [&](Worker& w) { allocate(*w.thread, 3 * kUnit); });
  }
  for (int i = 0; i < 100; ++i) allocate(vm.thread, 22 * kUnit);
  EXPECT_EQ(failures, 0);
}

TEST(Collections, OneThatIsAskedForInsideAPauseDoesNotWaitForAQueuedOne) {
  const TestVm vm({}, StubsNamed("call"), {.collect_after = 64 << 10});
  const Class& bytes = vm.ClassNamed("[B");
  const Worker rival(vm, "rival", [&](Worker& w) { w.thread.load()->NewArray(bytes, 1 << 20); });
  for (int i = 0; i < 10; ++i) {
    const Pause pause = Must(vm.runtime->SuspendAll(vm.thread));
    const uint64_t before = vm.heap->collections();
    EXPECT_NE(vm.thread.NewArray(bytes, 1 << 20), nullptr);
    EXPECT_EQ(vm.heap->collections(), before + 1);
  }
}

TEST(Collections, ObjectsThatStayAreScannedAndTheirDeadNeighboursPoisoned) {
  const TestVm vm;
  const Class& arrays = vm.ClassNamed("[Ljava/lang/Object;");
  Rooted head(vm.thread, nullptr);
  Object* dead = nullptr;
  for (int i = 0; i < 3000; ++i) {
    dead = vm.thread.NewString("dead");
    Object* link = vm.thread.NewArray(arrays, 1);
    vm.heap->StoreReference(link, 0, head.get());
    head.slot() = link;
    if (i % 3 != 0) vm.heap->Pin(link);
  }
  for (int round = 0; round < 2; ++round) {
    vm.Collect();
    int count = 0;
    for (Object* link = head.get(); link; link = vm.heap->LoadReference(link, 0)) {
      count += vm.heap->IsObject(link);
    }
    EXPECT_EQ(count, 3000);
    EXPECT_EQ(dead->lock_word, 0xdbdbdbdb);
  }
}

TEST(Collections, APauseThatTimesOutIsAWarningAndTheHeapGrows) {
  Lines warnings;
  const TestVm vm({.suspend_timeout = std::chrono::milliseconds(1),
                   .on_warning = [&](const std::string& text) { warnings.push_back(text); }},
                  StubsNamed("call"));
  const Worker slow(vm, "slow", [&](Worker& w) { w.Block(vm, "t/Fast"); });
  slow.AwaitBlocked();
  EXPECT_NE(vm.thread.NewArray(vm.ClassNamed("[B"), 5 << 20), nullptr);
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_CONTAINS(warnings[0], "cannot collect: no safepoint was reached");
}

// While one lives, touching the page of `address` ends the process.
class ForbiddenPage {
 public:
  explicit ForbiddenPage(const void* address)
      : page_(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) / size_ * size_)) {
    EXPECT_EQ(mprotect(page_, size_, PROT_NONE), 0);
  }
  ~ForbiddenPage() { mprotect(page_, size_, PROT_READ | PROT_WRITE); }

 private:
  const size_t size_ = sysconf(_SC_PAGESIZE);
  void* const page_;
};

TEST(Collections, TheyDoNotReadTheEntriesOfDeletedReferences) {
  constexpr size_t kCount = 4000;
  const TestVm vm;
  JNIEnv* env = vm.thread.env();
  const Rooted object(vm.thread, vm.thread.NewString("shared"));
  std::vector<jobject> locals;
  std::vector<GlobalRoot> strong;
  std::vector<GlobalRoot> weak;
  for (size_t i = 0; i < kCount; ++i) {
    locals.push_back(vm.thread.NewLocal(object.get()));
    strong.push_back(Must(GlobalRoot::Create(*vm.runtime, object.get())));
    weak.push_back(Must(GlobalRoot::Create(*vm.runtime, object.get(), GlobalRoot::kWeak)));
  }
  // The thread's roots come first: `object`, and then its local references.
  std::vector<Object**> visited;
  Must(vm.runtime->SuspendAll(vm.thread)).VisitRoots([&](Object*& r) { visited.push_back(&r); });
  const void* const middles[] = {visited[kCount / 2], strong[kCount / 2].slot(),
                                 weak[kCount / 2].slot()};
  for (size_t i = 1; i < kCount - 1; ++i) env->DeleteLocalRef(locals[i]);
  strong.erase(strong.begin() + 1, strong.end() - 1);
  weak.erase(weak.begin() + 1, weak.end() - 1);
  vm.Collect();
  {
    const std::deque<ForbiddenPage> pages(std::begin(middles), std::end(middles));
    vm.Collect();
  }
  for (Object* kept : {vm.thread.Decode(locals.back()), strong.back().get(), weak.back().get()}) {
    EXPECT_EQ(kept, object.get());
  }
  jobject reused = vm.thread.NewLocal(object.get());
  vm.Collect();
  EXPECT_EQ(vm.thread.Decode(reused), object.get());
}

}  // namespace
}  // namespace gangway::host

// Linking tables, binding natives, loading libraries and classes, and the heap's limits.
#include <deque>
#include <thread>

#include <gangway/host_target.h>

#include "host_layout.h"
#include "host_test.h"

extern "C" const gangway_table arrays_table, art_table, jit_table;

namespace gangway::host {
namespace {

class Library : public testing::Test {
 protected:
  Library() {
    DefineEvent("onLoad");
    DefineEvent("onUnload");
  }

  void DefineEvent(const std::string& name) {
    vm_.Define({"t/Library", name, "()I", {.is_static = true}}, [=, this](Thread& t, Arguments) {
      events_.push_back(name);
      if (version_ == JNI_ENOMEM) t.Raise("java/lang/Error", "cannot start");
      return Value{.i = version_};
    });
  }

  Status Load() { return vm_.runtime->LoadLibrary(vm_.thread, GANGWAY_TEST_LIBRARY); }
  int Call(const char* name, std::initializer_list<Value> arguments = {}) {
    return vm_.thread.Call(vm_.Native(name), arguments).i;
  }

  Lines events_;
  jint version_ = JNI_VERSION_1_8;
  TestVm vm_{{.checked = true, .collect_at_every_safepoint = true}};
};

TEST_F(Library, NativesAreFoundByShortLongAndEscapedNames) {
  Must(Load());
  EXPECT_EQ(Call("t/Library.plain"), 1);
  EXPECT_EQ(Call("t/Library.overloaded(I", {Value{}}), 2);
  EXPECT_EQ(Call("t/Library.overloaded([", {Value{}}), 3);
  EXPECT_EQ(Call("t/Library.größe"), 4);
  EXPECT_EQ(Call("t/Library$Inner.nested"), 5);
  EXPECT_EQ(Call("t/Library.registered"), 6);
  EXPECT_EQ(vm_.TakeException(), "none");
}

TEST_F(Library, EachKindIsBoundByItsFirstCall) {
  Must(Load());
  for (const char* name : {"t/Library.normal", "t/Library.fast", "t/Library.critical"}) {
    const MethodRecord& method = vm_.Native(name);
    EXPECT_EQ(method.native(), method.binder());
    for (int call = 0; call < 2; ++call) {
      EXPECT_EQ(CallStub<double>(vm_.thread, method, 1, jlong{2} << 32, 3.0F, 4.0), 1234) << name;
      EXPECT_NE(method.native(), method.binder());
    }
  }
}

TEST_F(Library, AMissingNativeNamesTheSymbolsThatWereTried) {
  Call("t/Library.plain");
  EXPECT_CONTAINS(vm_.TakeException(), "but no library is loaded");
  Must(Load());
  EXPECT_EQ(Call("t/Library.plain"), 1) << "a failure is not remembered";
  const auto both = [](const char* prefix, const std::string& name) {
    return prefix + name + " and " + prefix + name + "__I";
  };
  for (const std::string name : {"missingNormal", "missingFast", "missingCritical"}) {
    const MethodRecord& method = vm_.Native("t/Library." + name);
    EXPECT_EQ(vm_.thread.Call(method, {Value{}}).d, 0.0);
    std::string message = "java.lang.UnsatisfiedLinkError: no native for ";
    message.append(ToString(method.method())).append(": tried ");
    if (method.shape().is_critical()) message += both("JavaCritical_t_Library_", name) + " and ";
    EXPECT_EQ(vm_.TakeException(), message.append(both("Java_t_Library_", name)));
  }
}

TEST_F(Library, RegisterNativesOverridesLookUpUntilItIsUndone) {
  Must(Load());
  void* nine = reinterpret_cast<void*>(CodeOf([](JNIEnv*, jclass) { return 9; }));
  auto row = [&](const char* name) {
    return JNINativeMethod{const_cast<char*>(name), const_cast<char*>("()I"), nine};
  };
  JNIEnv* env = vm_.thread.env();
  jclass type = env->FindClass("t/Library");
  for (const char* bad : {"absent", "onLoad"}) {
    const JNINativeMethod rows[] = {row("plain"), row(bad)};
    EXPECT_LT(env->RegisterNatives(type, rows, 2), 0);
    EXPECT_CONTAINS(vm_.TakeException(), "NoSuchMethodError: t/Library." + std::string(bad));
    EXPECT_EQ(Call("t/Library.plain"), 1);
  }
  // The last character is a surrogate pair, in modified UTF-8.
  const JNINativeMethod rows[] = {row("plain"), row("größe_\xed\xa0\xb5\xed\xb2\xb3")};
  EXPECT_EQ(env->RegisterNatives(type, rows, 2), JNI_OK);
  EXPECT_EQ(Call("t/Library.plain") + Call("t/Library.größe"), 18);
  EXPECT_EQ(env->UnregisterNatives(type), JNI_OK);
  EXPECT_EQ(Call("t/Library.plain"), 1);
  Call("t/Library.registered");
  EXPECT_CONTAINS(vm_.TakeException(), "UnsatisfiedLinkError");
}

TEST_F(Library, ItIsLoadedOnceAndUnloadedAtShutdown) {
  Must(Load());
  Must(Load());
  EXPECT_EQ(events_, Lines{"onLoad"});
  vm_.runtime->Shutdown();
  vm_.runtime->Shutdown();
  EXPECT_EQ(events_, (Lines{"onLoad", "onUnload"}));
}

TEST_F(Library, ItServesOneRuntimeAtATime) {
  Must(Load());
  std::jthread([] {
    const TestVm second;
    EXPECT_CONTAINS(ErrorOf(second.runtime->LoadLibrary(second.thread, GANGWAY_TEST_LIBRARY)),
                    "another runtime in this process has it loaded");
  });
}

TEST(Libraries, EachRuntimeGetsFreshStaticVariables) {
  for (int i = 0; i < 2; ++i) {
    const TestVm vm;
    for (const char* event : {"onLoad", "onUnload"}) {
      vm.Define({"t/Library", event, "()I", {.is_static = true}},
                [](Thread&, Arguments) { return Value{JNI_VERSION_1_8}; });
    }
    Must(vm.runtime->LoadLibrary(vm.thread, GANGWAY_TEST_LIBRARY));
    EXPECT_EQ(vm.thread.Call(vm.Native("t/Library.loads")).i, 1);
  }
}

TEST_F(Library, AFailureToLoadNamesItsCause) {
  EXPECT_CONTAINS(ErrorOf(vm_.runtime->LoadLibrary(vm_.thread, "/no/such.so")), "No such file");
  version_ = JNI_ERR;
  EXPECT_CONTAINS(ErrorOf(Load()), "its JNI_OnLoad failed with -1");
  version_ = 0x630000;
  EXPECT_CONTAINS(ErrorOf(Load()), "unknown JNI version 99.0");
  version_ = 0;
  EXPECT_CONTAINS(ErrorOf(Load()), "its JNI_OnLoad failed with 0");
  version_ = JNI_ENOMEM;
  EXPECT_CONTAINS(ErrorOf(Load()), "its JNI_OnLoad threw java.lang.Error: cannot start");
  Call("t/Library.plain");
  EXPECT_CONTAINS(vm_.TakeException(), "no library is loaded");
  version_ = 21 << 16;  // Newer than the jni.h of JDK 17.
  EXPECT_TRUE(Load());
}

TEST(Linking, ForeignStubsAreRefused) {
  TestVm vm({}, StubsNamed("fence"));
  auto refusal = [&](const gangway_table& t) { return ErrorOf(vm.runtime->Link(vm.thread, t)); };
  auto changed = [&](void (*change)(gangway_table&)) {
    gangway_table table = *StubsNamed("fence").table;
    change(table);
    return refusal(table);
  };
  EXPECT_CONTAINS(refusal(art_table), "the stubs are for profile 'art-like'");
  EXPECT_CONTAINS(refusal(*StubsNamed("membarrier").table), "with --transition fence");
  EXPECT_CONTAINS(changed([](gangway_table& t) { t.magic = 0; }), "not a Gangway method table");
  EXPECT_CONTAINS(changed([](gangway_table& t) { ++t.version; }), "has version 2");
  EXPECT_CONTAINS(changed([](gangway_table& t) { t.target ^= 1; }),
                  "generate them with --target " + std::string(Name(kHostTarget)));
  EXPECT_CONTAINS(changed([](gangway_table& t) { t.stub_count = 1; }), "damaged");
  EXPECT_EQ(refusal(*StubsNamed("cas").table), "no error");
}

TEST(Linking, ACriticalNativeGetsArraysInPlace) {
  TestVm vm({.collect_at_every_safepoint = true});
  vm.Link(arrays_table);
  const MethodRecord& add =
      vm.Bind("t/Arrays.add", [](jint count, jbyte* bytes, jint n, jint length, jlong* longs) {
        for (int i = 0; i < length; ++i) longs[i] += n;
        return jlong{bytes ? count * 100 : -1 - count} + length;
      });
  const Rooted bytes(vm.thread, vm.thread.NewArray(vm.ClassNamed("[B"), 7));
  const Rooted longs(vm.thread, vm.thread.NewArray(vm.ClassNamed("[J"), 2));
  EXPECT_EQ(CallStub<jlong>(vm.thread, add, bytes.get(), 5, longs.get()), 702);
  vm.Collect();
  // This goes through the generic stub.
  EXPECT_EQ(vm.thread.Call(add, {{.l = nullptr}, {.i = 6}, {.l = longs.get()}}).j, 1);
  EXPECT_EQ(reinterpret_cast<jlong*>(vm.heap->Data(longs.get()))[1], 11);
}

TEST(Linking, StubsForOtherArraysAreRefused) {
  const TestVm vm;
  Layout layout = HostLayout(sizeof(void*));
  gangway_table table = arrays_table;
  EXPECT_EQ(table.fingerprint, ArrayFingerprint(layout, kHostPolicy));
  layout.array_elements = 32;
  table.fingerprint = ArrayFingerprint(layout, kHostPolicy);
  EXPECT_CONTAINS(ErrorOf(vm.runtime->Link(vm.thread, table)), "not this runtime's");
}

TEST(Linking, EveryRecordOfAMethodIsBoundTogether) {
  TestVm vm;
  const MethodRecord& first = vm.Bind("t/Fast.get()I", [](JNIEnv*, jclass) { return 3; });
  size_t others = 0;
  for (const gangway_table* table : {StubsNamed("cas").table, &jit_table}) {
    for (const MethodRecord* record : Must(vm.runtime->Link(vm.thread, *table))) {
      if (record->method() != first.method()) continue;
      ++others;
      EXPECT_NE(record->stub(), first.stub());
      EXPECT_EQ(record->native(), first.native());
      EXPECT_EQ(vm.thread.Call(*record).i, 3);
    }
  }
  EXPECT_EQ(others, 2U);
  EXPECT_CONTAINS(
      ErrorOf(vm.runtime->DefineMethod(first.method(), [](Thread&, Arguments) { return Value{}; })),
      "is native");
}

TEST(LinkingDeathTest, AnEntryPointThatIsNotImplementedSaysWhichItIs) {
  const TestVm vm;
  const int32_t offset = HostLayout(sizeof(void*)).entry_points.method_entry.value();
  auto* slot = reinterpret_cast<gangway_code*>(reinterpret_cast<char*>(&vm.thread) + offset);
  EXPECT_DEATH((*slot)(), "entry point `method_entry`");
}

TEST(Classes, FieldsAreLaidOutAfterInheritedOnesOrWhereTheyAsk) {
  const TestVm vm;
  Must(vm.runtime->AddClass({.name = "B", .super_class = "A", .fields = {{"r", kObjectType}}}));
  Must(vm.runtime->AddClass({.name = "A", .fields = {{"b", "B"}, {"r", "[I", false, 16}}}));
  EXPECT_EQ(vm.ClassNamed("B").reference_offsets,
            (std::vector<uint32_t>{16, 16 + 2 * sizeof(void*)}));
  EXPECT_TRUE(vm.ClassNamed("[[LB;").IsSubtypeOf(vm.ClassNamed("[Ljava/lang/Cloneable;")));
  EXPECT_FALSE(vm.ClassNamed("[LA;").IsSubtypeOf(vm.ClassNamed("[LB;")));
}

TEST(Classes, BadDescriptionsAreRefusedWithTheirCause) {
  const TestVm vm;
  auto refusal = [&](const ClassDescription& description) {
    const Status added = vm.runtime->AddClass(description);
    return added ? ErrorOf(vm.runtime->FindClass(description.name)) : ErrorOf(added);
  };
  EXPECT_CONTAINS(refusal({"a.b"}), "is not a class name");
  EXPECT_CONTAINS(refusal({"t/Fast"}), "is already loaded");
  EXPECT_CONTAINS(refusal({"Loop", "Loop"}), "inherits from itself");
  EXPECT_CONTAINS(refusal({.name = "C", .fields = {{"v", "V"}}}), "is not a type");
  EXPECT_CONTAINS(refusal({.name = "D", .fields = {{"j", "J", false, 4}}}), "not a multiple");
  EXPECT_CONTAINS(refusal({.name = "E", .fields = {{"j", "J", false, 0}, {"i", "I", false, 4}}}),
                  "overlaps");
  EXPECT_CONTAINS(refusal({.name = "F", .methods = {{"m", "(V)V"}}}), "method 'm'");
}

TEST(Heap, ACollectionMovesACycleAndClearsWeakRootsToGarbage) {
  const TestVm vm;
  const Class& array = vm.ClassNamed("[Ljava/lang/Object;");
  const GlobalRoot first = Must(GlobalRoot::Create(*vm.runtime, vm.thread.NewArray(array, 1)));
  // Long enough to overflow a collector that recursed.
  constexpr int kLength = 50'000;
  Rooted last(vm.thread, first.get());
  for (int i = 1; i < kLength; ++i) {
    Object* next = vm.thread.NewArray(array, 1);
    vm.heap->StoreReference(last.get(), 0, next);
    last.slot() = next;
  }
  vm.heap->StoreReference(last.get(), 0, first.get());
  auto weak = [&](Object* o) {
    return Must(GlobalRoot::Create(*vm.runtime, o, GlobalRoot::kWeak));
  };
  const GlobalRoot alive = weak(std::exchange(last.slot(), nullptr));
  const GlobalRoot dead = weak(vm.thread.NewString("garbage"));

  Object* const before = first.get();
  vm.Collect();
  EXPECT_FALSE(vm.heap->IsObject(before));
  EXPECT_EQ(dead.get(), nullptr);
  Object* node = first.get();
  for (int i = 1; i < kLength; ++i) node = vm.heap->LoadReference(node, 0);
  EXPECT_EQ(node, alive.get());
  EXPECT_EQ(vm.heap->LoadReference(node, 0), first.get());
}

TEST(Heap, GarbageIsCollectedAndAFullHeapRaisesOutOfMemoryError) {
  const TestVm vm({}, StubsNamed("membarrier"), {.limit = 1 << 20});
  vm.RunNative("t/Normal", [](JNIEnv* env) {
    for (int i = 0; i < 100; ++i) env->DeleteLocalRef(env->NewByteArray(100'000));
    EXPECT_EQ(TakeException(env), "none");
    EXPECT_EQ(env->NewLongArray(INT32_MAX), nullptr);
    EXPECT_EQ(TakeException(env), "java.lang.OutOfMemoryError: the heap is full");
    int kept = 0;
    while (env->NewByteArray(100'000)) ++kept;
    EXPECT_EQ(kept, 10);
  });
  EXPECT_EQ(vm.TakeException(), "java.lang.OutOfMemoryError: the heap is full");
  EXPECT_NE(vm.thread.NewArray(vm.ClassNamed("[B"), 900'000), nullptr);
}

// The least that an embedder can supply: it never moves or frees an object.
class OwnHeap : public Heap {
 public:
  Object* Allocate(Thread&, const Class& type, int32_t length) override {
    const size_t words = (type.fields_size + type.element_size * length + 7) / 8;
    return &cells_.emplace_back(type, length, words);
  }
  Status Collect(Thread&) override { return {}; }
  const Class& ClassOf(const Object* o) const override { return static_cast<const Cell*>(o)->type; }
  int32_t Length(const Object* o) const override { return static_cast<const Cell*>(o)->length; }
  std::byte* Data(Object* o) const override {
    return reinterpret_cast<std::byte*>(static_cast<Cell*>(o)->data.data());
  }
  void Pin(Object*) override { log += "pin "; }
  void Unpin(Object*) override { log += "unpin "; }
  void StoreReference(Object* holder, size_t offset, Object* value) override {
    log += ClassOf(holder).name + "+" + std::to_string(offset) + " ";
    Heap::StoreReference(holder, offset, value);
  }
  std::optional<ClassDescription> DescribeClass(std::string_view name) override {
    if (name != "own/Box") return {};
    return ClassDescription{.fields = {{"content", kObjectType, false, 24}}};
  }

  std::string log;

 private:
  struct Cell : Object {
    Cell(const Class& c, int32_t n, size_t words)
        : Object{0}, type(c), length(n), data(words + 1) {}
    const Class& type;
    int32_t length;
    std::vector<uint64_t> data;
  };
  std::deque<Cell> cells_;
};

TEST(Heap, AnEmbeddersOwnSuppliesClassesAndSeesStoresAndPins) {
  const auto heap = std::make_shared<OwnHeap>();
  const std::unique_ptr<Runtime> runtime = Must(Runtime::Create({.heap = heap}));
  JNIEnv* env = Must(runtime->Attach())->env();
  heap->log.clear();
  jclass type = env->FindClass("own/Box");
  jfieldID content = env->GetFieldID(type, "content", kObjectType);
  jobject box = env->AllocObject(type);
  jstring text = env->NewStringUTF("boxed");
  env->SetObjectField(box, content, text);
  env->ReleaseStringCritical(text, env->GetStringCritical(text, nullptr));
  EXPECT_EQ(Text(env, env->GetObjectField(box, content)), "boxed");
  EXPECT_EQ(heap->log, "own/Box+24 pin unpin ");
}

TEST(Heap, AnEmbeddersOwnHasNoArraysThatStubsCouldRead) {
  const auto runtime = Must(Runtime::Create({.heap = std::make_shared<OwnHeap>()}));
  EXPECT_CONTAINS(ErrorOf(runtime->Link(*Must(runtime->Attach()), arrays_table)), "default heap");
}

TEST(HeapDeathTest, PoisonCatchesAStaleRoot) {
  const TestVm vm;
  Object* stale = vm.thread.NewString("not rooted");
  vm.Collect();
  const Rooted root(vm.thread, stale);
  EXPECT_DEATH(vm.Collect(), "stale reference");
}

TEST(HeapDeathTest, AVisitorThatWouldHangIsToldWhy) {
  const TestVm vm;
  const auto visit_with = [&](const std::function<void()>& action) {
    alarm(60);
    Must(vm.runtime->SuspendAll(vm.thread, "test")).VisitRoots([&](Object*&) { action(); });
  };
  EXPECT_DEATH(visit_with([&] { ErrorOf(vm.runtime->FindClass("t/None")); }), "a root visitor");
  EXPECT_DEATH(visit_with([] { fork(); }), "or forked");
}

TEST(HeapDeathTest, AClassSourceThatWouldHangIsToldWhy) {
  struct CuriousHeap : OwnHeap {
    std::optional<ClassDescription> DescribeClass(std::string_view name) override {
      if (name == "own/Box") ErrorOf(runtime->FindClass("own/Lid"));
      return {};
    }
    Runtime* runtime = nullptr;
  };
  const auto heap = std::make_shared<CuriousHeap>();
  const std::unique_ptr<Runtime> runtime = Must(Runtime::Create({.heap = heap}));
  heap->runtime = runtime.get();
  EXPECT_DEATH((alarm(60), ErrorOf(runtime->FindClass("own/Box"))), "called the runtime");
}

}  // namespace
}  // namespace gangway::host

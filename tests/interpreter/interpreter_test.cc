// The interpreter: against HotSpot, where it differs by design, and on damaged methods.
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <latch>
#include <random>
#include <sstream>
#include <thread>

#include "../fuzz/damaged_class.h"
#include "class_file.h"
#include "class_path/class_description.h"

namespace gangway::host {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

std::string ReadFile(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

const ClassFiles& TestClasses() {
  static const ClassFiles classes = [] {
    ClassFiles all;
    for (const auto& file : std::filesystem::recursive_directory_iterator(GANGWAY_CLASSES)) {
      if (file.path().extension() != ".class") continue;
      all.files[file.path().lexically_relative(GANGWAY_CLASSES).replace_extension()] =
          ReadFile(file);
    }
    return all;
  }();
  return classes;
}

class Vm {
 public:
  explicit Vm(Options options = {}, const ClassFiles& classes = TestClasses()) {
    options.transition = Transition::kFence;
    options.class_source = std::make_shared<ClassFiles>(classes);
    options.on_warning =
        options.on_misuse = [this](const std::string& text) { reports.push_back(text); };
    runtime = *Runtime::Create(std::move(options));
    thread = *runtime->Attach();
  }

  const MethodRecord& Find(std::string_view type, std::string_view name,
                           std::string_view descriptor) const {
    return *runtime->FindMethod(**runtime->FindClass(type), name, descriptor);
  }

  void Hook(const std::function<void(Thread&)>& hook) const {
    *runtime->DefineMethod({"Cases", "hook", "()V", {.is_static = true}},
                           [hook](Thread& caller, auto) { return hook(caller), Value{}; });
  }

  // The number, or else the exception, which is cleared.
  std::string Outcome(int number) const {
    const std::string text =
        thread->exception() ? runtime->Describe(thread->exception()) : std::to_string(number);
    thread->SetException(nullptr);
    return text;
  }

  std::string Call(std::string_view name, std::string_view descriptor,
                   std::initializer_list<Value> arguments = {}) const {
    return Outcome(thread->Call(Find("Cases", name, descriptor), arguments).i);
  }

  static jint ReadStatic(JNIEnv* env, const char* type, const char* name,
                         const char* descriptor = "I") {
    jclass holder = env->FindClass(type);
    jfieldID field = env->GetStaticFieldID(holder, name, descriptor);
    return *descriptor == 'I' ? env->GetStaticIntField(holder, field)
                              : env->GetStaticObjectField(holder, field) != nullptr;
  }

  std::string Read(const char* type, const char* name, const char* descriptor = "I") const {
    return Outcome(ReadStatic(thread->env(), type, name, descriptor));
  }

  void Write(const char* type, const char* name, jint value) const {
    JNIEnv* env = thread->env();
    env->SetStaticIntField(env->FindClass(type),
                           env->GetStaticFieldID(env->FindClass(type), name, "I"), value);
  }

  std::vector<std::string> reports;
  std::unique_ptr<Runtime> runtime;
  Thread* thread;
};

TEST(Interpreter, EveryOpcodeGivesWhatHotSpotGives) {
  for (const bool moves_objects : {false, true}) {
    const Vm vm({.collect_at_every_safepoint = moves_objects});
    std::istringstream expected(ReadFile(GANGWAY_CLASSES "/expected.txt"));
    int count = 0;
    for (std::string name, text; expected >> name && std::getline(expected, text); ++count) {
      Object* result = vm.thread->Call(vm.Find("Opcodes", name, "()Ljava/lang/String;")).l;
      EXPECT_EQ(" " + vm.runtime->Text(result), text) << name << ", moving " << moves_objects;
      EXPECT_EQ(vm.Outcome(0), "0") << name;
    }
    EXPECT_GE(count, 18);
  }
}

TEST(Initializers, OneRunsOnceWhenAFieldThatItWritesIsRead) {
  for (const auto& [field, value] :
       {std::pair{"direct", "4096"}, {"byHelper", "5"}, {"byObject", "6"}}) {
    const Vm vm({.collect_at_every_safepoint = true});
    EXPECT_EQ(vm.Read("Cases$Lazy", "CONSTANT") + vm.Read("Cases$Lazy", "untouched"), "30");
    EXPECT_EQ(vm.Read("Cases", "runs"), "0");
    EXPECT_EQ(vm.Read("Cases$Lazy", field), value);
    EXPECT_EQ(vm.Read("Cases$Lazy", "twice"), "8192");
    EXPECT_EQ(vm.Read("Cases", "runs"), "1");
  }
}

TEST(Initializers, AnEarlierWriteCountsAsLater) {
  const Vm vm;
  vm.Write("Cases$Lazy", "direct", 7);
  EXPECT_EQ(vm.Read("Cases$Lazy", "direct") + vm.Read("Cases", "runs"), "70");
  EXPECT_EQ(vm.Read("Cases$Lazy", "twice"), "8192");
  EXPECT_EQ(vm.Read("Cases$Lazy", "direct"), "7");
}

TEST(Initializers, OneThatCannotRunGivesOnlyWhatItHadFinished) {
  const Vm vm({.collect_at_every_safepoint = true});
  EXPECT_EQ(vm.Read("Cases$Stuck", "before") + vm.Read("Cases$Stuck", "NAME", "Ljava/lang/String;"),
            "11");
  for (const auto& [field, type] : {std::pair{"changed", "I"},
                                    {"TABLE", "[I"},
                                    {"TEXT", "Ljava/lang/Object;"},
                                    {"AFTER", "I"}}) {
    EXPECT_THAT(
        vm.Read("Cases$Stuck", field, type),
        AllOf(HasSubstr(field),
              HasSubstr("Cases$Stuck.<clinit>()V cannot run: no class 'java/util/HashMap'")));
  }
  EXPECT_EQ(vm.Read("Cases", "runs"), "0");
  EXPECT_EQ(vm.Read("Cases$Status", "GOOD", "LCases$Status;"), "1");
}

TEST(Initializers, OneThatCannotRunIsAnErrorForOtherClassesFieldsThatItSets) {
  const Vm vm({.collect_at_every_safepoint = true});
  EXPECT_EQ(vm.Read("Cases$Options", "level"), "0");
  EXPECT_EQ(vm.Call("usesLibrary", "()I"), "1");            // It had finished with that one.
  EXPECT_EQ(vm.Read("Cases$Loader", "DIGITS", "[I"), "1");  // It only reads these.
  EXPECT_EQ(vm.Read("Cases$Loader", "INSPECTED", "LCases$Loader;"), "1");
  EXPECT_EQ(vm.Read("Cases$Loader", "NAME", "Ljava/lang/String;"), "1");
  for (const auto& [field, type] : {std::pair{"unpacked", "I"},
                                    {"repeated", "I"},
                                    {"TABLE", "[I"},
                                    {"COPIED", "[I"},
                                    {"AFTER_LAMBDA", "[I"},
                                    {"SHARED", "LCases$Loader;"}}) {
    EXPECT_THAT(vm.Read("Cases$Loader", field, type), HasSubstr("no class 'java/util/HashMap'"))
        << field;
  }
  EXPECT_THAT(vm.Read("Cases$Options", "level"), HasSubstr("Cases$Loader.unpack()V cannot run"));
  vm.Write("Cases$Options", "level", 3);
  EXPECT_EQ(vm.Read("Cases$Options", "level"), "3");
}

TEST(Interpreter, BytecodeCannotCatchALimitOfTheCoreClasses) {
  const Vm vm;
  for (const int which : {0, 1, 2, 3, 4, 5, 6}) {
    EXPECT_THAT(vm.Call("meetsALimit", "(I)I", {{.i = which}}), HasSubstr("cannot run")) << which;
  }
}

TEST(Interpreter, ANativeThatClearsAMissingClassOfTheJdkIsWarnedOnce) {
  const Vm vm({.checked = true});
  JNIEnv* env = vm.thread->env();
  for (const char* name : {"java/io/File", "java/io/File", "app/Optional"}) {
    EXPECT_EQ(env->FindClass(name), nullptr);
    env->ExceptionClear();
  }
  EXPECT_THAT(vm.reports,
              testing::ElementsAre(AllOf(HasSubstr("java/io/File"), HasSubstr("java.base.jmod"))));
}

TEST(Initializers, WhatDexCodeMaySetIsAnError) {
  const Vm vm;
  const ClassInfo dex = {.name = "Dex",
                         .fields = {{"ONE", "I", kAccessStatic}, {"unknown", "I", kAccessStatic}},
                         .methods = {{"<clinit>", "()V", kAccessStatic}},
                         .constants = {{0, uint64_t{1}}, {1, uint64_t{0}}}};
  ASSERT_TRUE(vm.runtime->AddClass(DescribeInfo(dex)));
  EXPECT_EQ(vm.Read("Dex", "ONE"), "1");
  EXPECT_THAT(vm.Read("Dex", "unknown"), HasSubstr("Dex.<clinit>()V cannot run: it is dex code"));
}

TEST(Initializers, SkippingThemIsLogged) {
  const Vm vm({.bytecode = Bytecode::kLogAndReturnZero});
  EXPECT_EQ(vm.Read("Cases$Lazy", "direct") + vm.Read("Cases$Lazy", "untouched") +
                vm.Call("lambda", "(I)I", {{.i = 0}}),
            "000");
  EXPECT_THAT(vm.reports,
              testing::UnorderedElementsAre(HasSubstr("Cases$Lazy.direct is set by bytecode"),
                                            HasSubstr("Cases.lambda(I)I is bytecode")));
}

TEST(InterpreterThreads, ReadersWaitForAnInitializerAndLetPausesBy) {
  const Vm vm;
  std::latch is_running(1);
  vm.Hook([&](Thread& thread) {
    is_running.count_down();
    for (int i = 0; i < 50; ++i) EXPECT_TRUE(vm.runtime->heap().Collect(thread));
  });
  std::array<jint, 3> seen = {};
  std::vector<std::jthread> readers;
  readers.reserve(seen.size());
  for (jint& value : seen) {
    readers.emplace_back([&] {
      is_running.wait();
      value = Vm::ReadStatic((*vm.runtime->Attach())->env(), "Cases$Lazy", "byObject");
      EXPECT_TRUE(vm.runtime->Detach());
    });
  }
  EXPECT_EQ(vm.Read("Cases$Lazy", "direct"), "4096");
  {
    const ScopedNative waiting(*vm.thread);
    readers.clear();
  }
  EXPECT_THAT(seen, testing::Each(6));
  EXPECT_EQ(vm.Read("Cases", "runs"), "1");
}

TEST(InterpreterThreads, ALoopStopsForAPause) {
  const Vm vm;
  std::latch is_running(1);
  vm.Hook([&](Thread&) { is_running.count_down(); });
  std::jthread spinner([&] {
    (*vm.runtime->Attach())->Call(vm.Find("Cases", "spin", "()V"));
    EXPECT_TRUE(vm.runtime->Detach());
  });
  (ScopedNative(*vm.thread), is_running.wait());
  for (int i = 0; i < 20; ++i) EXPECT_TRUE(vm.runtime->heap().Collect(*vm.thread));
  JNIEnv* env = vm.thread->env();
  jclass cases = env->FindClass("Cases");
  env->SetStaticBooleanField(cases, env->GetStaticFieldID(cases, "isStopped", "Z"), JNI_TRUE);
  (ScopedNative(*vm.thread), spinner.join());
}

TEST(Refusals, NameTheMethodAndTheCauseAndCannotBeCaught) {
  const Vm vm;
  EXPECT_EQ(vm.Call("lambda", "(I)I", {{.i = 0}}), "7");
  const Rooted lock(*vm.thread, vm.thread->NewString(""));
  EXPECT_THAT(vm.Call("swallows", "(Ljava/lang/Object;)I", {{.l = lock.get()}}),
              StartsWith("java.lang.AbstractMethodError: static Cases.lambda(I)I cannot run: it "
                         "uses invokedynamic"));
  EXPECT_EQ(lock.get()->lock_word, 0U);
  EXPECT_THAT(vm.Call("lacksMethod", "()I"),
              HasSubstr("lacksMethod()I cannot run: java/lang/String.indexOf(I)I is not known"));
  EXPECT_EQ(vm.Call("throwsLate", "()V"), "Cases$Late: late");
  EXPECT_THAT(vm.Call("catchesLate", "()I"), HasSubstr("depends on a parent that is not known"));
}

TEST(Refusals, AreReportedIfANativeClearsThem) {
  for (const bool is_checked : {false, true}) {
    const Vm vm({.checked = is_checked});
    JNIEnv* env = vm.thread->env();
    jclass cases = env->FindClass("Cases");
    env->CallStaticVoidMethod(cases, env->GetStaticMethodID(cases, "throwsLate", "()V"));
    env->ExceptionClear();
    env->CallStaticIntMethod(cases, env->GetStaticMethodID(cases, "lambda", "(I)I"), 1);
    env->ExceptionClear();
    EXPECT_THAT(vm.reports,
                testing::ElementsAre(AllOf(StartsWith(is_checked ? "error" : "a native cleared"),
                                           HasSubstr("invokedynamic"))));
  }
}

TEST(Interpreter, RecursionEndsInAnErrorThatCanBeCaught) {
  EXPECT_EQ(Vm().Call("overflows", "()I"), "-1");
}

TEST(Interpreter, ARethrowLooksAtEachFrameOnceAndIsNotUnwound) {
  const Vm vm;
  size_t frames = 0;
  vm.Hook([&](Thread& thread) {
    thread.WalkStack([&](const StackFrame& frame) {
      return frames += frame.method->method().name == "rethrow", true;
    });
    thread.Raise("java/lang/IllegalStateException", "deep");
    thread.Deliver();
  });
  std::string caught;
  vm.thread->Try([&] { vm.thread->Call(vm.Find("Cases", "rethrow", "(I)V"), {{.i = 300}}); },
                 {{nullptr, [&](Object*& error) { caught = vm.runtime->Describe(error); }}});
  EXPECT_EQ(caught, "java.lang.IllegalStateException: deep");
  EXPECT_EQ(frames, 300U);
  EXPECT_EQ(vm.Read("Cases", "runs"), "300");
  EXPECT_EQ(vm.thread->frames_visited(), 2 * 300U + 1);  // Each call, each athrow, and the Try.
}

// Where a method's Code attribute lies in its file.
std::pair<size_t, size_t> PlaceOfCode(const ClassInfo& info, size_t method) {
  const std::string_view code = info.code->methods[method];
  return {code.empty() ? 0 : code.data() - info.code->bytes.data(), code.size()};
}

TEST(DamagedMethods, AreRefusedWithTheirFault) {
  const ClassInfo raw = *ParseClassWithCode(TestClasses().files.at("Raw"));
  const size_t method =
      std::ranges::find(raw.methods, "narrows", &MemberInfo::name) - raw.methods.begin();
  const std::pair<std::vector<uint8_t>, const char*> faults[] = {
      {{}, "runs off the end"},
      {{203}, "unknown opcode 203"},
      {{196, 0}, "unknown opcode 0"},
      {{87}, "underflows"},
      {std::vector<uint8_t>(7, 9), "overflows"},
      {{167, 0, 1}, "no instruction starts at offset 1"},
      {{3, 190}, "operand has the wrong type"},
      {{26}, "local has the wrong type"},
      {{196, 21, 1, 46}, "outside the frame"},
      {{9, 63, 3, 60, 30}, "local has the wrong type"},
      {{9, 87}, "splits a long"},
      {{3, 9, 91}, "splits a long"},
      {{1, 176}, "returns the wrong type"},
      {{3, 167, 255, 255}, "different stacks"},
      {{18, 0}, "constant 0"},
      {{4, 188, 8, 3, 47}, "uses a [B as an array of another type"},
      {{4, 188, 8, 191}, "uses a [B as java/lang/Throwable"},
      {{168, 0, 3}, "it uses jsr and ret"},
  };
  for (auto [code, fault] : faults) {
    ClassFiles classes = TestClasses();
    if (!code.empty()) code.insert(code.end(), {3, 172});
    code.resize(11);
    std::ranges::copy(code, &classes.files["Raw"][PlaceOfCode(raw, method).first + 8]);
    const Vm vm({}, classes);
    EXPECT_THAT(vm.Outcome(vm.thread->Call(vm.Find("Raw", "narrows", "()I")).i),
                AllOf(HasSubstr("static Raw.narrows()I cannot run: "), HasSubstr(fault)));
  }
}

uint32_t Setting(const char* name, uint32_t usual) {
  const char* text = std::getenv(name);
  return text ? std::strtoul(text, nullptr, 10) : usual;
}

TEST(DamagedMethods, NeverCorruptMemory) {
  std::mt19937 random(Setting("GANGWAY_SEED", 1));
  const ClassInfo classes[] = {*ParseClassWithCode(TestClasses().files.at("Opcodes")),
                               *ParseClassWithCode(TestClasses().files.at("Raw"))};
  std::map<std::string, uint32_t> outcomes;
  const uint32_t count = Setting("GANGWAY_COUNT", GANGWAY_DAMAGED_METHODS);
  for (uint32_t n = 0; n < count; ++n) {
    const ClassInfo& info = classes[n % 8 == 0];
    const size_t method = random() % info.methods.size();
    const auto [start, size] = PlaceOfCode(info, method);
    std::string bytes = info.code->bytes;
    // A neighbouring value is often another opcode or constant that the verifier lets by.
    for (uint32_t changes = 1 + random() % 3; changes > 0; --changes) {
      char& byte = bytes[n % 5 == 0 ? random() % bytes.size() : start + random() % size];
      byte = static_cast<char>(random() % 2 ? random() : byte + random() % 7 - 3);
    }
    for (const std::string& thrown : RunMethodsOf(bytes, TestClasses(), method)) ++outcomes[thrown];
  }
  EXPECT_GT(outcomes["java/lang/VerifyError"], count / 10);
  EXPECT_GT(outcomes[""], count / 20);
}

}  // namespace
}  // namespace gangway::host

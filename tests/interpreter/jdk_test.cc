// The interpreter and the core classes, beside the JDK's own class library.
#include <gmock/gmock.h>

#include <fstream>

#include <gangway/host/class_path.h>

#include "core/core_class.h"

namespace gangway::host {
namespace {

std::unique_ptr<Runtime> RuntimeWithJdk() {
  const std::string entries[] = {GANGWAY_CLASSES, GANGWAY_JAVA_BASE};
  return *Runtime::Create(
      {.transition = Transition::kFence, .class_source = *ClassPath::Open(entries)});
}

// The result as text, or else the exception.
std::string CallWithJdk(std::string_view type, std::string_view name, std::string_view descriptor) {
  const std::unique_ptr<Runtime> runtime = RuntimeWithJdk();
  Thread& thread = **runtime->Attach();
  const Value result =
      thread.Call(*runtime->FindMethod(**runtime->FindClass(type), name, descriptor));
  if (thread.exception()) return runtime->Describe(thread.exception());
  return descriptor == "()I" ? std::to_string(result.i) : runtime->Text(result.l);
}

TEST(WithTheJdk, TheResultsAreStillHotSpots) {
  std::ifstream expected(GANGWAY_CLASSES "/expected.txt");
  int count = 0;
  for (std::string name, text; expected >> name && std::getline(expected, text); ++count) {
    if (name.ends_with("Arithmetic")) continue;
    EXPECT_EQ(" " + CallWithJdk("Opcodes", name, "()Ljava/lang/String;"), text) << name;
  }
  EXPECT_GE(count, 18);
}

TEST(WithTheJdk, ItsMethodsRunUnlessTheyNeedWhatOnlyAJvmSets) {
  EXPECT_EQ(CallWithJdk("Cases", "usesCollections", "()I"), "42");
  EXPECT_EQ(CallWithJdk("Cases", "usesTheJdksNatives", "()Ljava/lang/String;"), "ff312");
  EXPECT_THAT(CallWithJdk("Cases", "trims", "()I"),
              AllOf(testing::HasSubstr("is not kept by"),
                    testing::HasSubstr("Cases.trims()I called java/lang/String.trim")));
  EXPECT_THAT(CallWithJdk("Cases", "takesARoot", "()I"),
              testing::HasSubstr("Cases.takesARoot()I called static java/lang/Math.sqrt"));
  EXPECT_THAT(CallWithJdk("Cases", "reverses", "()I"), testing::HasSubstr("is not kept by"));
  EXPECT_THAT(CallWithJdk("Cases", "lacksMethod", "()I"), testing::HasSubstr("cannot run"));
  EXPECT_THAT(CallWithJdk("Cases", "readsProperties", "()I"),
              testing::HasSubstr("System.props is set as a JVM starts"));
  const std::unique_ptr<Runtime> runtime = RuntimeWithJdk();
  Thread& thread = **runtime->Attach();
  JNIEnv* env = thread.env();
  jclass system = env->FindClass("java/lang/System");
  env->GetStaticObjectField(system, env->GetStaticFieldID(system, "out", "Ljava/io/PrintStream;"));
  EXPECT_THAT(runtime->Describe(thread.exception()), testing::HasSubstr("a JVM sets its fields"));
}

TEST(WithTheJdk, NoCoreClassFallsBackToObjectWhereTheJdksDoesNot) {
  const std::unique_ptr<Runtime> runtimes[] = {*Runtime::Create({.transition = Transition::kFence}),
                                               RuntimeWithJdk()};
  auto falls_back = [&](int which, const CoreClass& type, const char* name,
                        const char* descriptor) {
    const Class& loaded = **runtimes[which]->FindClass(Qualified(type.name));
    return runtimes[which]->FindMethod(loaded, name, descriptor)->owner().name ==
           "java/lang/Object";
  };
  for (const std::span<const CoreClass> table : CoreTables()) {
    for (const CoreClass& type : table) {
      if (type.form == CoreClass::kInterface) continue;
      for (const auto& [name, descriptor] : {std::pair{"equals", "(Ljava/lang/Object;)Z"},
                                             {"hashCode", "()I"},
                                             {"toString", "()Ljava/lang/String;"}}) {
        EXPECT_EQ(falls_back(0, type, name, descriptor), falls_back(1, type, name, descriptor))
            << type.name << "." << name;
      }
    }
  }
}

}  // namespace
}  // namespace gangway::host

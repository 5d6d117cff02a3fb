// Call sites whose receivers have classes of their own, with overrides that come early or late.
#include "sites.h"

namespace gangway::test::sites {
namespace {

TEST_F(Sites, AVirtualCallIsInlinedForOneClass) {
  for (const char* type : {"t/Override", "t/Heir", "t/Managed"})
    Must(runtime->AddClass({type, "t/Base"}));
  const MethodRecord& base = Declare("t/Base", {Kind::kFast}, CodeOf(Marked<1>));
  Declare("t/Override", {.is_synchronized = true}, CodeOf(Marked<2>));
  Declare("t/Stranger", {}, CodeOf(Marked<3>));
  Must(runtime->DefineMethod({"t/Managed", "f", "(II)I"},
                             [](Thread&, std::span<Value>) { return I(4); }));

  for (const auto& [type, expected] :
       {std::pair{"t/Base", 1023}, {"t/Override", 2023}, {"t/Heir", 1023}}) {
    ProfiledSite site(*jit, base, Dispatch::kVirtual);
    EXPECT_FALSE(Compiled(*jit, site, 3).call);
    EXPECT_EQ(Interpret(site, thread, {New(type), I(2), I(3)}), expected);
    Interpret(site, thread, {New("t/Stranger"), I(2), I(3)});
    EXPECT_TRUE(TakeException().starts_with("java.lang.IllegalArgumentException"));
    Interpret(site, thread, {Value(), I(2), I(3)});
    EXPECT_TRUE(TakeException().starts_with("java.lang.NullPointerException"));
    Interpret(site, thread, {});
    EXPECT_TRUE(TakeException().starts_with("java.lang.IllegalArgumentException"));

    const Compiled compiled(*jit, site, 3);
    EXPECT_EQ(compiled(thread, {New(type), I(2), I(3)}), expected);
    EXPECT_TRUE(compiled.CalledTheNativeItself());
    EXPECT_EQ(compiled(thread, {New("t/Managed"), I(2), I(3)}), Compiled::kNeedsDispatch);
    EXPECT_EQ(Interpret(site, thread, {New("t/Managed"), I(2), I(3)}), 4);
    EXPECT_FALSE(Compiled(*jit, site, 3).call);
  }

  ProfiledSite managed(*jit, base, Dispatch::kVirtual);
  Interpret(managed, thread, {New("t/Managed"), I(2), I(3)});
  EXPECT_FALSE(Compiled(*jit, managed, 3).call);
  ProfiledSite direct(*jit, base);
  EXPECT_EQ(Compiled(*jit, direct, 3)(thread, {New("t/Override"), I(2), I(3)}), 1023);
}

TEST_F(Sites, AnInlinedCallReachesAnOverrideThatComesLater) {
  for (const Kind kind : {Kind::kNormal, Kind::kFast}) {
    const std::string base_name = "t/Base" + std::to_string(static_cast<int>(kind));
    const std::string middle = base_name + "$Middle", leaf = middle + "$Leaf",
                      other = base_name + "$2";
    for (const auto& [type, parent] :
         {std::pair{middle, base_name}, {leaf, middle}, {other, base_name}})
      Must(runtime->AddClass({type, parent}));
    const MethodRecord& base = Declare(base_name.c_str(), {kind}, CodeOf(Marked<1>));
    ProfiledSite site = Speculating(base), other_site = Speculating(base),
                 own_site = Speculating(base);
    Interpret(site, thread, {New(leaf.c_str()), I(2), I(3)});
    Interpret(other_site, thread, {New(other.c_str()), I(2), I(3)});
    Interpret(own_site, thread, {New(base_name.c_str()), I(2), I(3)});
    const Compiled direct(*jit, site, 3), plain(*jit, site, 3, {false, false});
    const Compiled unaffected(*jit, other_site, 3);
    EXPECT_EQ(direct.CountBranches(), Compiled(*jit, own_site, 3).CountBranches());
    auto expect = [&](int result, bool is_current) {
      for (const Compiled* code : {&direct, &plain}) {
        EXPECT_EQ((*code)(thread, {New(leaf.c_str()), I(2), I(3)}), result);
        EXPECT_EQ(code->call->IsCurrent(), is_current);
      }
      EXPECT_EQ(unaffected(thread, {New(other.c_str()), I(2), I(3)}), 1023);
      EXPECT_TRUE(unaffected.call->IsCurrent() && unaffected.CalledTheNativeItself());
    };
    expect(1023, true);
    const MethodRecord& late =
        Declare(middle.c_str(), {.is_synchronized = true}, CodeOf(Marked<2>));
    expect(2023, false);
    runtime->Bind(base, CodeOf(Marked<1>));
    runtime->Bind(late, CodeOf(Marked<3>));
    expect(3023, false);
    Must(runtime->DefineMethod({leaf, "f", "(II)I"}, [](Thread& self, std::span<Value>) {
      self.Raise("java/lang/Error", "managed");
      return Value();
    }));
    EXPECT_EQ(plain(thread, {New(leaf.c_str()), I(2), I(3)}), Compiled::kThrew);
    EXPECT_EQ(TakeException(), "java.lang.Error: managed");
  }
}

TEST_F(Sites, ALateOverrideTakesAndGivesObjectsThatMove) {
  Must(runtime->AddClass({"t/Heir", "t/Base"}));
  Method method = {"t/Base", "g", "(Ljava/lang/Object;)Ljava/lang/Object;"};
  const MethodRecord& base = *Must(jit->DeclareNative(thread, method));
  runtime->Bind(base, CodeOf(+[](JNIEnv*, jobject, jobject) -> jobject { return nullptr; }));
  ProfiledSite site(*jit, base, Dispatch::kVirtual);
  const Rooted heir(thread, New("t/Heir").l), text(thread, thread.NewString("text"));
  Interpret(site, thread, {{.l = heir.get()}, {.l = text.get()}});
  const Compiled compiled(*jit, site, 2);
  method.class_name = "t/Heir";
  Must(runtime->DefineMethod(method, [&](Thread& self, std::span<Value> arguments) {
    Must(runtime->heap().Collect(self));
    EXPECT_EQ(arguments[0].l, heir.get());
    return arguments[1];
  }));
  std::string returned;
  runtime->SetHooks({.exit = [&](Thread&, const MethodRecord& seen, const Value& result) {
    EXPECT_EQ(&seen, &base);
    returned = runtime->Text(result.l);
  }});
  compiled(thread, {{.l = heir.get()}, {.l = text.get()}});
  EXPECT_EQ(returned, "text");
}

TEST_F(Sites, AnInheritedNativeThatIsSynchronizedIsNotInlined) {
  Must(runtime->AddClass({"t/Heir", "t/Base"}));
  ProfiledSite site = Speculating(Declare("t/Base", {.is_synchronized = true}, CodeOf(Marked<1>)));
  Interpret(site, thread, {New("t/Heir"), I(2), I(3)});
  EXPECT_FALSE(Compiled(*jit, site, 3).call);
}

TEST_F(Sites, APrivateMethodNeitherOverridesNorIsOverridden) {
  auto add = [&](const char* type, const char* parent, bool is_private, gangway_code native) {
    const MethodDescription f = {"f", "(II)I", false, false, true, is_private};
    Must(runtime->AddClass({.name = type, .super_class = parent, .methods = {f}}));
    return &Declare(type, {}, native);
  };
  const MethodRecord* hidden = add("t/Top", "", true, CodeOf(Marked<1>));
  const MethodRecord* open = add("t/Upper", "t/Top", false, CodeOf(Marked<2>));
  add("t/Lower", "t/Upper", false, CodeOf(Marked<3>));
  add("t/Bottom", "t/Lower", true, CodeOf(Marked<4>));
  JNIEnv* env = thread.env();
  for (const auto& [method, expected] : {std::pair{hidden, 1023}, {open, 3023}}) {
    ProfiledSite site(*jit, *method, Dispatch::kVirtual);
    EXPECT_EQ(Interpret(site, thread, {New("t/Bottom"), I(2), I(3)}), expected);
    EXPECT_EQ(Compiled(*jit, site, 3)(thread, {New("t/Bottom"), I(2), I(3)}), expected);
    jmethodID id = env->GetMethodID(env->FindClass(method->owner().name.c_str()), "f", "(II)I");
    EXPECT_EQ(env->CallIntMethod(thread.NewLocal(New("t/Bottom").l), id, 2, 3), expected);
  }
}

}  // namespace
}  // namespace gangway::test::sites

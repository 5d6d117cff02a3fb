#include <algorithm>
#include <map>

#include "input_test_support.h"
#include "input_walker.h"

namespace gangway {
namespace {

std::string U2(uint32_t value) { return BigEndian(value, 2); }

class ClassFormats : public InScratchFolder {
 protected:
  static std::string ListClass(const CraftedClass& crafted) {
    Write("B.class", crafted.Bytes());
    return List({"B.class"});
  }

  static std::string ListDex(std::string_view bytes) {
    Write("a.dex", bytes);
    return List({"a.dex"});
  }

  const std::string dex_ = ReadFile(Fixture("classes.dex"));
};

TEST_F(ClassFormats, AnnotationsSetTheKindWhetherVisibleOrNot) {
  ASSERT_TRUE(Has(ReadFile(Fixture("classes/app/Natives.class")), "RuntimeInvisibleAnnotations"));
  ASSERT_TRUE(Has(ReadFile(Fixture("visible/app/Natives.class")), "RuntimeVisibleAnnotations"));
  EXPECT_EQ(List({Fixture("classes")}), kClassNatives);
  EXPECT_EQ(List({Fixture("visible")}), kClassNatives);
  EXPECT_EQ(List({Fixture("classes.dex")}), kDexNatives);
}

Status ReadClasses(const std::string& path, const ClassVisitor& visit) {
  auto at_place = [&](ClassInfo info, const std::string&) { return visit(std::move(info)); };
  auto on_store = [&](const FoundStore& found) { return found.classes->Visit("", at_place); };
  return InputWalker({.on_store = on_store}).Walk(path);
}

TEST_F(ClassFormats, GiveEveryClassWithItsMembers) {
  for (const char* input : {"app.jar", "classes.dex"}) {
    SCOPED_TRACE(input);
    std::map<std::string, ClassInfo> classes;
    ASSERT_TRUE(ReadClasses(Fixture(input), [&](const ClassInfo& info) {
      classes[info.name] = info;
      return Status();
    }));
    EXPECT_NE(classes.at("app/Natives$Empty").access_flags & kAccessInterface, 0U);
    const ClassInfo& info = classes.at("app/Natives");
    EXPECT_EQ(info.super_name, "java/lang/Thread");
    EXPECT_EQ(info.interfaces,
              (std::vector<std::string>{"java/lang/Cloneable", "java/io/Serializable"}));
    EXPECT_EQ(info.fields, (std::vector<MemberInfo>{{"WIDE", "J", 0x18}, {"half", "D", 0}}));
    EXPECT_EQ(std::ranges::count(info.methods, MemberInfo{"managed", "()Ljava/lang/Runnable;"}), 1);
  }
}

TEST_F(ClassFormats, AVisitorCanStopTheReading) {
  int count = 0;
  const Status status = ReadClasses(Fixture("classes.dex"), [&](const ClassInfo&) {
    ++count;
    return Error{"enough"};
  });
  ASSERT_FALSE(status);
  EXPECT_TRUE(Has(status.error().message, "classes.dex: enough"));
  EXPECT_EQ(count, 1);
}

TEST_F(ClassFormats, ClassesOfAnyVersion) {
  for (const uint32_t version : {45, 52, 69, 200}) {
    EXPECT_EQ(ListClass({.version = version}), "a/B.f()V\n");
  }
  // A universal Mach-O binary has the same magic, and then a small count.
  EXPECT_EQ(ListClass({.version = 2}),
            "B.class: bad class file: its version, 2, is older than Java");
}

TEST_F(ClassFormats, NamesThatJavaCannotSpell) {
  EXPECT_EQ(ListClass({.name = "adds 1 (one)"}), "a/B.adds\\u00201\\u0020\\u0028one\\u0029()V\n");
  EXPECT_EQ(ListClass({.name = "\xed\xb0\x80\xed\xa0\x80"}), "a/B.\\udc00\\ud800()V\n");
  EXPECT_TRUE(Has(ListClass({.name = "a\xc0\x80"}), "has a zero character"));
  EXPECT_TRUE(Has(ListClass({.class_name = "a.B"}), "cannot have '.'"));
  for (const char* name : {"\x80", "\xc3", "\xe4\xb8z", "\xf0\x9d\x92\xb3"}) {
    EXPECT_EQ(ListClass({.name = name}),
              "B.class: bad class file: constant 3 is not modified UTF-8");
  }
  EXPECT_EQ(ListClass({.name = "<clinit>"}), "note: B.class: no native methods\n");
}

TEST_F(ClassFormats, AFaultyNativeIsNamedAndCanBeLeftOut) {
  const std::string fast = U2(CraftedClass::kFastNative) + U2(0);
  const std::string critical = U2(CraftedClass::kCriticalNative) + U2(0);
  EXPECT_TRUE(Has(ListClass({.descriptor = "(V)V"}), "B.class: 'a/B.f(V)V': malformed descriptor"));
  EXPECT_TRUE(Has(ListClass({.annotations = U2(2) + fast + critical}), "both @FastNative and"));
  EXPECT_EQ(ListClass({.annotations = U2(1) + critical}),
            "B.class: 'a/B.f()V': a critical method must be static");
  EXPECT_EQ(List({"B.class"}, {.exclude = {"*.f"}}), "note: no native methods are selected\n");
}

TEST_F(ClassFormats, AnnotationsNestToALimit) {
  auto nested = [](int depth) {
    std::string body = U2(1) + U2(CraftedClass::kFastNative) + U2(1) + U2(3);
    for (int i = 1; i < depth; ++i) body += "[" + U2(1);
    return body + "[" + U2(0);
  };
  EXPECT_EQ(ListClass({.annotations = nested(256)}), "fast a/B.f()V\n");
  EXPECT_TRUE(Has(ListClass({.annotations = nested(257)}), "nest more than 256 deep"));
}

TEST_F(ClassFormats, ASmallClassCannotExpandWithoutBound) {
  const std::string long_name(65535, 'n');
  EXPECT_TRUE(Has(ListClass({.name = long_name, .copies = 65535}), "expand past the limit"));
  Write("B.class",
        CraftedClass{.name = long_name, .copies = 2000}.Bytes() + std::string(8 << 20, 0));
  EXPECT_EQ(List({"B.class"}),
            "B.class: bad class file: one class expands past the limit of 64 MiB");

  Write("B.class", CraftedClass{.class_name = long_name, .copies = 1000}.Bytes());
  EXPECT_TRUE(Has(List({"B.class"}, {.exclude = {"*"}}, {.total_size = 1 << 20}), "1 MiB in all"));
  EXPECT_TRUE(Has(List({"B.class"}, {.exclude = {"*"}}, {.method_memory = 1 << 20}), "of 1 MiB"));
  EXPECT_EQ(List({"B.class"}, {}, {.method_memory = 1 << 20}),
            "B.class: the native methods take more than the limit of 1 MiB");
}

TEST_F(ClassFormats, ADamagedClassIsNamedAsOne) {
  const std::string bytes = CraftedClass{}.Bytes();
  const std::pair<std::string, const char*> cases[] = {
      {"", "not a class file: it is empty"},
      {"a/B.f()V", "not a class file: it does not start with 0xCAFEBABE"},
      {bytes.substr(0, bytes.size() - 1), "bad class file: it is cut short"},
      {bytes + "\n", "bad class file: bytes follow its end"},
      {std::string(bytes).replace(10, 1, "\2"), "bad class file: a constant has the unknown tag 2"},
  };
  for (const auto& [damaged, cause] : cases) {
    Write("B.class", damaged);
    EXPECT_EQ(List({"B.class"}), std::string("B.class: ") + cause);
  }
}

// Offsets in a dex header.
constexpr size_t kVersion = 4, kFileSize = 0x20, kHeaderSize = 0x24, kEndianTag = 0x28,
                 kStringCount = 0x38, kStrings = 0x3c, kClassCount = 0x60, kClasses = 0x64,
                 kContainerSize = 0x70, kHeaderOffset = 0x74;

TEST_F(ClassFormats, DexVersions) {
  for (const char* version : {"035", "036", "037", "038", "039", "040"}) {
    EXPECT_EQ(ListDex(std::string(dex_).replace(kVersion, 3, version)), kDexNatives) << version;
  }
  for (const std::string version : {"034", "042", "03x", "135"}) {
    EXPECT_EQ(ListDex(std::string(dex_).replace(kVersion, 3, version)),
              "a.dex: bad dex file: its version is '" + version + "', and not 035 to 041");
  }
  EXPECT_EQ(List({Fixture("classes2.dex")}), "synchronized app/Second.größe()I\n");
}

// smali cannot write a container, so this deals a file's classes out to two parts. The string_ids
// move to the second part, which makes room for the longer header, and both parts use them.
std::string AsContainer(std::string first, uint32_t classes_in_first) {
  const uint32_t second_offset = first.size();
  const uint32_t classes_in_second = LittleWord(first, kClassCount) - classes_in_first;
  const std::string strings =
      first.substr(LittleWord(first, kStrings), 4 * LittleWord(first, kStringCount));
  const std::string classes =
      first.substr(LittleWord(first, kClasses) + 32 * classes_in_first, 32 * classes_in_second);
  const uint32_t second_size = 0x78 + strings.size() + classes.size();

  first.replace(kVersion, 3, "041");
  SetLittleWord(first, kHeaderSize, 0x78);
  SetLittleWord(first, kStrings, second_offset + 0x78);
  SetLittleWord(first, kClassCount, classes_in_first);
  SetLittleWord(first, kContainerSize, second_offset + second_size);
  SetLittleWord(first, kHeaderOffset, 0);

  std::string second = first.substr(0, 0x78) + strings + classes;
  SetLittleWord(second, kFileSize, second_size);
  SetLittleWord(second, kClassCount, classes_in_second);
  SetLittleWord(second, kClasses, second_offset + 0x78 + strings.size());
  SetLittleWord(second, kHeaderOffset, second_offset);
  return first + second;
}

TEST_F(ClassFormats, DexContainers) {
  for (const uint32_t split : {0, 1, 2, 3})
    EXPECT_EQ(ListDex(AsContainer(dex_, split)), kDexNatives);

  std::string endless = AsContainer(dex_, 1);
  SetLittleWord(endless, dex_.size() + kFileSize, 0);
  EXPECT_TRUE(Has(ListDex(endless), "a header has the wrong offset or size"));
  EXPECT_TRUE(Has(ListDex(AsContainer(dex_, 1).substr(0, dex_.size())), "it is cut short"));
}

TEST_F(ClassFormats, ADamagedDexIsNamedAsOne) {
  auto with_word = [&](size_t offset, uint32_t value) {
    std::string bytes = dex_;
    SetLittleWord(bytes, offset, value);
    return ListDex(bytes);
  };
  EXPECT_TRUE(Has(with_word(kEndianTag, 0x78563412), "not little-endian"));
  EXPECT_TRUE(Has(with_word(kStringCount, 1), "string_ids has no item"));
  EXPECT_TRUE(Has(with_word(kStrings, 0xfffffffc), "string_ids lies outside the file"));
  EXPECT_TRUE(Has(with_word(kClassCount, 0xffffffff), "a.dex: bad dex file: "));
  EXPECT_TRUE(Has(ListDex(dex_.substr(0, 200)), "cut short: the header says"));
  EXPECT_TRUE(Has(ListDex(dex_ + dex_), "bytes follow its end"));
  EXPECT_TRUE(Has(ListDex("cdex001"), "a.dex: not a dex file"));
}

TEST_F(ClassFormats, ASmallDexCannotExpandWithoutBound) {
  // Every class has the same list of 100,000 interfaces, each of them the class itself.
  constexpr uint32_t kCount = 100'000;
  std::string definition = dex_.substr(LittleWord(dex_, kClasses), 32);
  SetLittleWord(definition, 12, dex_.size());
  std::string bytes = dex_ + "size";
  SetLittleWord(bytes, dex_.size(), kCount);
  for (uint32_t i = 0; i < kCount; ++i) bytes.append(definition, 0, 2);
  SetLittleWord(bytes, kClasses, bytes.size());
  SetLittleWord(bytes, kClassCount, 1000);
  for (int i = 0; i < 1000; ++i) bytes += definition;
  SetLittleWord(bytes, kFileSize, bytes.size());
  EXPECT_TRUE(Has(ListDex(bytes), "expand past the limit"));
}

}  // namespace
}  // namespace gangway

// Seeded. --gtest_random_seed=N picks other cases.
#include <fnmatch.h>

#include <algorithm>
#include <random>
#include <set>

#include "input_test_support.h"
#include "method_list.h"
#include "method_selector.h"
#include "parser_properties.h"

namespace gangway {
namespace {

class InputProperty : public InScratchFolder {
 protected:
  size_t Below(size_t bound) { return random_() % bound; }

  std::string Word(const std::vector<std::string>& pieces, size_t longest) {
    std::string word;
    for (size_t n = 1 + Below(longest); n > 0; --n) word += pieces[Below(pieces.size())];
    return word;
  }

  std::string Mutated(std::string bytes) {
    for (size_t n = 1 + Below(3); n > 0 && !bytes.empty(); --n) {
      const size_t at = Below(bytes.size());
      switch (Below(8)) {
        case 0: bytes.erase(at, 1 + Below(4)); break;
        case 1: bytes.insert(at, bytes.substr(Below(bytes.size()), 1 + Below(8))); break;
        case 2: bytes[at] = Below(2) ? '\xff' : '\0'; break;
        case 3: bytes[at] = static_cast<char>(Below(256)); break;
        case 4: bytes[at] = bytes[Below(bytes.size())]; break;
        default: bytes[at] ^= 1 << Below(8);
      }
    }
    return bytes;
  }

  // Both outcomes must occur, or the mutations are too weak or too strong to show anything.
  void CheckMutations(Verdict (*check)(std::string_view), const std::string& seed, int count) {
    ASSERT_TRUE(check(seed).accepted);
    int accepted = 0;
    for (int i = 0; i < count; ++i) {
      const Verdict verdict = check(Mutated(seed));
      ASSERT_EQ(verdict.broken_property, "") << "case " << i;
      accepted += verdict.accepted;
    }
    EXPECT_GT(accepted, count / 100);
    EXPECT_LT(accepted, count - count / 100);
  }

  std::mt19937 random_{static_cast<uint32_t>(GTEST_FLAG_GET(random_seed))};
};

TEST_F(InputProperty, DamagedClasses) {
  CheckMutations(CheckClassFile, ReadFile(Fixture("classes/app/Natives.class")), 5000);
}

TEST_F(InputProperty, DamagedDexFiles) {
  CheckMutations(CheckDexFile, ReadFile(Fixture("classes.dex")), 5000);
}

TEST_F(InputProperty, DamagedLists) {
  CheckMutations(CheckList, ReadFile(FixtureSource("typed.txt")), 5000);
}

TEST_F(InputProperty, DamagedDescriptors) {
  CheckMutations(CheckDescriptor, "(ZBCSIJFD[[ILa/B;)[La/B;", 20000);
  CheckMutations(CheckDescriptor, "(" + std::string(126, 'J') + "II)V", 2000);
  CheckMutations(CheckDescriptor, "(" + std::string(254, '[') + "I)V", 2000);
}

TEST_F(InputProperty, DamagedCSignatures) {
  CheckMutations(CheckCSignature, "(bool, {u8[123][45], union {i64, f32}[321]})     ", 5000);
  CheckMutations(CheckCSignature, "(i8, ..., packed {u16[1234]})    ->    {ptr[55]}", 5000);
  CheckMutations(CheckCSignature,
                 "({u32:3, unnamed i64:12, u8:0, {}, i128[0]}, complex f16)       ", 5000);
  CheckMutations(CheckCSignature,
                 "(packed(2) aligned(16) union {vector f32[4] aligned(4)})        ", 5000);
  CheckMutations(CheckCSignature, "( { u8 [262144] } )   ", 2000);
  CheckMutations(CheckList, "c errno print(ptr, ..., i32) # a call\nupcall compare({i8[2]})\n",
                 3000);
}

TEST_F(InputProperty, ADamagedJarNeverGivesAWrongMethod) {
  auto check = [](std::string_view bytes) {
    Write("a.jar", bytes);
    const Result<NativeMethods> natives = ReadMethods(std::vector<std::string>{"a.jar"});
    if (!natives) return Refusal(natives.error().message);
    for (const Method& method : natives->methods) {
      if (!Has(kClassNatives, ToString(method) + "\n")) return Verdict{true, ToString(method)};
    }
    return Verdict{true};
  };
  CheckMutations(check, ReadFile(Fixture("zip64.jar")), 500);
  CheckMutations(check, ReadFile(Fixture("stored.jar")), 500);
}

TEST_F(InputProperty, NoFileThatIsCutShortIsAccepted) {
  for (const auto& [check, name] : {std::pair{&CheckClassFile, "classes/app/Natives.class"},
                                    std::pair{&CheckDexFile, "classes.dex"}}) {
    for (std::string bytes = ReadFile(Fixture(name)); !bytes.empty();) {
      bytes.pop_back();
      ASSERT_FALSE(check(bytes).accepted) << name << " with " << bytes.size() << " bytes";
    }
  }
}

TEST_F(InputProperty, AnyLegalNamesReadBackSortedAndOnce) {
  std::vector<std::string> pieces = {"static", "\\u0041", "é",      "𝒳",           "\u00a0",
                                     "\ufeff", "\u2028",  "\u0085", "\xed\xa0\x80"};
  for (char c = 1; c < 0x7f; ++c) {
    if (std::string_view(".;[/<>").find(c) == std::string_view::npos) pieces.emplace_back(1, c);
  }
  std::vector<std::string> classes(300);
  for (std::string& name : classes) name = Word(pieces, 2) + "/" + Word(pieces, 3);
  std::set<Method> methods;
  std::vector<std::string> lines;
  for (int i = 0; i < 3000; ++i) {
    Method method{classes[Below(classes.size())], Word(pieces, 4), "(L" + Word(pieces, 4) + ";)V"};
    method.modifiers.is_static = method.name.size() % 2 == 0;
    methods.insert(method);
    lines.insert(lines.end(), 1 + Below(2), ToString(method) + "\n");
  }
  std::ranges::shuffle(lines, random_);
  std::string list;
  for (const std::string& line : lines) list += line;
  Write("l", list);

  const Result<NativeMethods> natives = ReadMethods(std::vector<std::string>{"l"});
  ASSERT_TRUE(natives) << natives.error().message;
  EXPECT_TRUE(std::ranges::equal(natives->methods, methods));
}

TEST_F(InputProperty, GlobsAgreeWithFnmatch) {
  for (int i = 0; i < 20000; ++i) {
    const std::string pattern = Word({"a", "b", "/", "*", "?"}, 6);
    const std::string text = Word({"a", "b", "/"}, 7);
    ASSERT_EQ(GlobMatches(pattern, text), fnmatch(pattern.c_str(), text.c_str(), 0) == 0)
        << pattern << " on " << text;
  }
}

}  // namespace
}  // namespace gangway

#include "input_test_support.h"
#include "profile_file.h"

namespace gangway {
namespace {

using Archives = InScratchFolder;
using Folders = InScratchFolder;

const std::string kSecond = "synchronized app/Second.größe()I\n";

// The offset of the expanded size in the last entry of the central directory.
size_t DeclaredSizeOffset(const std::string& zip) { return zip.rfind("PK\1\2") + 24; }

TEST_F(Archives, JarsOfEveryMake) {
  ASSERT_TRUE(Has(ReadFile(Fixture("zip64.jar")), "PK\6\6"));
  for (const char* jar : {"app.jar", "stored.jar", "zip64.jar", "streamed.jar"}) {
    EXPECT_EQ(List({Fixture(jar)}), kClassNatives) << jar;
  }
}

TEST_F(Archives, ContentDecidesAndNotTheName) {
  Shell(R"(cp "$F/app.jar" download && cp "$F/classes.dex" dex.jar)");
  EXPECT_EQ(List({"download"}), kClassNatives);
  EXPECT_EQ(List({"dex.jar"}), kDexNatives);
}

TEST_F(Archives, MayComeThroughAPipe) {
  FILE* const pipe = popen(("cat '" + Fixture("app.jar") + "'").c_str(), "r");
  EXPECT_EQ(List({"/dev/fd/" + std::to_string(fileno(pipe))}), kClassNatives);
  pclose(pipe);
}

TEST_F(Archives, AJarMayStartWithALauncher) {
  Write("script", "#!/bin/sh\nexec java -jar \"$0\" \"$@\"\n");
  Write("program", std::string("MZ\0PK\3\4", 7) + std::string(70'000, 'x'));
  Shell(R"(cp "$F/app.jar" "$F/zip64.jar" "$F/streamed.jar" . && cp app.jar remarks.jar &&
           echo 'A comment' | zip -qz remarks.jar)");
  for (const char* launcher : {"script", "program"}) {
    for (const char* jar : {"app.jar", "zip64.jar", "streamed.jar", "remarks.jar"}) {
      SCOPED_TRACE(std::string(launcher) + " and " + jar);
      Write("run", ReadFile(launcher) + ReadFile(jar));
      Shell("cp run run.jar && rm -f outer.jar && zip -q outer.jar run.jar");
      for (const char* input : {"run", "run.jar", "outer.jar"}) {
        EXPECT_EQ(List({input}), kClassNatives) << input;
      }
    }
  }
  Shell("cat script app.jar >mended.jar && zip -qA mended.jar && cp mended.jar mended");
  EXPECT_EQ(List({"mended.jar", "mended"}), kClassNatives);
}

TEST_F(Archives, OneThatIsCutShortIsNotTakenForTheArchiveInsideIt) {
  Shell(R"(cp "$F/app.jar" . && zip -q0 outer.jar app.jar)");
  const std::string outer = ReadFile("outer.jar");
  Write("cut.jar", outer.substr(0, outer.rfind("PK\1\2")));
  EXPECT_TRUE(Has(List({"cut.jar"}), "cut.jar: bad archive"));
  Write("cut.jar", "#!/bin/sh\n" + outer.substr(0, outer.size() - 30));
  EXPECT_TRUE(Has(List({"cut.jar"}), "cut.jar: bad archive"));
}

TEST_F(Archives, AJarMayBePadded) {
  for (const char* jar : {"app.jar", "zip64.jar", "streamed.jar"}) {
    for (const std::string& padding :
         {std::string("\n"), std::string(512, 0), "PK\5\6" + kSecond}) {
      Write("padded", "#!/bin/sh\n" + ReadFile(Fixture(jar)) + padding);
      EXPECT_EQ(List({"padded"}), kClassNatives) << jar << " and " << padding.size();
    }
  }
}

TEST_F(Archives, EveryReleaseOfAMultiReleaseJarCounts) {
  Write("META-INF/MANIFEST.MF", "Multi-Release: true\n");
  Write("a/B.class", CraftedClass{}.Bytes());
  Write("META-INF/versions/9/a/B.class", CraftedClass{}.Bytes());
  Write("META-INF/versions/11/a/B.class", CraftedClass{.name = "newer"}.Bytes());
  Shell("zip -qr m.jar META-INF a");
  EXPECT_EQ(List({"m.jar"}), "a/B.f()V\na/B.newer()V\n");

  Write("a/B.class", CraftedClass{.access_flags = kAccessNative | kAccessStatic}.Bytes());
  Shell("zip -qr m.jar a");
  EXPECT_TRUE(Has(List({"m.jar"}),
                  "m.jar!a/B.class: 'static a/B.f()V' conflicts with 'a/B.f()V' in "
                  "m.jar!META-INF/versions/9/a/B.class"));
}

TEST_F(Archives, AJmodHasItsCodeInClasses) {
  Write("lib/Tool.class", CraftedClass{}.Bytes());
  Shell(R"(cp -r "$F/classes" . && zip -qr m.zip classes lib)");
  Write("m.jmod", std::string("JM\1\0", 4) + ReadFile("m.zip"));
  Shell("zip -q outer.zip m.jmod");
  EXPECT_EQ(List({"m.jmod"}), kClassNatives);
  EXPECT_EQ(List({"outer.zip"}), kClassNatives);
}

TEST_F(Archives, AnApkHasSeveralDexFilesAndAssetsThatAreNotCode) {
  Write("AndroidManifest.xml", "");
  Write("assets/packed.dex", "encrypted");
  Write("classes-packed.dex", "encrypted");
  Shell(R"(cp "$F/classes.dex" . && cp "$F/classes2.dex" classes10.dex && zip -qr a.apk .)");
  EXPECT_EQ(List({"a.apk"}), kDexNatives + kSecond);
}

TEST_F(Archives, AnAarHasClassesAndLibrariesButNotItsLintRules) {
  Write("AndroidManifest.xml", "");
  Write("B.class", CraftedClass{}.Bytes());
  Write("Rule.class", CraftedClass{.class_name = "Rule"}.Bytes());
  Shell(R"(mkdir libs && zip -qm libs/b.jar B.class && zip -qm lint.jar Rule.class &&
           cp "$F/app.jar" classes.jar && zip -qr a.aar .)");
  EXPECT_EQ(List({"a.aar"}), "a/B.f()V\n" + kClassNatives);
}

TEST_F(Archives, ResourcesAreNotRead) {
  for (const char* name : {"__MACOSX/a/._B.class", "src.zip", "natives.txt", "dir.class/x"}) {
    Write(name, "junk");
  }
  Write("AndroidManifest.xml", "");
  Write("a/B.class", CraftedClass{}.Bytes());
  EXPECT_EQ(List({"."}), "a/B.f()V\n");
  Shell("zip -qr a.jar .");
  EXPECT_EQ(List({"a.jar"}), "a/B.f()V\n");
}

TEST_F(Archives, SayWhenTheyHaveNoNatives) {
  Write("empty.jar", "PK\5\6" + std::string(18, '\0'));
  EXPECT_EQ(List({"empty.jar", Fixture("classes2.dex")}),
            kSecond + "note: empty.jar: no native methods\n");
}

TEST_F(Archives, AFaultNamesEveryEntryOnTheWay) {
  Write("a/B\n.class", CraftedClass{}.Bytes().substr(0, 20));
  Shell("zip -qr inner.jar a && zip -q outer.jar inner.jar");
  EXPECT_EQ(List({"outer.jar"}),
            "outer.jar!inner.jar!a/B\\x0a.class: bad class file: it is cut short");
}

TEST_F(Archives, DamageIsFound) {
  Write("B.class", CraftedClass{.name = "original"}.Bytes());
  Shell("zip -q0 a.jar B.class && zip -q -P secret locked.jar B.class");
  const std::string zip = ReadFile("a.jar");
  auto list = [](std::string_view bytes) {
    Write("a.jar", bytes);
    return List({"a.jar"});
  };
  EXPECT_EQ(list(""), "a.jar: bad archive: it is empty");
  EXPECT_TRUE(Has(list(zip.substr(0, 100)), "a.jar: bad archive: it is cut short"));
  EXPECT_TRUE(Has(list("<html>Not found</html>"), "it is not a zip file"));
  EXPECT_EQ(list(std::string(zip).replace(zip.find("original"), 1, "O")),
            "a.jar!B.class: cannot expand it: it is damaged, or the archive has changed");
  EXPECT_TRUE(Has(List({"locked.jar"}), "locked.jar!B.class: cannot expand it: it is encrypted"));
}

TEST_F(Archives, AnEntryCannotExpandPastItsDeclaredSize) {
  Write("B.class", CraftedClass{}.Bytes() + std::string(1 << 20, '\0'));
  Shell("zip -q a.jar B.class");
  std::string zip = ReadFile("a.jar");
  SetLittleWord(zip, DeclaredSizeOffset(zip), CraftedClass{}.Bytes().size());
  Write("a.jar", zip);
  EXPECT_TRUE(Has(List({"a.jar"}), "a.jar!B.class: cannot expand it"));
}

TEST_F(Archives, SizeLimitsApplyBeforeAnythingIsExpanded) {
  Write("A.class", "would be refused first");
  Write("B.class", std::string(1000, 'b'));
  Shell("zip -q a.jar A.class B.class");
  EXPECT_EQ(List({"a.jar"}, {}, {.total_size = 1010}),
            "a.jar!B.class: the inputs expand past the limit of 1010 bytes in all");

  std::string zip = ReadFile("a.jar");
  SetLittleWord(zip, DeclaredSizeOffset(zip), 3U << 30);
  Write("a.jar", zip);
  EXPECT_EQ(List({"a.jar"}), "a.jar!B.class: it expands to 3 GiB, past the limit of 512 MiB");
}

TEST_F(Archives, NestToALimit) {
  Shell(R"(cp "$F/app.jar" 1.jar && for n in 2 3 4 5; do zip -q $n.jar $((n - 1)).jar; done)");
  EXPECT_EQ(List({"4.jar"}), kClassNatives);
  EXPECT_EQ(List({"5.jar"}),
            "5.jar!4.jar!3.jar!2.jar!1.jar: archives nest deeper than the limit of 4");
}

TEST_F(Archives, OtherFilesHaveTheSameSizeLimit) {
  Write("l", "a.f()V\n");
  EXPECT_EQ(List({"l"}, {}, {.entry_size = 7}), "a.f()V\n");
  EXPECT_EQ(List({"l"}, {}, {.entry_size = 6}), "l: it is larger than the limit of 6 bytes");
  EXPECT_EQ(List({"/dev/zero"}, {}, {.entry_size = 1 << 20}),
            "/dev/zero: it is larger than the limit of 1 MiB");
}

TEST_F(Folders, FollowLinksButNotInCircles) {
  Write("elsewhere/B.class", CraftedClass{}.Bytes());
  Write("in/notes.txt", "not a list");
  Shell(R"(cp "$F/classes2.dex" in && ln -s ../elsewhere in/link && ln -s . in/loop &&
           ln -s nowhere in/dangling)");
  EXPECT_EQ(List({"in"}), "a/B.f()V\n" + kSecond);
  EXPECT_EQ(ReadMethods(std::vector<std::string>{"in"})->files,
            (std::vector<std::string>{"in", "in/classes2.dex", "in/link", "in/link/B.class"}));
}

TEST_F(Folders, NameWhatCannotBeRead) {
  Shell("mkdir a b c && ln -s nowhere a/B.class && mkfifo b/B.class");
  EXPECT_EQ(List({"a"}), "a/B.class: cannot open it: No such file or directory");
  EXPECT_EQ(List({"b"}), "b/B.class: it is not a regular file");
  EXPECT_EQ(List({"c"}), "note: c: no native methods\n");
  EXPECT_EQ(List({"d"}), "d: cannot open it: No such file or directory");
  EXPECT_EQ(List({""}), "the name of an input is empty");
}

TEST_F(Folders, AnErrorKeepsItsCode) {
  Shell("mkdir a && ln -s nowhere a/B.class && echo nonsense >b");
  auto code = [](const char* path) {
    return ReadMethods(std::vector<std::string>{path}).error().code;
  };
  EXPECT_EQ(code("a"), ErrorCode::kNotFound);
  EXPECT_EQ(code("b"), ErrorCode::kBadInput);
  EXPECT_EQ(LoadProfile("b").error().code, ErrorCode::kBadProfile);
  EXPECT_EQ(LoadProfile("c").error().code, ErrorCode::kNotFound);
}

}  // namespace
}  // namespace gangway

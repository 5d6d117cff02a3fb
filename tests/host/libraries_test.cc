// Debian's unmodified JNI libraries, through stubs that were generated from their jars.
#include <algorithm>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "host_test.h"

extern "C" const gangway_table normal_jars_table, fast_jars_table;

namespace gangway::host {
namespace {

// From the output of describe_classes.py.
std::vector<ClassDescription> ReadClasses() {
  std::vector<ClassDescription> classes;
  std::ifstream file(GANGWAY_TEST_CLASSES);
  for (std::string line, kind, name, detail; std::getline(file, line);) {
    std::istringstream words(line);
    words >> kind >> name >> detail;
    const std::set<std::string> flags(std::istream_iterator<std::string>(words), {});
    if (kind == "class") {
      classes.push_back({name, detail});
    } else if (kind == "field") {
      classes.back().fields.push_back({name, detail, flags.contains("static")});
    } else {
      classes.back().methods.push_back({name, detail, flags.contains("static"),
                                        flags.contains("synchronized"), flags.contains("native"),
                                        flags.contains("private")});
    }
  }
  return classes;
}

std::string Prose(size_t size) {
  constexpr const char* kWords[] = {"stub ", "thread ", "safepoint ", "root ", "handle ", "\n"};
  std::minstd_rand random(1);
  std::string text;
  while (text.size() < size) text += kWords[random() % std::size(kWords)];
  return text;
}

// The test plays the libraries' Java half. It holds objects as local references.
class RealLibraries : public VariantTest {
 protected:
  void SetUp() override {
    for (const ClassDescription& type : ReadClasses()) Must(runtime_.AddClass(type));
    vm_.Link(variant_.owner == std::string("t/Fast") ? fast_jars_table : normal_jars_table);
  }

  // Checked mode finds nothing in them but what a test expects.
  void TearDown() override {
    VariantTest::TearDown();
    EXPECT_EQ(warnings_, "");
  }

  void Load(const std::string& library, const std::string& owner) {
    Must(runtime_.LoadLibrary(thread_, GANGWAY_JNI_LIBRARY_DIR "/" + library));
    owner_ = owner;
  }

  Value ToValue(jobject handle) { return {.l = thread_.Decode(handle)}; }
  static Value ToValue(std::nullptr_t) { return {}; }
  static Value ToValue(std::integral auto number) { return {.j = static_cast<jlong>(number)}; }
  static Value ToValue(double number) { return {.d = number}; }

  template <typename... Args>
  Value Call(const std::string& name, Args... args) {
    return thread_.Call(vm_.Native(owner_ + "." + name + "("), {ToValue(args)...});
  }

  jbyteArray Bytes(const std::string& text) {
    const auto size = static_cast<jsize>(text.size());
    jbyteArray array = env_->NewByteArray(size);
    env_->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(text.data()));
    return array;
  }

  std::string TextOf(Object* array) {
    return {reinterpret_cast<char*>(vm_.heap->Data(array)),
            static_cast<size_t>(vm_.heap->Length(array))};
  }

  std::string TextOfBuffer(Value result) {
    jobject buffer = thread_.NewLocal(result.l);
    return {static_cast<char*>(env_->GetDirectBufferAddress(buffer)),
            static_cast<size_t>(env_->GetDirectBufferCapacity(buffer))};
  }

  jobject New(const std::string& type) { return thread_.NewLocal(vm_.New(type)); }

  JNIEnv* const env_ = thread_.env();
  std::string owner_;
  const std::string text_ = Prose(100'000);
  const jint size_ = static_cast<jint>(text_.size());
};

TEST_P(RealLibraries, Lz4RoundTripsArraysAndDirectBuffers) {
  Load("liblz4-java.so", "net/jpountz/lz4/LZ4JNI");
  Call("init");
  const jint bound = Call("LZ4_compressBound", size_).i;
  jbyteArray packed = env_->NewByteArray(bound);
  const uint64_t collections = vm_.heap->collections();
  const jint packed_size =
      Call("LZ4_compress_limitedOutput", Bytes(text_), nullptr, 0, size_, packed, nullptr, 0, bound)
          .i;
  EXPECT_EQ(vm_.heap->collections() > collections, variant_.is_harsh);
  ASSERT_GT(packed_size, 0);
  EXPECT_LT(packed_size, size_ / 2);

  jbyteArray restored = env_->NewByteArray(size_);
  EXPECT_EQ(
      Call("LZ4_decompress_safe", packed, nullptr, 0, packed_size, restored, nullptr, 0, size_).i,
      size_);
  EXPECT_TRUE(TextOf(thread_.Decode(restored)) == text_);
  std::string outside(size_, '\0');
  jobject buffer = env_->NewDirectByteBuffer(outside.data(), size_);
  EXPECT_EQ(Call("LZ4_decompress_fast", packed, nullptr, 0, nullptr, buffer, 0, size_).i,
            packed_size);
  EXPECT_TRUE(outside == text_);
  // lz4-java does so when it goes from an array to a buffer.
  EXPECT_EQ(std::ranges::count(misuses_, '\n'), variant_.is_harsh ? 1 : 0);
  ExpectReport("GetDirectBufferAddress was called inside the critical section");

  owner_ = "net/jpountz/xxhash/XXHashJNI";
  EXPECT_EQ(Call("XXH64", Bytes("abc"), 0, 3, 0).bits, 0x44bc2cf5ad770999U);
}

TEST_P(RealLibraries, ZstdRoundTripsThroughContextsThatLiveInFields) {
  Load("../libzstd-jni.so.1", "com/github/luben/zstd/ZstdCompressCtx");
  jobject compressor = New(owner_);
  jbyteArray packed = env_->NewByteArray(size_);
  Call("init", compressor);
  Call("setLevel0", compressor, 3);
  const jlong packed_size =
      Call("compressByteArray0", compressor, packed, 0, size_, Bytes(text_), 0, size_).j;
  Call("free", compressor);
  ASSERT_GT(packed_size, 0);
  EXPECT_LT(packed_size, size_ / 4);

  owner_ = "com/github/luben/zstd/ZstdDecompressCtx";
  jobject decompressor = New(owner_);
  jbyteArray restored = env_->NewByteArray(size_);
  Call("init", decompressor);
  EXPECT_EQ(
      Call("decompressByteArray0", decompressor, restored, 0, size_, packed, 0, packed_size).j,
      size_);
  EXPECT_TRUE(TextOf(thread_.Decode(restored)) == text_);
  const jlong error =
      Call("decompressByteArray0", decompressor, restored, 0, 9, packed, 0, packed_size).j;
  Call("free", decompressor);

  owner_ = "com/github/luben/zstd/Zstd";
  EXPECT_TRUE(Call("isError", error).z);
  EXPECT_EQ(runtime_.Text(Call("getErrorName", error).l), "Destination buffer is too small");
}

class Sqlite : public RealLibraries {
 protected:
  static constexpr int kRow = 100;
  static constexpr int kDone = 101;

  void SetUp() override {
    RealLibraries::SetUp();
    // As in the jar, this asks the library for its message: a downcall inside the upcall.
    vm_.Define({"org/sqlite/core/DB", "throwex", "(I)V"}, [&](Thread& thread, Arguments arguments) {
      const std::string message =
          TextOfBuffer(Call("errmsg_utf8", thread.NewLocal(arguments[0].l)));
      thread.Raise("java/sql/SQLException", std::to_string(arguments[1].i) + ", " + message);
      return Value{};
    });
    Load("libsqlitejdbc.so", "org/sqlite/core/NativeDB");
    db_ = New(owner_);
    const int read_write_create = 6;
    Call("_open_utf8", db_, Bytes(":memory:"), read_write_create);
  }

  void TearDown() override {
    Call("_close", db_);
    EXPECT_EQ(thread_.Decode(db_)->lock_word, 0U);
    RealLibraries::TearDown();
  }

  jlong Prepare(const std::string& sql) { return Call("prepare_utf8", db_, Bytes(sql)).j; }

  jobject db_ = nullptr;
};

TEST_P(Sqlite, InsertsAndQueries) {
  EXPECT_EQ(Call("_exec_utf8", db_, Bytes("create table t (n, x, name, data)")).i, 0);
  const jlong insert = Prepare("insert into t values (?, ?, ?, ?)");
  for (const jlong n : {jlong{1} << 40, jlong{-2}}) {
    Call("bind_long", db_, insert, 1, n);
    Call("bind_double", db_, insert, 2, 0.1);
    Call("bind_text_utf8", db_, insert, 3, Bytes("größe"));
    Call("bind_blob", db_, insert, 4, Bytes(text_));
    EXPECT_EQ(Call("step", db_, insert).i, kDone);
    Call("reset", db_, insert);
  }
  Call("finalize", db_, insert);

  const jlong query = Prepare("select sum(n), x, name, data from t");
  ASSERT_EQ(Call("step", db_, query).i, kRow);
  EXPECT_EQ(Call("column_long", db_, query, 0).j, (jlong{1} << 40) - 2);
  EXPECT_EQ(Call("column_double", db_, query, 1).d, 0.1);
  EXPECT_EQ(TextOfBuffer(Call("column_text_utf8", db_, query, 2)), "größe");
  EXPECT_TRUE(TextOf(Call("column_blob", db_, query, 3).l) == text_);
  EXPECT_EQ(Call("step", db_, query).i, kDone);
  Call("finalize", db_, query);
}

TEST_P(Sqlite, ReportsAnErrorThroughItsUpcall) {
  std::string caught;
  thread_.Try([&] { Prepare("select * from absent"); },
              {{&vm_.ClassNamed("java/sql/SQLException"),
                [&](Object*& exception) { caught = runtime_.Describe(exception); }}});
  EXPECT_EQ(caught, "java.sql.SQLException: 1, no such table: absent");
}

TEST_P(Sqlite, CallsAFunctionThatIsWrittenInManagedCode) {
  Must(runtime_.AddClass({"t/Twice", "org/sqlite/Function"}));
  vm_.Define({"t/Twice", "xFunc", "()V"}, [&](Thread& thread, Arguments self) {
    jobject function = thread.NewLocal(self[0].l);
    jfieldID context = env_->GetFieldID(env_->GetObjectClass(function), "context", "J");
    const jlong doubled = 2 * Call("value_long", db_, function, 0).j;
    return Call("result_long", db_, env_->GetLongField(function, context), doubled);
  });
  jobject function = New("t/Twice");
  EXPECT_EQ(Call("create_function_utf8", db_, Bytes("twice"), function, 1, 0).i, 0);
  const jlong query = Prepare("select twice(twice(21))");
  ASSERT_EQ(Call("step", db_, query).i, kRow);
  EXPECT_EQ(Call("column_int", db_, query, 0).i, 84);
  Call("finalize", db_, query);
}

INSTANTIATE_FOR_STUBS(RealLibraries, "membarrier");
INSTANTIATE_FOR_STUBS(Sqlite, "membarrier");

}  // namespace
}  // namespace gangway::host

// The host runtime's trace points, and the example that they are shown on.
#include <gangway/host/runtime.h>
#include <gangway/trace.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "decoded_trace.h"
#include "traced_stubs.h"

extern "C" {
JNIEXPORT void Java_t_T_quick(JNIEnv*, jclass) {
  const gangway::ScopedTrace trace("in the native");
}
JNIEXPORT void Java_t_T_fail(JNIEnv* env, jclass) {
  env->ThrowNew(env->FindClass("java/lang/RuntimeException"), "on purpose");
}
}

namespace gangway::host {
namespace {

using Names = std::vector<std::string>;

bool Has(const Track& track, const std::string& path) {
  return std::ranges::count(track.slices, path, &Slice::path) > 0;
}

const Slice& Find(const Track& track, const std::string& name) {
  return track.slices.at(std::ranges::find(track.slices, name, &Slice::name) -
                         track.slices.begin());
}

class HostTrace : public TraceTest {
 protected:
  void Create(Options options = {}) {
    runtime_ = *Runtime::Create(std::move(options));
    thread_ = *runtime_->Attach("main");
    ASSERT_TRUE(runtime_->LoadLibrary(*thread_, ""));
    methods_ = *runtime_->Link(*thread_, traced_table);
  }
  void CallQuick() { thread_->Call(*methods_[traced_index_t_T_quick]); }
  void CallFail() {
    thread_->Try([&] { thread_->Call(*methods_[traced_index_t_T_fail]); },
                 {{nullptr, [](Object*&) {}}});
  }

  std::unique_ptr<Runtime> runtime_;
  Thread* thread_ = nullptr;
  std::vector<MethodRecord*> methods_;
};

TEST_F(HostTrace, ShowsThreadStartUpAsNestedSlicesOnNamedTracks) {
  Create({.on_attach = [](Thread&) { const ScopedTrace trace("the embedder's"); }});
  Start();
  std::thread([&] { EXPECT_TRUE(runtime_->Attach("worker")); }).join();
  const DecodedTrace trace = StopAndDecode();
  const std::string init = "Thread::Attach/Thread birth/Thread::Init";
  EXPECT_EQ(trace.threads.size(), 1U);
  EXPECT_EQ(trace.Thread("worker").Paths(),
            (Names{"Thread::Attach", "Thread::Attach/Thread birth", init, init + "/InitStackHwm",
                   init + "/InitTlsEntryPoints", init + "/InitInterpreterTls",
                   init + "/InitInterpreterTls/the embedder's", init + "/ThreadList::Register",
                   "Thread::Detach"}));
}

TEST_F(HostTrace, ShowsLoadingBindingCollectingAndDelivering) {
  Start();
  Create();
  CallQuick();
  CallFail();
  ASSERT_TRUE(runtime_->heap().Collect(*thread_));
  const Track main = StopAndDecode().Thread("main");
  for (const char* path : {"LoadLibrary", "Link", "BindNative", "in the native", "DeliverException",
                           "SuspendAll", "Collect"}) {
    EXPECT_TRUE(Has(main, path)) << path;
  }
  EXPECT_EQ(Find(main, "BindNative").annotations.at("method"), "string static fast t/T.quick()V");
  EXPECT_EQ(Find(main, "DeliverException").annotations.at("class"),
            "string java/lang/RuntimeException");
  for (const Slice& slice : main.slices) EXPECT_FALSE(slice.annotations.contains("unfinished"));
}

TEST_F(HostTrace, ShowsEachNativeCallWhenAsked) {
  ASSERT_TRUE(StartTrace({.path = path_, .native_calls = true}));
  Create();
  CallQuick();
  CallFail();
  CallQuick();
  const Track main = StopAndDecode().Thread("main");
  EXPECT_EQ(std::ranges::count(main.slices, "static fast t/T.quick()V/in the native", &Slice::path),
            2);
  EXPECT_EQ(std::ranges::count(main.slices, "static t/T.fail()V", &Slice::path), 1);
  for (const Slice& slice : main.slices) EXPECT_FALSE(slice.annotations.contains("unfinished"));
}

class LateSafepoint : public TraceTest {
 protected:
  // Runs the example, and returns what the command says of its trace.
  std::string Summary(const char* arguments) {
    setenv("TRACE", path_.c_str(), 1);
    const std::string command = R"(GANGWAY_TRACE="$TRACE" "$LATE_SAFEPOINT" )" +
                                std::string(arguments) +
                                R"( && "$GANGWAY" trace "$TRACE" >"$TRACE.summary")";
    EXPECT_EQ(std::system(command.c_str()), 0);
    return ReadFile(path_ + ".summary");
  }
};

TEST_F(LateSafepoint, BlamesTheSlowNativeAlone) {
  const std::string summary = Summary("");
  SCOPED_TRACE(summary);
  for (const char* part : {"ThreadList::Register", "of 20 over the budget of 10.0 ms",
                           "static fast demo/Images.blur(I)I  (on filter)\nMake these normal"}) {
    EXPECT_NE(summary.find(part), std::string::npos) << part;
  }
  for (const char* part : {"brightness", "awaitUpload", "outside any", "cut off"}) {
    EXPECT_EQ(summary.find(part), std::string::npos) << part;
  }

  const DecodedTrace trace = Decode(path_);
  EXPECT_EQ(trace.frames.size(), 20U);
  Names blamed;
  for (const DisplayFrame& frame : trace.frames) {
    EXPECT_EQ(frame.expected.length(), 10'000'000U);
    EXPECT_EQ(frame.surfaces.size(), 3U);
    for (const Timelines& surface : frame.surfaces) {
      if (surface.jank() == 64) blamed.push_back(surface.layer());
    }
  }
  ASSERT_FALSE(blamed.empty());
  EXPECT_EQ(blamed, Names(blamed.size(), "filter in static fast demo/Images.blur(I)I"));
  EXPECT_TRUE(Has(trace.Thread("filter"), "blur: static fast demo/Images.blur(I)I"));
  ASSERT_EQ(trace.child_tracks.size(), 1U);
  EXPECT_EQ(trace.child_tracks[0].name, "Late in Images.blur");
  EXPECT_EQ(trace.child_tracks[0].slices.size(), blamed.size());
}

TEST_F(LateSafepoint, BlamesNothingOnceItIsNormal) {
  const std::string summary = Summary("--fixed");
  EXPECT_TRUE(summary.ends_with("\nNo native delayed a pause.\n")) << summary;
  EXPECT_EQ(Decode(path_).frames.size(), 20U);
}

}  // namespace
}  // namespace gangway::host

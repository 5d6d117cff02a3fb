#include "decoded_trace.h"

#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "gangway/trace.h"

namespace gangway {
namespace {

// A field in protoc's text format: a value, or a message.
struct Node {
  std::string name;
  std::string value;
  std::vector<Node> children;

  const Node* Find(const std::string& key) const {
    for (const Node& child : children) {
      if (child.name == key) return &child;
    }
    return nullptr;
  }
  std::string Text(const std::string& key) const { return Find(key) ? Find(key)->value : ""; }
  uint64_t Number(const std::string& key) const { return std::stoull(Text(key)); }
};

std::string Unquote(const std::string& text) {
  if (text[0] != '"') return text;
  std::string bytes;
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    if (text[i] != '\\') {
      bytes += text[i];
    } else if (std::isdigit(text[++i]) != 0) {
      bytes += static_cast<char>(std::stoi(text.substr(i, 3), nullptr, 8));
      i += 2;
    } else {
      bytes += text[i] == 'n' ? '\n' : text[i] == 'r' ? '\r' : text[i] == 't' ? '\t' : text[i];
    }
  }
  return bytes;
}

// Reads the fields up to the brace that closes `message`, or only the first if `just_one`.
void Parse(std::istream& text, Node& message, bool just_one = false) {
  std::string line;
  while (std::getline(text >> std::ws, line) && line != "}") {
    EXPECT_FALSE(std::isdigit(line[0])) << "unknown field " << line;
    const size_t name_end = line.find_first_of(": ");
    Node& field = message.children.emplace_back(Node{line.substr(0, name_end)});
    if (line[name_end] == ':') {
      field.value = Unquote(line.substr(name_end + 2));
    } else {
      Parse(text, field);
    }
    if (just_one) return;
  }
}

class Pairer {
 public:
  void AddPacket(const Node& packet) {
    EXPECT_NE(packet.Number("trusted_packet_sequence_id"), 0U);
    EXPECT_EQ(ended_at_, 0U) << "a packet follows the end of the trace";
    if (const Node* track = packet.Find("track_descriptor")) return AddTrack(*track);
    const uint64_t time = packet.Number("timestamp");
    EXPECT_GE(time, started_at_);
    if (const Node* event = packet.Find("track_event")) return AddEvent(*event, time);
    AddFrameEvent(packet.Find("frame_timeline_event")->children.at(0), time);
  }

  DecodedTrace Finish() {
    EXPECT_NE(started_at_, 0U);
    EXPECT_GE(ended_at_, started_at_);
    EXPECT_LE(ended_at_, TraceNow());
    for (auto& [uuid, thread] : threads_) {
      EXPECT_TRUE(thread.open.empty()) << "a slice has no end";
      EXPECT_LE(thread.last_time, ended_at_);
      const bool is_child = thread.track.parent_thread_id != 0;
      (is_child ? trace_.child_tracks : trace_.threads).push_back(std::move(thread.track));
    }
    for (const auto& [cookie, span] : cookies_) EXPECT_EQ(span, nullptr) << "a frame has no end";
    for (auto& [token, surface] : surfaces_) {
      CheckTimelines(surface);
      const std::string& link = surface.actual.fields["display_frame_token"];
      EXPECT_EQ(surface.expected.fields["display_frame_token"], link);
      DisplayFrame& display = displays_.at(std::stoull(link));
      EXPECT_EQ(surface.actual.start, display.actual.start);
      EXPECT_LE(surface.actual.end, display.actual.end);
      display.surfaces.push_back(surface);
    }
    for (auto& [token, display] : displays_) {
      CheckTimelines(display);
      trace_.frames.push_back(display);
    }
    return trace_;
  }

 private:
  struct OpenTrack {
    Track track;
    std::vector<size_t> open;
    uint64_t last_time = 0;
  };

  static void CheckTimelines(Timelines& frame) {
    EXPECT_EQ(frame.expected.start, frame.actual.start);
    const bool late = frame.actual.end > frame.expected.end;
    EXPECT_EQ(frame.actual.fields["present_type"], late ? "LATE" : "ON_TIME");
    EXPECT_EQ(frame.actual.fields["on_time_finish"], late ? "false" : "true");
    EXPECT_EQ(frame.jank() != 1, late);
  }

  static void AddAnnotations(const Node& event, Fields& annotations) {
    for (const Node& field : event.children) {
      if (field.name != "annotation") continue;
      const Node& value = field.children.at(0);
      annotations[field.Text("name")] = value.name + " " + value.value;
    }
  }

  void AddTrack(const Node& descriptor) {
    if (const Node* process = descriptor.Find("process")) pid_ = process->Text("pid");
    if (descriptor.Find("parent_uuid") && threads_.contains(descriptor.Number("parent_uuid"))) {
      Track& child = threads_[descriptor.Number("uuid")].track;
      child.parent_thread_id = threads_[descriptor.Number("parent_uuid")].track.thread_id;
      child.name = descriptor.Text("name");
    }
    const Node* thread = descriptor.Find("thread");
    if (thread == nullptr) return;
    EXPECT_EQ(thread->Text("pid"), pid_);
    Track& track = threads_[descriptor.Number("uuid")].track;
    track.thread_id = std::stoi(thread->Text("tid"));
    track.name = thread->Text("thread_name");
  }

  void AddEvent(const Node& event, uint64_t time) {
    if (event.Text("type") == "INSTANT") return AddMark(event, time);
    OpenTrack& thread = threads_.at(event.Number("track_uuid"));
    EXPECT_GE(time, std::exchange(thread.last_time, time));
    std::vector<Slice>& slices = thread.track.slices;
    if (event.Text("type") == "BEGIN") {
      const std::string outer = thread.open.empty() ? "" : slices[thread.open.back()].path + "/";
      thread.open.push_back(slices.size());
      slices.push_back({event.Text("name"), outer + event.Text("name"), time});
      AddAnnotations(event, slices.back().annotations);
    } else {
      ASSERT_FALSE(thread.open.empty()) << "an end has no start";
      slices[thread.open.back()].end = time;
      AddAnnotations(event, slices[thread.open.back()].annotations);
      thread.open.pop_back();
    }
  }

  void AddMark(const Node& mark, uint64_t time) {
    Fields annotations;
    AddAnnotations(mark, annotations);
    const std::string category = mark.Text("category");
    if (category == "gangway.start") started_at_ = time;
    if (category == "gangway.end") ended_at_ = time;
    if (category == "gangway.lost") trace_.lost += std::stoull(annotations["count"].substr(5));
  }

  void AddFrameEvent(const Node& event, uint64_t time) {
    const uint64_t cookie = event.Number("cookie");
    if (event.name == "end") {
      Span* span = std::exchange(cookies_.at(cookie), nullptr);
      ASSERT_NE(span, nullptr) << "a frame ends twice";
      EXPECT_GE(time, span->start);
      span->end = time;
      return;
    }
    EXPECT_EQ(event.Text("pid"), pid_);
    const uint64_t token = event.Number("token");
    const bool is_surface = event.name.ends_with("surface");
    if (is_surface) {
      EXPECT_FALSE(displays_.contains(event.Number("display_frame_token")))
          << "Perfetto links no surface frame that follows its display frame";
    }
    Timelines& frame = is_surface ? surfaces_[token] : displays_[token];
    Span& span = event.name.starts_with("actual") ? frame.actual : frame.expected;
    EXPECT_EQ(span.start, 0U) << "a token is used twice";
    span.start = time;
    for (const Node& field : event.children) span.fields[field.name] = field.value;
    EXPECT_TRUE(cookies_.emplace(cookie, &span).second) << "a cookie is used twice";
  }

  DecodedTrace trace_;
  std::string pid_;
  uint64_t started_at_ = 0;
  uint64_t ended_at_ = 0;
  std::map<uint64_t, OpenTrack> threads_;
  std::map<uint64_t, DisplayFrame> displays_;
  std::map<uint64_t, Timelines> surfaces_;
  std::map<uint64_t, Span*> cookies_;  // Null once ended.
};

}  // namespace

std::vector<std::string> Track::Paths() const {
  std::vector<std::string> paths;
  paths.reserve(slices.size());
  for (const Slice& slice : slices) paths.push_back(slice.path);
  return paths;
}

const Track& DecodedTrace::Thread(const std::string& name) const {
  for (const Track& thread : threads) {
    if (thread.name == name) return thread;
  }
  throw std::runtime_error("no thread is named " + name);
}

DecodedTrace Decode(const std::string& path) {
  // The shell gets the paths as variables, so they may hold any character.
  setenv("TRACE", path.c_str(), 1);
  EXPECT_EQ(std::system(R"("$PROTOC" --decode=Trace --proto_path="$TRACE_PROTO_DIR" trace.proto )"
                        R"(<"$TRACE" >"$TRACE.text" 2>"$TRACE.errors")"),
            0);
  EXPECT_EQ(ReadFile(path + ".errors"), "");
  std::ifstream text(path + ".text");
  Pairer pairer;
  for (Node trace; Parse(text, trace, true), !trace.children.empty(); trace = {}) {
    pairer.AddPacket(trace.children[0]);
  }
  return pairer.Finish();
}

std::string ReadFile(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void WriteFile(const std::string& path, const std::string& bytes) {
  std::remove(path.c_str());  // Some file systems wait for the disk when a file is replaced.
  std::ofstream(path, std::ios::binary) << bytes;
}

void TraceTest::SetUp() {
  folder_ = testing::TempDir() + "gangway-trace-XXXXXX";
  ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  path_ = folder_ + "/test.pftrace";
  SetTraceThreadName("main");
}

void TraceTest::TearDown() {
  EXPECT_TRUE(StopTrace());
  setenv("FOLDER", folder_.c_str(), 1);
  EXPECT_EQ(std::system(R"(rm -r "$FOLDER")"), 0);
}

void TraceTest::Start() {
  const Status started = StartTrace({.path = path_});
  ASSERT_TRUE(started) << started.error().message;
}

DecodedTrace TraceTest::StopAndDecode() {
  EXPECT_TRUE(StopTrace());
  return Decode(path_);
}

}  // namespace gangway

// A trace as protoc decodes it, with the starts and ends of its slices and frames paired up.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gangway {

using Fields = std::map<std::string, std::string>;

struct Slice {
  std::string name;
  std::string path;  // The names of the slices around it and its own: "outer/inner".
  uint64_t start = 0;
  uint64_t end = 0;
  Fields annotations;  // Each value follows its type: "int -1".
};

struct Track {
  int32_t thread_id = 0;
  int32_t parent_thread_id = 0;  // Of a track under a thread's.
  std::string name;
  std::vector<Slice> slices;  // In order of their starts.

  std::vector<std::string> Paths() const;
};

struct Span {
  uint64_t start = 0;
  uint64_t end = 0;
  Fields fields;

  uint64_t length() const { return end - start; }
};

struct Timelines {
  Span expected;
  Span actual;

  int jank() const { return std::stoi(actual.fields.at("jank_type")); }
  std::string layer() const { return actual.fields.at("layer_name"); }
};

struct DisplayFrame : Timelines {
  std::vector<Timelines> surfaces;
};

struct DecodedTrace {
  std::vector<Track> threads;
  std::vector<Track> child_tracks;
  std::vector<DisplayFrame> frames;
  uint64_t lost = 0;

  const Track& Thread(const std::string& name) const;  // Throws if there is none.
};

// Fails the test unless protoc accepts the file without a word, it has no unknown field, times run
// forward, every start has its end, and every surface frame has its display frame.
DecodedTrace Decode(const std::string& path);

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, const std::string& bytes);

// Gives each test a folder of its own, and leaves no trace running.
class TraceTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  void Start();
  DecodedTrace StopAndDecode();

  std::string folder_;
  std::string path_;
};

}  // namespace gangway

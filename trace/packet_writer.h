// Perfetto packets, in memory that is taken once, so that a trace goes on when there is no more.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <protozero/pbf_builder.hpp>
#include <string>
#include <string_view>

#include "perfetto_fields.h"
#include "thread_buffer.h"

namespace gangway::trace_internal {

inline constexpr uint64_t kProcessTrack = 1;
inline constexpr uint64_t kMarkTrack = 2;
inline constexpr size_t kMostAnnotationBytes = size_t{64} << 10;  // At each end of a slice.

// At most four pieces, which are joined. Each is cut at kLongestText.
using Text = std::initializer_list<std::string_view>;

// Protocol buffers' strings must be UTF-8, so this replaces what is not.
void AddText(protozero::pbf_writer& message, protozero::pbf_tag_type field, Text text);

template <typename Field>
void AddText(protozero::pbf_builder<Field>& message, Field field, Text text) {
  AddText(static_cast<protozero::pbf_writer&>(message), static_cast<uint32_t>(field), text);
}

void AddAnnotation(protozero::pbf_builder<perfetto::Event>& event, const Record& annotation);

inline Record NumberAnnotation(std::string_view key, uint64_t value) {
  return {RecordKind::kUnsigned, value, key};
}
inline Record FlagAnnotation(std::string_view key, bool value) {
  return {RecordKind::kBool, value, key};
}
inline Record TextAnnotation(std::string_view key, std::string_view text) {
  return {RecordKind::kString, 0, key, text};
}

class PacketWriter {
 public:
  using Sink = std::function<void(std::string_view whole_packets)>;

  PacketWriter(int32_t pid, Sink sink);

  int32_t pid() const { return pid_; }
  uint64_t NewTrackUuid() { return ++last_uuid_; }

  // An instant on Gangway's own track.
  void AddMark(std::string_view category, std::string_view name, uint64_t time,
               std::initializer_list<Record> annotations);
  void AddLoss(std::string_view thread_name, uint64_t count);
  void DescribeChildTrack(uint64_t uuid, uint64_t parent, Text name);

  void Flush();

 private:
  friend class Packet;
  std::string& RoomForPacket();

  const int32_t pid_;
  const Sink sink_;
  uint64_t last_uuid_ = kMarkTrack;
  std::string output_;
};

// Adds one packet, for as long as it lives.
class Packet {
 public:
  explicit Packet(PacketWriter& writer);
  Packet(PacketWriter& writer, uint64_t time);

  protozero::pbf_builder<perfetto::Packet>& operator*() { return packet_; }
  size_t size() const { return output_.size() - start_; }
  // More fields of the innermost message that is open.
  void AddEncoded(std::string_view fields) { output_ += fields; }

 private:
  std::string& output_;
  const size_t start_;
  protozero::pbf_builder<perfetto::Trace> trace_;
  protozero::pbf_builder<perfetto::Packet> packet_;
};

// A packet with one event on a track.
struct TrackEvent {
  TrackEvent(PacketWriter& writer, uint64_t track, perfetto::EventType type, uint64_t time);

  Packet packet;
  protozero::pbf_builder<perfetto::Event> fields;
};

}  // namespace gangway::trace_internal

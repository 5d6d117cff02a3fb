#include "packet_writer.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace gangway::trace_internal {
namespace {

// No packet depends on an earlier one's state, so one sequence serves all threads.
constexpr uint32_t kSequence = 1;
constexpr size_t kWriteBytes = size_t{64} << 10;
// A byte that is not UTF-8 becomes three.
constexpr size_t kLongestEncodedText = 4 * 3 * kLongestText;
// The annotation that passes the limit is let in, and has a key and a value.
constexpr size_t kLargestPacketWritten = kMostAnnotationBytes + 2 * kLongestEncodedText;

}  // namespace

void AddText(protozero::pbf_writer& message, protozero::pbf_tag_type field, Text text) {
  std::array<char, kLongestEncodedText> valid;
  char* end = valid.data();
  for (const std::string_view whole : text) {
    const std::string_view piece = Clipped(whole);
    end = utf8::is_valid(piece.begin(), piece.end())
              ? std::ranges::copy(piece, end).out
              : utf8::replace_invalid(piece.begin(), piece.end(), end);
  }
  message.add_string(field, valid.data(), end - valid.data());
}

void AddAnnotation(protozero::pbf_builder<perfetto::Event>& event, const Record& annotation) {
  using enum perfetto::Annotation;
  protozero::pbf_builder<perfetto::Annotation> fields(event, perfetto::Event::kAnnotation);
  AddText(fields, kName, {annotation.name});
  const uint64_t value = annotation.value;
  switch (annotation.kind) {
    case RecordKind::kBool: return fields.add_bool(kBool, value != 0);
    case RecordKind::kSigned: return fields.add_int64(kSigned, static_cast<int64_t>(value));
    case RecordKind::kDouble: return fields.add_double(kDouble, std::bit_cast<double>(value));
    case RecordKind::kString: return AddText(fields, kString, {annotation.text});
    case RecordKind::kPointer: return fields.add_uint64(kPointer, value);
    default: return fields.add_uint64(kUnsigned, value);
  }
}

PacketWriter::PacketWriter(int32_t pid, Sink sink) : pid_(pid), sink_(std::move(sink)) {
  output_.reserve(kWriteBytes + kLargestPacketWritten);
}

void PacketWriter::AddMark(std::string_view category, std::string_view name, uint64_t time,
                           std::initializer_list<Record> annotations) {
  TrackEvent event(*this, kMarkTrack, perfetto::kInstant, time);
  AddText(event.fields, perfetto::Event::kCategory, {category});
  AddText(event.fields, perfetto::Event::kName, {name});
  for (const Record& annotation : annotations) AddAnnotation(event.fields, annotation);
}

void PacketWriter::AddLoss(std::string_view thread_name, uint64_t count) {
  if (count == 0) return;
  AddMark(trace_marks::kLost, "Lost events", TraceNow(),
          {TextAnnotation("thread", thread_name), NumberAnnotation("count", count)});
}

void PacketWriter::DescribeChildTrack(uint64_t uuid, uint64_t parent, Text name) {
  Packet packet(*this);
  protozero::pbf_builder<perfetto::Track> track(*packet, perfetto::Packet::kTrackDescriptor);
  track.add_uint64(perfetto::Track::kUuid, uuid);
  track.add_uint64(perfetto::Track::kParentUuid, parent);
  AddText(track, perfetto::Track::kName, name);
}

void PacketWriter::Flush() {
  if (!output_.empty()) sink_(output_);
  output_.clear();
}

std::string& PacketWriter::RoomForPacket() {
  if (output_.size() >= kWriteBytes) Flush();
  return output_;
}

Packet::Packet(PacketWriter& writer)
    : output_(writer.RoomForPacket()),
      start_(output_.size()),
      trace_(output_),
      packet_(trace_, perfetto::Trace::kPacket) {
  packet_.add_uint32(perfetto::Packet::kSequenceId, kSequence);
}

Packet::Packet(PacketWriter& writer, uint64_t time) : Packet(writer) {
  packet_.add_uint64(perfetto::Packet::kTimestamp, time);
}

TrackEvent::TrackEvent(PacketWriter& writer, uint64_t track, perfetto::EventType type,
                       uint64_t time)
    : packet(writer, time), fields(*packet, perfetto::Packet::kTrackEvent) {
  fields.add_enum(perfetto::Event::kType, type);
  fields.add_uint64(perfetto::Event::kTrackUuid, track);
}

}  // namespace gangway::trace_internal

#include "trace_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <protozero/pbf_message.hpp>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "errors.h"
#include "perfetto_fields.h"
#include "text.h"

namespace gangway {
namespace {

namespace pf = perfetto;
using protozero::pbf_message;
using protozero::tag_and_type;
using Ending = TraceDigest::Ending;

constexpr auto kVarint = protozero::pbf_wire_type::varint;
constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;
constexpr uint64_t kLargestPacket = uint64_t{1} << 20;  // Gangway's stay under 100 KiB.
constexpr size_t kDeepestPhase = 8;
constexpr size_t kMostPhases = 256;
constexpr size_t kNoPhase = SIZE_MAX;

std::string_view GetText(protozero::pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

struct Annotation {
  std::string_view name;
  std::string_view text;
  uint64_t number = 0;
};

struct Event {
  uint64_t type = 0;
  uint64_t track = 0;
  std::string_view category;
  std::string_view name;
  std::vector<Annotation> annotations;

  Annotation operator[](std::string_view key) const {
    const auto found = std::ranges::find(annotations, key, &Annotation::name);
    return found != annotations.end() ? *found : Annotation();
  }
};

Annotation ParseAnnotation(pbf_message<pf::Annotation> message) {
  Annotation annotation;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(pf::Annotation::kName, kBytes): annotation.name = GetText(message); break;
      case tag_and_type(pf::Annotation::kString, kBytes): annotation.text = GetText(message); break;
      case tag_and_type(pf::Annotation::kBool, kVarint):
      case tag_and_type(pf::Annotation::kUnsigned, kVarint):
        annotation.number = message.get_uint64();
        break;
      default: message.skip();
    }
  }
  return annotation;
}

Event ParseEvent(pbf_message<pf::Event> message) {
  Event event;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(pf::Event::kType, kVarint): event.type = message.get_uint64(); break;
      case tag_and_type(pf::Event::kTrackUuid, kVarint): event.track = message.get_uint64(); break;
      case tag_and_type(pf::Event::kCategory, kBytes): event.category = GetText(message); break;
      case tag_and_type(pf::Event::kName, kBytes): event.name = GetText(message); break;
      case tag_and_type(pf::Event::kAnnotation, kBytes):
        event.annotations.push_back(ParseAnnotation(message.get_message()));
        break;
      default: message.skip();
    }
  }
  return event;
}

class Digester {
 public:
  // Throws protozero::exception if the packet is malformed.
  void AddPacket(pbf_message<pf::Packet> packet) {
    uint64_t time = 0;
    std::optional<Event> event;
    while (packet.next()) {
      switch (packet.tag_and_type()) {
        case tag_and_type(pf::Packet::kTimestamp, kVarint): time = packet.get_uint64(); break;
        case tag_and_type(pf::Packet::kTrackEvent, kBytes):
          event = ParseEvent(packet.get_message());
          break;
        case tag_and_type(pf::Packet::kTrackDescriptor, kBytes):
          AddTrack(packet.get_message());
          break;
        default: packet.skip();
      }
    }
    ended_ = false;
    if (event) AddEvent(*event, time);
  }

  TraceDigest& digest() { return digest_; }
  std::optional<uint64_t> version() const { return version_; }
  bool ended() const { return ended_; }

 private:
  struct OpenSlice {
    uint64_t start;
    size_t phase;
    size_t phase_depth;
  };

  void AddTrack(pbf_message<pf::Track> track) {
    uint64_t uuid = 0;
    bool is_thread = false;
    while (track.next()) {
      if (track.tag_and_type() == tag_and_type(pf::Track::kUuid, kVarint)) {
        uuid = track.get_uint64();
      } else if (track.tag_and_type() == tag_and_type(pf::Track::kProcess, kBytes)) {
        pbf_message<pf::Process> process = track.get_message();
        if (process.next(pf::Process::kName, kBytes)) digest_.process = GetText(process);
      } else {
        is_thread |= track.tag() == pf::Track::kThread;
        track.skip();
      }
    }
    if (is_thread && open_slices_.try_emplace(uuid).second) ++digest_.threads;
  }

  void AddEvent(const Event& event, uint64_t time) {
    digest_.last_time = std::max(digest_.last_time, time);
    if (event.type == pf::kInstant) return AddMark(event, time);
    const auto track = open_slices_.find(event.track);
    if (track == open_slices_.end()) return;
    std::vector<OpenSlice>& open = track->second;
    if (event.type == pf::kSliceBegin) {
      ++digest_.slices;
      open.push_back(BeginSlice(open.empty() ? nullptr : &open.back(), event.name, time));
    } else if (event.type == pf::kSliceEnd && !open.empty()) {
      const OpenSlice& slice = open.back();
      if (slice.phase != kNoPhase && time >= slice.start && event["unfinished"].number == 0) {
        digest_.phases[slice.phase].durations.push_back(time - slice.start);
      }
      open.pop_back();
    }
  }

  OpenSlice BeginSlice(const OpenSlice* parent, std::string_view name, uint64_t time) {
    if (parent != nullptr && parent->phase != kNoPhase && parent->phase_depth < kDeepestPhase) {
      return {time, ChildPhase(parent->phase, name), parent->phase_depth + 1};
    }
    if (name != "Thread::Attach") return {time, kNoPhase, 0};
    if (digest_.phases.empty()) digest_.phases.push_back({std::string(name)});
    return {time, 0, 0};
  }

  size_t ChildPhase(size_t parent, std::string_view name) {
    std::vector<StartUpPhase>& phases = digest_.phases;
    for (const size_t child : phases[parent].children) {
      if (phases[child].name == name) return child;
    }
    if (phases.size() == kMostPhases) return kNoPhase;
    phases[parent].children.push_back(phases.size());
    phases.push_back({std::string(name)});
    return phases.size() - 1;
  }

  void AddMark(const Event& mark, uint64_t time) {
    if (mark.category == trace_marks::kStart && !version_) {
      version_ = mark["version"].number;
      digest_.first_time = time;
    } else if (mark.category == trace_marks::kEnd) {
      ended_ = true;
    } else if (mark.category == trace_marks::kLost) {
      digest_.lost_events += mark["count"].number;
    } else if (mark.category == trace_marks::kFrame) {
      AddFrame(mark);
    } else if (mark.category == trace_marks::kLate) {
      AddLateThread(mark);
    }
  }

  void AddFrame(const Event& mark) {
    FrameSeries& series = digest_.frames[std::string(mark.name)];
    series.durations.push_back(mark["duration_ns"].number);
    series.waits.push_back(mark["wait_ns"].number);
    series.smallest_budget = std::min(series.smallest_budget, mark["budget_ns"].number);
    series.largest_budget = std::max(series.largest_budget, mark["budget_ns"].number);
    const uint64_t jank = mark["jank"].number;
    series.late += jank != pf::kJankNone;
    series.late_by_thread += (jank & pf::kJankAppDeadline) != 0;
    series.late_by_work += (jank & pf::kJankCompositorCpuDeadline) != 0;
    series.late_by_unknown += (jank & pf::kJankUnknown) != 0;
  }

  void AddLateThread(const Event& mark) {
    if ((mark["jank"].number & pf::kJankAppDeadline) == 0) return;
    const std::string thread(mark["thread"].text);
    const std::string native(mark["native"].text);
    const bool by_native = !native.empty() && mark["in_native_from_start"].number != 0;
    Delays& delays =
        by_native ? digest_.delays_by_native[native] : digest_.delays_outside_natives[thread];
    const uint64_t wait = mark["wait_ns"].number;
    // The marks of one frame are together in the file.
    if (std::exchange(delays.last_token, mark["token"].number) != mark["token"].number) {
      ++delays.frames;
      delays.last_wait = 0;
    }
    if (wait > delays.last_wait) delays.total += wait - std::exchange(delays.last_wait, wait);
    if (wait > delays.longest) {
      delays.longest = wait;
      delays.thread = thread;
    }
  }

  TraceDigest digest_;
  std::optional<uint64_t> version_;
  bool ended_ = false;
  std::unordered_map<uint64_t, std::vector<OpenSlice>> open_slices_;
};

// Splits a file into packets, with one in memory at a time.
class PacketStream {
 public:
  explicit PacketStream(std::FILE* file) : file_(file) {}

  // The next packet, or nothing, and then ending() says why.
  const std::string* Next() {
    const int tag = ReadByte();
    if (tag == EOF) return Stop(Ending::kWhole);
    if (tag != static_cast<int>(tag_and_type(pf::Trace::kPacket, kBytes))) {
      return Stop(Ending::kDamaged);
    }
    uint64_t size = 0;
    for (int shift = 0, byte = 0x80; (byte & 0x80) != 0; shift += 7) {
      byte = ReadByte();
      if (byte == EOF) return Stop(Ending::kCutOff);
      size |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (size > kLargestPacket || shift > 28) return Stop(Ending::kDamaged);
    }
    packet_.resize(size);
    if (std::fread(packet_.data(), 1, size, file_) != size) return Stop(Ending::kCutOff);
    position_ += size;
    return &packet_;
  }

  Ending ending() const { return ending_; }
  uint64_t position() const { return position_; }

 private:
  int ReadByte() {
    ++position_;
    return getc_unlocked(file_);
  }
  const std::string* Stop(Ending ending) {
    ending_ = ending;
    return nullptr;
  }

  std::FILE* const file_;
  std::string packet_;
  uint64_t position_ = 0;
  Ending ending_ = Ending::kWhole;
};

Ending ReadPackets(std::FILE* file, Digester& digester) {
  PacketStream stream(file);
  while (const std::string* packet = stream.Next()) {
    try {
      digester.AddPacket(pbf_message<pf::Packet>(*packet));
    } catch (const protozero::exception&) {
      return Ending::kDamaged;
    }
    digester.digest().bytes_read = stream.position();
    // The first mark comes within a few packets, so a large file of another kind is refused soon.
    if (!digester.version() && stream.position() > kLargestPacket) return Ending::kDamaged;
  }
  const bool lacks_its_end = stream.ending() == Ending::kWhole && !digester.ended();
  return lacks_its_end ? Ending::kCutOff : stream.ending();
}

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

Result<TraceDigest> ReadTrace(const std::string& path) {
  const std::string cannot_read = "cannot read " + Quoted(path);
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (file == nullptr) return ErrnoError(cannot_read, errno);
  Digester digester;
  const Ending ending = ReadPackets(file.get(), digester);
  if (std::ferror(file.get()) != 0) return ErrnoError(cannot_read, errno);
  if (!digester.version()) {
    return Error{Quoted(path) + " is not a Gangway trace" +
                 (ending == Ending::kCutOff ? ", or is cut off before its first event" : "")};
  }
  if (*digester.version() != trace_marks::kVersion) {
    return Error{Quoted(path) + " is a trace of version " + std::to_string(*digester.version()) +
                 ", and this Gangway reads version " + std::to_string(trace_marks::kVersion)};
  }
  digester.digest().ending = ending;
  return std::move(digester.digest());
}

}  // namespace gangway

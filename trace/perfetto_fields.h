// The parts of Perfetto's trace format that Gangway uses, and the names that it gives its own
// events there.
#pragma once

#include <cstdint>
#include <string_view>

namespace gangway::perfetto {

enum class Trace : uint32_t { kPacket = 1 };

enum class Packet : uint32_t {
  kTimestamp = 8,  // On CLOCK_BOOTTIME, which is Perfetto's default.
  kSequenceId = 10,
  kTrackEvent = 11,
  kSequenceFlags = 13,
  kTrackDescriptor = 60,
  kFrameTimelineEvent = 76,
};
inline constexpr uint32_t kIncrementalStateCleared = 1;

enum class Track : uint32_t { kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParentUuid = 5 };
enum class Process : uint32_t { kPid = 1, kName = 6 };
enum class Thread : uint32_t { kPid = 1, kTid = 2, kName = 5 };

enum class Event : uint32_t {
  kAnnotation = 4,
  kType = 9,
  kTrackUuid = 11,
  kCategory = 22,
  kName = 23,
};
enum EventType : int32_t { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3 };

enum class Annotation : uint32_t {
  kBool = 2,
  kUnsigned = 3,
  kSigned = 4,
  kDouble = 5,
  kString = 6,
  kPointer = 7,
  kName = 10,
};

enum class Timeline : uint32_t {
  kExpectedDisplay = 1,
  kActualDisplay = 2,
  kExpectedSurface = 3,
  kActualSurface = 4,
  kEnd = 5,
};
enum class Display : uint32_t {
  kCookie = 1,
  kToken = 2,
  kPid = 3,
  kPresentType = 4,
  kOnTimeFinish = 5,
  kGpuComposition = 6,
  kJankType = 7,
  kPredictionType = 8,
};
enum class Surface : uint32_t {
  kCookie = 1,
  kToken = 2,
  kDisplayToken = 3,
  kPid = 4,
  kLayerName = 5,
  kPresentType = 6,
  kOnTimeFinish = 7,
  kGpuComposition = 8,
  kJankType = 9,
  kPredictionType = 10,
};
enum class FrameEnd : uint32_t { kCookie = 1 };

enum PresentType : int32_t { kPresentOnTime = 1, kPresentLate = 2 };
inline constexpr int32_t kPredictionValid = 1;

// Bits of a frame's jank type.
inline constexpr int32_t kJankNone = 1;
inline constexpr int32_t kJankPredictionError = 4;
inline constexpr int32_t kJankCompositorCpuDeadline = 16;
inline constexpr int32_t kJankAppDeadline = 64;
inline constexpr int32_t kJankUnknown = 256;

}  // namespace gangway::perfetto

// Instant events that carry what Perfetto's own messages have no field for. The summary reads
// them.
namespace gangway::trace_marks {

inline constexpr uint64_t kVersion = 1;

inline constexpr std::string_view kStart = "gangway.start";
inline constexpr std::string_view kEnd = "gangway.end";
inline constexpr std::string_view kLost = "gangway.lost";
inline constexpr std::string_view kFrame = "gangway.frame";
inline constexpr std::string_view kLate = "gangway.late";

}  // namespace gangway::trace_marks

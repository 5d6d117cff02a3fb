#include "frame_timeline.h"

#include <protozero/pbf_builder.hpp>

namespace gangway::trace_internal {
namespace {

namespace pf = perfetto;
using protozero::pbf_builder;

// Display and surface frames have the same fields under different numbers.
template <typename Field>
void AddVerdict(pbf_builder<Field>& frame, int32_t jank) {
  const bool on_time = jank == pf::kJankNone;
  frame.add_enum(Field::kPresentType, on_time ? pf::kPresentOnTime : pf::kPresentLate);
  frame.add_bool(Field::kOnTimeFinish, on_time);
  frame.add_bool(Field::kGpuComposition, false);
  frame.add_int32(Field::kJankType, jank);
  frame.add_enum(Field::kPredictionType, pf::kPredictionValid);
}

// Perfetto draws a display frame green unless one of the compositor's own bits is set. Of those,
// a prediction error says no more than that the frame did not end when it was expected to.
int32_t DisplayJank(const FrameRecord& frame) {
  const int32_t jank = Jank(frame);
  const bool looks_right = jank == pf::kJankNone || (jank & pf::kJankCompositorCpuDeadline) != 0;
  return looks_right ? jank : jank | pf::kJankPredictionError;
}

}  // namespace

// Perfetto links a display frame only to the surface frames that it has already seen, and keeps
// the file's order among equal times, so those go first. It also keeps just one expected surface
// frame for a token, so each thread has its own.
void FrameTimeline::Add(const FrameRecord& frame) {
  const int64_t display_token = ++last_token_;
  for (const ThreadRecord& thread : frame.threads) {
    const int64_t token = ++last_token_;
    for (const bool actual : {false, true}) {
      AddSurfaceFrame(frame, thread, display_token, actual, token);
      EndLastFrame(frame.start + (actual ? thread.wait : frame.budget));
    }
  }
  for (const bool actual : {false, true}) {
    AddDisplayFrame(frame, display_token, actual);
    EndLastFrame(frame.start + (actual ? frame.duration : frame.budget));
  }
  AddMarks(frame, display_token);
}

void FrameTimeline::AddSurfaceFrame(const FrameRecord& frame, const ThreadRecord& thread,
                                    int64_t display_token, bool actual, int64_t token) {
  Packet packet(out_, frame.start);
  pbf_builder<pf::Timeline> event(*packet, pf::Packet::kFrameTimelineEvent);
  pbf_builder<pf::Surface> surface(
      event, actual ? pf::Timeline::kActualSurface : pf::Timeline::kExpectedSurface);
  surface.add_int64(pf::Surface::kCookie, ++last_cookie_);
  surface.add_int64(pf::Surface::kToken, token);
  surface.add_int64(pf::Surface::kDisplayToken, display_token);
  surface.add_int32(pf::Surface::kPid, out_.pid());
  const char* link = thread.native.empty() ? "" : thread.in_native_from_start ? " in " : " before ";
  AddText(surface, pf::Surface::kLayerName, {thread.name, link, thread.native});
  if (actual) AddVerdict(surface, Jank(frame, thread));
}

void FrameTimeline::AddDisplayFrame(const FrameRecord& frame, int64_t token, bool actual) {
  Packet packet(out_, frame.start);
  pbf_builder<pf::Timeline> event(*packet, pf::Packet::kFrameTimelineEvent);
  pbf_builder<pf::Display> display(
      event, actual ? pf::Timeline::kActualDisplay : pf::Timeline::kExpectedDisplay);
  display.add_int64(pf::Display::kCookie, ++last_cookie_);
  display.add_int64(pf::Display::kToken, token);
  display.add_int32(pf::Display::kPid, out_.pid());
  if (actual) AddVerdict(display, DisplayJank(frame));
}

void FrameTimeline::EndLastFrame(uint64_t time) {
  Packet packet(out_, time);
  pbf_builder<pf::Timeline> event(*packet, pf::Packet::kFrameTimelineEvent);
  pbf_builder<pf::FrameEnd> end(event, pf::Timeline::kEnd);
  end.add_int64(pf::FrameEnd::kCookie, last_cookie_);
}

void FrameTimeline::AddMarks(const FrameRecord& frame, int64_t token) {
  out_.AddMark(
      trace_marks::kFrame, frame.name, frame.start,
      {NumberAnnotation("token", token), NumberAnnotation("budget_ns", frame.budget),
       NumberAnnotation("duration_ns", frame.duration),
       NumberAnnotation("wait_ns", LongestWait(frame)), NumberAnnotation("jank", Jank(frame))});
  for (const ThreadRecord& thread : frame.threads) {
    const int32_t jank = Jank(frame, thread);
    if (jank == pf::kJankNone) continue;
    out_.AddMark(trace_marks::kLate, "Late thread", frame.start + thread.wait,
                 {NumberAnnotation("token", token), TextAnnotation("thread", thread.name),
                  TextAnnotation("native", thread.native),
                  FlagAnnotation("in_native_from_start", thread.in_native_from_start),
                  NumberAnnotation("wait_ns", thread.wait), NumberAnnotation("own_ns", thread.own),
                  NumberAnnotation("jank", jank)});
  }
}

}  // namespace gangway::trace_internal

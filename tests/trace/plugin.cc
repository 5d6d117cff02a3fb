// A library with its own copy of gangway-trace, which leaves a trace running.
#include "gangway/trace.h"

extern "C" [[gnu::visibility("default")]] bool Trace(const char* path) {
  gangway::SetTraceThreadName("plugged in");
  const bool started = static_cast<bool>(gangway::StartTrace({.path = path}));
  const gangway::ScopedTrace trace("in the plugin");
  return started;
}

// The lines of Options::on_jni_call.
#pragma once

#include <span>
#include <string>

#include "jni_value.h"

namespace gangway::host {

class HostThread;

// One call. Its arguments are described at once, since it may delete them, and the line is given
// out at its end. The thread may be in either state. If memory runs out, the line is lost.
class LoggedCall {
 public:
  LoggedCall(HostThread& thread, const char* function, std::span<const JniValue> arguments);

  void End(const JniValue& result);

 private:
  template <typename Write>
  void Extend(Write write);

  HostThread& thread_;
  bool is_on_;
  bool had_exception_ = false;
  std::string line_;
};

}  // namespace gangway::host

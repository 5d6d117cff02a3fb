#pragma once

#include <mutex>
#include <string>
#include <vector>

#include <gangway/method.h>

#include "class_info.h"
#include "method_selector.h"

namespace gangway::hotspot {

struct Patterns {
  std::vector<std::string> normal, fast, critical, exclude;
};

// What becomes of one native method.
struct Choice {
  // For a method that HotSpot would call with arguments that its native does not expect.
  static Choice Barred(const Method& method, const std::string& why) {
    return {method, why + ", so it cannot be called", /*is_fault=*/true, /*is_barred=*/true};
  }

  bool needs_agent() const { return why_left.empty() || is_barred || is_annotated; }

  Method method;           // It is critical only if it can be.
  std::string why_left;    // Empty if the method gets a stub.
  bool is_fault = false;   // The user asked for what cannot be.
  bool is_barred = false;  // A call throws UnsatisfiedLinkError.
  // @CriticalNative says that no function of the method takes a JNIEnv, whatever its name. A
  // pattern says that only of a JavaCritical_ one.
  bool is_annotated = false;
};

// Says why the method cannot be critical, if it cannot.
Result<Shape> CriticalShape(Method method);

// Applies annotations and patterns. It is thread-safe.
class Chooser {
 public:
  Status Use(const Patterns& patterns);

  Choice Choose(Method method, const MemberInfo& native);

  // Those that select, and that no method has matched so far.
  std::vector<std::string> UnmatchedPatterns();

 private:
  struct Rule {
    std::string pattern;
    MethodSelector selector;
    bool has_matched = false;
  };
  using Rules = std::vector<Rule>;

  static bool Matches(Rules& rules, const Method& method);

  std::mutex mutex_;
  Rules normal_, fast_, critical_, exclude_;
};

}  // namespace gangway::hotspot

#pragma once

#include <mutex>
#include <string>
#include <vector>

#include <gangway/method.h>
#include <gangway/result.h>

#include "class_info.h"
#include "method_selector.h"

namespace gangway::hotspot {

struct Patterns {
  std::vector<std::string> normal, fast, critical, exclude;
};

// What becomes of one native method.
struct Choice {
  // It is critical only if it can be. If it is, its native takes no JNIEnv, whoever calls it.
  Method method;
  std::string why_left;   // Empty if the method gets a stub.
  bool is_fault = false;  // The native may not expect what HotSpot will pass it.
};

// Applies annotations and patterns. It is thread-safe.
class Chooser {
 public:
  Status Use(const Patterns& patterns);

  Choice Choose(const std::string& class_name, const MemberInfo& native);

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

// Thousands of shapes have only dozens of tails, and a tail is most of a stub's code. So each is
// assembled once, and copied after that.
#pragma once

#include <unordered_map>

#include <gangway/code_blob.h>

#include "plan/call_frame.h"

namespace gangway {

class TailMemo {
 public:
  // How much of each of a blob's lists a head takes.
  struct HeadSize {
    uint32_t code;
    size_t unwind;
    size_t safepoints;
  };
  static HeadSize SizeOf(const CodeBlob& head) {
    return {static_cast<uint32_t>(head.code.size()), head.unwind.size(), head.safepoints.size()};
  }

  const CodeBlob* Find(const CallFrame& frame) const;
  void Add(const CallFrame& frame, const CodeBlob& stub, const HeadSize& head);
  static void Join(CodeBlob& head, const CodeBlob& tail);

 private:
  struct Hash {
    size_t operator()(const CallFrame& frame) const;
  };

  std::unordered_map<CallFrame, CodeBlob, Hash> tails_;  // Their offsets count from their start.
};

}  // namespace gangway

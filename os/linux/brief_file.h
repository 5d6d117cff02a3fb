#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "this_thread.h"

namespace gangway::os {

// A file that is open only within one call of ours, so that the program cannot close it and put its
// own in its place between calls. It never has the number of a standard stream, which others would
// write to, and the thread is not cancelled while it is open. Failures leave their cause in errno.
class BriefFile {
 public:
  // `open` returns a descriptor, or -1.
  template <typename Open>
  explicit BriefFile(Open open) {
    const Plugs plugs;
    descriptor_ = AboveStreams(open());
  }
  BriefFile(BriefFile&&) = delete;
  ~BriefFile();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  // Past the process's limit on file sizes these fail, where the kernel would send a fatal signal.
  bool Append(std::span<const std::byte> bytes) const;
  bool Allocate(size_t size) const;

 private:
  // Occupies those of descriptors 0, 1 and 2 that are closed. Reads and writes still fail on them.
  class Plugs {
   public:
    Plugs();
    Plugs(Plugs&&) = delete;
    ~Plugs();

   private:
    std::array<bool, 3> is_ours_{};
  };

  // Another thread may have had a plug in, and pulled it since.
  static int AboveStreams(int descriptor);

  NoCancellation no_cancellation_;
  int descriptor_ = -1;
};

}  // namespace gangway::os

// One run's measurements, and the JSON file that keeps them. scripts/bench has the same format.
#pragma once

#include <string>

#include "timer.h"

namespace gangway::bench {

struct Run {
  // With no times yet.
  static Run OnThisMachine();
  static Run Load(const std::string& path);
  std::string ToJson() const;

  std::string machine;
  std::string date;
  std::string architecture;
  // What each case's `/stub` ran, and its `/after`, if it has one.
  std::string before;
  std::string after;
  Samples times;
};

}  // namespace gangway::bench

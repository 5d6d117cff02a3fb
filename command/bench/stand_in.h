// Just enough of any profile's runtime for calls that take no slow path.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <gangway/code_cache.h>
#include <gangway/method_table.h>

#include "memory_plan.h"

namespace gangway::bench {

// What a call is made with.
struct Actors {
  void* thread;
  const void* method;
  void* object;  // The receiver, and each reference argument.
};

class StandIn {
 public:
  // Throws the cause if the profile is faulty, or cannot be stood in for.
  explicit StandIn(const Profile& profile);

  // Its profile's absolute addresses are moved into this stand-in, and its segment is a free one.
  const Generator& generator() const { return generator_; }
  Actors actors() const;

  // Gets the calling thread ready for calls that lead to `native`.
  void Enter(gangway_code native, const Shape& shape) const;

 private:
  Spot Find(const FieldPath& path, const std::string& user);
  Spot Find(LayoutField field) { return Find(generator_.layout().Find(field), Name(field)); }
  Spot StartOf(const FieldPath& path);
  void PlanPointers();
  void PlanEntryPoints();
  void PlanNumbers();
  void PlanStores(const StubSteps& steps, const std::string& key);
  void PlanValue(FieldPath value, const std::string& user);
  void MakePollFunctions();
  Profile Relocated() const;

  Generator generator_;
  MemoryPlan memory_;
  const Spot thread_ = memory_.NewRecord();
  const Spot method_ = memory_.NewRecord();
  const Spot object_ = memory_.NewRecord();
  const Spot handle_ = memory_.NewRecord();
  std::map<int64_t, Spot> globals_;  // By the profile's address, rounded down to 8.
  std::map<LayoutField, Spot> fields_;
  std::vector<Code> functions_;
};

}  // namespace gangway::bench

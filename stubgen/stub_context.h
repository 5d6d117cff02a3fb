#pragma once

#include <atomic>
#include <memory>

#include <gangway/method.h>
#include <gangway/profile.h>

#include "backends.h"
#include "convention.h"

namespace gangway {

struct Workbench;

// Holds a generator's workbenches between stubs. A thread that finds none free makes another, and
// nobody waits.
class SpareWorkbenches {
 public:
  using Loan = std::unique_ptr<Workbench, SpareWorkbenches&>;

  ~SpareWorkbenches();

  Loan Borrow(AssemblerFactory backend, const NativeAbi& abi);
  void operator()(Workbench* bench);

 private:
  std::array<std::atomic<Workbench*>, 4> spares_{};
};

// A checked profile, narrowed to one target.
struct StubContext {
  static Result<std::shared_ptr<const StubContext>> Create(const Profile& profile, Target target,
                                                           AssemblerFactory backend);

  StubContext(Profile checked, Target for_target, AssemblerFactory with_backend);
  // `entry` points into `profile`.
  StubContext(StubContext&&) = delete;

  // Under a profile that asks for nothing around a call, every C function is critical.
  Shape Describe(const Shape& shape) const;
  bool asks_nothing(const Shape& call) const;
  Error Lacks(const std::string& what) const;
  Error CannotEncode() const;

  Target target() const { return abi.c.target; }
  const Policy& policy() const { return profile.policy; }
  bool Has(LayoutField field) const { return (fields >> static_cast<int>(field) & 1) != 0; }
  bool calls_leave() const {
    return Has(LayoutField::kSuspend) &&
           (policy().local_frames == LocalFrames::kLazy || policy().hooks);
  }
  bool passes_raw() const { return policy().references == ReferenceForm::kRaw; }
  // Whether the frame has a copy of a static method's class, and whether that needs a barrier.
  bool RootsClass(const Shape& call) const { return policy().class_root && call.passes_class(); }
  bool GuardsClass(const Shape& call) const {
    return call.passes_class() && Has(LayoutField::kReadBarrier);
  }
  bool PassesToken(const Shape& call) const {
    return call.is_normal() && policy().transition == Transition::kToken;
  }
  // With no `saved_errno`, errno stays where it is, and is put back after any calls to the runtime.
  bool CopiesErrno(const Modifiers& call) const {
    return call.captures_errno && Has(LayoutField::kSavedErrno);
  }
  bool RestoresErrno(const Modifiers& call) const {
    return call.captures_errno && !Has(LayoutField::kSavedErrno) && call.kind != Kind::kCritical;
  }
  // Whether a receiver's handle leads to the method, whose slot is just above the first root.
  bool receiver_leads_to_method() const {
    return !passes_raw() && policy().roots == RootHome::kFrame;
  }
  bool has_frame_records() const { return policy().frame_records || abi.needs_frame_records; }
  Linkage linkage() const {
    return {has_frame_records(), policy().sign_returns && abi.isa().signs_returns};
  }
  SpareWorkbenches::Loan BorrowWorkbench() const { return spare.Borrow(backend, abi); }

  const Profile profile;
  const NativeAbi& abi;
  const AssemblerFactory backend;
  const Layout& layout;
  const uint64_t fields;                      // A bit for each that the layout has.
  const RegisterConvention* const registers;  // Null unless the entry is `registers`.
  const Convention entry;
  const bool publishes_frame;  // By `top_frame`, or by a step.
  // Raw references need no slots, unless something could look at them there.
  const bool stores_roots;
  mutable SpareWorkbenches spare;
};

}  // namespace gangway

// A generic downcall from its entry until the native's result has left its registers.
#pragma once

#include "downcall/approach.h"
#include "downcall_plan.h"

namespace gangway {

class GenericHead final : public Approach {
 public:
  GenericHead(Workbench& bench, const StubContext& context, const GenericPlan& plan,
              const CallSides& sides, const GenericRequest& request)
      : Approach(bench, context, plan.frame),
        plan_(plan),
        generic_(plan.generic),
        caller_(sides.runtime),
        convention_(*sides.native.convention),
        request_(request) {}

  void EmitCall();
  void KeepResultRegisters() { Keep(ImageAt({}).CoreResults()); }
  void MoveResult();

 private:
  bool IsArray() const { return context_.profile.entry == Entry::kArray; }
  bool MayPop() const {
    return convention_.result_address_use == ResultAddressUse::kReturnsAndPops;
  }
  RegisterImage ImageAt(Register image) const {
    return {masm_, generic_, convention_, Location::At(image, 0)};
  }

  void BangStack();
  void BuildFrame();
  void AimResult(Location given);
  void ReadTable(Register method);
  void MoveArguments();
  void FindObject();
  void PassContext(const RegisterImage& image);
  void LoadRegisters();
  void CallNative();
  void MoveAnyResult();

  // They wait in the image, but the runtime's own stack arguments would overwrite the native's.
  void SaveArguments() override { CopyOverlapped(slots_.arguments, masm_.Bottom()); }
  void RestoreArguments() override { CopyOverlapped(masm_.Bottom(), slots_.arguments); }
  void CopyOverlapped(Location to, Location from);

  const GenericPlan& plan_;
  const GenericFrame& generic_;
  const RuntimeSide& caller_;
  const Convention& convention_;
  const GenericRequest& request_;
};

}  // namespace gangway

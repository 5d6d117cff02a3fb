// Takes a downcall's result from where the native leaves it to where the caller wants it.
#pragma once

#include "frame_assembler.h"

namespace gangway {

class ResultMover : public FrameAssembler {
 public:
  using FrameAssembler::FrameAssembler;

 protected:
  // A generic stub has moved it to memory before the tail starts.
  bool HasMovedResult() const { return frame_.generic && result_.block_size; }
  ResultState RawResultState() const;
  void KeepNativeResult();
  void NormalizeResult();
  void ParkResult();
  void UnparkResult();
  void ConvertResult(bool from_slot);
  void StoreResult();
  void ReturnBesideStoredResult();
  void ZeroResultSlot();
  void ReturnZero();
  // Moves a result that is ready for the caller from where a C function returns it.
  void ReturnCResult();

  const ResultRoute& result_ = frame_.result;

 private:
  bool IsNarrowInteger() const;
  bool StoresResultLast() const;
  Scalar ResultScalar(bool decoded) const;
  Value CallersResult() const;
  Value ResultInSlot(bool decoded) const;
  Value NativeResult(bool decoded) const;
  void ConvertScalar(const Value& from);
  void ConvertBlock(bool from_slot);
};

}  // namespace gangway

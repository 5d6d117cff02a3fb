// Unions, bit fields, arrays, packing and alignment, as ctypes, Ruby and PHP describe them.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <span>

#include "described.h"
#include "library.h"

namespace {

class DescribedTrial {
 public:
  DescribedTrial(const Library& library, const DescribedCase& native, int flip = 0)
      : library_(library), native_(native), call_(library, "viidp") {
    call_.result = call_.arguments[1] = native.type;
    native.mark(mask_);
    for (size_t i = 0; i < native.type->size; ++i) {
      given_[i] = (1 + i % 50) ^ flip;
      described_result[i] = (51 + i % 50) ^ flip;
    }
  }

  bool Calls() {
    int a = 1;
    double b = 2;
    long c = 3;
    void* arguments[] = {&a, given_, &b, &c};
    return Delivers([&] { FFI(library_, call)(&call_.cif, native_.native, result_, arguments); });
  }

  bool IsCalledBack() {
    const auto record = [](ffi_cif* cif, void* result, void** arguments, void* /*data*/) {
      if (*static_cast<int*>(arguments[0]) == 1 && *static_cast<double*>(arguments[2]) == 2 &&
          *static_cast<long*>(arguments[3]) == 3) {
        std::memcpy(described_seen, arguments[1], cif->rtype->size);
      }
      std::memcpy(result, described_result, cif->rtype->size);
    };
    return Delivers([&] {
      native_.caller(Closure(library_, call_.cif, record, nullptr).As(), result_, given_);
    });
  }

  bool IsPrepared() { return call_.Prepare() == FFI_OK; }

 private:
  bool Delivers(const std::function<void()>& call) {
    if (!IsPrepared()) return false;
    std::memset(described_seen, 0, sizeof(described_seen));
    call();
    int wrong = result_[native_.type->size];
    for (size_t i = 0; i < native_.type->size; ++i) {
      wrong |= ((described_seen[i] ^ given_[i]) | (result_[i] ^ described_result[i])) & mask_[i];
    }
    return wrong == 0;
  }

  const Library& library_;
  const DescribedCase& native_;
  Call call_;
  alignas(16) unsigned char mask_[kLargestDescribed]{};
  alignas(16) unsigned char given_[kLargestDescribed]{};
  alignas(16) unsigned char result_[kLargestDescribed]{};
};

TEST(Descriptions, GoAsInCIfTheyAreSettledOrLibffiIsRight) {
  size_t judged = 0;
  for (const DescribedCase& native : std::span(described_cases, described_case_count)) {
    SCOPED_TRACE(native.declaration);
    EXPECT_TRUE(DescribedTrial(Adapter(), native).IsPrepared());
    // With every bit both ways, so that no stale register makes it seem so.
    const auto libffi_is_right = [&] {
      return std::ranges::all_of(std::array{0xff, 0}, [&](int flip) {
        return DescribedTrial(Libffi(), native, flip).Calls() &&
               DescribedTrial(Libffi(), native, flip).IsCalledBack();
      });
    };
    if (!native.is_settled && !HoldsInAChild(libffi_is_right)) continue;
    EXPECT_TRUE(DescribedTrial(Adapter(), native).Calls());
    EXPECT_TRUE(DescribedTrial(Adapter(), native).IsCalledBack());
    ++judged;
  }
  EXPECT_GT(judged, described_case_count * 3 / 4);
}

}  // namespace

// Seeded signatures cross between compiled code, the adapter and libffi.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <random>
#include <span>

#include "library.h"
#include "natives.h"

namespace {

using Bytes = unsigned char;

// Calls visit(scalar, offset), with the offsets that libffi gives.
void ForEachScalar(ffi_type* type, size_t at, const std::function<void(ffi_type*, size_t)>& visit) {
  if (type->type == FFI_TYPE_COMPLEX) {
    for (const size_t part : {size_t{0}, type->size / 2}) visit(type->elements[0], at + part);
  } else if (type->type == FFI_TYPE_STRUCT) {
    size_t offsets[8];
    ASSERT_EQ(FFI(Libffi(), get_struct_offsets)(FFI_DEFAULT_ABI, type, offsets), FFI_OK);
    for (int i = 0; type->elements[i]; ++i)
      ForEachScalar(type->elements[i], at + offsets[i], visit);
  } else if (type->type != FFI_TYPE_VOID) {
    visit(type, at);
  }
}

bool IsLongDouble(const ffi_type* type) { return type->size > 8; }

bool HaveSameValue(ffi_type* type, const Bytes* a, const Bytes* b) {
  bool same = true;
  ForEachScalar(type, 0, [&](ffi_type* scalar, size_t at) {
    const bool is_x87 = IsLongDouble(scalar) && std::numeric_limits<long double>::digits == 64;
    same &= std::memcmp(a + at, b + at, is_x87 ? 10 : scalar->size) == 0;
  });
  return same;
}

void Record(ffi_cif* cif, void* result, void** arguments, void* /*data*/) {
  for (unsigned i = 0; i < cif->nargs; ++i) {
    std::memcpy(exchange.seen[i], arguments[i], cif->arg_types[i]->size);
  }
  std::memcpy(result, exchange.result, cif->rtype->size);
}

class Trial {
 public:
  explicit Trial(const NativeCase& native)
      : ours(Adapter(), native.types), theirs(Libffi(), native.types) {}

  // Whether `call(result, arguments)` delivers new random values both ways.
  bool Delivers(const std::function<void(void*, void**)>& call) {
    void* pointers[kMostArguments];
    for (size_t i = 0; i < theirs.arguments.size(); ++i) {
      Fill(theirs.arguments[i], given_[i]);
      pointers[i] = given_[i];
    }
    Fill(theirs.result, exchange.result);
    std::memset(exchange.seen, 0xa5, sizeof(exchange.seen));
    std::memset(result_, 0xa5, sizeof(result_));
    call(result_, pointers);
    bool same = HaveSameValue(theirs.result, exchange.result, result_);
    for (size_t i = 0; i < theirs.arguments.size(); ++i) {
      same &= HaveSameValue(theirs.arguments[i], given_[i], exchange.seen[i]);
    }
    return same && result_[ResultSize()] == 0xa5;
  }

  bool Delivers(const Library& library, ffi_cif& cif, void (*function)()) {
    return Delivers([&](void* r, void** a) { FFI(library, call)(&cif, function, r, a); });
  }

  Call ours;
  Call theirs;

 private:
  // The most that a call may store.
  size_t ResultSize() const {
    const ffi_type& type = *theirs.result;
    if (type.type == FFI_TYPE_VOID) return 0;
    return type.type == FFI_TYPE_STRUCT ? type.size : std::max(type.size, sizeof(ffi_arg));
  }

  template <typename T>
  void StoreFloat(Bytes* to) {
    const T value = static_cast<T>(static_cast<int64_t>(random_())) / 7;
    std::memcpy(to, &value, sizeof(value));
  }

  void Fill(ffi_type* type, Bytes* value) {
    std::generate_n(value, type->size, std::ref(random_));
    ForEachScalar(type, 0, [&](ffi_type* scalar, size_t at) {
      if (scalar->type == FFI_TYPE_FLOAT) StoreFloat<float>(value + at);
      if (scalar->type == FFI_TYPE_DOUBLE) StoreFloat<double>(value + at);
      if (IsLongDouble(scalar)) StoreFloat<long double>(value + at);
    });
  }

  std::mt19937_64 random_{1};
  alignas(16) Bytes given_[kMostArguments][kLargestValue]{};
  alignas(16) Bytes result_[kLargestValue]{};
};

void ExpectSameLayout(ffi_type* ours, ffi_type* theirs) {
  EXPECT_EQ(ours->size, theirs->size);
  EXPECT_EQ(ours->alignment, theirs->alignment);
  EXPECT_EQ(ours->type, theirs->type);
  if (ours->type != FFI_TYPE_STRUCT) return;
  std::vector<size_t> our_offsets(8), their_offsets(8);
  EXPECT_EQ(FFI(Adapter(), get_struct_offsets)(FFI_DEFAULT_ABI, ours, our_offsets.data()), FFI_OK);
  FFI(Libffi(), get_struct_offsets)(FFI_DEFAULT_ABI, theirs, their_offsets.data());
  EXPECT_EQ(our_offsets, their_offsets);
  for (int i = 0; ours->elements[i]; ++i) ExpectSameLayout(ours->elements[i], theirs->elements[i]);
}

void ForEachCase(const std::function<void(const NativeCase&, Trial&)>& check) {
  for (const NativeCase& native : std::span(native_cases, native_case_count)) {
    SCOPED_TRACE(std::string(native.types) + ", fixed " + std::to_string(native.fixed_count));
    Trial trial(native);
    const ffi_abi abi = native.has_other_abi ? kOtherAbi : FFI_DEFAULT_ABI;
    ASSERT_EQ(trial.ours.Prepare(native.fixed_count, abi), FFI_OK);
    ASSERT_EQ(trial.theirs.Prepare(native.fixed_count, abi), FFI_OK);
    check(native, trial);
  }
}

TEST(RandomSignatures, AreLaidOutAsByLibffiAndTheCompiler) {
  ForEachCase([](const NativeCase& native, Trial& trial) {
    ExpectSameLayout(trial.ours.result, trial.theirs.result);
    for (size_t i = 0; i < trial.ours.arguments.size(); ++i) {
      EXPECT_EQ(trial.ours.arguments[i]->size, native.sizes[i]);
      ExpectSameLayout(trial.ours.arguments[i], trial.theirs.arguments[i]);
    }
  });
}

TEST(RandomSignatures, ReachCompiledFunctions) {
  ForEachCase([](const NativeCase& native, Trial& trial) {
    EXPECT_TRUE(trial.Delivers(Adapter(), trial.ours.cif, native.native));
  });
}

TEST(RandomSignatures, ReachClosuresFromCompiledCode) {
  ForEachCase([](const NativeCase& native, Trial& trial) {
    const Closure closure(Adapter(), trial.ours.cif, Record, nullptr);
    EXPECT_TRUE(trial.Delivers([&](void* r, void** a) { native.caller(closure.As(), r, a); }));
  });
}

bool LibffiAgreesWithTheCompiler(const NativeCase& native, Trial& trial) {
  const Closure closure(Libffi(), trial.theirs.cif, Record, nullptr);
  return HoldsInAChild([&] {
    return trial.Delivers(Libffi(), trial.theirs.cif, native.native) &&
           trial.Delivers([&](void* r, void** a) { native.caller(closure.As(), r, a); });
  });
}

TEST(RandomSignatures, CrossToAndFromLibffi) {
  size_t judged = 0;
  ForEachCase([&](const NativeCase& native, Trial& trial) {
    // It leaves such a result on the x87 stack.
    const std::string_view types = native.types;
    if (trial.ours.result->size == 16 && types[types.find_first_not_of('{')] == 'g') return;
    if (!LibffiAgreesWithTheCompiler(native, trial)) return;
    const Closure ours(Adapter(), trial.ours.cif, Record, nullptr);
    const Closure theirs(Libffi(), trial.theirs.cif, Record, nullptr);
    EXPECT_TRUE(trial.Delivers(Libffi(), trial.theirs.cif, ours.As()));
    EXPECT_TRUE(trial.Delivers(Adapter(), trial.ours.cif, theirs.As()));
    ++judged;
  });
  EXPECT_GT(judged, native_case_count * 3 / 4);
}

}  // namespace

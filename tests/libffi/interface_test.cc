// The corners of libffi's interface that clients rely on, and what the adapter refuses.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <functional>

#include "library.h"

namespace {

template <typename T>
T Identity(T value) {
  return value;
}

TEST(Calls, ExtendResultsToAWord) {
  Call narrow(Adapter(), "bb"), plain(Adapter(), "ii"), positive(Adapter(), "HH");
  for (Call* call : {&narrow, &plain, &positive}) ASSERT_EQ(call->Prepare(), FFI_OK);
  EXPECT_EQ(narrow.Run<ffi_sarg>(Identity<int8_t>, int8_t{-3}), -3);
  EXPECT_EQ(plain.Run<ffi_sarg>(Identity<int>, -3), -3);
  EXPECT_EQ(positive.Run<ffi_sarg>(Identity<uint16_t>, uint16_t{0xfffe}), 0xfffe);
}

// As ctypes does for a function whose arguments are not declared.
TEST(Calls, MayPassANarrowIntegerForALong) {
  for (const Library* library : {&Libffi(), &Adapter()}) {
    Call whole(*library, "pi"), half(*library, "ph");
    ASSERT_EQ(whole.Prepare(), FFI_OK);
    ASSERT_EQ(half.Prepare(), FFI_OK);
    EXPECT_EQ(whole.Run<long>(Identity<long>, -5), -5);
    EXPECT_EQ(half.Run<long>(Identity<long>, int16_t{-5}), -5);
  }
}

#ifndef __arm__
TEST(Calls, ReachAVariadicFunctionThatWasNotPreparedAsOne) {
  Call call(Adapter(), "ipppd");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  char text[16];
  call.Run<ffi_arg>(std::snprintf, +text, sizeof(text), "%.2f", 1.25);
  EXPECT_STREQ(text, "1.25");
}
#endif

using Large = std::array<int, 100>;

TEST(Calls, DiscardAResultThatHasNoPlace) {
  static int calls;
  calls = 0;
  Call large(Adapter(), "{" + std::string(100, 'i') + "}"), real(Adapter(), "d");
  ASSERT_EQ(large.Prepare(), FFI_OK);
  ASSERT_EQ(real.Prepare(), FFI_OK);
  const auto call = FFI(Adapter(), call);
  call(&large.cif, FFI_FN(+[] { return Large{++calls}; }), nullptr, nullptr);
  // More than the x87 stack would hold.
  for (int i = 0; i < 9; ++i)
    call(&real.cif, FFI_FN(+[] { return 0.5 + ++calls; }), nullptr, nullptr);
  EXPECT_EQ(real.Run<double>(+[] { return 0.5 + calls; }), 10.5);
}

TEST(Calls, SkipVoidArguments) {
  Call none(Adapter(), "iv"), two(Adapter(), "iivi");
  ASSERT_EQ(none.Prepare(), FFI_OK);
  ASSERT_EQ(two.Prepare(), FFI_OK);
  EXPECT_EQ(none.Run<ffi_sarg>(+[] { return 7; }), 7);
  EXPECT_EQ(two.Run<ffi_sarg>(Subtract, 9, 100, 2), 7);
  const auto subtract = [](ffi_cif*, void* result, void** arguments, void*) {
    *static_cast<ffi_sarg*>(result) =
        *static_cast<int*>(arguments[0]) - *static_cast<int*>(arguments[2]);
  };
  EXPECT_EQ(Closure(Adapter(), two.cif, subtract, nullptr).As<int(int, int)>()(9, 2), 7);
}

TEST(Calls, ReturnAStructureOfAnySize) {
  using Huge = std::array<char, 300'000>;
  Call call(Adapter(), "{b}i");
  call.result->size = sizeof(Huge);
  call.result->alignment = 1;
  ASSERT_EQ(call.Prepare(), FFI_OK);
  const auto make = +[](int last) {
    Huge huge{};
    huge.back() = static_cast<char>(last);
    return huge;
  };
  EXPECT_EQ(call.Run<Huge>(make, 9).back(), 9);
}

template <typename Complex>
void CheckComplexIntegers(const std::string& part) {
  Call call(Adapter(), "{" + part + "}i");
  *call.result = {sizeof(Complex), alignof(Complex), FFI_TYPE_COMPLEX, call.result->elements};
  call.arguments.push_back(call.result);
  ASSERT_EQ(call.Prepare(), FFI_OK);
  Complex given = 3;
  __imag__ given = 4;
  const auto scale = +[](int factor, Complex value) -> Complex { return value * Complex(factor); };
  const Complex scaled = call.Run<std::array<Complex, 4>>(scale, 5, given)[0];
  EXPECT_EQ(__real__ scaled, 15);
  EXPECT_EQ(__imag__ scaled, 20);
}

TEST(Calls, PassComplexIntegers) {
  CheckComplexIntegers<__complex__ signed char>("b");
  CheckComplexIntegers<__complex__ int>("i");
  CheckComplexIntegers<__complex__ long long>("q");
}

TEST(Calls, GoThroughAPlan) {
  Call call(Adapter(), "iii");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  void* const plan = Adapter().Find<void*(ffi_cif*)>("ffi_call_plan_alloc")(&call.cif);
  const auto invoke =
      Adapter().Find<void(void*, void (*)(), void*, void**)>("ffi_call_plan_invoke");
  int a = 2, b = 9;
  void* arguments[] = {&a, &b};
  ffi_sarg result = 0;
  invoke(plan, FFI_FN(Subtract), nullptr, arguments);
  invoke(plan, FFI_FN(Subtract), &result, arguments);
  EXPECT_EQ(result, -7);
  Adapter().Find<void(void*)>("ffi_call_plan_free")(plan);
}

#ifdef __x86_64__
[[gnu::ms_abi]] double Scale(int factor, ...) {
  __builtin_ms_va_list rest;
  __builtin_ms_va_start(rest, factor);
  const double value = __builtin_va_arg(rest, double);
  __builtin_ms_va_end(rest);
  return factor * value;
}

TEST(Calls, ReachAVariadicFunctionOfWindows) {
  Call call(Adapter(), "did");
  ASSERT_EQ(call.Prepare(1, FFI_WIN64), FFI_OK);
  EXPECT_EQ(call.Run<double>(Scale, 3, 1.5), 4.5);
}
#endif

#ifdef __i386__
[[gnu::stdcall]] int SubtractAndPop(int a, int b) { return a - b; }

TEST(Calls, ReachAFunctionThatPopsItsArguments) {
  Call call(Adapter(), "iii");
  ASSERT_EQ(call.Prepare(-1, FFI_STDCALL), FFI_OK);
  EXPECT_EQ(call.Run<ffi_sarg>(SubtractAndPop, 9, 2), 7);
}
#endif

TEST(Calls, FollowATypeThatChangesInPlace) {
  Call call(Adapter(), "{q}{q}"), other(Adapter(), "d");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  call.result->elements[0] = call.arguments[0]->elements[0] = other.result;
  ASSERT_EQ(call.Prepare(), FFI_OK);
  using One = std::array<double, 1>;
  EXPECT_EQ(call.Run<One>(
                +[](One x) { return One{x[0] * 2}; }, One{1.5})[0],
            3.0);
}

TEST(Calls, PassAsManyArgumentsAsCtypesAllows) {
  std::array<int64_t, 1024> values;
  std::array<void*, 1024> pointers;
  for (size_t i = 0; i < values.size(); ++i) pointers[i] = &(values[i] = 0x100000001 * i);
  const auto count_right = +[](ffi_cif* cif, void* result, void** arguments, void* /*data*/) {
    ffi_arg right = 0;
    for (unsigned i = 0; i < cif->nargs; ++i) {
      const int64_t wanted = 0x100000001 * i;
      right += std::memcmp(arguments[i], &wanted, cif->arg_types[i]->size) == 0;
    }
    *static_cast<ffi_arg*>(result) = right;
  };
  std::string types = "i";
  while (types.size() <= values.size()) types += "iqh"[types.size() % 3];
  for (const auto& [from, to] : {std::pair{&Adapter(), &Libffi()}, {&Libffi(), &Adapter()}}) {
    Call out(*from, types), in(*to, types);
    ASSERT_EQ(out.Prepare(), FFI_OK);
    ASSERT_EQ(in.Prepare(), FFI_OK);
    ffi_arg right = 0;
    FFI(*from, call)
    (&out.cif, Closure(*to, in.cif, count_right, nullptr).As(), &right, pointers.data());
    EXPECT_EQ(right, values.size());
  }
}

TEST(Calls, LetExceptionsThrough) {
  Call call(Adapter(), "v");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  const Closure closure(
      Adapter(), call.cif, [](ffi_cif*, void*, void**, void*) { throw 4; }, nullptr);
  EXPECT_THROW(call.Run<int>(closure.As()), int);
}

// Describes T as ctypes would: by its members, with its own size and alignment.
template <typename T>
ffi_status PassWithSetSize(const std::string& members) {
  Call call(Adapter(), members + "i" + members + "d");
  for (ffi_type* type : {call.result, call.arguments[1]}) {
    type->size = sizeof(T);
    type->alignment = alignof(T);
  }
  if (const ffi_status status = call.Prepare(); status != FFI_OK) return status;
  std::array<uint8_t, sizeof(T)> given;
  for (size_t i = 0; i < given.size(); ++i) given[i] = i + 1;
  const auto native = +[](int a, T value, double b) { return a == 1 && b == 2 ? value : T{}; };
  EXPECT_EQ(call.Run<decltype(given)>(native, 1, given, 2.0), given) << members;
  return FFI_OK;
}

TEST(Structures, WithASetSizeGoAsInC) {
  union Either {
    int64_t integer;
    double real;
  };
  union Floats {
    float two[2];
    float one;
  };
  struct Bits {
    uint32_t a : 12, b : 20;
    float c;
  };
  struct [[gnu::packed]] Packed {
    uint8_t a;
    uint32_t b;
  };
  struct WithArray {
    char text[40];
  };
  EXPECT_EQ(PassWithSetSize<Either>("{dq}"), FFI_OK);
  EXPECT_EQ(PassWithSetSize<Floats>("{{ff}f}"), FFI_OK);
  EXPECT_EQ(PassWithSetSize<Bits>("{IIf}"), FFI_OK);
  EXPECT_EQ(PassWithSetSize<Packed>("{BI}"), FFI_OK);
  EXPECT_EQ(PassWithSetSize<WithArray>("{b}"), FFI_OK);
  union Wide {
    double real;
    int64_t two[2];
  };
  EXPECT_EQ(PassWithSetSize<Wide>("{d{qq}}"), FFI_OK);
  EXPECT_EQ((PassWithSetSize<std::array<int, 4>>("{iv}")), FFI_OK);
  EXPECT_EQ((PassWithSetSize<std::array<char, 8>>("{v}")), FFI_OK);
}

#ifndef __clang__  // It passes this in memory, so the description does not settle it.
TEST(Structures, AnArrayOfPackedOnesGoesAsInLibffi) {
  struct [[gnu::packed]] Element {
    int32_t a;
    int16_t b;
  };
  struct Two {
    Element elements[2];
  };
  Call call(Adapter(), "i{{ih}{ih}}i");
  ffi_type** const elements = call.arguments[0]->elements;
  elements[1] = elements[0];
  elements[0]->size = sizeof(Element);
  elements[0]->alignment = alignof(Element);
  ASSERT_EQ(call.Prepare(), FFI_OK);
  const auto native = +[](Two two, int more) { return two.elements[1].a + more; };
  EXPECT_EQ(call.Run<ffi_sarg>(native, Two{{{1, 2}, {30, 4}}}, 1000), 1030);
}
#endif

TEST(Refusals, HaveLibffisStatus) {
  for (const Library* library : {&Libffi(), &Adapter()}) {
    EXPECT_EQ(Call(*library, "v").Prepare(-1, FFI_LAST_ABI), FFI_BAD_ABI);
    EXPECT_EQ(Call(*library, "v{}").Prepare(), FFI_BAD_TYPEDEF);
    EXPECT_EQ(Call(*library, "{i{}}").Prepare(), FFI_BAD_TYPEDEF);
    EXPECT_EQ(Call(*library, "vpf").Prepare(1), FFI_BAD_ARGTYPE);
    EXPECT_EQ(Call(*library, "vph").Prepare(1), FFI_BAD_ARGTYPE);
    EXPECT_EQ(
        FFI(*library, get_struct_offsets)(FFI_DEFAULT_ABI, Call(*library, "i").result, nullptr),
        FFI_BAD_TYPEDEF);
  }
}

TEST(Refusals, CoverWhatOnlyLibffiServes) {
#ifdef __i386__
  EXPECT_EQ(Call(Adapter(), "v").Prepare(-1, FFI_FASTCALL), FFI_BAD_ABI);
#endif
  Call call(Adapter(), std::string(1026, 'i'));
  EXPECT_EQ(call.Prepare(), FFI_BAD_TYPEDEF);
  EXPECT_DEATH(call.Run<int>(Subtract), "preparation failed");
  Call aligned(Adapter(), "v{i}");
  aligned.arguments[0]->size = aligned.arguments[0]->alignment = 256;
  EXPECT_EQ(aligned.Prepare(), FFI_BAD_TYPEDEF);
  ffi_go_closure go;
  EXPECT_EQ(FFI(Adapter(), prep_go_closure)(&go, &call.cif, SubtractAndAdd), FFI_BAD_ABI);
}

TEST(Refusals, CoverATypeThatContainsItself) {
  Call call(Adapter(), "{ii}");
  call.result->elements[0] = call.result->elements[1] = call.result;
  EXPECT_EQ(call.Prepare(), FFI_BAD_TYPEDEF);
  call.result->size = call.result->alignment = 8;
  EXPECT_EQ(call.Prepare(), FFI_BAD_TYPEDEF);
}

// As ctypes' callbacks do, it stores no more than the int.
TEST(Closures, ExtendAnIntForACallerThatWantsALong) {
  const auto negate = [](ffi_cif*, void* result, void** arguments, void*) {
    *static_cast<int*>(result) = -*static_cast<int8_t*>(arguments[0]);
  };
  for (const char* types : {"ib", "ibHqpI", "ibd"}) {
    Call call(Adapter(), types);
    ASSERT_EQ(call.Prepare(), FFI_OK);
    EXPECT_EQ(Closure(Adapter(), call.cif, negate, nullptr).As<long(int)>()(5), -5) << types;
  }
}

TEST(Closures, RunInTheClientsOwnMemory) {
  void* page =
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(page, MAP_FAILED);
  auto* closure = static_cast<ffi_closure*>(page) + 1;
  Call call(Adapter(), "iii");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  for (int added : {100, 200}) {
    ASSERT_EQ(FFI(Adapter(), prep_closure)(closure, &call.cif, SubtractAndAdd, &added), FFI_OK);
    EXPECT_EQ(closure->user_data, &added);
    EXPECT_EQ(reinterpret_cast<int (*)(int, int)>(closure)(5, 3), added + 2);
  }
  munmap(page, 4096);
}

TEST(Closures, MayBePreparedInOnePlaceAndCopiedToWhereTheyRun) {
  void* page =
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(page, MAP_FAILED);
  auto* const places = static_cast<ffi_closure*>(page);
  Call call(Adapter(), "iii");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  int added[] = {100, 200};
  ffi_closure staged = {};
  for (const int i : {0, 1}) {
    ASSERT_EQ(
        FFI(Adapter(), prep_closure_loc)(&staged, &call.cif, SubtractAndAdd, &added[i], &places[i]),
        FFI_OK);
    places[i] = staged;
  }
  __builtin___clear_cache(static_cast<char*>(page), static_cast<char*>(page) + 4096);
  for (const int i : {0, 1})
    EXPECT_EQ(reinterpret_cast<int (*)(int, int)>(&places[i])(5, 3), added[i] + 2);
  munmap(page, 4096);
}

TEST(Closures, MayBeClearedBeforeTheyArePreparedAndFreed) {
  Call call(Adapter(), "iii");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  void* code = nullptr;
  auto* closure =
      static_cast<ffi_closure*>(FFI(Adapter(), closure_alloc)(sizeof(ffi_closure), &code));
  for (int added : {100, 200}) {
    *closure = {};
    ASSERT_EQ(FFI(Adapter(), prep_closure_loc)(closure, &call.cif, SubtractAndAdd, &added, code),
              FFI_OK);
    EXPECT_EQ(reinterpret_cast<int (*)(int, int)>(code)(5, 3), added + 2);
  }
  *closure = {};
  FFI(Adapter(), closure_free)(closure);
}

TEST(Closures, MayBeFreedByTheirCode) {
  void* first = nullptr;
  void* second = nullptr;
  ASSERT_NE(FFI(Adapter(), closure_alloc)(sizeof(ffi_closure), &first), nullptr);
  FFI(Adapter(), closure_free)(first);
  FFI(Adapter(), closure_free)(FFI(Adapter(), closure_alloc)(sizeof(ffi_closure), &second));
  EXPECT_EQ(second, first);
}

TEST(Closures, ASecondInOneAllocationIsRefused) {
  Call call(Adapter(), "iii");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  void* code = nullptr;
  auto* closures =
      static_cast<ffi_closure*>(FFI(Adapter(), closure_alloc)(2 * sizeof(ffi_closure), &code));
  int added = 100;
  for (const int i : {0, 1}) {
    EXPECT_EQ(FFI(Adapter(), prep_closure_loc)(&closures[i], &call.cif, SubtractAndAdd, &added,
                                               static_cast<ffi_closure*>(code) + i),
              i == 0 ? FFI_OK : FFI_BAD_ABI);
  }
  EXPECT_EQ(reinterpret_cast<int (*)(int, int)>(code)(5, 3), 102);
  FFI(Adapter(), closure_free)(closures);
}

// The array that one library's raw closure sees is given to the other's raw call.
template <typename RawClosure>
void CheckRawInterface(const std::string& raw, const Library& caller, const Library& callee) {
  using Pair = std::array<int, 2>;
  // libffi's Java packing and its native raw closures take no structure.
  const bool has_pair = raw == "raw" && (FFI_NATIVE_RAW_API == 0 || &callee == &Adapter());
  const char* types = has_pair ? "dbqdH{ii}" : "dbqdH";
  Call in(callee, types), out(caller, types);
  ASSERT_EQ(in.Prepare(), FFI_OK);
  ASSERT_EQ(out.Prepare(), FFI_OK);
  const auto size = [&](const Library& library, Call& call) {
    return library.Find<decltype(ffi_raw_size)>("ffi_" + raw + "_size")(&call.cif);
  };
  EXPECT_EQ(size(caller, out), size(callee, in));
  std::function<void(void*, ffi_raw*)> forward = [&](void* result, ffi_raw* words) {
    const auto plain = +[](int8_t a, int64_t b, double c, uint16_t d) { return a + b * c + d; };
    const auto with_pair =
        +[](int8_t a, int64_t b, double c, uint16_t d, Pair e) { return a + b * c + d + e[1]; };
    caller.Find<decltype(ffi_raw_call)>("ffi_" + raw + "_call")(
        &out.cif, has_pair ? FFI_FN(with_pair) : FFI_FN(plain), result, words);
  };
  const auto run = +[](ffi_cif*, void* result, ffi_raw* words, void* data) {
    (*static_cast<decltype(forward)*>(data))(result, words);
  };
  void* code = nullptr;
  auto* closure = static_cast<RawClosure*>(FFI(callee, closure_alloc)(sizeof(RawClosure), &code));
  const auto prepare = callee.Find<ffi_status(RawClosure*, ffi_cif*, decltype(run), void*, void*)>(
      "ffi_prep_" + raw + "_closure_loc");
  ASSERT_EQ(prepare(closure, &in.cif, run, &forward, code), FFI_OK);
  const auto function = reinterpret_cast<double (*)(int8_t, int64_t, double, uint16_t, Pair)>(code);
  EXPECT_EQ(function(-1, 20, 0.5, 300, {0, 4000}), has_pair ? 4309 : 309);
  FFI(callee, closure_free)(closure);
}

TEST(RawInterface, PacksArgumentsAsLibffiDoes) {
  CheckRawInterface<ffi_raw_closure>("raw", Adapter(), Libffi());
#if FFI_NATIVE_RAW_API
  // libffi 3.4.4's own raw call spoils its arguments at some addresses of the stack.
  CheckRawInterface<ffi_raw_closure>("raw", Adapter(), Adapter());
#else
  CheckRawInterface<ffi_raw_closure>("raw", Libffi(), Adapter());
  CheckRawInterface<ffi_java_raw_closure>("java_raw", Libffi(), Adapter());
  CheckRawInterface<ffi_java_raw_closure>("java_raw", Adapter(), Libffi());
#endif
}

}  // namespace

// Every function of GSL's complex arithmetic, through a stub from its header and directly. The
// compiler's own reading of the header types both calls.
#include <gangway/host/runtime.h>
#include <gsl/gsl_complex_math.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "gsl_stubs.h"

namespace gangway::host {
namespace {

// clang-format off
#define GSL_FUNCTIONS(X) \
  X(polar) X(rect) X(arg) X(abs) X(abs2) X(logabs) X(add) X(sub) X(mul) X(div) X(add_real) \
  X(sub_real) X(mul_real) X(div_real) X(add_imag) X(sub_imag) X(mul_imag) X(div_imag) \
  X(conjugate) X(inverse) X(negative) X(sqrt) X(sqrt_real) X(pow) X(pow_real) X(exp) X(log) \
  X(log10) X(log_b) X(sin) X(cos) X(sec) X(csc) X(tan) X(cot) X(arcsin) X(arcsin_real) X(arccos) \
  X(arccos_real) X(arcsec) X(arcsec_real) X(arccsc) X(arccsc_real) X(arctan) X(arccot) X(sinh) \
  X(cosh) X(sech) X(csch) X(tanh) X(coth) X(arcsinh) X(arccosh) X(arccosh_real) X(arcsech) \
  X(arccsch) X(arctanh) X(arctanh_real) X(arccoth)
// clang-format on

template <typename T>
T NextSample(double& seed) {
  seed += 0.37;
  if constexpr (std::is_class_v<T>) {
    return {{0.3 + seed, -1.7 * seed}};
  } else {
    return 0.6 - seed;
  }
}

template <typename T>
auto BitsOf(T value) {
  return std::bit_cast<std::array<uint64_t, sizeof(T) / 8>>(value);
}

// The stub's structures are not GSL's, so each value goes as its bits.
template <typename R, typename... Args, typename StubR, typename... StubArgs>
void ExpectSameBits(const char* name, R (*direct)(Args...),
                    StubR (*stub)(void*, const void*, StubArgs...), Thread& thread,
                    const MethodRecord* method) {
  static_assert(std::is_class_v<R> == std::is_class_v<StubR> && sizeof(R) == sizeof(StubR));
  for (double seed : {0.1, -2.5, 40.0}) {
    const std::tuple<Args...> arguments{NextSample<Args>(seed)...};
    const auto through_stub = [&](Args... each) {
      return stub(&thread, method, std::bit_cast<StubArgs>(each)...);
    };
    EXPECT_EQ(BitsOf(std::apply(through_stub, arguments)), BitsOf(std::apply(direct, arguments)))
        << name;
  }
}

TEST(Gsl, StubsGiveTheBitsOfDirectCalls) {
  const auto runtime = *Runtime::Create();
  Thread& thread = **runtime->Attach();
  const auto methods = *runtime->Link(thread, stubs_table);
  int compared = 0;
#define COMPARE(name)                                                              \
  ExpectSameBits(#name, gsl_complex_##name, stubs_call_gsl_complex_##name, thread, \
                 methods[stubs_index_gsl_complex_##name]);                         \
  ++compared;
  GSL_FUNCTIONS(COMPARE)
  EXPECT_EQ(compared, stubs_method_count);
}

}  // namespace
}  // namespace gangway::host

// Maths that vectorises on the CPU with no compiler flag: yoke::exp and its kin, for float and double.
//
// Each is a private alias of libm's function, so code that calls libm itself is compiled as before. Inside
// YOKE_FN, std::exp and the rest mean these. They do not set errno, and the vector forms are within 4 ulp.
#pragma once

#include <cmath>
#include <type_traits>

#include "yoke/detail/config.hpp"

// The functions in glibc's libmvec, by the release that added them. Clang knows only the first group.
#define YOKE_DETAIL_MATH_2_22(UNARY, BINARY) UNARY(exp) UNARY(log) UNARY(sin) UNARY(cos) BINARY(pow)
// clang-format off
#define YOKE_DETAIL_MATH_2_35(UNARY, BINARY)                                                         \
  UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(cosh) \
  UNARY(erf) UNARY(erfc) UNARY(exp2) UNARY(expm1) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(sinh)  \
  UNARY(tan) UNARY(tanh) BINARY(atan2) BINARY(hypot)
// clang-format on

#define YOKE_DETAIL_UNARY(name)                      \
  float name##_alias(float) YOKE_DETAIL_FLOAT(name); \
  double name##_alias(double) YOKE_DETAIL_DOUBLE(name);
#define YOKE_DETAIL_BINARY(name)                            \
  float name##_alias(float, float) YOKE_DETAIL_FLOAT(name); \
  double name##_alias(double, double) YOKE_DETAIL_DOUBLE(name);
#define YOKE_DETAIL_SCALAR(name)              \
  template <class... T>                       \
  inline auto name##_alias(T... x) noexcept { \
    return ::std::name(x...);                 \
  }

namespace yoke::detail {
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__clang__)
// Clang ignores the simd attribute, but maps its own intrinsics to libmvec under -fveclib.
#define YOKE_DETAIL_FLOAT(name) noexcept asm("llvm." #name ".f32")
#define YOKE_DETAIL_DOUBLE(name) noexcept asm("llvm." #name ".f64")
YOKE_DETAIL_MATH_2_22(YOKE_DETAIL_UNARY, YOKE_DETAIL_BINARY)
YOKE_DETAIL_UNARY(sqrt)
YOKE_DETAIL_MATH_2_35(YOKE_DETAIL_SCALAR, YOKE_DETAIL_SCALAR)
#elif defined(__x86_64__) && defined(__GLIBC__) && __GLIBC_MINOR__ >= 35
#define YOKE_DETAIL_ALIAS(symbol) noexcept asm(symbol) __attribute__((const, simd("notinbranch")))
#define YOKE_DETAIL_FLOAT(name) YOKE_DETAIL_ALIAS(#name "f")
#define YOKE_DETAIL_DOUBLE(name) YOKE_DETAIL_ALIAS(#name)
YOKE_DETAIL_MATH_2_22(YOKE_DETAIL_UNARY, YOKE_DETAIL_BINARY)
YOKE_DETAIL_MATH_2_35(YOKE_DETAIL_UNARY, YOKE_DETAIL_BINARY)
#ifdef __NO_MATH_ERRNO__
YOKE_DETAIL_SCALAR(sqrt)
#else
// libmvec has no square root, and g++ does not vectorise one that may set errno, so Yoke's library has its
// own.
float sqrt_alias(float) YOKE_DETAIL_ALIAS("yoke_sqrtf");
double sqrt_alias(double) YOKE_DETAIL_ALIAS("yoke_sqrt");
#endif
#else
YOKE_DETAIL_MATH_2_22(YOKE_DETAIL_SCALAR, YOKE_DETAIL_SCALAR)
YOKE_DETAIL_MATH_2_35(YOKE_DETAIL_SCALAR, YOKE_DETAIL_SCALAR)
YOKE_DETAIL_SCALAR(sqrt)
#endif

/// Whether the arguments promote to float or double, as <cmath> promotes them.
template <class... T>
inline constexpr bool promotes = ((std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double)) && ...);
template <class... T>
using promoted = std::conditional_t<(std::is_same_v<T, float> && ...), float, double>;
}  // namespace yoke::detail

#ifdef __CUDA_ARCH__
#define YOKE_DETAIL_MATH_CALL(name) ::name
#else
#define YOKE_DETAIL_MATH_CALL(name) ::yoke::detail::name##_alias
#endif

// yoke::name, and what std::name means inside YOKE_FN: that for numbers, and the standard's for anything
// else.
#define YOKE_DETAIL_MATH(name, count)                                              \
  template <class... T>                                                            \
    requires(sizeof...(T) == (count) && detail::promotes<T...>)                    \
  YOKE_DETAIL_INLINE detail::promoted<T...> name(T... x) {                         \
    return YOKE_DETAIL_MATH_CALL(name)(static_cast<detail::promoted<T...>>(x)...); \
  }                                                                                \
  namespace detail::vector_std {                                                   \
  template <class... T>                                                            \
  inline __attribute__((always_inline)) auto name(const T&... x) {                 \
    if constexpr (sizeof...(T) == (count) && promotes<T...>) {                     \
      return ::yoke::name(x...);                                                   \
    } else {                                                                       \
      using ::std::name;                                                           \
      return name(x...);                                                           \
    }                                                                              \
  }                                                                                \
  }
#define YOKE_DETAIL_MATH_1(name) YOKE_DETAIL_MATH(name, 1)
#define YOKE_DETAIL_MATH_2(name) YOKE_DETAIL_MATH(name, 2)

namespace yoke {
YOKE_DETAIL_MATH_2_22(YOKE_DETAIL_MATH_1, YOKE_DETAIL_MATH_2)
YOKE_DETAIL_MATH_2_35(YOKE_DETAIL_MATH_1, YOKE_DETAIL_MATH_2)
YOKE_DETAIL_MATH_1(sqrt)

namespace detail::vector_std {
using namespace ::std;  // NOLINT(google-build-using-namespace): every other name is the standard's
}
}  // namespace yoke

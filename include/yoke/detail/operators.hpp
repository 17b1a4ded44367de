// Yoke's own operators. The standard function objects are mapped to these, since device code cannot call
// them.
#pragma once

#include <functional>
#include <type_traits>

#include "yoke/detail/element.hpp"

namespace yoke {
namespace detail {

struct operator_tag {};

// `on_device` is the same with nvcc's check on, for operands whose operators the user wrote.
#ifdef __CUDACC__
#define YOKE_DETAIL_CHECKED(parameters, expression) \
  template <class A, class B = A>                   \
  __device__ static auto on_device parameters {     \
    return expression;                              \
  }
#else
#define YOKE_DETAIL_CHECKED(parameters, expression)
#endif

#define YOKE_DETAIL_OPERATOR(name, parameters, expression)          \
  struct name : detail::operator_tag {                              \
    YOKE_DETAIL_EITHER_SIDE                                         \
    template <class A, class B = A>                                 \
    YOKE_DETAIL_INLINE constexpr auto operator() parameters const { \
      return expression;                                            \
    }                                                               \
    YOKE_DETAIL_CHECKED(parameters, expression)                     \
  }

/// For a standard function object, Yoke's operator and the operand type that it names.
template <class F>
struct standard_operator {};

#define YOKE_DETAIL_STANDARD(name, parameters, expression) \
  YOKE_DETAIL_OPERATOR(name, parameters, expression);      \
  template <class T>                                       \
  struct standard_operator<std::name<T>> {                 \
    using type = name;                                     \
    using operand = T;                                     \
  }

YOKE_DETAIL_STANDARD(plus, (const A& a, const B& b), a + b);
YOKE_DETAIL_STANDARD(minus, (const A& a, const B& b), a - b);
YOKE_DETAIL_STANDARD(multiplies, (const A& a, const B& b), (a) * (b));
YOKE_DETAIL_STANDARD(divides, (const A& a, const B& b), a / b);
YOKE_DETAIL_STANDARD(modulus, (const A& a, const B& b), a % b);
YOKE_DETAIL_STANDARD(equal_to, (const A& a, const B& b), a == b);
YOKE_DETAIL_STANDARD(not_equal_to, (const A& a, const B& b), a != b);
YOKE_DETAIL_STANDARD(less, (const A& a, const B& b), a < b);
YOKE_DETAIL_STANDARD(greater, (const A& a, const B& b), a > b);
YOKE_DETAIL_STANDARD(less_equal, (const A& a, const B& b), a <= b);
YOKE_DETAIL_STANDARD(greater_equal, (const A& a, const B& b), a >= b);
YOKE_DETAIL_STANDARD(logical_and, (const A& a, const B& b), (a) && (b));
YOKE_DETAIL_STANDARD(logical_or, (const A& a, const B& b), a || b);
YOKE_DETAIL_STANDARD(bit_and, (const A& a, const B& b), (a) & (b));
YOKE_DETAIL_STANDARD(bit_or, (const A& a, const B& b), a | b);
YOKE_DETAIL_STANDARD(bit_xor, (const A& a, const B& b), a ^ b);
YOKE_DETAIL_STANDARD(negate, (const A& a), -a);
YOKE_DETAIL_STANDARD(logical_not, (const A& a), !a);
YOKE_DETAIL_STANDARD(bit_not, (const A& a), ~a);
YOKE_DETAIL_OPERATOR(after, (const A& a, const B& b), b < a);
YOKE_DETAIL_OPERATOR(identity, (const A& a), a);

template <>
struct standard_operator<std::identity> {
  using type = identity;
  using operand = void;
};

/// `Op` on operands converted to `T`, as std::divides<double> on integers.
template <class T, class Op>
struct converted {
  template <class... A>
  YOKE_DETAIL_INLINE constexpr auto operator()(const A&... a) const {
    using result = decltype(Op{}(static_cast<T>(a)...));
    return static_cast<std::conditional_t<std::is_same_v<result, bool>, bool, T>>(Op{}(static_cast<T>(a)...));
  }
};

}  // namespace detail

/// The lesser of two values, or the first of equals. Passes over a NaN.
YOKE_DETAIL_OPERATOR(minimum, (const A& a, const B& b), b < a || detail::is_nan(a) ? b : a);
/// The greater of two values, or the first of equals. Passes over a NaN.
YOKE_DETAIL_OPERATOR(maximum, (const A& a, const B& b), a < b || detail::is_nan(a) ? b : a);

namespace detail {

template <class T, class... Any>
concept one_of = (std::is_same_v<T, Any> || ...);

/// Reductions that may be spread over lanes. A floating sum is one, since its order of lanes is the promised
/// one.
template <class Op, class A>
concept lane_operator =
    number<A> && (one_of<Op, plus, minimum, maximum> ||
                  (std::is_integral_v<A> && one_of<Op, multiplies, bit_and, bit_or, bit_xor>));

/// A value that lanes can start from: it changes nothing in a reduction that starts from `init`.
template <class Op, class A>
YOKE_DETAIL_INLINE constexpr A neutral([[maybe_unused]] A init) {
  if constexpr (one_of<Op, plus, bit_xor>) {
    return static_cast<A>(-0.0);  // x + -0.0 is x for every x
  } else if constexpr (std::is_same_v<Op, multiplies>) {
    return 1;
  } else {
    return init;
  }
}

}  // namespace detail
}  // namespace yoke

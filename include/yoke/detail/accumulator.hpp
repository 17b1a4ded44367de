// The types in which reductions and scans accumulate. None narrows its input, initial value or output.
#pragma once

#include <cstdint>
#include <type_traits>

#include "yoke/detail/element.hpp"
#include "yoke/function.hpp"

namespace yoke::detail {

template <class... T>
inline constexpr bool all_arithmetic = (std::is_arithmetic_v<T> && ...);

/// The widest of the floating types; at least double if the input is an integer that a float cannot hold.
template <class In, class... Others>
using floating_accumulator =
    std::common_type_t<std::conditional_t<std::is_integral_v<In> && (sizeof(In) > 2), double, float>, In,
                       Others...>;

template <class In, class... Others>
using wide_integer =
    std::conditional_t<std::is_unsigned_v<In> && (sizeof(In) == 8 || (std::is_unsigned_v<Others> && ...)),
                       std::uint64_t, std::int64_t>;

template <class In, class Init, class Out = Init>
constexpr auto reduce_accumulator() {
  if constexpr (!all_arithmetic<In, Init, Out>) {
    return std::type_identity<
        std::conditional_t<std::is_arithmetic_v<Init> && !std::is_arithmetic_v<In>, In, Init>>{};
  } else if constexpr (std::is_floating_point_v<std::common_type_t<In, Init, Out>>) {
    return std::type_identity<floating_accumulator<In, Init, Out>>{};
  } else if constexpr (sizeof(std::common_type_t<In, Init, Out>) > 8) {
    return std::type_identity<std::common_type_t<In, Init, Out>>{};
  } else {
    return std::type_identity<wide_integer<In, Init>>{};
  }
}
template <class In, class Init, class Out = Init>
using reduce_accumulator_t = typename decltype(reduce_accumulator<In, Init, Out>())::type;

/// As for a reduction, except that integers stay in 32 bits where those hold every type involved. A sum
/// `Wraps` to the same output whether it is signed or not, so it is unsigned, where overflow is defined.
template <bool Wraps, class In, class Init, class Out>
constexpr auto scan_accumulator() {
  using wide = reduce_accumulator_t<In, Init, Out>;
  if constexpr (!std::is_integral_v<wide> || !all_arithmetic<In, Init, Out> || sizeof(wide) > 8) {
    return std::type_identity<wide>{};
  } else {
    using common = std::common_type_t<int, In, Init, Out>;
    constexpr bool one_sign = std::is_signed_v<common> ||
                              (std::is_unsigned_v<In> && std::is_unsigned_v<Init> && std::is_unsigned_v<Out>);
    if constexpr (Wraps) {
      return std::type_identity<unsigned_of_size<sizeof(common)>>{};
    } else {
      return std::type_identity<std::conditional_t<sizeof(common) == 4 && one_sign, common, wide>>{};
    }
  }
}

/// The base of a rule. nvcc's launch stubs spell a type as it was first written, so this one must not be a
/// member of a class that names the operator, which may be a host lambda.
template <class A>
struct accumulating {
  using accumulator = A;
};

// A bool is not its low bits, so a sum into one cannot wrap.
template <class In, class Out, class Op>
inline constexpr bool may_wrap =
    std::is_same_v<decltype(detail::widened<In>(std::declval<Op>())), plus> && !std::is_same_v<Out, bool>;

/// How a scan or a keyed reduction accumulates.
template <class In, class Init, class Out, class Op>
struct running_rule
    : accumulating<typename decltype(scan_accumulator<may_wrap<In, Out, Op>, In, Init,
                                                      std::conditional_t<present<Out>, Out, In>>())::type> {
  static auto function(const Op& op) {
    return detail::as_function<typename running_rule::accumulator, typename running_rule::accumulator>(
        detail::widened<In>(op));
  }
};

}  // namespace yoke::detail

// The elements of a zip: a tuple that works on every device, and is trivially copyable if its parts are.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "yoke/detail/config.hpp"

namespace yoke {
namespace detail {

template <std::size_t I, class T>
struct slot {
  T value;
};

template <class Indices, class... T>
struct slots;

template <std::size_t... I, class... T>
struct slots<std::index_sequence<I...>, T...> : slot<I, T>... {
  static constexpr std::size_t arity = sizeof...(T);

  slots() = default;

  YOKE_DETAIL_EITHER_SIDE
  template <class... U>
  YOKE_DETAIL_INLINE constexpr explicit slots(std::in_place_t* /*tag*/, U&&... parts)
      : slot<I, T>{static_cast<T>(static_cast<U&&>(parts))}... {}

  YOKE_DETAIL_EITHER_SIDE
  template <class... U>
  YOKE_DETAIL_INLINE constexpr explicit slots(const slots<std::index_sequence<I...>, U...>& other)
      : slot<I, T>{static_cast<T>(static_cast<const slot<I, U>&>(other).value)}... {}

  YOKE_DETAIL_EITHER_SIDE
  template <class F>
  YOKE_DETAIL_INLINE constexpr decltype(auto) apply(F&& f) const {
    return f(static_cast<const slot<I, T>&>(*this).value...);
  }

  YOKE_DETAIL_EITHER_SIDE
  template <class... U>
  [[nodiscard]] YOKE_DETAIL_INLINE constexpr bool equals(
      const slots<std::index_sequence<I...>, U...>& other) const {
    return ((static_cast<const slot<I, T>&>(*this).value == static_cast<const slot<I, U>&>(other).value) &&
            ...);
  }
};

}  // namespace detail

/// Part `I` of a tuple.
template <std::size_t I, class T>
YOKE_DETAIL_INLINE constexpr T& get(detail::slot<I, T>& parts) {
  return parts.value;
}
template <std::size_t I, class T>
YOKE_DETAIL_INLINE constexpr const T& get(const detail::slot<I, T>& parts) {
  return parts.value;
}
template <std::size_t I, class T>
YOKE_DETAIL_INLINE constexpr T&& get(detail::slot<I, T>&& parts) {
  return static_cast<T&&>(parts.value);
}

template <class... T>
struct tuple : detail::slots<std::index_sequence_for<T...>, T...> {
  using parts = detail::slots<std::index_sequence_for<T...>, T...>;

  tuple() = default;

  YOKE_DETAIL_EITHER_SIDE
  template <class... U>
    requires(sizeof...(U) == sizeof...(T) && sizeof...(U) > 0 &&
             std::conjunction_v<std::is_convertible<U &&, T>...>)
  YOKE_DETAIL_INLINE constexpr tuple(U&&... values) : parts(nullptr, static_cast<U&&>(values)...) {}

  YOKE_DETAIL_EITHER_SIDE
  template <class... U>
    requires(sizeof...(U) == sizeof...(T) && std::conjunction_v<std::is_convertible<const U&, T>...>)
  YOKE_DETAIL_INLINE constexpr tuple(const tuple<U...>& other)
      : parts(static_cast<const typename tuple<U...>::parts&>(other)) {}
};

template <class... T>
YOKE_HOST_DEVICE tuple(T...) -> tuple<T...>;

YOKE_DETAIL_EITHER_SIDE
template <class... T, class... U>
YOKE_DETAIL_INLINE constexpr bool operator==(const tuple<T...>& a, const tuple<U...>& b) {
  return a.equals(b);
}

namespace detail {

/// Compares tuples part by part, from part `I`.
YOKE_DETAIL_EITHER_SIDE
template <std::size_t I = 0, class A, class B, class Less>
YOKE_DETAIL_INLINE constexpr bool lexicographic(const A& a, const B& b, const Less& less) {
  if constexpr (I + 1 == A::arity) {
    return less(yoke::get<I>(a), yoke::get<I>(b));
  } else {
    return less(yoke::get<I>(a), yoke::get<I>(b)) ||
           (!less(yoke::get<I>(b), yoke::get<I>(a)) && detail::lexicographic<I + 1>(a, b, less));
  }
}

struct part_less {
  YOKE_DETAIL_EITHER_SIDE
  template <class A, class B>
  YOKE_DETAIL_INLINE constexpr bool operator()(const A& a, const B& b) const {
    return a < b;
  }
};

/// Stands for an element, a range, a function or a value that a call does not have. As an output it drops
/// all.
struct nothing {
  YOKE_DETAIL_INLINE nothing operator[](std::size_t /*i*/) const { return {}; }
};

template <class T>
concept present = !std::is_same_v<T, nothing>;

/// Converts numbers as a cast does.
YOKE_DETAIL_EITHER_SIDE
template <class Target, class X>
YOKE_DETAIL_INLINE void assign([[maybe_unused]] Target&& target, [[maybe_unused]] X&& x) {
  using type = std::remove_cvref_t<Target>;
  if constexpr (std::is_arithmetic_v<type>) {
    target = static_cast<type>(x);
  } else if constexpr (present<type>) {
    target = static_cast<X&&>(x);
  }
}

/// One element of a zip. Assigning to it assigns to the ranges' elements.
template <class... R>
struct references : tuple<R...> {
  using tuple<R...>::tuple;
  references(const references&) = default;
  ~references() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator): a proxy, assignable when it is a temporary
  YOKE_DETAIL_EITHER_SIDE
  template <class Other>
  YOKE_DETAIL_INLINE void operator=(Other&& other) const {
    assign_parts(static_cast<Other&&>(other), std::index_sequence_for<R...>{});
  }
  YOKE_DETAIL_INLINE void operator=(const references& other) const {
    assign_parts(other, std::index_sequence_for<R...>{});
  }
  // NOLINTEND(misc-unconventional-assign-operator)

 private:
  YOKE_DETAIL_EITHER_SIDE
  template <class Other, std::size_t... I>
  YOKE_DETAIL_INLINE void assign_parts(Other&& other, std::index_sequence<I...> /*indices*/) const {
    static_assert(std::remove_cvref_t<Other>::arity == sizeof...(R),
                  "a zip takes a yoke::tuple of its own width");
    (detail::assign(yoke::get<I>(*this), yoke::get<I>(static_cast<Other&&>(other))), ...);
  }
};

template <class T>
struct value_of {
  using type = T;
};
/// The value that an element or a proxy stands for.
template <class T>
using value_of_t = typename value_of<std::remove_cvref_t<T>>::type;
template <class... T>
struct value_of<tuple<T...>> {
  using type = tuple<value_of_t<T>...>;
};
template <class... T>
struct value_of<references<T...>> : value_of<tuple<T...>> {};

template <class T>
inline constexpr bool is_value_tuple = false;
template <class... T>
inline constexpr bool is_value_tuple<tuple<T...>> = true;
template <class T>
concept tuple_like = is_value_tuple<value_of_t<T>>;

}  // namespace detail

YOKE_DETAIL_EITHER_SIDE
template <class... T, class... U>
YOKE_DETAIL_INLINE constexpr bool operator<(const tuple<T...>& a, const tuple<U...>& b) {
  return detail::lexicographic(a, b, detail::part_less{});
}
YOKE_DETAIL_EITHER_SIDE
template <class... T, class... U>
YOKE_DETAIL_INLINE constexpr bool operator>(const tuple<T...>& a, const tuple<U...>& b) {
  return b < a;
}

}  // namespace yoke

template <class... T>
struct std::tuple_size<yoke::tuple<T...>> : std::integral_constant<std::size_t, sizeof...(T)> {};
template <class... T>
struct std::tuple_size<yoke::detail::references<T...>> : std::tuple_size<yoke::tuple<T...>> {};
template <std::size_t I, class... T>
struct std::tuple_element<I, yoke::tuple<T...>> {
  template <class Part>
  static Part pick(const yoke::detail::slot<I, Part>*);
  using type = decltype(pick(static_cast<yoke::tuple<T...>*>(nullptr)));
};
template <std::size_t I, class... T>
struct std::tuple_element<I, yoke::detail::references<T...>> : std::tuple_element<I, yoke::tuple<T...>> {};

// What can be known about an element type: where it may go, and how it is ordered.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "yoke/tuple.hpp"

namespace yoke::detail {

template <std::size_t Size>
struct byte_block {
  unsigned char bytes[Size];
};

template <class T>
constexpr bool exists(const T& /*value*/) {
  return true;
}

/// A cast from bytes is a constant expression only for types that hold no pointer, reference or union.
template <class T>
concept pointer_free = std::is_trivially_copyable_v<T> && requires {
  typename std::bool_constant<detail::exists(__builtin_bit_cast(T, byte_block<sizeof(T)>{}))>;
};

/// Can be kept in raw scratch memory.
template <class T>
concept plain = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// An arithmetic type that every device has.
template <class T>
concept number = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <class T>
inline constexpr bool portable_element = pointer_free<T>;
template <>
inline constexpr bool portable_element<long double> = false;
template <class T>
inline constexpr bool portable_element<std::complex<T>> = false;
template <class... T>
inline constexpr bool portable_element<tuple<T...>> = (portable_element<T> && ...);

/// Its operators are the language's or Yoke's, so they are known to work on a GPU.
template <class T>
inline constexpr bool has_builtin_operators = number<T> || std::is_enum_v<T>;
template <class... T>
inline constexpr bool has_builtin_operators<tuple<T...>> = (has_builtin_operators<T> && ...);

/// The conversion runs none of the user's code, which might exist only on the host.
template <class From, class To>
inline constexpr bool converts_anywhere =
    std::is_same_v<From, To> || !present<To> || (std::is_scalar_v<From> && std::is_scalar_v<To>);
template <class... From, class... To>
  requires(sizeof...(From) == sizeof...(To))
inline constexpr bool converts_anywhere<tuple<From...>, tuple<To...>> = (converts_anywhere<From, To> && ...);

// As variables, since device code cannot call numeric_limits.
template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                                                 : std::numeric_limits<T>::lowest();
inline constexpr std::size_t no_index = highest<std::size_t>;

template <std::size_t Size>
using unsigned_of_size =
    std::conditional_t<Size == 1, std::uint8_t,
                       std::conditional_t<Size == 2, std::uint16_t,
                                          std::conditional_t<Size == 4, std::uint32_t, std::uint64_t>>>;

template <class To, class From>
YOKE_DETAIL_INLINE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class T>
YOKE_DETAIL_INLINE constexpr bool is_nan([[maybe_unused]] const T& x) {
  if constexpr (std::is_floating_point_v<T>) {
    return x != x;
  } else {
    return false;
  }
}

/// Storage for a `T` that runs none of its constructors.
template <class T>
union raw {
  YOKE_DETAIL_INLINE raw() {}  // NOLINT(modernize-use-equals-default): deleted for some T if defaulted
  T value;
};

/// A number's type as a value, for kernels that are compiled into the library.
enum class number_type : std::uint8_t { u8, u16, u32, u64, i8, i16, i32, i64, f32, f64 };

template <number T>
inline constexpr number_type number_type_of = [] {
  const int width = sizeof(T) == 8 ? 3 : static_cast<int>(sizeof(T) / 2);
  return static_cast<number_type>(width + (std::is_floating_point_v<T> ? 6 : 4 * int{std::is_signed_v<T>}));
}();

/// Calls `f` with a zero of the type that `type` names.
YOKE_DETAIL_EITHER_SIDE
template <class F>
YOKE_DETAIL_INLINE decltype(auto) with_number(number_type type, F&& f) {
  switch (type) {  // clang-format off
    case number_type::u8: return f(std::uint8_t{});
    case number_type::u16: return f(std::uint16_t{});
    case number_type::u32: return f(std::uint32_t{});
    case number_type::u64: return f(std::uint64_t{});
    case number_type::i8: return f(std::int8_t{});
    case number_type::i16: return f(std::int16_t{});
    case number_type::i32: return f(std::int32_t{});
    case number_type::i64: return f(std::int64_t{});
    case number_type::f32: return f(float{});
    default: return f(double{});
  }  // clang-format on
}

}  // namespace yoke::detail

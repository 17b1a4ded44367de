// The runtime's types as the driver's, where the two differ only in name.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace yoke::remote {

template <class T>
concept has_size = requires { sizeof(T); } && !std::is_void_v<T> && !std::is_function_v<T>;

template <class To, class From>
To convert(From given) {
  using to_element = std::remove_pointer_t<To>;
  using from_element = std::remove_pointer_t<From>;
  if constexpr (std::is_pointer_v<To> && std::is_pointer_v<From> && has_size<to_element> &&
                has_size<from_element>)
    static_assert(sizeof(to_element) == sizeof(from_element));
  if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From>) {
    return static_cast<To>(given);
  } else {
    return std::bit_cast<To>(given);
  }
}

/// A pointer or a handle as a number.
template <class T>
std::uint64_t number_of(T pointer) {
  return std::bit_cast<std::uint64_t>(pointer);
}

}  // namespace yoke::remote

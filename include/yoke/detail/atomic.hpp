// Relaxed atomic updates of 4- and 8-byte numbers, on either device.
#pragma once

#include <type_traits>

#include "yoke/detail/operators.hpp"

namespace yoke::detail {

template <class T>
concept atomic_number = number<T> && sizeof(T) >= 4;

template <atomic_number T>
YOKE_DETAIL_INLINE T atomic_get(const T* source) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(source);
#else
  T value;
  __atomic_load(source, &value, __ATOMIC_RELAXED);
  return value;
#endif
}

template <atomic_number T>
YOKE_DETAIL_INLINE void atomic_set(T* target, T value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(target) = value;
#else
  __atomic_store(target, &value, __ATOMIC_RELAXED);
#endif
}

/// As std::atomic's compare_exchange_strong.
template <atomic_number T>
YOKE_DETAIL_INLINE bool atomic_exchange_if(T* target, T& expected, T desired) {
#ifdef __CUDA_ARCH__
  using word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  const word wanted = bits_as<word>(expected);
  const word found = atomicCAS(reinterpret_cast<word*>(target), wanted, bits_as<word>(desired));
  expected = bits_as<T>(found);
  return found == wanted;
#else
  return __atomic_compare_exchange(target, &expected, &desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
}

/// `*target = Op(*target, x)`, for plus, minimum or maximum. Returns the old value.
template <class Op, atomic_number T>
YOKE_DETAIL_INLINE T atomic_apply(T* target, T x) {
  constexpr bool adds = std::is_same_v<Op, plus>;
  T old;
#ifdef __CUDA_ARCH__
  if constexpr (adds || std::is_integral_v<T>) {
    using word = std::conditional_t<sizeof(T) == 4, int, long long>;
    using native = std::conditional_t<
        std::is_floating_point_v<T>, T,
        std::conditional_t<adds || std::is_unsigned_v<T>, std::make_unsigned_t<word>, word>>;
    auto* const at = reinterpret_cast<native*>(target);
    if constexpr (adds) {
      return static_cast<T>(atomicAdd(at, static_cast<native>(x)));
    } else {
      return static_cast<T>(std::is_same_v<Op, minimum> ? atomicMin(at, static_cast<native>(x))
                                                        : atomicMax(at, static_cast<native>(x)));
    }
  } else {
    old = detail::atomic_get(target);
#else
  if constexpr (adds && std::is_integral_v<T>) {
    return __atomic_fetch_add(target, x, __ATOMIC_RELAXED);
  } else {
    old = detail::atomic_get(target);
#endif
    for (T next = Op{}(old, x); next != old && !detail::atomic_exchange_if(target, old, next);)
      next = Op{}(old, x);
    return old;
  }
}

}  // namespace yoke::detail

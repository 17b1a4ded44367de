// Functions that can run on any device: YOKE_FN and portable.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "yoke/detail/element.hpp"
#include "yoke/detail/operators.hpp"
#include "yoke/math.hpp"

namespace yoke {

/// Specialise it as true for a type whose operators are YOKE_HOST_DEVICE, so that any policy may call them
/// on a GPU.
template <class T>
inline constexpr bool portable_operators = false;

namespace detail {

/// Where a function or a range can be used, from least to most.
enum class reach : std::uint8_t {
  cpu,
  on_request,  ///< Calls a user's operator that may exist only on the host, so it is compiled for `gpu`
               ///< alone.
  anywhere,
};

/// What the parts of a call allow. Combined over all of them with `&`.
struct abilities {
  reach range = reach::anywhere;
  bool self_contained =
      true;  ///< Reaches memory only through its operands, so loops over it may be vectorised.
  bool device_pointers = false;

  friend constexpr abilities operator&(abilities a, abilities b) {
    return {std::min(a.range, b.range), a.self_contained && b.self_contained,
            a.device_pointers || b.device_pointers};
  }
};

/// GPU kernels keep elements in registers and shared memory.
inline constexpr std::size_t largest_gpu_element = 512;

/// The limits that an element type puts on a call.
template <class T>
inline constexpr abilities abilities_of{
    portable_element<T> && sizeof(T) <= largest_gpu_element ? reach::anywhere : reach::cpu, plain<T>};

struct no_device_half {};

/// A function as two objects, since nvcc calls one that is both `__host__` and `__device__` through a
/// pointer.
template <class Host, class Device, reach Reach, bool DevicePointers = false>
struct function {
  using host_half = Host;
  static constexpr abilities can{Reach, pointer_free<Host>, DevicePointers};

  Host host;
  Device device;

  template <class... A>
  constexpr auto operator()(A&&... a) const -> decltype(host(static_cast<A&&>(a)...)) {
    return host(static_cast<A&&>(a)...);
  }
};

template <class Host, class Device = no_device_half>
auto make_function(const Host& host, const Device& device = {}) {
  if constexpr (pointer_free<Host>) {
    return function<Host, Device, reach::anywhere>{host, device};
  } else {
    return function<Host, no_device_half, reach::cpu>{host, {}};
  }
}

/// The device half of a user's functor or operator: nvcc checks here that it was written for the GPU.
template <class F>
struct checked_on_device {
  F f;
#ifdef __CUDACC__
  template <class... A>
    requires std::is_invocable_v<const F&, A...>
  __device__ __forceinline__ decltype(auto) operator()(A&&... a) const {
    if constexpr (std::is_base_of_v<operator_tag, F>) {
      return F::on_device(a...);
    } else {
      return f(static_cast<A&&>(a)...);
    }
  }
#endif
};

template <class F>
inline constexpr bool is_function = false;
template <class Host, class Device, reach Reach, bool DevicePointers>
inline constexpr bool is_function<function<Host, Device, Reach, DevicePointers>> = true;

template <class F>
concept standard = requires { typename standard_operator<F>::type; };

/// Any callable as a `function`, given the types that it will be called with.
template <class... Operand, class F>
auto as_function(const F& f) {
  constexpr bool builtin = (has_builtin_operators<Operand> && ...);
  constexpr reach of_operators = ((has_builtin_operators<Operand> || portable_operators<Operand>) && ...)
                                     ? reach::anywhere
                                     : reach::on_request;
  if constexpr (is_function<F>) {
    return f;
  } else if constexpr (standard<F>) {
    using op = typename standard_operator<F>::type;
    using named = typename standard_operator<F>::operand;
    if constexpr (std::is_void_v<named> || (builtin && (std::is_same_v<named, Operand> && ...))) {
      return detail::as_function<Operand...>(op{});
    } else if constexpr (builtin && number<named>) {
      return function<converted<named, op>, converted<named, op>, reach::anywhere>{};
    } else {
      constexpr bool same = (std::is_same_v<named, Operand> && ...);
      return function<F, checked_on_device<op>, same ? of_operators : reach::cpu>{};
    }
  } else if constexpr (std::is_base_of_v<operator_tag, F>) {
    if constexpr (builtin) {
      return function<F, F, reach::anywhere>{};
    } else {
      return function<F, checked_on_device<F>, (tuple_like<Operand> || ...) ? reach::cpu : of_operators>{};
    }
  } else {
    return function<std::decay_t<F>, no_device_half, reach::cpu>{f, {}};
  }
}

/// `Adaptor{f}` on each device.
template <template <class> class Adaptor, class Host, class Device, reach Reach, bool DevicePointers>
auto wrap(const function<Host, Device, Reach, DevicePointers>& f) {
  return function<Adaptor<Host>, Adaptor<Device>, Reach, DevicePointers>{{f.host}, {f.device}};
}

/// Yoke's operator for a standard one on numbers, whatever type that names: std::plus<int> must not narrow a
/// sum.
template <class Element, class Op>
auto widened(const Op& op) {
  if constexpr (standard<Op> && std::is_arithmetic_v<Element>) {
    return typename standard_operator<Op>::type{};
  } else {
    return op;
  }
}

}  // namespace detail

/// Lets a functor with a YOKE_HOST_DEVICE call operator, or a standard function object on types with such
/// operators, run on a GPU. Pointers in it are taken to be device pointers, so the default policy then keeps
/// to the GPU.
template <class F>
auto portable(const F& f) {
  static_assert(std::is_class_v<F> && std::is_trivially_copyable_v<F>,
                "yoke::portable takes a trivially copyable functor");
  using detail::checked_on_device;
  if constexpr (detail::standard<F>) {
    using op = typename detail::standard_operator<F>::type;
    return detail::function<F, checked_on_device<op>, detail::reach::anywhere>{};
  } else {
    return detail::function<F, checked_on_device<F>, detail::reach::anywhere, !detail::pointer_free<F>>{f,
                                                                                                        {f}};
  }
}

}  // namespace yoke

// nvcc quotes expanded lines, so there this advice would stand beside every error in a body.
#ifdef __CUDACC__
#define YOKE_DETAIL_NO_BRACKETS(text)
#else
#define YOKE_DETAIL_NO_BRACKETS(text) \
  static_assert(*(text) != '[', "leave the [] out: YOKE_FN((float x) { ... })");
#endif

// The outer lambda is only a scope in which `std` holds vector maths.
#define YOKE_DETAIL_HOST_HALF(...)              \
  [&] {                                         \
    YOKE_DETAIL_NO_BRACKETS(#__VA_ARGS__)       \
    namespace std = ::yoke::detail::vector_std; \
    return [=] __VA_ARGS__;                     \
  }()

/// YOKE_FN((args) { body }): a function that captures by value and can run on any device.
#ifdef __CUDACC__
#define YOKE_FN(...) \
  ::yoke::detail::make_function(YOKE_DETAIL_HOST_HALF(__VA_ARGS__), [=] __device__ __VA_ARGS__)
#else
#define YOKE_FN(...) ::yoke::detail::make_function(YOKE_DETAIL_HOST_HALF(__VA_ARGS__))
#endif

/// Before a loop in a YOKE_FN: unrolls it `count` times on a GPU, so that as many loads are in flight at
/// once.
#ifdef __CUDA_ARCH__
#define YOKE_DETAIL_PRAGMA(text) _Pragma(#text)
#define YOKE_UNROLL(count) YOKE_DETAIL_PRAGMA(unroll count)
#else
#define YOKE_UNROLL(count)
#endif

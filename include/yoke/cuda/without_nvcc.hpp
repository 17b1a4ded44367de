// The GPU kernels as a host compiler sees them: each accepts only what the library has precompiled.
#pragma once

#include <type_traits>

#include "yoke/cuda/precompiled.hpp"

namespace yoke::detail::on_gpu {
inline namespace without_nvcc {

/// Accepts whatever its `run` does.
template <class Kernel>
struct where_precompiled {
  template <class... Argument>
  static constexpr bool accepts = requires(piece& part, Argument... a) { Kernel::run(part, a...); };
};

struct map : where_precompiled<map> {
  template <class T>
  static void run(piece& part, const T* in, T* out) {
    part.precompiled->copy(part, in, {out, sizeof(T)});
  }
  template <number From, number T>
  static void run(piece& part, repeat_cursor<From> in, T* out) {
    const auto value = static_cast<T>(in.value);
    part.precompiled->fill(part, &value, out);
  }
};

struct reduce : where_precompiled<reduce> {
  template <number In, number A, number Out>
    requires(!std::is_same_v<Out, bool>)
  static void run(piece& part, const In* in, plus /*op*/, const A& init, Out* out) {
    part.precompiled->sum(part, in, &init, out);
  }
};

template <class A>
struct scan : where_precompiled<scan<A>> {
  template <number In, class Init, number Out>
    requires(number<A> && !std::is_same_v<Out, bool>)
  static void run(piece& part, nothing /*keys*/, nothing /*equal*/, const In* in, plus /*op*/,
                  [[maybe_unused]] const Init& init, Out* out) {
    const A* start = nullptr;
    if constexpr (present<Init>) start = &init;
    part.precompiled->scan(part, in, start, out);
  }
};

struct histogram : where_precompiled<histogram> {
  template <number In, class Bins, number Count>
  static void run(piece& part, const In* in, const Bins& bins, Count* counts) {
    part.precompiled->histogram(part, in, bins, counts);
  }
};

struct needs_nvcc {
  template <class... Argument>
  static constexpr bool accepts = false;
};

using by_index = needs_nvcc;
using each = needs_nvcc;
using find = needs_nvcc;
using merge = needs_nvcc;
using segmented_reduce = needs_nvcc;
using set_stretches = needs_nvcc;
template <class>
using checked = needs_nvcc;
template <class>
using select = needs_nvcc;
template <class, class>
using runs = needs_nvcc;
template <class, bool>
using comparison_sort = needs_nvcc;
template <class, bool>
using extreme = needs_nvcc;
template <bool>
using bounds = needs_nvcc;

}  // namespace without_nvcc
}  // namespace yoke::detail::on_gpu

// for_each_index: a function of the index, over arrays that it declares.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "yoke/accessors.hpp"
#include "yoke/detail/call.hpp"
#include "yoke/detail/records.hpp"
#include "yoke/extents.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/by_index.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

/// The `extent` of an array of `size` with a footprint. Throws if an index would have none of its own.
std::size_t footprint_extent(std::size_t size, std::size_t indices, const usage& use);

/// An array of for_each_index, and how it is used.
template <class T, class Accessor, class Op = nothing, bool Unpacked = false>
class declared {
 public:
  static constexpr std::size_t leaves = 1;
  static constexpr abilities can = leaf<T>::can;

  template <class Source>
  declared(const Source& memory, access mode, bool loaded = true)
      : memory_(memory.where, memory.count),
        use_{.mode = mode, .apart = present<Op>, .merge = merge},
        loaded_(loaded && mode != access::overwrite) {}

  /// Declares that index i touches only elements `i * count - halo` up to `(i + 1) * count + halo`.
  [[nodiscard]] declared per_index(std::size_t count, std::size_t halo = 0) const
    requires(!present<Op> && !Unpacked)
  {
    if (count == 0) throw error("yoke::for_each_index: a footprint has at least one element for each index");
    if (halo != 0 && !std::is_const_v<T>)
      throw error("yoke::for_each_index: only a read array can have a halo");
    return with_footprint<false>(count, std::min(halo, memory_.count), halo != 0);
  }

  /// As `per_index(1)`, for structs. The CPU takes them apart, so that a function with a long loop in it
  /// vectorises across indices; a short function only gets slower.
  [[nodiscard]] declared<T, Accessor, Op, true> unpacked() const
    requires(!present<Op>)
  {
    static_assert(record<std::remove_const_t<T>>,
                  "unpacked() takes plain structs of 4 to 64 bytes, in steps of 4; use per_index(1)");
    return with_footprint<true>(1, 0, true);
  }

  /// Over distributed extents: each rank keeps its own result, so that several calls can share one
  /// `mpi::all_sum`.
  [[nodiscard]] declared on_this_rank() const
    requires(std::is_same_v<Accessor, combiner<T, Op>>)
  {
    declared kept = *this;
    kept.over_ranks_ = false;
    return kept;
  }
  [[nodiscard]] bool over_ranks() const { return over_ranks_; }

  [[nodiscard]] declared over(std::size_t indices) const {
    declared sized = *this;
    if (use_.per_index != 0) sized.use_.extent = footprint_extent(memory_.count, indices, use_);
    return sized;
  }

  void describe(operand*& out) const { memory_.describe(out, use_); }

  template <bool OnGpu>
  auto bind(binder<OnGpu>& from) const {
    // The function indexes the whole array, though a slice has only its own footprint.
    const std::size_t first = from.first * use_.per_index;
    const bound_array<T, Accessor, Op> bound{
        from.template pointer<T>() - (first - std::min(first, use_.halo)), memory_.count, use_.per_index,
        use_.halo, loaded_ && use_.per_index != 0};
    if constexpr (Unpacked && !OnGpu) {
      return bound_records<T>{bound};
    } else {
      return bound;
    }
  }

 private:
  template <class, class, class, bool>
  friend class declared;

  template <bool InRows>
  [[nodiscard]] declared<T, Accessor, Op, InRows> with_footprint(std::size_t count, std::size_t halo,
                                                                 bool apart) const {
    declared<T, Accessor, Op, InRows> cut(memory_, use_.mode, loaded_);
    // One by one: in a template, nvcc 13.0 can drop the designators of a list that is assigned.
    cut.use_.apart = apart;
    cut.use_.per_index = count;
    cut.use_.halo = halo;
    return cut;
  }

  static constexpr merging merge = !std::is_same_v<Accessor, combiner<T, Op>> ? merging::never
                                   : std::is_same_v<Op, plus>                 ? merging::sum
                                   : std::is_same_v<Op, minimum>              ? merging::min
                                                                              : merging::max;

  leaf<T> memory_;
  usage use_;
  bool loaded_;
  bool over_ranks_ = true;
};

template <class Array>
inline constexpr bool is_declared = false;
template <class T, class Accessor, class Op, bool Unpacked>
inline constexpr bool is_declared<declared<T, Accessor, Op, Unpacked>> = true;

template <class Array>
inline constexpr bool depends_on_order = false;
template <class T>
inline constexpr bool depends_on_order<declared<T, atomic_accessor<T>, plus>> = true;

template <class R>
concept memory = range<R> && (writable_memory<R> || std::is_base_of_v<leaf<const value_t<R>>, view_t<R>>);

template <class R>
concept atomic_memory = range<R> && writable_memory<R> && atomic_number<value_t<R>>;

template <class R>
using written = declared<value_t<R>, writer<value_t<R>>>;
template <class R, class Op>
using combined = declared<value_t<R>, combiner<value_t<R>, Op>, Op>;

/// The count of indices, which also notes where the call is.
struct index_count {
  std::size_t n;
  location at;

  template <std::integral N>
  index_count(N count, location here = location()) : n(static_cast<std::size_t>(count)), at(here) {
    if (std::cmp_less(+count, 0))
      fail_at({"for_each_index", at.file, at.line}, failure("the count is negative"));
  }
};

template <class Kernels>
struct over_indices_body {
  template <class Call, class F, class... Array>
  static void run(const Call& call, std::size_t n, const F& f, const Array&... arrays) {
    call.template run<Kernels>({.n = n, .repeatable = !(depends_on_order<Array> || ...)},
                               detail::pass(detail::as_function<std::size_t>(f)), arrays.over(n)...);
  }
};

inline constexpr char for_each_index_name[] = "for_each_index";

inline namespace YOKE_DETAIL_COMPILER {
/// An algorithm that takes a count of indices, a function and declared arrays.
template <const char* Name, class Kernels>
struct over_indices {
  template <is_policy Policy, class F, class... Array>
  void operator()(const Policy& where, index_count count, const F& f, const Array&... arrays) const {
    static_assert((is_declared<Array> && ...),
                  "say how each array is used: yoke::read(a), yoke::write(a)...");
    begin_call<over_indices_body<Kernels>>({Name, count.at.file, count.at.line}, where, count.n, f,
                                           arrays...);
  }

  template <class F, class... Array>
  void operator()(index_count count, const F& f, const Array&... arrays) const {
    (*this)(fastest, count, f, arrays...);
  }
};

using over_a_count = over_indices<for_each_index_name, kernels<on_cpu::by_record, on_gpu::by_index>>;

struct index_algorithm : over_a_count, over_extents<1>, over_extents<2>, over_extents<3> {
  using over_a_count::operator();
  using over_extents<1>::operator();
  using over_extents<2>::operator();
  using over_extents<3>::operator();
};
}  // namespace YOKE_DETAIL_COMPILER

}  // namespace detail

/// Any element may be read.
template <detail::memory R>
auto read(R&& a) {
  using value = detail::value_t<R>;
  return detail::declared<const value, reader<value>>(detail::as_view(a), detail::access::read);
}

/// Any element may be read or written; what is not written keeps its value.
template <range R>
  requires detail::writable_memory<R>
auto update(R&& a) {
  return detail::written<R>(detail::as_view(a), detail::access::update);
}

/// As `update`, for a function that does not read the array.
template <range R>
  requires detail::writable_memory<R>
auto write(R&& a) {
  return detail::written<R>(detail::as_view(a), detail::access::update, false);
}

/// Every element is written before it is read, so the old contents are never moved.
template <range R>
  requires detail::writable_memory<R>
auto overwrite(R&& a) {
  return detail::written<R>(detail::as_view(a), detail::access::overwrite);
}

/// `add(j, x)` adds to the contents, from any index.
template <detail::atomic_memory R>
auto sum_into(R&& a) {
  return detail::combined<R, detail::plus>(detail::as_view(a), detail::access::update);
}

/// `min(j, x)` lowers the contents, from any index.
template <detail::atomic_memory R>
auto min_into(R&& a) {
  return detail::combined<R, minimum>(detail::as_view(a), detail::access::update);
}

/// `max(j, x)` raises the contents, from any index.
template <detail::atomic_memory R>
auto max_into(R&& a) {
  return detail::combined<R, maximum>(detail::as_view(a), detail::access::update);
}

/// Atomic updates that give the old value. The call stays on one device.
template <detail::atomic_memory R>
auto atomic(R&& a) {
  using value = detail::value_t<R>;
  return detail::declared<value, atomic_accessor<value>, detail::plus>(detail::as_view(a),
                                                                       detail::access::update);
}

inline namespace YOKE_DETAIL_COMPILER {
/// `for_each_index([policy,] n, f, arrays...)`: `f(i, accessors...)` for each i below `n`, in any order. No
/// index may touch an element that another writes, except through a combiner or `atomic`. With `extents` for
/// `n`, `f` gets a coordinate for each axis, and the arrays may be grids.
inline constexpr detail::index_algorithm for_each_index{};
}  // namespace YOKE_DETAIL_COMPILER

}  // namespace yoke

// The protocol of views, the leaves that stand for memory, and how any range becomes a view.
//
// A view has `value_type`, `size()`, and:
//   leaves, can, is_sparse, is_writable   what is known at compile time
//   describe(out, usage)                  appends one operand for each leaf
//   bind<Write>(binder)                   takes one pointer for each leaf, in that order, and gives a cursor
//   narrow(offset, n)                     if it is dense: keeps only `n` elements, from `offset`
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>

#include "yoke/detail/cursor.hpp"
#include "yoke/detail/job.hpp"
#include "yoke/function.hpp"

namespace yoke::detail {

/// Hands out one device's pointers and function halves.
template <bool OnGpu>
struct binder {
  void* const* next;
  fault_line faults{};
  const section* sections = nullptr;
  std::size_t first = 0;  ///< Of a slice. Pointers come moved on by it; a view with no memory moves itself,
  std::size_t shift = 0;  ///< by this, which is 0 for one that is indexed at will.

  template <class T>
  T* pointer() {
    return static_cast<T*>(*next++);
  }

  template <class F>
  static auto half(const F& f) {
    if constexpr (OnGpu) {
      return f.device;
    } else {
      return f.host;
    }
  }

  [[nodiscard]] fault_line fault(const char* cause) const { return {cause, faults.record, faults.from}; }
};

/// The defaults: a dense, read-only view of no memory.
struct view_base {
  static constexpr std::size_t leaves = 0;
  static constexpr bool is_sparse = false;
  static constexpr bool is_writable = false;
  static constexpr abilities can{};
  static void describe(operand*& /*out*/, const usage& /*use*/) {}
};

/// Contiguous elements, wherever they live.
template <class T>
struct leaf : view_base {
  using value_type = std::remove_const_t<T>;
  static constexpr std::size_t leaves = 1;
  static constexpr bool is_writable = !std::is_const_v<T>;
  static constexpr abilities can = abilities_of<value_type>;

  address where;
  std::size_t count = 0;

  leaf() = default;
  leaf(const address& first, std::size_t n) : where{first.owner, first.at, first.on_gpu}, count(n) {}
  // Member by member: a block copy of fields that were just stored stalls, and was most of a small call's
  // cost.
  leaf(const leaf& other) : leaf(other.where, other.count) {}
  leaf& operator=(const leaf&) = default;
  ~leaf() = default;
  leaf(T* data, std::size_t n, bool on_gpu = false)
      : leaf({nullptr, reinterpret_cast<std::uintptr_t>(data), on_gpu}, n) {}

  [[nodiscard]] std::size_t size() const { return count; }

  [[nodiscard]] leaf part(std::size_t offset, std::size_t n) const {
    return {{where.owner, where.at + offset * sizeof(T), where.on_gpu}, n};
  }
  void narrow(std::size_t offset, std::size_t n) { *this = part(offset, n); }

  void describe(operand*& out, const usage& use) const {
    operand& made = *out++;
    made.where.owner = where.owner;
    made.where.at = where.at;
    made.where.on_gpu = where.on_gpu;
    made.type = &element_type_of<value_type>;
    made.use.mode = is_writable ? use.mode : access::read;
    made.use.apart = use.apart;
    made.use.extent = use.extent < count ? use.extent : count;
    made.use.per_index = use.per_index;
    made.use.halo = use.halo;
    made.use.merge = use.merge;
    made.use.section = use.section;
    made.home = -1;
  }

  template <bool Write, class Binder>
  auto bind(Binder& from) const {
    return from.template pointer<std::conditional_t<Write, T, const T>>();
  }
};

/// The length of `subspan(offset, count)` of a range of `size`. Throws if that is not inside it.
std::size_t checked_count(std::size_t size, std::size_t offset, std::size_t count);

/// Yoke's own containers say where their elements are.
template <class R>
concept located = requires(R& r) { r.elements(); };

/// Thrust's device vectors, known by their wrapped pointers.
template <class R>
concept wrapped_device_range = requires(R& r) {
  requires std::is_pointer_v<decltype(r.data().get())>;
  r.size();
};

template <class R>
concept host_range = requires(R& r) {
  requires std::is_pointer_v<decltype(std::data(r))>;
  std::size(r);
};

template <class R>
concept view = std::is_base_of_v<view_base, std::remove_cvref_t<R>>;

}  // namespace yoke::detail

namespace yoke {

/// What an algorithm reads: a contiguous range, a yoke::vector, device memory or a view.
template <class R>
concept range = detail::view<R> || detail::located<std::remove_reference_t<R>> ||
                detail::wrapped_device_range<std::remove_reference_t<R>> ||
                detail::host_range<std::remove_reference_t<R>>;

namespace detail {

template <range R>
auto as_view(R& r) {
  if constexpr (view<R>) {
    return std::remove_const_t<R>(r);
  } else if constexpr (located<R>) {
    return r.elements();
  } else if constexpr (wrapped_device_range<R>) {
    return leaf<std::remove_pointer_t<decltype(r.data().get())>>(r.data().get(), r.size(), true);
  } else {
    return leaf<std::remove_pointer_t<decltype(std::data(r))>>(std::data(r), std::size(r));
  }
}

template <class R>
using view_t = decltype(detail::as_view(std::declval<R&>()));
template <class R>
using value_t = typename view_t<R>::value_type;

/// A temporary container that a view keeps alive.
template <class R>
struct owning_view : view_t<R> {
  std::shared_ptr<R> owned;
  explicit owning_view(const std::shared_ptr<R>& r) : view_t<R>(detail::as_view(*r)), owned(r) {}
};

template <class R>
concept span_like = std::is_trivially_destructible_v<R> && requires(R& r) { r.subspan(0, 0); };

/// `as_view` for a view that may outlive the expression that made it.
template <class R>
auto hold(R&& r) {
  if constexpr (std::is_reference_v<R> || view<R> || span_like<R>) {
    return detail::as_view(r);
  } else {
    return owning_view<R>(std::make_shared<R>(std::forward<R>(r)));
  }
}

template <class V>
concept has_parts = requires(const V& v) { v.part(0, 0); };

/// Contiguous memory that can be written.
template <class R>
concept writable_memory = std::is_base_of_v<leaf<value_t<R>>, view_t<R>>;

}  // namespace detail

/// A range with no filter in it, so that each element has a position.
template <class R>
concept dense_range = range<R> && !detail::view_t<R>::is_sparse;

/// A range that can be assigned to.
template <class R>
concept output_range = dense_range<R> && detail::view_t<R>::is_writable;

/// A range that can be rearranged in place: memory that is not const, or a zip of such.
template <class R>
concept mutable_range = output_range<R> && detail::has_parts<detail::view_t<R>>;

}  // namespace yoke

// What the function of for_each_index gets for each array.
#pragma once

#include <cstddef>
#include <type_traits>

#include "yoke/detail/atomic.hpp"
#include "yoke/detail/element.hpp"

namespace yoke {
namespace detail {

/// The elements that one index may touch, under YOKE_CHECK.
struct watch {
  std::size_t index;
  std::size_t size;
  std::size_t low;
  std::size_t high;
};

[[noreturn]] void fail_access(const watch& allowed, std::size_t element);

class accessor {
 public:
  /// `check` is a constant null in the unchecked loops, so that it costs them nothing.
  YOKE_DETAIL_INLINE accessor(std::size_t size, const watch* check) : size_(size), check_(check) {}

  [[nodiscard]] YOKE_DETAIL_INLINE std::size_t size() const { return size_; }

 protected:
  [[nodiscard]] YOKE_DETAIL_INLINE std::size_t checked(std::size_t j) const {
#ifndef __CUDA_ARCH__
    if (check_ != nullptr && (j < check_->low || j >= check_->high)) fail_access(*check_, j);
#endif
    return j;
  }

 private:
  std::size_t size_;
  const watch* check_;
};

/// Floats are summed as doubles, as far as possible.
template <class T, class Op>
using tally_t = std::conditional_t<std::is_same_v<T, float> && std::is_same_v<Op, plus>, double, T>;

template <class T, class Op>
inline constexpr T empty_tally = std::is_same_v<Op, plus>      ? T{}
                                 : std::is_same_v<Op, minimum> ? highest<T>
                                                               : lowest<T>;

/// Permutes each row of 32 elements in its own way, so that those a power of two apart, such as one field of
/// several records, lie in different banks of a GPU's shared memory.
YOKE_DETAIL_INLINE constexpr std::size_t in_banks(std::size_t j) { return j ^ (j / 32 % 32); }

/// One thread's way into an array that is combined into. Unless it has its own copy, it holds back the latest
/// element's total, so that a run of updates to one element costs one atomic operation.
template <class T, class Op>
struct tally {
  using wide = tally_t<T, Op>;

  T* target;
  wide* own_copy;       ///< Used instead, if not null.
  bool shared;          ///< Other threads update `target`.
  bool banked = false;  ///< `target` is a GPU block's own copy, in the order of `in_banks`.
  std::size_t element = no_index;
  wide total = empty_tally<wide, Op>;

  YOKE_DETAIL_INLINE void put(std::size_t j, wide x) {
    if (own_copy != nullptr) {
      own_copy[j] = Op{}(own_copy[j], x);
    } else if (j != element) {
      flush();
      element = j;
      total = x;
    } else {
      total = Op{}(total, x);
    }
  }

  YOKE_DETAIL_INLINE void flush() const {
    if (element == no_index) return;
    if (shared) {
      detail::atomic_apply<Op>(target + (banked ? in_banks(element) : element), static_cast<T>(total));
    } else {
      target[element] = static_cast<T>(Op{}(static_cast<wide>(target[element]), total));
    }
  }
};

/// Offers `Self::put(j, x)` as `add`, `min` or `max`, whichever `Op` is.
template <class Self, class T, class Op>
class combining {
 public:
  YOKE_DETAIL_INLINE void add(std::size_t j, T x) const
    requires std::is_same_v<Op, plus>
  {
    pass_on(j, x);
  }
  YOKE_DETAIL_INLINE void min(std::size_t j, T x) const
    requires std::is_same_v<Op, minimum>
  {
    pass_on(j, x);
  }
  YOKE_DETAIL_INLINE void max(std::size_t j, T x) const
    requires std::is_same_v<Op, maximum>
  {
    pass_on(j, x);
  }

 private:
  friend Self;
  combining() = default;

  YOKE_DETAIL_EITHER_SIDE
  template <class X>
  YOKE_DETAIL_INLINE void pass_on(std::size_t j, X x) const {
    static_cast<const Self*>(this)->put(j, x);
  }
};

}  // namespace detail

/// For `write`, `update` and `overwrite`.
template <class T>
class writer : public detail::accessor {
 public:
  YOKE_DETAIL_INLINE writer(T* data, std::size_t size, const detail::watch* check)
      : accessor(size, check), data_(data) {}

  YOKE_DETAIL_INLINE T& operator[](std::size_t j) const { return data_[checked(j)]; }

 private:
  T* data_;
};

/// For `read`.
template <class T>
using reader = writer<const T>;

/// For `atomic`. Each is as std::atomic's, with relaxed order.
template <class T>
class atomic_accessor : public detail::accessor {
 public:
  YOKE_DETAIL_INLINE atomic_accessor(T* data, std::size_t size, const detail::watch* check)
      : accessor(size, check), data_(data) {}

  [[nodiscard]] YOKE_DETAIL_INLINE T load(std::size_t j) const {
    return detail::atomic_get(data_ + checked(j));
  }
  YOKE_DETAIL_INLINE void store(std::size_t j, T x) const { detail::atomic_set(data_ + checked(j), x); }

  // NOLINTBEGIN(modernize-use-nodiscard): each is also called for its effect alone
  YOKE_DETAIL_INLINE T fetch_add(std::size_t j, T x) const { return apply<detail::plus>(j, x); }
  YOKE_DETAIL_INLINE T fetch_min(std::size_t j, T x) const { return apply<minimum>(j, x); }
  YOKE_DETAIL_INLINE T fetch_max(std::size_t j, T x) const { return apply<maximum>(j, x); }
  YOKE_DETAIL_INLINE bool compare_exchange(std::size_t j, T& expected, T desired) const {
    return detail::atomic_exchange_if(data_ + checked(j), expected, desired);
  }
  /// For a caller that does not need the value found.
  YOKE_DETAIL_INLINE bool compare_exchange(std::size_t j, const T& expected, T desired) const {
    T copy = expected;
    return compare_exchange(j, copy, desired);
  }
  // NOLINTEND(modernize-use-nodiscard)

 private:
  template <class Op>
  [[nodiscard]] YOKE_DETAIL_INLINE T apply(std::size_t j, T x) const {
    return detail::atomic_apply<Op>(data_ + checked(j), x);
  }

  T* data_;
};

/// For `sum_into`, `min_into` and `max_into`.
template <class T, class Op>
class combiner : public detail::accessor, public detail::combining<combiner<T, Op>, T, Op> {
  using wide = detail::tally_t<T, Op>;

 public:
  /// Through `held`; or, if that is null, straight into a thread's `copy`, whose elements are `stride` apart.
  /// A stride of 0 is for one lane of an array of one element.
  YOKE_DETAIL_INLINE combiner(detail::tally<T, Op>* held, wide* copy, std::size_t size,
                              const detail::watch* check, std::size_t stride = 0)
      : accessor(size, check), held_(held), copy_(copy), stride_(stride) {}

 private:
  friend detail::combining<combiner, T, Op>;

  YOKE_DETAIL_INLINE void put(std::size_t j, wide x) const {
    if (held_ != nullptr) {
      held_->put(checked(j), x);
    } else {
      copy_[j * stride_] = Op{}(copy_[j * stride_], x);
    }
  }

  detail::tally<T, Op>* held_;
  wide* copy_;
  std::size_t stride_;
};

namespace detail {

/// An array of for_each_index on one device. `Op` is `nothing` unless it is combined into.
template <class T, class Accessor, class Op>
struct bound_array {
  T* data;
  std::size_t size;
  std::size_t per_index;
  std::size_t halo;
  bool loaded = false;  ///< Each index is expected to read its own footprint.

  YOKE_DETAIL_INLINE Accessor at(std::size_t /*lane*/, const watch* check = nullptr) const {
    return {data, size, check};
  }
  YOKE_DETAIL_INLINE void close() const {}
};

/// One thread's hold on an array that is combined into.
template <class T, class Op>
struct open_tally {
  tally<T, Op> held;
  std::size_t size;

  YOKE_DETAIL_INLINE combiner<T, Op> at(std::size_t /*lane*/, const watch* check = nullptr) {
    return {&held, nullptr, size, check};
  }
  YOKE_DETAIL_INLINE void close() const { held.flush(); }
};

template <class Array>
inline constexpr bool is_combined = false;
template <class T, class Op>
inline constexpr bool is_combined<bound_array<T, combiner<T, Op>, Op>> = true;

template <class Array>
inline constexpr bool is_atomic = false;
template <class T, class Op>
inline constexpr bool is_atomic<bound_array<T, atomic_accessor<T>, Op>> = true;

}  // namespace detail
}  // namespace yoke

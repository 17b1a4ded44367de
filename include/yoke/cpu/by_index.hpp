// The CPU's for_each_index.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "yoke/accessors.hpp"
#include "yoke/cpu/histogram.hpp"
#include "yoke/cpu/scratch.hpp"

namespace yoke::detail::on_cpu {

/// What threads share of one array for the length of a call.
template <class Array>
class shared_array {
 public:
  shared_array(const Array& array, const team& /*workers*/, std::size_t /*n*/, bool /*in_lanes*/)
      : array_(array) {}

  [[nodiscard]] Array open(int /*worker*/) const { return array_; }
  [[nodiscard]] Array open_lanes(int /*worker*/) const { return array_; }
  [[nodiscard]] static bool is_private() { return true; }
  [[nodiscard]] Array open_private(int /*worker*/) const { return array_; }
  void finish() const {}

 private:
  Array array_;
};

/// Each thread combines into its own copy where that is small, and otherwise into the array itself. For an
/// array of one element, the copy can be a row of lanes, which lets the loop vectorise.
template <class T, class Op>
class shared_array<bound_array<T, combiner<T, Op>, Op>> {
  using wide = tally_t<T, Op>;

 public:
  struct lanes {
    wide* row;
    [[nodiscard]] YOKE_DETAIL_FLAT combiner<T, Op> at(std::size_t lane) const {
      return {nullptr, row + lane, 1, nullptr};
    }
  };

  struct private_copy {
    wide* row;
    std::size_t size;
    [[nodiscard]] YOKE_DETAIL_FLAT combiner<T, Op> at(std::size_t /*lane*/) const {
      return {nullptr, row, size, nullptr, 1};
    }
    void close() const {}
  };

  shared_array(const bound_array<T, combiner<T, Op>, Op>& array, const team& workers, std::size_t n,
               bool in_lanes)
      : data_(array.data),
        size_(array.size),
        threads_(workers.threads),
        copied_(in_lanes           ? widest_lanes
                : worth_copying(n) ? size_
                                   : 0),
        copies_(copied_, threads_) {
    for (int worker = 0; worker < threads_; ++worker)
      std::fill_n(copies_.row(worker), copied_, empty_tally<wide, Op>);
  }

  [[nodiscard]] open_tally<T, Op> open(int worker) const {
    return {{data_, copied_ != 0 ? copies_.row(worker) : nullptr, threads_ > 1}, size_};
  }
  [[nodiscard]] lanes open_lanes(int worker) const { return {copies_.row(worker)}; }
  /// With a copy for each thread, an update needs no test, so a loop of them can be unrolled.
  [[nodiscard]] bool is_private() const { return copied_ != 0; }
  [[nodiscard]] private_copy open_private(int worker) const { return {copies_.row(worker), size_}; }

  void finish() const {
    wide* const total = copies_.row();
    for (int worker = 1; worker < threads_; ++worker) {
      for (std::size_t j = 0; j < copied_; ++j) total[j] = Op{}(total[j], copies_.row(worker)[j]);
    }
    for (std::size_t lane = size_; lane < copied_; ++lane) total[0] = Op{}(total[0], total[lane]);
    for (std::size_t j = 0; j < std::min(size_, copied_); ++j) {
      if (total[j] != empty_tally<wide, Op>)
        data_[j] = static_cast<T>(Op{}(static_cast<wide>(data_[j]), total[j]));
    }
  }

 private:
  [[nodiscard]] bool worth_copying(std::size_t n) const {
    const std::size_t bytes = size_ * sizeof(wide) * static_cast<std::size_t>(threads_);
    const bool gains = threads_ > 1 || !std::is_same_v<wide, T> || size_ <= n / 16;
    return gains && bytes <= private_copy_bytes && (size_ <= n || (threads_ > 1 && size_ <= 4096));
  }

  T* data_;
  std::size_t size_;
  int threads_;
  std::size_t copied_;
  scratch<wide> copies_;
};

/// `f(i, accessors...)`
struct by_index {
  template <class Crew, class F, class... Array>
  static void run(Crew crew, std::size_t n, const F& f, const Array&... arrays) {
    constexpr bool combines = (is_combined<Array> || ...);
    constexpr bool atomic = (is_atomic<Array> || ...);
    constexpr std::size_t least_for_lanes = 1024;
    if (crew->checks) return checked_loop(n, f, arrays...);
    const bool in_lanes =
        !combines || (n >= least_for_lanes && ((!is_combined<Array> || arrays.size == 1) && ...));
    const auto share = [&](const shared_array<Array>&... shared) {
      crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int worker) {
        begin += crew->first();
        end += crew->first();
        if constexpr (!atomic) {
          if (in_lanes) return lane_loop<combines>(crew, begin, end, f, shared.open_lanes(worker)...);
        }
        if constexpr (combines) {
          if ((shared.is_private() && ...)) return scalar_loop(begin, end, f, shared.open_private(worker)...);
        }
        if constexpr (atomic || combines) scalar_loop(begin, end, f, shared.open(worker)...);
      });
      (shared.finish(), ...);
    };
    share(shared_array<Array>(arrays, crew.workers, n, in_lanes && !atomic)...);
  }

 private:
  template <bool Combines, bool Vectorise, class F, class... Open>
  static void lane_loop(crew<Vectorise> with, std::size_t begin, std::size_t end, const F& f,
                        const Open&... open) {
    if constexpr (Combines && Vectorise) {
      detail::on_widest_vectors([=]() YOKE_DETAIL_FLAT {
        for (std::size_t at = begin; at < end; at += widest_lanes) {
          detail::vector_loop(0, std::min(widest_lanes, end - at),
                              [&](std::size_t lane) YOKE_DETAIL_FLAT { f(at + lane, open.at(lane)...); });
        }
      });
    } else {
      with.loop(begin, end, [=](std::size_t i) YOKE_DETAIL_FLAT { f(i, open.at(0)...); });
    }
  }

  template <class F, class... Open>
  __attribute__((flatten, noinline)) static void scalar_loop(std::size_t begin, std::size_t end, const F f,
                                                             Open... open) {
    for (std::size_t i = begin; i < end; ++i) f(i, open.at(0)...);
    (open.close(), ...);
  }

  template <class Array>
  static watch allowed(const Array& array, std::size_t i) {
    if (array.per_index == 0) return {i, array.size, 0, array.size};
    const std::size_t first = i * array.per_index;
    return {i, array.size, first - std::min(first, array.halo),
            std::min(array.size, first + array.per_index + array.halo)};
  }

  template <class F, class... Array>
  __attribute__((cold)) static void checked_loop(std::size_t n, const F& f, const Array&... arrays) {
    const team alone;
    const auto share = [&](const shared_array<Array>&... shared) {
      const auto loop = [&](decltype(shared.open(0))... open) {
        for (std::size_t i = 0; i < n; ++i)
          f(i, open.at(0, &static_cast<const watch&>(allowed(arrays, i)))...);
        (open.close(), ...);
      };
      loop(shared.open(0)...);
      (shared.finish(), ...);
    };
    share(shared_array<Array>(arrays, alone, n, false)...);
  }
};

}  // namespace yoke::detail::on_cpu

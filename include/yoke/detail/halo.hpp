// A grid's boundaries, and the kernel that fills the halo beside its rows.
#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "yoke/detail/cells.hpp"
#include "yoke/detail/peers.hpp"

namespace yoke {

/// What lies past one end of an axis. Make it with `fixed`, `reflecting` or `periodic`.
template <class T>
struct boundary {
  detail::boundary_kind kind = detail::boundary_kind::fixed;
  T value{};
};

namespace detail {

struct repeating_boundary {
  boundary_kind kind;

  template <class T>
  operator boundary<T>() const {
    return {kind};
  }
};

template <class Value>
struct fixed_boundary {
  Value value;

  template <class T>
  operator boundary<T>() const {
    return {boundary_kind::fixed, static_cast<T>(value)};
  }
};

/// Fills the halo of the axes after the first, for one row's cell number `m` of it. Each comes straight from
/// a cell of the row itself, so corners need no second pass.
template <class T, std::size_t N>
struct side_filler {
  boundary<T> ends[N][2];
  coordinate sizes[N];
  coordinate halo;

  [[nodiscard]] YOKE_DETAIL_INLINE coordinate count() const {
    return N == 3 ? 2 * halo * (sizes[N - 2] + sizes[N - 1] + 2 * halo) : 2 * halo;
  }

  YOKE_DETAIL_INLINE void operator()(coordinate i, coordinate m, const cells<T, N>& u) const {
    if constexpr (N == 2) {
      const coordinate j = outside(m, 1);
      u(i, j) = is_fixed(j, 1) ? end_at(j, 1).value : u(i, source(j, 1));
    } else if constexpr (N == 3) {
      // First the whole lines before and after the row's own, and then the ends of those.
      const coordinate width = sizes[2] + 2 * halo;
      const coordinate rest = m - 2 * halo * width;
      const coordinate j = rest < 0 ? outside(m / width, 1) : rest / (2 * halo);
      const coordinate k = rest < 0 ? m % width - halo : outside(rest % (2 * halo), 2);
      u(i, j, k) = is_fixed(j, 1)   ? end_at(j, 1).value
                   : is_fixed(k, 2) ? end_at(k, 2).value
                                    : u(i, source(j, 1), source(k, 2));
    }
  }

 private:
  [[nodiscard]] YOKE_DETAIL_INLINE coordinate outside(coordinate m, std::size_t axis) const {
    return m < halo ? m - halo : sizes[axis] + m - halo;
  }
  [[nodiscard]] YOKE_DETAIL_INLINE const boundary<T>& end_at(coordinate at, std::size_t axis) const {
    return ends[axis][at < 0 ? 0 : 1];
  }
  [[nodiscard]] YOKE_DETAIL_INLINE bool is_fixed(coordinate at, std::size_t axis) const {
    return (at < 0 || at >= sizes[axis]) && end_at(at, axis).kind == boundary_kind::fixed;
  }
  [[nodiscard]] YOKE_DETAIL_INLINE coordinate source(coordinate at, std::size_t axis) const {
    return repeated_cell(at, sizes[axis], end_at(at, axis).kind);
  }
};

/// What a grid knows of its halo. Reading a grid may change this, so it has a lock, which copies do not
/// share.
struct halo_state {
  struct own_mutex : std::mutex {
    own_mutex() = default;
    own_mutex(const own_mutex& /*other*/) noexcept : std::mutex() {}
    own_mutex& operator=(const own_mutex& /*other*/) noexcept { return *this; }  // NOLINT(*-self-assignment)
    ~own_mutex() = default;
  };

  own_mutex lock;
  bool current = false;
  bool fixed_cells_set = false;
  std::vector<row_move> moves;
};

}  // namespace detail

/// Halo cells hold `value`.
template <class Value>
detail::fixed_boundary<Value> fixed(const Value& value) {
  return {value};
}
/// Halo cells mirror those inside: cell -1 is cell 0, so that nothing flows down a gradient across it.
inline constexpr detail::repeating_boundary reflecting{detail::boundary_kind::reflecting};
/// Halo cells repeat those at the other end: cell -1 is the last.
inline constexpr detail::repeating_boundary periodic{detail::boundary_kind::periodic};

}  // namespace yoke

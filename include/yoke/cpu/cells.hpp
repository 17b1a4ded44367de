// The CPU's for_each_index over extents.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>

#include "yoke/cpu/by_index.hpp"
#include "yoke/detail/cells.hpp"

namespace yoke::detail::on_cpu {

/// As `vector_loop`, whose unsigned index g++ cannot follow through a cast to a coordinate.
template <class Body>
inline YOKE_DETAIL_CLANG_FLAT void along_line(coordinate begin, coordinate end, const Body& body) {
#ifdef __clang__
  detail::vector_loop(begin, end, body);
#else
  std::exception_ptr thrown;
  bool failed = false;
  YOKE_DETAIL_VECTOR_LOOP
  for (coordinate x = begin; x < end; ++x) {
    try {
      if (!failed) body(x);
    } catch (...) {
      thrown = std::current_exception();
      failed = true;
    }
  }
  if (failed) std::rethrow_exception(thrown);
#endif
}

/// Cells of a line that are combined side by side. With 64, starting each loop took a fifth of the time.
inline constexpr coordinate combined_lanes = 256;

/// An array as a vector loop holds it.
template <class Open>
struct in_lanes {
  Open open;

  explicit YOKE_DETAIL_FLAT in_lanes(const Open& array) : open(array) {}
  [[nodiscard]] YOKE_DETAIL_FLAT Open lanes() const { return open; }
  YOKE_DETAIL_FLAT void close() const {}
};

/// The lanes of one element are merged by their own thread, so that only a total goes to another core.
template <class T, class Op>
struct in_lanes<open_tally<T, Op>> {
  using wide = tally_t<T, Op>;

  open_tally<T, Op> open;
  alignas(64) wide row[combined_lanes];

  explicit in_lanes(const open_tally<T, Op>& array) : open(array) {
    on_cpu::along_line(0, combined_lanes, [this](coordinate lane) { row[lane] = empty_tally<wide, Op>; });
  }
  [[nodiscard]] YOKE_DETAIL_FLAT auto lanes() {
    return typename shared_array<bound_array<T, combiner<T, Op>, Op>>::lanes{row};
  }
  void close() {
    for (coordinate half = combined_lanes / 2; half != 0; half /= 2)
      on_cpu::along_line(0, half, [&](coordinate lane) { row[lane] = Op{}(row[lane], row[lane + half]); });
    if (row[0] != empty_tally<wide, Op>) open.held.put(0, row[0]);
    open.close();
  }
};

/// Asks for the next stretch of lanes of the last row that a stencil reads. The hardware's own prefetcher
/// falls behind on several rows of several grids.
template <class Open>
inline YOKE_DETAIL_FLAT void fetch_ahead([[maybe_unused]] const Open& array, [[maybe_unused]] coordinate y,
                                         [[maybe_unused]] coordinate x) {
  constexpr std::size_t cache_line = 64;
  if constexpr (requires { array.rows_each; }) {
    if (!array.loaded) return;
    constexpr std::size_t stretch = combined_lanes * sizeof *array.origin;
    const auto here = reinterpret_cast<std::uintptr_t>(array.origin + ((y + array.reach) * array.row + x));
    for (std::size_t at = stretch; at < 2 * stretch; at += cache_line)
      __builtin_prefetch(reinterpret_cast<const void*>(here + at));
  }
}

/// `f(coordinates..., accessors...)`. The call's indices are rows.
template <std::size_t N>
struct by_cell {
  template <class Crew, class F, class... Array>
  static void run(Crew crew, std::size_t rows, const box& whole, const F& f, const Array&... arrays) {
    const box part = detail::in_three_axes<N>(whole, crew->first(), rows);
    if (crew->checks) return checked_loop(part, f, detail::preloaded(arrays)...);
    run_loaded(crew, part, f, detail::preloaded(arrays)...);
  }

 private:
  /// Lines are numbered as if each were whole vectors long, so that a thread's share starts on one.
  struct walk {
    box part;
    std::size_t pitch;

    explicit walk(const box& cells, std::size_t grain = 1)
        : part(cells), pitch(round_up(static_cast<std::size_t>(cells.length(2)), grain)) {}

    [[nodiscard]] std::size_t size() const {
      return static_cast<std::size_t>(part.length(0) * part.length(1)) * pitch;
    }

    /// `stretch(z, y, first x, end x)` for each line's part of [begin, end).
    template <class Stretch>
    YOKE_DETAIL_CLANG_FLAT void over(std::size_t begin, std::size_t end, const Stretch& stretch) const {
      if (begin == end) return;
      const auto width = static_cast<std::size_t>(part.length(2));
      const auto line = static_cast<coordinate>(begin / pitch);
      coordinate z = part.low[0] + line / part.length(1);
      coordinate y = part.low[1] + line % part.length(1);
      for (std::size_t from = begin % pitch, start = begin - from; start < end; start += pitch, from = 0) {
        stretch(z, y, part.low[2] + static_cast<coordinate>(from),
                part.low[2] + static_cast<coordinate>(std::min(width, end - start)));
        if (++y != part.high[1]) continue;
        y = part.low[1];
        ++z;
      }
    }
  };

  template <class Array>
  static bool fits_lanes([[maybe_unused]] const Array& array) {
    if constexpr (is_combined<Array>) {
      return array.size == 1;
    } else {
      return !is_atomic<Array>;
    }
  }

  template <class Crew, class F, class... Array>
  static void run_loaded(Crew crew, const box& part, const F& f, const Array&... arrays) {
    constexpr bool combines = (is_combined<Array> || ...);
    constexpr bool atomic = (is_atomic<Array> || ...);
    const bool fits = (fits_lanes(arrays) && ...);
    const walk lines(part, crew.grain());
    const auto share = [&](const shared_array<Array>&... shared) {
      crew->for_ranges(lines.size(), crew.grain(), [&](std::size_t begin, std::size_t end, int worker) {
        if constexpr (!atomic) {
          if (fits) return lane_loop<combines>(crew, lines, begin, end, f, shared.open(worker)...);
        }
        if constexpr (atomic || combines) scalar_loop(lines, begin, end, f, shared.open(worker)...);
      });
      (shared.finish(), ...);
    };
    share(shared_array<Array>(arrays, crew.workers, lines.size(), false)...);
  }

  template <bool Combines, class F, class... Open>
  static void lane_loop(crew<true> with, const walk& lines, std::size_t begin, std::size_t end, const F& f,
                        const Open&... open) {
    // Where a thread's share fits in its own cache, a prefetch only takes time.
    constexpr std::size_t cached_cells = std::size_t{1} << 17;
    const bool uncached = lines.size() > cached_cells * static_cast<std::size_t>(with->threads);
    const auto in_stretches = [=](const auto&... lanes) YOKE_DETAIL_CLANG_FLAT {
      lines.over(
          begin, end, [=](coordinate z, coordinate y, coordinate x, coordinate stop) YOKE_DETAIL_CLANG_FLAT {
            const coordinate step = Combines ? combined_lanes : stop - x;
            for (coordinate first = x; first < stop; first += step) {
              if constexpr (Combines && N == 2) {
                if (uncached) (on_cpu::fetch_ahead(lanes, y, first), ...);
              }
              on_cpu::along_line(
                  first, std::min(first + step, stop), [&](coordinate at) YOKE_DETAIL_CLANG_FLAT {
                    detail::visit_cell<N>(f, z, y, at, lanes.at(static_cast<std::size_t>(at - first))...);
                  });
            }
          });
    };
    detail::on_widest_vectors([=]() YOKE_DETAIL_CLANG_FLAT {
      [&](in_lanes<Open>&&... held) YOKE_DETAIL_CLANG_FLAT {
        in_stretches(held.lanes()...);
        (held.close(), ...);
      }(in_lanes<Open>(open)...);
    });
  }

  template <bool Combines, class F, class... Open>
  static void lane_loop(crew<false> /*with*/, const walk& lines, std::size_t begin, std::size_t end,
                        const F& f, const Open&... open) {
    scalar_loop(lines, begin, end, f, open...);
  }

  template <class Visit>
  static void each_cell(const walk& lines, std::size_t begin, std::size_t end, const Visit& visit) {
    lines.over(begin, end, [&](coordinate z, coordinate y, coordinate x, coordinate stop) {
      for (; x < stop; ++x) visit(z, y, x);
    });
  }

  template <class F, class... Open>
  static void scalar_loop(const walk& lines, std::size_t begin, std::size_t end, const F& f, Open... open) {
    each_cell(lines, begin, end, [&](coordinate z, coordinate y, coordinate x) {
      detail::visit_cell<N>(f, z, y, x, open.at(0)...);
    });
    (open.close(), ...);
  }

  /// What one row of the call may touch of an array.
  struct limits {
    box cells{};
    watch elements{};
  };

  template <class Open>
  static auto checked(Open& open, coordinate row, limits&& allowed) {
    if constexpr (requires { open.permitted; }) {
      allowed.cells = *open.permitted;
      if (open.rows_each != 0) {
        allowed.cells.low[0] = row * open.rows_each - open.reach;
        allowed.cells.high[0] = (row + 1) * open.rows_each + open.reach;
      }
      return open.at(0, &allowed.cells);
    } else if constexpr (requires { open.size; }) {
      allowed.elements = {static_cast<std::size_t>(row), open.size, 0, open.size};
      return open.at(0, &allowed.elements);
    } else {
      return open.at(0);
    }
  }

  template <class F, class... Array>
  __attribute__((cold)) static void checked_loop(const box& part, const F& f, const Array&... arrays) {
    const team alone;
    const walk lines(part);
    const auto share = [&](const shared_array<Array>&... shared) {
      const auto loop = [&](decltype(shared.open(0))... open) {
        each_cell(lines, 0, lines.size(), [&](coordinate z, coordinate y, coordinate x) {
          [[maybe_unused]] const coordinate row = N == 3 ? z : N == 2 ? y : x;
          detail::visit_cell<N>(f, z, y, x, checked(open, row, limits())...);
        });
        (open.close(), ...);
      };
      loop(shared.open(0)...);
      (shared.finish(), ...);
    };
    share(shared_array<Array>(arrays, alone, lines.size(), false)...);
  }
};

}  // namespace yoke::detail::on_cpu

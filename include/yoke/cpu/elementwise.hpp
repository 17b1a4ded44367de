// CPU kernels in which each index stands alone.
#pragma once

#include <cstddef>

#include "yoke/cpu/output.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/cursor.hpp"

namespace yoke::detail::on_cpu {

/// `out[i] = in[i]`
struct map {
  template <class Crew, class In, class Out>
  static void run(Crew crew, std::size_t n, const In& in, const Out& out) {
    crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
      on_cpu::write_range(crew, out, begin, end,
                          [in](std::size_t i) YOKE_DETAIL_FLAT -> decltype(auto) { return in[i]; });
    });
  }
};

/// `f(in[i])`
struct each {
  template <class Crew, class In, class F>
  static void run(Crew crew, std::size_t n, const In& in, const F& f) {
    crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
      crew.loop(begin, end, [in, f](std::size_t i) YOKE_DETAIL_FLAT { detail::visit(in, i, call_on<F>{f}); });
    });
  }
};

/// `Kernel`, once a precondition is found to hold everywhere.
template <class Kernel>
struct checked {
  template <class Crew, class Condition, class... Argument>
  static void run(Crew crew, std::size_t n, const Condition& condition, const Argument&... arguments) {
    crew->for_ranges(condition.count, widest_lanes, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      const auto note = [condition](unsigned broken, std::size_t i)
                            YOKE_DETAIL_FLAT { return broken | unsigned{!condition.holds(i)}; };
      if (crew.fold(begin, end, 0U, note) != 0) condition.broken.raise();
    });
    Kernel::run(crew, n, arguments...);
  }
};

}  // namespace yoke::detail::on_cpu

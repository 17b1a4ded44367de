// CPU kernels in which each index stands alone.
#pragma once

#include <cstddef>
#include <type_traits>

#include "yoke/cpu/output.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/cursor.hpp"
#include "yoke/detail/guided.hpp"

namespace yoke::detail::on_cpu {

/// `out[i] = in[i]`
struct map {
  template <class Crew, class In, class Out>
  static void run(Crew crew, std::size_t n, const In& in, const Out& out) {
    crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
      if constexpr (same_plain_memory<In, Out>) {
        if (!crew->streaming) return on_cpu::move_out(crew, in + begin, end - begin, out, begin);
      }
      on_cpu::write_range(crew, out, begin, end,
                          [in](std::size_t i) YOKE_DETAIL_FLAT -> decltype(auto) { return in[i]; });
    });
  }
};

/// `map`, where one side is a gather whose indices have been checked.
template <bool Scatters>
struct indexed_map {
  template <class Crew, class In, class Out>
  static void run(Crew crew, std::size_t n, const In& in, const Out& out) {
    if constexpr (Scatters) {
      map::run(crew, n, in, unchecked(out));
    } else {
      map::run(crew, n, unchecked(in), out);
    }
  }

 private:
  template <class Indices, class Base>
  static gather_cursor<Indices, Base, false> unchecked(const gather_cursor<Indices, Base, true>& checked) {
    return {checked.indices, checked.base, checked.size, {}};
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
struct checked : assisting {
  template <class Crew, class Condition, class... Argument>
  static void run(Crew crew, std::size_t n, const Condition& condition, const Argument&... arguments) {
    crew->for_ranges(condition.count, widest_lanes, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      check<Crew>(condition, begin, end);
    });
    Kernel::run(crew, n, arguments...);
  }

  template <class Condition, class... Argument>
  static std::size_t assist(const join_step& step, const Condition& condition,
                            [[maybe_unused]] const Argument&... arguments) {
    if (step.data == nullptr) {
      check<crew<true>>(condition, step.begin, step.end);
    } else if constexpr (std::is_base_of_v<assisting, Kernel>) {
      Kernel::assist(step, arguments...);
    }
    return 0;
  }

 private:
  template <class Crew, class Condition>
  static void check(const Condition& condition, std::size_t begin, std::size_t end) {
    if constexpr (std::is_same_v<decltype(condition.rule), index_below>) {
      // Only the largest index is asked about, since it is found in lanes of the indices' own width.
      using index = yielded_t<decltype(condition.cursor)>;
      using bits = unsigned_of_size<sizeof(index)>;
      const auto larger = [indices = condition.cursor](bits most, std::size_t i) YOKE_DETAIL_FLAT {
        const auto next = static_cast<bits>(indices[i]);
        return next > most ? next : most;
      };
      const auto largest = static_cast<index>(Crew::fold(begin, end, bits{0}, larger));
      if (begin != end && !condition.rule(&largest, 0)) condition.broken.raise();
    } else {
      if (Crew::any(begin, end, [condition](std::size_t i) YOKE_DETAIL_FLAT { return !condition.holds(i); }))
        condition.broken.raise();
    }
  }
};

}  // namespace yoke::detail::on_cpu

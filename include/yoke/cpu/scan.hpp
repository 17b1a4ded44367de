// CPU kernels for running totals. Each piece is scanned into its thread's cache, takes a carry from the piece
// before, and is written out, so memory is read once and written once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "yoke/cpu/output.hpp"
#include "yoke/cpu/scratch.hpp"
#include "yoke/detail/fold.hpp"

namespace yoke::detail::on_cpu {

template <class Op, class A>
concept vector_sum = std::is_same_v<Op, plus> && one_of<A, float, double, std::uint32_t, std::uint64_t>;

/// Sets `heads[j]` to whether a run of keys starts at `begin + j`, for j from 1 to the piece's length. A
/// piece looks at the key after it and not the one before, which an in-place call may have overwritten.
template <class Crew, class Keys, class Equal>
void find_heads(Crew crew, const Keys& keys, const Equal& equal, std::size_t begin, std::size_t end,
                std::size_t n, std::uint8_t* heads) {
  heads[0] = 0;
  heads[end - begin] = 1;
  const std::size_t count = std::min(end, n - 1) - begin;
  const auto compare = [&](const auto& from, std::size_t first, std::size_t length, std::uint8_t* to) {
    crew.loop(0, length, [=](std::size_t j) YOKE_DETAIL_FLAT {
      to[j] = equal(from[first + j], from[first + j + 1]) ? 0 : 1;
    });
  };
  using key = value_of_t<decltype(keys[0])>;
  if constexpr (number<key> && !std::is_pointer_v<Keys>) {
    // A computed key, such as a row's number, is computed once.
    constexpr std::size_t block = 1024;
    alignas(64) YOKE_DETAIL_UNSET key buffer[block + 1];
    for (std::size_t at = 0; at < count; at += block) {
      const std::size_t length = std::min(block, count - at);
      compare(on_cpu::as_array(crew, keys, begin + at, begin + at + length + 1, +buffer), 0, length,
              heads + at + 1);
    }
  } else {
    compare(keys, begin, count, heads + 1);
  }
}

/// The `assist` for `joining::at_runs`.
template <class Keys, class Equal>
std::size_t next_head(const join_step& step, const Keys& keys, const Equal& equal) {
  std::size_t at = step.begin;
  while (at < step.end && equal(keys[at - 1], keys[at])) ++at;
  return at;
}

/// The running totals of one piece, which restart at each of `heads`, if that is not null.
template <class A, class Crew, class Values, class Op>
void running_totals(Crew crew, const Values& values, const Op& op, const std::uint8_t* heads,
                    std::size_t begin, std::size_t end, A* totals) {
  const A* in = on_cpu::as_array(crew, values, begin, end, totals);
  if constexpr (vector_sum<Op, A>) {
    running_sum(in, heads, end - begin, neutral<plus>(A{}), totals);
  } else {
    A total = in[0];
    totals[0] = total;
    for (std::size_t j = 1; j < end - begin; ++j) {
      total = heads != nullptr && heads[j] != 0 ? in[j] : detail::combine<A>(op, std::move(total), in[j]);
      totals[j] = total;
    }
  }
}

/// Running totals of `values` that restart at each run of `keys`, if there are any; exclusive if there is an
/// `init`.
template <class A>
struct scan : assisting {
  template <class Crew, class Keys, class Equal, class Values, class Op, class Init, class Out>
  static void run(Crew crew, std::size_t n, const Keys& keys, const Equal& equal, const Values& values,
                  const Op& op, const Init& init, const Out& out) {
    const std::size_t length = chain_length(n, sizeof(A));
    constexpr bool carried = !present<Keys> && plain<A> && points_to<Out, A>;
    if constexpr (carried) {
      if (crew->part != nullptr && crew->part->carry != nullptr)
        return add_carry<present<Init>>(crew.workers, n, op, reinterpret_cast<A*>(out));
    }
    if constexpr (plain<A>) {
      // An integer adds in one cycle, so vectors gain only where they have many lanes for it and for its key.
      bool vectors_pay = vector_sum<Op, A>;
      if constexpr (std::is_integral_v<A> && present<Keys>) vectors_pay &= number<yielded_t<Keys>>;
      if constexpr (std::is_integral_v<A> && sizeof(A) == 8 && !present<Keys>) vectors_pay &= has_avx512();
      const bool plainly = n < widest_lanes || (!vectors_pay && crew->threads == 1);
      if (plainly && n != 0 && crew->part == nullptr)
        return scan_alone(n, keys, equal, values, op, init, out);
    }
    if constexpr (vector_sum<Op, A> && !present<Keys> && !present<Init> && points_to<Values, A> &&
                  points_to<Out, A>) {
      // One thread knows each carry beforehand, and gets the same bits in a single pass.
      if (crew->threads == 1 || n <= length) {
        A carry = neutral<plus>(A{});
        for (std::size_t at = 0; at < n; at += length) {
          carry += running_sum(reinterpret_cast<const A*>(values + at), nullptr, std::min(length, n - at),
                               carry, reinterpret_cast<A*>(out + at));
        }
        if (crew->partials() != nullptr) *static_cast<A*>(crew->partials()) = carry;
        return;
      }
    }
    YOKE_DETAIL_UNSET const scratch<A> totals(std::min(n, length), crew->threads);
    YOKE_DETAIL_UNSET const scratch<std::uint8_t> flags(present<Keys> ? std::min(n, length) + 1 : 0,
                                                        crew->threads);
    YOKE_DETAIL_UNSET chain<std::optional<A>> carries(crew.workers, length);
    const auto scan_piece = [&](std::size_t begin, std::size_t end, int worker) {
      A* local = totals.row(worker);
      std::uint8_t* heads = nullptr;
      std::size_t first_run = end - begin;
      if constexpr (present<Keys>) {
        heads = flags.row(worker);
        on_cpu::find_heads(crew, keys, equal, begin, end, n, heads);
        if (const void* head = std::memchr(heads, 1, first_run)) {
          first_run = static_cast<std::size_t>(static_cast<const std::uint8_t*>(head) - heads);
        }
      }
      on_cpu::running_totals(crew, values, op, heads, begin, end, local);
      std::optional<A> before;
      carries.pass(begin, end, [&](std::optional<A>& carry) {
        before = std::exchange(carry, std::nullopt);
        if (heads != nullptr && heads[end - begin] != 0) return;
        const A& last = local[end - begin - 1];
        carry = before && first_run == end - begin ? detail::combine<A>(op, *before, last) : last;
      });
      if constexpr (present<Init>) {
        // The carry of a later slice has `init` in it.
        if (!carried || crew->first() == 0) before = before ? detail::combine<A>(op, init, *before) : init;
        if (!before) return on_cpu::move_out(crew, local, end - begin - 1, out, begin + 1);
      }
      write_piece(crew, {local, heads, begin, begin + first_run, end}, before, op, init, out);
    };
    crew->for_ranges_of(length, n, scan_piece, team::order::in_turn);
    if constexpr (carried) {
      const std::optional<A>& total = carries.state(n);
      if (crew->partials() != nullptr && total) std::construct_at(static_cast<A*>(crew->partials()), *total);
    }
  }

  template <class Keys, class Equal, class Values, class Op, class Init, class Out>
  static std::size_t assist(const join_step& step, const Keys& keys, const Equal& equal,
                            const Values& /*values*/, const Op& op, const Init& init, const Out& /*out*/) {
    if constexpr (present<Keys>) {
      return on_cpu::next_head(step, keys, equal);
    } else {
      A* const totals = static_cast<A*>(step.data);
      if constexpr (present<Init>) totals[0] = detail::combine<A>(op, init, totals[0]);
      for (std::size_t k = 1; k < step.end; ++k) totals[k] = detail::combine<A>(op, totals[k - 1], totals[k]);
      return 0;
    }
  }

 private:
  /// In one pass and no scratch, for what vectors cannot speed up. An element is written once the next
  /// key has been read.
  template <class Keys, class Equal, class Values, class Op, class Init, class Out>
  static void scan_alone(std::size_t n, [[maybe_unused]] const Keys keys, [[maybe_unused]] const Equal equal,
                         const Values values, const Op op, [[maybe_unused]] const Init init, const Out out) {
    const auto starts_run = [&]([[maybe_unused]] std::size_t i) YOKE_DETAIL_FLAT {
      if constexpr (present<Keys>) return !equal(keys[i - 1], keys[i]);
      return false;
    };
    if constexpr (present<Init>) {
      A total = init;
      for (std::size_t i = 0; i + 1 < n; ++i) {
        const A next = starts_run(i + 1) ? A(init) : detail::combine<A>(op, total, detail::as<A>(values[i]));
        detail::store(out, i, std::exchange(total, next));
      }
      detail::store(out, n - 1, total);
    } else if constexpr (!present<Keys>) {
      A total = detail::as<A>(values[0]);
      detail::store(out, 0, total);
      for (std::size_t i = 1; i < n; ++i) {
        total = detail::combine<A>(op, total, detail::as<A>(values[i]));
        detail::store(out, i, total);
      }
    } else {
      A total = detail::as<A>(values[0]);
      for (std::size_t i = 1; i < n; ++i) {
        const A x = detail::as<A>(values[i]);
        const A next = starts_run(i) ? x : detail::combine<A>(op, total, x);
        detail::store(out, i - 1, std::exchange(total, next));
      }
      detail::store(out, n - 1, total);
    }
  }

  template <bool Exclusive, class Op>
  static void add_carry(team& workers, std::size_t n, const Op& op, A* out) {
    const A carry = *static_cast<const A*>(workers.part->carry);
    if constexpr (Exclusive) out[0] = carry;
    workers.for_ranges(n, widest_lanes, [=](std::size_t begin, std::size_t end, int /*worker*/) {
      detail::vector_loop(std::max<std::size_t>(begin, Exclusive), end, [=](std::size_t i) YOKE_DETAIL_FLAT {
        out[i] = detail::combine<A>(op, carry, out[i]);
      });
    });
  }

  struct scanned {
    const A* totals;
    const std::uint8_t* heads;
    std::size_t begin;
    std::size_t first_head;  ///< The carry counts up to here.
    std::size_t end;
  };

  template <class Crew, class Op, class Init, class Out>
  static void write_piece(Crew crew, const scanned& part, const std::optional<A>& before, const Op& op,
                          const Init& init, const Out& out) {
    constexpr std::size_t lag = present<Init> ? 1 : 0;
    std::size_t rest = part.begin;
    if (before) {
      if constexpr (present<Init>) detail::store(out, part.begin, *before);
      rest = part.first_head;
      on_cpu::write_range(crew, out, part.begin + lag, rest,
                          [part, op, first = *before](std::size_t i) YOKE_DETAIL_FLAT {
                            return detail::combine<A>(op, first, part.totals[i - part.begin - lag]);
                          });
    }
    on_cpu::write_range(crew, out, rest, part.end, [=](std::size_t i) YOKE_DETAIL_FLAT -> A {
      if constexpr (present<Init> && vector_sum<Op, A>) {
        // In masks rather than a condition, so that it vectorises.
        using bits = unsigned_of_size<sizeof(A)>;
        const bits inside = bits{part.heads[i - part.begin]} - 1;
        const auto sum = detail::bits_as<bits>(A{init + part.totals[i - part.begin - 1]});
        return detail::bits_as<A>((sum & inside) | (detail::bits_as<bits>(A{init}) & ~inside));
      } else if constexpr (present<Init>) {
        if (part.heads[i - part.begin] != 0) return init;
        return detail::combine<A>(op, init, part.totals[i - part.begin - 1]);
      } else {
        return part.totals[i - part.begin];
      }
    });
  }
};

}  // namespace yoke::detail::on_cpu

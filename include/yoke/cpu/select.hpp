// CPU kernels that keep some elements. Each piece is packed in its thread's cache and learns its place from
// the piece before. By then every earlier piece has been read, so the output may be the input.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "yoke/cpu/elementwise.hpp"
#include "yoke/cpu/folds.hpp"
#include "yoke/cpu/scan.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail::on_cpu {

template <class In>
inline constexpr bool filters_dense = false;
template <class Base, class P>
inline constexpr bool filters_dense<filter_cursor<Base, P>> = !sparse<Base>;
template <class Base>
inline constexpr bool filters_dense<flagged_cursor<Base>> = true;

/// Packs `from[j]` where `flags[j]` is 1.
template <class T>
std::size_t pack(const T* from, const std::uint8_t* flags, std::size_t n, T* to) {
  if constexpr (compressible<T>) {
    return compress(from, flags, n, sizeof(T), to);
  } else {
    std::size_t count = 0;
    for (std::size_t j = 0; j < n; ++j) {
      if (flags[j] != 0) to[count++] = from[j];
    }
    return count;
  }
}

/// Copies, or for `Move` moves, the elements that a filter keeps. Fails if there are more than `capacity`.
template <class T, bool Move>
struct select {
  template <class Crew, class In, class Out>
  static std::size_t run(Crew crew, std::size_t n, const In& in, const Out& out, std::size_t capacity) {
    if constexpr (!compressible<T> && plain<T> && std::is_same_v<Out, T*>) {
      if (crew->threads == 1 && capacity >= n) return pack_range(crew, in, 0, n, out);
    }
    // One thread's pieces need not be long, and short ones stay in the first cache.
    const std::size_t length =
        crew->threads == 1 && !crew->streaming ? chain_length(0, sizeof(T)) : chain_length(n, sizeof(T));
    YOKE_DETAIL_UNSET const scratch<T> packed(std::min(n, length), crew->threads);
    YOKE_DETAIL_UNSET chain<std::size_t> counts(crew.workers, length);
    const auto select_piece = [&](std::size_t begin, std::size_t end, int worker) {
      const std::size_t count = pack_range(crew, in, begin, end, packed.row(worker));
      std::size_t at = 0;
      counts.pass(begin, end, [&](std::size_t& total) { at = std::exchange(total, total + count); });
      require_output(capacity, at + count);
      on_cpu::move_out(crew, packed.row(worker), count, out, at);
    };
    crew->for_ranges_of(length, n, select_piece, team::order::in_turn);
    return counts.state(n);
  }

 private:
  template <class Crew, class In>
  static std::size_t pack_range(Crew crew, const In in, std::size_t begin, std::size_t end, T* to) {
    std::size_t count = 0;
    if constexpr (compressible<T>) {
      constexpr std::size_t block = 1024;
      alignas(64) YOKE_DETAIL_UNSET std::uint8_t flags[block];
      alignas(64) YOKE_DETAIL_UNSET raw<T> storage[block];
      for (std::size_t at = begin; at < end; at += block) {
        const std::size_t length = std::min(block, end - at);
        const T* values = flag_block(crew, in, at, length, &storage[0].value, flags);
        count += compress(values, flags, length, sizeof(T), to + count);
      }
    } else if constexpr (plain<T> && Crew::vectorises) {
      on_cpu::for_kept(in, begin, end, [&](std::size_t /*i*/, const auto& x) YOKE_DETAIL_FLAT {
        to[count++] = detail::as<T>(x);
      });
    } else {
      for (std::size_t i = begin; i < end; ++i) {
        in.visit(i, [&](auto&& x) {
          if constexpr (Move) {
            to[count++] = detail::take(std::forward<decltype(x)>(x));
          } else {
            to[count++] = detail::as<T>(std::forward<decltype(x)>(x));
          }
        });
      }
    }
    return count;
  }

  /// Flags the kept elements of a block, and gives an array that holds at least those.
  template <class Crew, class In>
  static const T* flag_block(Crew crew, const In& in, std::size_t at, std::size_t length, T* buffer,
                             std::uint8_t* flags) {
    if constexpr (filters_dense<In>) {
      const T* values = on_cpu::as_array(crew, in.base, at, at + length, buffer);
      crew.loop(0, length,
                [=](std::size_t j) YOKE_DETAIL_FLAT { flags[j] = in.keeps(at + j, values[j]) ? 1 : 0; });
      return values;
    } else {
      crew.loop(0, length, [=](std::size_t j) YOKE_DETAIL_FLAT {
        std::uint8_t kept = 0;
        in.visit(at + j, [&](auto&& x) YOKE_DETAIL_FLAT {
          buffer[j] = detail::as<T>(std::forward<decltype(x)>(x));
          kept = 1;
        });
        flags[j] = kept;
      });
      return buffer;
    }
  }
};

/// Moves the plain rows whose flag is 1 behind the others, and counts the others.
template <class T>
struct partition {
  template <class Crew, class Rows>
  static std::size_t run(Crew shared, std::size_t n, const Rows& rows, const std::uint8_t* behind) {
    const crew<true> with{shared.workers};
    // Rows at either end may be in their places already.
    const auto* const first = static_cast<const std::uint8_t*>(std::memchr(behind, 1, n));
    if (first == nullptr) return n;
    const auto settled = static_cast<std::size_t>(first - behind);
    const auto* const last = static_cast<const std::uint8_t*>(memrchr(first, 0, n - settled));
    if (last == nullptr) return settled;
    const auto count = static_cast<std::size_t>(last - first) + 1;
    const auto rest = detail::from_index(rows, settled);
    using flagged = flagged_cursor<std::remove_const_t<decltype(rest)>>;
    // Each step has all its memory before it writes, and the last needs none, so no row is lost.
    YOKE_DETAIL_UNSET const scratch<T> aside(count);
    std::size_t late = 0;
    if (with->threads == 1 && (count < widest_lanes || !compressible<T>)) {
      // With no branch: each row goes to both places, and the next one overwrites the wrong one.
      T* const moved = aside.row();
      for (std::size_t i = 0; i < count; late += first[i++]) {
        const T row = rest[i];
        moved[late] = row;
        detail::store(rest, i - late, row);
      }
    } else {
      late = select<T, false>::run(with, count, flagged{rest, first, 1}, aside.row(), count);
      select<T, false>::run(with, count, flagged{rest, first, 0}, rest, count);
    }
    map::run(with, late, aside.row(), detail::from_index(rest, count - late));
    return settled + count - late;
  }
};

/// The first key and, if there are values, the total of each run of equal keys. Moves the keys if they can be
/// moved from. Fails if there are more runs than `capacity`.
template <class Key, class A>
struct runs : assisting {
  template <class Crew, class Keys, class Equal, class Values, class Op, class OutKeys, class OutValues>
  static std::size_t run(Crew shared, std::size_t n, const Keys& keys, const Equal& equal,
                         const Values& values, const Op& op, const OutKeys& out_keys,
                         const OutValues& out_values, std::size_t capacity) {
    if constexpr (plain<Key> && plain<A> && !sums_as_vectors<Op>) {
      if (shared->threads == 1 && capacity >= n && (n < widest_lanes || !compressible<Key>))
        return reduce_alone(n, keys, equal, values, op, out_keys, out_values);
    }
    // A piece compares with the next one's first key, which that must not have moved from.
    team alone;
    const Crew crew{plain<Key> || present<A> ? shared.workers : alone};
    const std::size_t length = chain_length(n, sizeof(Key) + sizeof(A));
    const std::size_t room = std::min(n, length);
    YOKE_DETAIL_UNSET const scratch<Key> key_rows(room, crew->threads);
    YOKE_DETAIL_UNSET const scratch<A> total_rows(present<A> ? room : 0, crew->threads);
    YOKE_DETAIL_UNSET const scratch<std::uint8_t> flag_rows(room + 1, crew->threads);
    YOKE_DETAIL_UNSET chain<progress> carries(crew.workers, length);
    const auto reduce_piece = [&](std::size_t begin, std::size_t end, int worker) {
      Key* firsts = key_rows.row(worker);
      A* totals = total_rows.row(worker);
      bool closes = false;
      std::size_t count = 0;
      if constexpr (sums_as_vectors<Op>) {
        closes = end == n || keys[end - 1] != keys[end];
        count = sum_runs(on_cpu::as_array(crew, keys, begin, end, firsts),
                         on_cpu::as_array(crew, values, begin, end, totals), end - begin, firsts, totals);
      } else {
        std::uint8_t* heads = flag_rows.row(worker);
        on_cpu::find_heads(crew, keys, equal, begin, end, n, heads);
        closes = std::exchange(heads[end - begin], 1) != 0;
        heads[0] = 1;
        if constexpr (present<A>) total_runs(crew, values, op, heads, begin, end, totals);
        count = pack_keys(crew, keys, heads, begin, end, firsts);
      }
      std::size_t at = 0;
      std::size_t continued = 0;
      carries.pass(begin, end, [&](progress& carry) {
        continued = carry.open ? 1 : 0;
        at = std::exchange(carry.closed, carry.closed + count - (closes ? 0 : 1));
        if constexpr (present<A>) {
          if (carry.open) totals[0] = detail::combine<A>(op, std::move(*carry.open), std::move(totals[0]));
        }
        carry.open.reset();
        if (!closes) carry.open.emplace(present<A> ? std::move(totals[count - 1]) : A{});
      });
      require_output(capacity, at + count);
      on_cpu::move_out(crew, firsts + continued, count - continued, out_keys, at + continued);
      on_cpu::move_out(crew, totals, count - (closes ? 0 : 1), out_values, at);
    };
    crew->for_ranges_of(length, n, reduce_piece, team::order::in_turn);
    return carries.state(n).closed;
  }

  template <class Keys, class Equal, class... Other>
  static std::size_t assist(const join_step& step, const Keys& keys, const Equal& equal,
                            const Other&... /*others*/) {
    return on_cpu::next_head(step, keys, equal);
  }

 private:
  template <class Op>
  static constexpr bool sums_as_vectors =
      vector_sum<Op, A> && std::is_integral_v<Key> && sizeof(Key) == sizeof(A);

  /// In one pass and no scratch, for what vectors cannot speed up. A run is written once it has been read.
  template <class Keys, class Equal, class Values, class Op, class OutKeys, class OutValues>
  static std::size_t reduce_alone(std::size_t n, const Keys keys, const Equal equal, const Values values,
                                  const Op op, const OutKeys out_keys, const OutValues out_values) {
    std::size_t count = 0;
    if constexpr (!present<A> && same_plain_memory<Keys, OutKeys>) {
      while (keys == out_keys && count + 1 < n && !equal(keys[count], keys[count + 1])) ++count;
    }
    for (std::size_t i = count; i < n; ++count) {
      const Key key = keys[i++];
      if constexpr (present<A>) {
        A total = detail::as<A>(values[i - 1]);
        for (; i < n && equal(keys[i - 1], keys[i]); ++i)
          total = detail::combine<A>(op, total, detail::as<A>(values[i]));
        detail::store(out_values, count, total);
      } else {
        while (i < n && equal(keys[i - 1], keys[i])) ++i;
      }
      if constexpr (present<OutKeys>) detail::store(out_keys, count, key);
    }
    return count;
  }

  struct progress {
    std::size_t closed = 0;
    std::optional<A> open;  ///< The total of a run that goes on into the next piece.
  };

  /// Packs the totals of a piece's runs, or of its part of them.
  template <class Crew, class Values, class Op>
  static void total_runs(Crew crew, const Values& values, const Op& op, const std::uint8_t* heads,
                         std::size_t begin, std::size_t end, A* totals) {
    if constexpr (lane_operator<Op, A> && std::is_integral_v<A>) {
      // Long runs need no running totals.
      constexpr std::size_t long_run = 64;
      while (const void* next = std::memchr(heads + 1, 1, end - begin)) {
        const auto length = static_cast<std::size_t>(static_cast<const std::uint8_t*>(next) - heads);
        if (length < long_run) break;
        const A start = neutral<Op>(detail::as<A>(values[begin]));
        *totals++ = on_cpu::fold_in_lanes<Op>(crew, values, begin, begin + length, start);
        heads += length;
        begin += length;
      }
      if (begin == end) return;
    }
    on_cpu::running_totals(crew, values, op, heads, begin, end, totals);
    on_cpu::pack(totals, heads + 1, end - begin, totals);
  }

  template <class Crew, class Keys>
  static std::size_t pack_keys(Crew crew, const Keys& keys, const std::uint8_t* heads, std::size_t begin,
                               std::size_t end, Key* to) {
    if constexpr (plain<Key>) {
      return on_cpu::pack(on_cpu::as_array(crew, keys, begin, end, to), heads, end - begin, to);
    } else {
      std::size_t count = 0;
      for (std::size_t i = begin; i < end; ++i) {
        if (heads[i - begin] != 0) to[count++] = detail::take(keys[i]);
      }
      return count;
    }
  }
};

}  // namespace yoke::detail::on_cpu

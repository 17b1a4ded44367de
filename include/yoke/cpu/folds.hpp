// One thread's reduction of the elements of [begin, end), in the form that suits their type and the operator.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "yoke/cpu/first.hpp"
#include "yoke/cpu/kept.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/fold.hpp"

namespace yoke::detail::on_cpu {

/// For any elements, if there are any.
template <class A, class In, class Op>
std::optional<A> fold_in_order(const In& in, std::size_t begin, std::size_t end, const Op& op) {
  std::optional<A> first;
  for (; begin < end && !first; ++begin) {
    detail::visit(in, begin, [&](auto&& x) { first.emplace(detail::as<A>(std::forward<decltype(x)>(x))); });
  }
  if (!first) return first;
  A total = std::move(*first);
  for (; begin < end; ++begin) {
    detail::visit(in, begin, [&](auto&& x) {
      total = detail::combine<A>(op, std::move(total), detail::as<A>(std::forward<decltype(x)>(x)));
    });
  }
  return total;
}

/// The same for plain elements and a filter.
template <class A, class In, class Op>
std::optional<A> fold_kept(const In in, std::size_t begin, std::size_t end, const Op op) {
  const std::size_t first = on_cpu::first_in_turn(begin, end, keeps<In>{in});
  if (first == no_index) return std::nullopt;
  A total = detail::as<A>(on_cpu::unfiltered(in)[first]);
  on_cpu::for_kept(in, first + 1, end, [&](std::size_t /*i*/, auto&& x) YOKE_DETAIL_FLAT {
    total = detail::combine<A>(op, total, detail::as<A>(std::forward<decltype(x)>(x)));
  });
  return total;
}

/// For `4 * length` elements, with a `length` of 2 or more. The quarters are reduced side by side, into what
/// the operator gives, `R`. A compiler vectorises the operators on integers that it knows.
template <class A, class R, class In, class Op>
A fold_quarters(const In in, std::size_t begin, std::size_t length, const Op op) {
  const auto join = [op](const auto& x, const auto& y) YOKE_DETAIL_FLAT {
    return detail::combine<R>(op, detail::as<A>(x), detail::as<A>(y));
  };
  const auto kernel = [=]() YOKE_DETAIL_FLAT {
    const auto at = [&](std::size_t quarter, std::size_t j)
                        YOKE_DETAIL_FLAT -> decltype(auto) { return in[begin + quarter * length + j]; };
    R a = join(at(0, 0), at(0, 1));
    R b = join(at(1, 0), at(1, 1));
    R c = join(at(2, 0), at(2, 1));
    R d = join(at(3, 0), at(3, 1));
    const auto step = [&](std::size_t j) YOKE_DETAIL_FLAT {
      a = join(a, at(0, j));
      b = join(b, at(1, j));
      c = join(c, at(2, j));
      d = join(d, at(3, j));
    };
    if constexpr (number<R>) {
      detail::vector_loop(2, length, step);
    } else {
      for (std::size_t j = 2; j < length; ++j) step(j);
    }
    return static_cast<A>(join(join(a, b), join(c, d)));
  };
  if constexpr (number<R>) {
    return detail::on_widest_vectors(kernel);
  } else {
    return kernel();
  }
}

/// For plain elements, at least one, and no filter. A total waits for its step before, so floating numbers
/// are combined four neighbours at a time, with vectors, and most others in quarters.
template <class A, class In, class Op>
A fold_plain(const In in, std::size_t begin, std::size_t end, const Op op) {
  const auto four = [op](const auto& from, std::size_t i) YOKE_DETAIL_FLAT {
    return op(detail::combine<A>(op, detail::as<A>(from[i]), detail::as<A>(from[i + 1])),
              detail::combine<A>(op, detail::as<A>(from[i + 2]), detail::as<A>(from[i + 3])));
  };
  using result = value_of_t<decltype(four(in, 0))>;
  A total = detail::as<A>(in[begin++]);
  constexpr std::size_t block = 256;
  if constexpr (number<result> && std::is_floating_point_v<result>) {
    for (; begin + block <= end; begin += block) {
      alignas(64) YOKE_DETAIL_UNSET result storage[block / 4 + block / 16];
      result* const quarter = storage;
      result* const rest = storage + block / 4;
      detail::on_widest_vectors([=]() YOKE_DETAIL_FLAT {
        detail::vector_loop(0, block / 4,
                            [&](std::size_t j) YOKE_DETAIL_FLAT { quarter[j] = four(in, begin + 4 * j); });
        detail::vector_loop(0, block / 16,
                            [&](std::size_t j) YOKE_DETAIL_FLAT { rest[j] = four(quarter, 4 * j); });
      });
      for (std::size_t j = 0; j < block / 16; j += 4)
        total = detail::combine<A>(op, total, detail::as<A>(four(rest, j)));
    }
    for (; begin + 4 <= end; begin += 4)
      total = detail::combine<A>(op, total, detail::as<A>(four(in, begin)));
  } else if constexpr (!number<A> && std::has_unique_object_representations_v<A>) {
    // A compiler can itself vectorise extremes and sums of integer members; at -O2, in a loop of constant
    // length.
    const std::size_t stop = end - (end - begin) % block;
    total = detail::on_widest_vectors([=]() YOKE_DETAIL_FLAT {
      A sum = total;
      for (std::size_t at = begin; at < stop; at += block) {
        for (std::size_t j = 0; j < block; ++j) sum = detail::combine<A>(op, sum, detail::as<A>(in[at + j]));
      }
      return sum;
    });
    begin = stop;
  } else if (const std::size_t length = (end - begin) / 4; length >= 8) {
    using narrow = std::conditional_t<number<result>, result, A>;
    total = detail::combine<A>(op, total, on_cpu::fold_quarters<A, narrow>(in, begin, length, op));
    begin += 4 * length;
  }
  for (; begin < end; ++begin) total = detail::combine<A>(op, total, detail::as<A>(in[begin]));
  return total;
}

/// A sum of `In`'s elements, `most` at a time, fits this type, which fills more lanes than 64 bits do.
template <class In, class A, class Op>
struct partial_total {
  using type = A;
  static constexpr std::size_t most = no_index;
};
template <class In, class A>
  requires(std::is_integral_v<yielded_t<In>> && sizeof(yielded_t<In>) <= 2)
struct partial_total<In, A, plus> {
  using type = std::int32_t;
  static constexpr std::size_t most = 1 << 15;
};
template <class Value, class Base, class A>
struct partial_total<transform_cursor<Value, Base, one>, A, plus> {
  using type = std::conditional_t<sizeof(yielded_t<Base>) == 1, std::uint16_t, lane_for<yielded_t<Base>>>;
  static constexpr std::size_t most = 1 << 15;
};

/// For integers and an operator that may be spread over lanes. `start` changes no result.
template <class Op, class A, class Crew, class In>
A fold_in_lanes(Crew crew, const In& in, std::size_t begin, std::size_t end, A start) {
  using part = typename partial_total<In, A, Op>::type;
  const auto neutral = static_cast<part>(start);
  A total = start;
  for (std::size_t length = 0; begin < end; begin += length) {
    length = std::min(partial_total<In, A, Op>::most, end - begin);
    const part next =
        crew.fold(begin, begin + length, neutral, [in, neutral](part sum, std::size_t i) YOKE_DETAIL_FLAT {
          part value = neutral;
          detail::visit(in, i, assign_to<part>{value});
          return static_cast<part>(Op{}(sum, value));
        });
    total = static_cast<A>(Op{}(total, static_cast<A>(next)));
  }
  return total;
}

}  // namespace yoke::detail::on_cpu

// Algorithms that look at each element and the one before it. Each takes an optional policy first.
#pragma once

#include <cstddef>
#include <span>

#include "yoke/adaptors.hpp"
#include "yoke/elementwise.hpp"
#include "yoke/select.hpp"

namespace yoke {
namespace detail {

/// Whether some memory under one view starts where some under the other does.
template <class A, class B>
bool start_together(const A& a, const B& b) {
  operand_list<A::leaves + B::leaves> list(detail::reads(a), detail::reads(b));
  const std::span<operand> all = list;
  for (const operand& one : all.first(A::leaves)) {
    for (const operand& other : all.last(B::leaves)) {
      if (one.where.owner == other.where.owner && one.where.at == other.where.at) return true;
    }
  }
  return false;
}

struct adjacent_difference_body {
  template <class Call, dense_range In, output_range Out, class Op = minus>
  static void run(const Call& call, In& in, Out& out, const Op& op = {}) {
    const auto from = detail::as_view(in);
    const auto to = detail::as_view(out);
    const std::size_t n = from.size();
    require_output(to.size(), n);
    call.check_apart(detail::reads(from), detail::writes(to, n));
    if (!detail::start_together(from, to)) return differences(call, from, to, op);
    // In place, an index would overwrite what the next one reads.
    auto saved = detail::temporary<value_t<In>>(n);
    copy_body::run(call, from, saved);
    differences(call, detail::as_view(saved), to, op);
  }

 private:
  template <class Call, class In, class Out, class Op>
  static void differences(const Call& call, const In& in, const Out& out, const Op& op) {
    const auto later = in | views::drop(1);
    const auto earlier = in | views::take(later.size());
    const auto rest = out | views::drop(1);
    transform_body::run(call, later, earlier, rest, op);
    const auto first = in | views::take(1);
    copy_body::run(call, first, out);
  }
};

struct unique_copy_body {
  template <class Call, dense_range In, output_range Out>
  static std::size_t run(const Call& call, In& in, Out& out) {
    const auto keys = detail::as_view(in);
    const auto to = detail::as_view(out);
    const auto firsts_into = [&](const auto& where) {
      return detail::reduce_runs<nothing, false>(call, keys, discard, nothing{}, where, discard);
    };
    if (to.size() < keys.size()) require_output(to.size(), firsts_into(discard));
    return firsts_into(to);
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `adjacent_difference(in, out[, op])`: `out[0] = in[0]`, and then `out[i] = op(in[i], in[i - 1])`; by
/// default a difference. In place, it uses one copy of `in` as scratch.
inline constexpr detail::algorithm<detail::adjacent_difference_body> adjacent_difference{
    "adjacent_difference"};

/// `unique_copy(in, out)`: copies the first of each run of equal elements, and returns their count. If `out`
/// is shorter than `in`, they are counted first.
inline constexpr detail::algorithm<detail::unique_copy_body> unique_copy{"unique_copy"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke

// Lazy views. Each is fused into the call that consumes it. A view refers to its ranges, as a span does, but
// keeps a temporary container alive.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "yoke/detail/view.hpp"

namespace yoke {
namespace detail {

template <class V>
using cursor_t = decltype(std::declval<const V&>().template bind<false>(std::declval<binder<false>&>()));

/// What a function over a view is called with.
template <class V>
struct element_of {
  using type = decltype(std::declval<cursor_t<V>>()[0]);
};
template <class V>
  requires V::is_sparse
struct element_of<V> {
  using type = typename V::element;
};
template <class V>
using element_t = typename element_of<V>::type;

template <class Value>
struct operands_of {
  template <class F>
  static auto function_from(const F& f) {
    return detail::as_function<Value>(f);
  }
};
template <class... Part>
struct operands_of<tuple<Part...>> {
  template <class F>
  static auto function_from(const F& f) {
    return detail::as_function<Part...>(f);
  }
};

/// `f` as a function over the elements of the view `V`.
template <class V, class F>
auto function_over(const F& f) {
  return operands_of<typename V::value_type>::function_from(f);
}

template <class T>
struct iota_view : view_base {
  using value_type = T;
  T first;
  std::size_t count;

  [[nodiscard]] std::size_t size() const { return count; }
  void narrow(std::size_t offset, std::size_t n) {
    first = iota_cursor<T>{first}[offset];
    count = n;
  }
  template <bool Write, class Binder>
  iota_cursor<T> bind(Binder& from) const {
    return {iota_cursor<T>{first}[from.shift]};
  }
};

template <class T>
struct repeat_view : view_base {
  using value_type = T;
  static constexpr abilities can = abilities_of<T>;
  T value;
  std::size_t count;

  [[nodiscard]] std::size_t size() const { return count; }
  void narrow(std::size_t /*offset*/, std::size_t n) { count = n; }
  template <bool Write, class Binder>
  repeat_cursor<T> bind(Binder& /*from*/) const {
    return {value};
  }
};

struct discard_view : view_base {
  using value_type = nothing;
  static constexpr bool is_writable = true;

  static std::size_t size() { return usage::everything; }
  static void narrow(std::size_t /*offset*/, std::size_t /*n*/) {}
  template <bool Write, class Binder>
  nothing bind(Binder& /*from*/) const {
    return {};
  }
};

template <class Base, class F>
struct transform_view : view_base {
  using value_type = call_result_t<typename F::host_half, element_t<Base>>;
  using element = value_type;
  static_assert(!std::is_void_v<value_type>, "the function of a transform must return a value");
  static constexpr std::size_t leaves = Base::leaves;
  static constexpr bool is_sparse = Base::is_sparse;
  static constexpr abilities can = Base::can & F::can & abilities_of<value_type>;
  Base base;
  F f;

  [[nodiscard]] std::size_t size() const { return base.size(); }
  void narrow(std::size_t offset, std::size_t n) { base.narrow(offset, n); }
  void describe(operand*& out, const usage& use) const {
    base.describe(out, {access::read, use.apart, use.extent, use.per_index, use.halo, {}, use.section});
  }
  template <bool Write, class Binder>
  auto bind(Binder& from) const {
    auto under = base.template bind<false>(from);
    return transform_cursor<value_type, decltype(under), decltype(from.half(f))>{under, from.half(f)};
  }
};

template <class Base, class P>
struct filter_view : view_base {
  using value_type = typename Base::value_type;
  using element = element_t<Base>;
  static constexpr std::size_t leaves = Base::leaves;
  static constexpr bool is_sparse = true;
  static constexpr abilities can = Base::can & P::can;
  Base base;
  P p;

  /// Before filtering.
  [[nodiscard]] std::size_t size() const { return base.size(); }
  void describe(operand*& out, const usage& use) const { base.describe(out, use); }
  template <bool Write, class Binder>
  auto bind(Binder& from) const {
    auto under = base.template bind<Write>(from);
    return filter_cursor<decltype(under), decltype(from.half(p))>{under, from.half(p)};
  }
};

inline constexpr const char* index_out_of_range = "an index is outside the range that it points into";

/// Indices need not be `Checked` if Yoke itself made them.
template <class Indices, class Base, bool Checked = true>
struct gather_view : view_base {
  using value_type = typename Base::value_type;
  static constexpr std::size_t leaves = Indices::leaves + Base::leaves;
  static constexpr bool is_writable = Base::is_writable;
  static constexpr abilities can = Indices::can & Base::can;
  Indices indices;
  Base base;

  [[nodiscard]] std::size_t size() const { return indices.size(); }
  void narrow(std::size_t offset, std::size_t n) { indices.narrow(offset, n); }
  void describe(operand*& out, usage use) const {
    if (base.size() == 0 && use.extent != 0 && size() != 0) fail(index_out_of_range);
    const access mode = use.mode == access::read ? access::read : access::update;
    if (use.mode == access::append) use = {.apart = true};  // Output positions do not follow the pieces.
    use.mode = access::read;
    indices.describe(out, use);
    base.describe(out, {.mode = mode, .apart = true});
  }
  template <bool Write, class Binder>
  auto bind(Binder& from) const {
    auto at = indices.template bind<false>(from);
    const std::size_t shift = std::exchange(from.shift, 0);
    auto under = base.template bind<Write>(from);
    from.shift = shift;
    return gather_cursor<decltype(at), decltype(under), Checked>{at, under, base.size(),
                                                                 from.fault(index_out_of_range)};
  }
};

template <class... Column>
struct zip_view : view_base {
  using value_type = tuple<typename Column::value_type...>;
  static constexpr std::size_t leaves = (Column::leaves + ...);
  static constexpr bool is_writable = (Column::is_writable && ...);
  static constexpr abilities can = (Column::can & ...);
  std::tuple<Column...> columns;
  std::size_t count;

  template <class F>
  auto with_columns(const F& f) const {
    return std::apply(f, columns);
  }

  [[nodiscard]] std::size_t size() const { return count; }
  void narrow(std::size_t offset, std::size_t n) {
    std::apply([&](Column&... column) { (column.narrow(offset, n), ...); }, columns);
    count = n;
  }

  [[nodiscard]] auto part(std::size_t offset, std::size_t n) const
    requires(has_parts<Column> && ...)
  {
    return with_columns([&](const auto&... column) {
      return zip_view<decltype(column.part(offset, n))...>{{}, {column.part(offset, n)...}, n};
    });
  }

  void describe(operand*& out, const usage& use) const {
    with_columns([&](const auto&... column) { (column.describe(out, use), ...); });
  }
  template <bool Write, class Binder>
  auto bind(Binder& from) const {
    return with_columns([&](const auto&... column) {
      // Braces bind the columns in order.
      return zip_cursor<decltype(column.template bind<Write>(from))...>{
          {column.template bind<Write>(from)...}};
    });
  }
};

/// The right-hand side of `range | adaptor`.
template <template <class, class> class View, class F>
struct adaptor {
  F f;

  template <range R>
  friend auto operator|(R&& r, const adaptor& self) {
    auto base = detail::hold(std::forward<R>(r));
    auto bound = detail::function_over<decltype(base)>(self.f);
    return View<decltype(base), decltype(bound)>{{}, std::move(base), std::move(bound)};
  }
};

}  // namespace detail

/// An output that keeps nothing.
inline constexpr detail::discard_view discard{};

namespace views {

/// The integers of [first, last), in their common type. Throws if `last` is before `first`.
template <std::integral First, std::integral Last>
auto iota(First first, Last last) {
  using type = std::common_type_t<First, Last>;
  if (std::cmp_less(+last, +first)) throw error("yoke::views::iota: last is before first");
  if (!std::in_range<decltype(+type{})>(+first)) {
    throw error("yoke::views::iota: first is negative, but last has an unsigned type");
  }
  return detail::iota_view<type>{
      {}, static_cast<type>(first), static_cast<std::size_t>(last) - static_cast<std::size_t>(first)};
}

/// `x`, `n` times.
template <class T>
auto repeat(T x, std::size_t n) {
  return detail::repeat_view<T>{{}, std::move(x), n};
}

/// `r | transform(f)` is `f(r[i])`, computed at each use.
template <class F>
auto transform(F f) {
  return detail::adaptor<detail::transform_view, F>{std::move(f)};
}
template <range R, class F>
auto transform(R&& r, F f) {
  return std::forward<R>(r) | views::transform(std::move(f));
}

/// `r | filter(p)` is the elements for which `p` holds. Each keeps its index in `r`.
template <class P>
auto filter(P p) {
  return detail::adaptor<detail::filter_view, P>{std::move(p)};
}
template <range R, class P>
auto filter(R&& r, P p) {
  return std::forward<R>(r) | views::filter(std::move(p));
}

/// `r[indices[i]]`. An index outside `r` throws from the call that consumes the view, or from the next wait.
template <dense_range Indices, dense_range R>
  requires std::is_integral_v<detail::value_t<Indices>>
auto gather(Indices&& indices, R&& r) {
  auto at = detail::hold(std::forward<Indices>(indices));
  auto base = detail::hold(std::forward<R>(r));
  return detail::gather_view<decltype(at), decltype(base)>{{}, std::move(at), std::move(base)};
}

/// Tuples of the ranges' elements. Throws unless the ranges have one size.
template <dense_range... R>
  requires(sizeof...(R) > 0)
auto zip(R&&... r) {
  std::size_t count = detail::usage::everything;  // The size of `discard`, which matches any.
  for (const std::size_t size : {detail::as_view(r).size()...}) {
    if (size == detail::usage::everything) continue;
    if (count != detail::usage::everything && size != count) {
      detail::fail_zip(count, size);
    }
    count = size;
  }
  return detail::zip_view<decltype(detail::hold(std::forward<R>(r)))...>{
      {}, {detail::hold(std::forward<R>(r))...}, count};
}

}  // namespace views
}  // namespace yoke

// Views that choose elements by position. Each takes a range with no filter in it, as `r | view` or as its
// first argument.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>

#include "yoke/views.hpp"

namespace yoke {
namespace detail {

/// `make(view)` as the right-hand side of a pipe, or as a function of a range.
template <class Make>
struct positional {
  Make make;

  template <range R>
  auto operator()(R&& r) const {
    static_assert(dense_range<R>, "a filtered view has no positions: yoke::copy it into a vector first");
    return make(detail::hold(std::forward<R>(r)));
  }
  template <range R>
  friend auto operator|(R&& r, const positional& self) {
    return self(std::forward<R>(r));
  }
};

template <std::integral N>
std::size_t at_least(int least, N n, const char* otherwise) {
  if (std::cmp_less(+n, least)) throw error(otherwise);
  return static_cast<std::size_t>(n);
}

/// As many as there are of `count` elements from `offset`.
struct make_narrower {
  std::size_t offset;
  std::size_t count;

  template <class V>
  V operator()(V view) const {
    const std::size_t skipped = std::min(offset, view.size());
    view.narrow(skipped, std::min(count, view.size() - skipped));
    return view;
  }
};

/// The `count` elements `base[place(i)]`, where no place is outside `base`.
template <class Base, class Place>
auto picked(Base base, std::size_t count, const Place& place) {
  auto places = views::iota(std::size_t{0}, count) |
                views::transform(function<Place, Place, reach::anywhere>{place, place});
  return gather_view<decltype(places), Base, false>{{}, places, std::move(base)};
}

struct make_strided {
  std::size_t step;

  struct place {
    std::size_t step;
    YOKE_DETAIL_INLINE std::size_t operator()(std::size_t i) const { return i * step; }
  };

  template <class V>
  auto operator()(const V& view) const {
    return detail::picked(view, view.size() == 0 ? 0 : (view.size() - 1) / step + 1, place{step});
  }
};

struct make_reversed {
  struct place {
    std::size_t last;
    YOKE_DETAIL_INLINE std::size_t operator()(std::size_t i) const { return last - i; }
  };

  template <class V>
  auto operator()(const V& view) const {
    return detail::picked(view, view.size(), place{view.size() - 1});
  }
};

struct make_enumerated {
  template <class V>
  auto operator()(const V& view) const {
    return views::zip(views::iota(std::size_t{0}, view.size()), view);
  }
};

/// A view that is only read, even by `for_each`.
template <class Base>
struct constant_view : Base {
  static constexpr bool is_writable = false;

  void describe(operand*& out, usage use) const {
    use.mode = access::read;
    Base::describe(out, use);
  }
  template <bool Write, class Binder>
  auto bind(Binder& from) const {
    return Base::template bind<false>(from);
  }
};

struct make_pairwise {
  template <class V>
  auto operator()(const V& view) const {
    const V later = make_narrower{1, usage::everything}(view);
    return constant_view<zip_view<V, V>>{views::zip(make_narrower{0, later.size()}(view), later)};
  }
};

}  // namespace detail

namespace views {

/// `r | take(n)` is the first `n` elements, or all if there are fewer. Throws if `n` is negative.
template <std::integral N>
detail::positional<detail::make_narrower> take(N n) {
  return {{0, detail::at_least(0, n, "yoke::views::take: the count is negative")}};
}
template <range R, std::integral N>
auto take(R&& r, N n) {
  return std::forward<R>(r) | views::take(n);
}

/// `r | drop(n)` is the elements after the first `n`, if any. Throws if `n` is negative.
template <std::integral N>
detail::positional<detail::make_narrower> drop(N n) {
  return {{detail::at_least(0, n, "yoke::views::drop: the count is negative"), detail::usage::everything}};
}
template <range R, std::integral N>
auto drop(R&& r, N n) {
  return std::forward<R>(r) | views::drop(n);
}

/// `r | stride(k)` is the `gather` of `r[0]`, `r[k]`, `r[2 * k]` and so on. Throws unless `k` is positive.
template <std::integral N>
detail::positional<detail::make_strided> stride(N k) {
  return {{detail::at_least(1, k, "yoke::views::stride: the step must be at least 1")}};
}
template <range R, std::integral N>
auto stride(R&& r, N k) {
  return std::forward<R>(r) | views::stride(k);
}

/// `r | reverse` is the `gather` of the elements from last to first.
inline constexpr detail::positional<detail::make_reversed> reverse{};

/// `r | enumerate` is the `zip` of each `std::size_t` index and its element.
inline constexpr detail::positional<detail::make_enumerated> enumerate{};

/// `r | pairwise` is the `zip` of each element but the last and the one after it. It cannot be written to.
inline constexpr detail::positional<detail::make_pairwise> pairwise{};

}  // namespace views
}  // namespace yoke

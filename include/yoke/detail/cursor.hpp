// Cursors: a view bound to one device's pointers and function halves. This is all that kernels see of a
// range.
//
// A dense cursor has `c[i]`; a plain pointer is one. A sparse cursor, which a filter makes, has only
// `c.visit(i, sink)`, which calls `sink(element)` if index i is kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "yoke/detail/element.hpp"
#include "yoke/detail/fault.hpp"
#include "yoke/tuple.hpp"

namespace yoke::detail {

template <class C>
concept sparse = C::skips;

YOKE_DETAIL_EITHER_SIDE
template <class C, class Sink>
YOKE_DETAIL_INLINE void visit(const C& cursor, std::size_t i, Sink&& sink) {
  if constexpr (sparse<C>) {
    cursor.visit(i, sink);
  } else {
    sink(cursor[i]);
  }
}

/// Calls `f` with an element, or with the parts of a zip's element if it does not take the tuple.
YOKE_DETAIL_EITHER_SIDE
template <class F, class X>
YOKE_DETAIL_INLINE decltype(auto) call_with(const F& f, X&& x) {
  if constexpr (!tuple_like<X>) {
    return f(static_cast<X&&>(x));
  } else if constexpr (std::is_invocable_v<const F&, X&>) {
    return f(x);
  } else {
    return x.apply(f);
  }
}

/// `call_with`'s result, as a value.
template <class F, class X>
using call_result_t = value_of_t<decltype(detail::call_with(std::declval<const F&>(), std::declval<X>()))>;

/// `x` as a `To`, with no copy if it is one.
YOKE_DETAIL_EITHER_SIDE
template <class To, class X>
YOKE_DETAIL_INLINE decltype(auto) as(X&& x) {
  if constexpr (std::is_same_v<std::remove_cvref_t<X>, To>) {
    return static_cast<X&&>(x);
  } else {
    return static_cast<To>(static_cast<X&&>(x));
  }
}

YOKE_DETAIL_EITHER_SIDE
template <class Out, class X>
YOKE_DETAIL_INLINE void store(const Out& out, std::size_t i, X&& x) {
  detail::assign(out[i], static_cast<X&&>(x));
}

/// Moves out of an element, or out of each part of a zip's.
template <class X>
value_of_t<X> take(X&& x) {
  if constexpr (tuple_like<X> && !std::is_reference_v<X>) {
    return x.apply([](auto&&... part) { return value_of_t<X>(detail::take(part)...); });
  } else {
    return std::move(x);  // NOLINT(bugprone-move-forwarding-reference): that is the point
  }
}

template <class T>
struct iota_cursor {
  T first;
  YOKE_DETAIL_INLINE T operator[](std::size_t i) const {
    using bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<bits>(first) + static_cast<bits>(i));
  }
};

template <class T>
struct repeat_cursor {
  T value;
  YOKE_DETAIL_INLINE const T& operator[](std::size_t /*i*/) const { return value; }
};

// Value is named, since the host cannot ask what a device function returns.
template <class Value, class Base, class F>
struct transform_cursor {
  static constexpr bool skips = sparse<Base>;
  Base base;
  F f;

  template <class Sink>
  struct step {
    const F& f;
    Sink& sink;
    YOKE_DETAIL_EITHER_SIDE
    template <class X>
    YOKE_DETAIL_INLINE void operator()(X&& x) const {
      sink(static_cast<Value>(detail::call_with(f, static_cast<X&&>(x))));
    }
  };

  YOKE_DETAIL_EITHER_SIDE
  template <class Index>
  YOKE_DETAIL_INLINE Value operator[](Index i) const {
    return detail::call_with(f, base[i]);
  }

  YOKE_DETAIL_EITHER_SIDE
  template <class Sink>
  YOKE_DETAIL_INLINE void visit(std::size_t i, Sink&& sink) const {
    base.visit(i, step<Sink>{f, sink});
  }
};

template <class Base, class P>
struct filter_cursor {
  static constexpr bool skips = true;
  Base base;
  P p;

  template <class Sink>
  struct step {
    const P& p;
    Sink& sink;
    YOKE_DETAIL_EITHER_SIDE
    template <class X>
    YOKE_DETAIL_INLINE void operator()(X&& x) const {
      if (detail::call_with(p, x)) sink(static_cast<X&&>(x));
    }
  };

  YOKE_DETAIL_EITHER_SIDE
  template <class Sink>
  YOKE_DETAIL_INLINE void visit(std::size_t i, Sink&& sink) const {
    detail::visit(base, i, step<Sink>{p, sink});
  }

  /// For a CPU kernel that has element i of a dense base at hand.
  template <class X>
  [[nodiscard]] YOKE_DETAIL_FLAT bool keeps(std::size_t /*i*/, const X& x) const {
    return static_cast<bool>(detail::call_with(p, x));
  }
};

template <class Base>
struct flagged_cursor {
  static constexpr bool skips = true;
  Base base;
  const std::uint8_t* flags;
  std::uint8_t wanted;

  YOKE_DETAIL_EITHER_SIDE
  template <class Sink>
  YOKE_DETAIL_INLINE void visit(std::size_t i, Sink&& sink) const {
    if (flags[i] == wanted) sink(base[i]);
  }

  template <class X>
  [[nodiscard]] YOKE_DETAIL_FLAT bool keeps(std::size_t i, const X& /*x*/) const {
    return flags[i] == wanted;
  }
};

template <class Cursor>
struct yielded {
  using type = value_of_t<decltype(std::declval<const Cursor&>()[0])>;
};
template <class Value, class Base, class F>
struct yielded<transform_cursor<Value, Base, F>> {
  using type = Value;
};
template <class Base, class P>
struct yielded<filter_cursor<Base, P>> : yielded<Base> {};
template <class Base>
struct yielded<flagged_cursor<Base>> : yielded<Base> {};

/// The value of a cursor's elements, dense or sparse.
template <class Cursor>
using yielded_t = typename yielded<Cursor>::type;

template <class Indices, class Base, bool Checked>
struct gather_cursor {
  Indices indices;
  Base base;
  std::size_t size;
  fault_line bad_index;

  YOKE_DETAIL_EITHER_SIDE
  template <class Index>
  YOKE_DETAIL_INLINE decltype(auto) operator[](Index i) const {
    auto j = static_cast<std::size_t>(indices[i]);
    if (Checked && j >= size) {
      bad_index.raise();
      j = 0;
    }
    return base[j];
  }
};

template <class... Column>
struct zip_cursor {
  tuple<Column...> columns;

  struct row {
    std::size_t i;
    YOKE_DETAIL_EITHER_SIDE
    template <class... C>
    YOKE_DETAIL_INLINE auto operator()(const C&... column) const {
      return references<decltype(column[i])...>(column[i]...);
    }
  };

  YOKE_DETAIL_EITHER_SIDE
  template <class Index>
  YOKE_DETAIL_INLINE auto operator[](Index i) const {
    return columns.apply(row{static_cast<std::size_t>(i)});
  }
};

template <class Cursor>
struct shifted_cursor {
  Cursor base;
  std::size_t by;

  YOKE_DETAIL_EITHER_SIDE
  template <class Index>
  YOKE_DETAIL_INLINE decltype(auto) operator[](Index i) const {
    return base[by + i];
  }
};

/// A cursor whose element 0 is `cursor[first]`. A pointer stays one.
YOKE_DETAIL_EITHER_SIDE
template <class Cursor>
YOKE_DETAIL_INLINE auto from_index(const Cursor& cursor, std::size_t first) {
  if constexpr (std::is_pointer_v<Cursor>) {
    return cursor + first;
  } else {
    return shifted_cursor<Cursor>{cursor, first};
  }
}

/// Part of a range: `at[0]` is its element `first`.
template <class Cursor>
struct window {
  Cursor at;
  std::size_t first;
  std::size_t count;
};

/// Calls `f` with each pointer under a cursor that is a pointer or a zip of such.
template <class Cursor, class F>
void for_each_column(const Cursor& cursor, F&& f) {
  if constexpr (std::is_pointer_v<Cursor>) {
    f(cursor);
  } else {
    cursor.columns.apply([&](const auto&... column) { (detail::for_each_column(column, f), ...); });
  }
}

/// The opposite of a predicate.
template <class F>
struct negated {
  F f;
  YOKE_DETAIL_EITHER_SIDE
  template <class X>
  YOKE_DETAIL_INLINE bool operator()(X&& x) const {
    return !detail::call_with(f, static_cast<X&&>(x));
  }
};

/// A sink that converts an element into a variable.
template <class T>
struct assign_to {
  T& target;
  YOKE_DETAIL_EITHER_SIDE
  template <class X>
  YOKE_DETAIL_INLINE void operator()(X&& x) const {
    target = detail::as<T>(static_cast<X&&>(x));
  }
};

/// A sink that calls a user's function.
template <class F>
struct call_on {
  const F& f;
  YOKE_DETAIL_EITHER_SIDE
  template <class X>
  YOKE_DETAIL_INLINE void operator()(X&& x) const {
    detail::call_with(f, static_cast<X&&>(x));
  }
};

}  // namespace yoke::detail

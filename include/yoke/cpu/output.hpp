// How CPU kernels write ranges: through the cache, or past it when the planner has found that faster.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "yoke/cpu/kept.hpp"
#include "yoke/cpu/primitives.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/cursor.hpp"
#include "yoke/detail/fold.hpp"
#include "yoke/detail/operators.hpp"

namespace yoke::detail::on_cpu {

/// Gathers consecutive writes into whole cache lines, and streams those out.
class line_streamer {
 public:
  static constexpr std::size_t line = 64;
  static constexpr std::size_t capacity = 4096;

  explicit line_streamer(void* to)
      : to_(static_cast<unsigned char*>(to)),
        first_(reinterpret_cast<std::uintptr_t>(to) % line),
        end_(first_) {}

  /// Room for `capacity` bytes, aligned as their destination is.
  void* next() { return held_ + end_; }

  void commit(std::size_t bytes, bool last) {
    end_ += bytes;
    const std::size_t ready = last ? end_ : end_ / line * line;
    stream_copy(to_, held_ + first_, ready - first_);
    if (last) return end_streaming();
    to_ += ready - first_;
    std::memcpy(held_, held_ + ready, line);
    first_ = 0;
    end_ -= ready;
  }

 private:
  alignas(line) unsigned char held_[capacity + 2 * line];
  unsigned char* to_;
  std::size_t first_;
  std::size_t end_;
};

/// Pointers between which bytes can be copied.
template <class In, class Out>
concept same_plain_memory =
    std::is_pointer_v<Out> && std::is_trivially_copyable_v<std::remove_pointer_t<Out>> &&
    points_to<In, std::remove_pointer_t<Out>>;

template <class Out>
concept streamable = std::is_pointer_v<Out> && plain<std::remove_pointer_t<Out>> &&
                     sizeof(*std::declval<Out>()) * widest_lanes <= line_streamer::capacity;

/// `to[j] = value(at + j)` for each j below `length`.
template <class Crew, class T, class Value>
inline YOKE_DETAIL_FLAT void write_block(Crew crew, T* to, std::size_t at, std::size_t length,
                                         const Value& value) {
#ifdef __clang__
  if constexpr (Crew::vectorises && number<T> && number<value_of_t<decltype(value(at))>>) {
    const auto converted = [=](std::size_t j) YOKE_DETAIL_FLAT { return static_cast<T>(value(at + j)); };
    return detail::on_widest_vectors([=]() YOKE_DETAIL_FLAT { detail::vector_store(to, length, converted); });
  }
#endif
  crew.loop(0, length, [=](std::size_t j) YOKE_DETAIL_FLAT { detail::store(to, j, value(at + j)); });
}

/// `out[i] = value(i)` for each i of [begin, end).
template <class Crew, class Out, class Value>
void write_range(Crew crew, const Out& out, std::size_t begin, std::size_t end, const Value& value) {
  if constexpr (streamable<Out>) {
    constexpr std::size_t block = round_up(1024 / sizeof(*out), widest_lanes);
    const bool streaming = crew->streaming;
    YOKE_DETAIL_UNSET line_streamer lines(out + begin);
    for (std::size_t at = begin, length = 0; at < end; at += length) {
      length = streaming ? std::min(block, end - at) : end - at;
      const Out to = streaming ? static_cast<Out>(lines.next()) : out + at;
      on_cpu::write_block(crew, to, at, length, value);
      if (streaming) lines.commit(length * sizeof(*out), at + length == end);
    }
  } else {
    crew.loop(begin, end, [=](std::size_t i) YOKE_DETAIL_FLAT { detail::store(out, i, value(i)); });
  }
}

/// Moves `count` elements to `out[at]` and on.
template <class Crew, class T, class Out>
void move_out(Crew crew, T* from, std::size_t count, const Out& out, std::size_t at) {
  if constexpr (plain<T> && points_to<Out, std::remove_const_t<T>>) {
    if (count == 0) return;
    if (crew->streaming) {
      stream_copy(out + at, from, count * sizeof(T));
      end_streaming();
    } else {
      std::memmove(static_cast<void*>(out + at), from, count * sizeof(T));
    }
  } else if constexpr (present<Out>) {
    for (std::size_t j = 0; j < count; ++j) detail::store(out, at + j, std::move(from[j]));
  }
}

/// `as_array` for functions that follow a filter, where they would not vectorise under its condition.
template <class T, class Crew, class In>
void compute_kept(Crew crew, const In in, std::size_t begin, std::size_t end, T* buffer, const T missing) {
  constexpr std::size_t block = most_listed;
  const auto count = [kept = keeps<In>{in}](unsigned so_far, std::size_t i)
                         YOKE_DETAIL_FLAT { return so_far + (kept(i) ? 1U : 0U); };
  for (std::size_t at = begin; at < end; at += block) {
    T* const to = buffer + (at - begin);
    const std::size_t length = std::min(block, end - at);
    const std::size_t kept = crew.fold(at, at + length, 0U, count);
    if (kept == length) {
      crew.loop(0, length, [dense = on_cpu::unfiltered(in), to, at](std::size_t j) YOKE_DETAIL_FLAT {
        to[j] = detail::as<T>(dense[at + j]);
      });
      continue;
    }
    std::fill_n(to, length, missing);
    if (kept == 0) continue;
    on_cpu::for_listed(in, at, at + length, [to, at](std::size_t i, const auto& x) YOKE_DETAIL_FLAT {
      to[i - at] = detail::as<T>(x);
    });
  }
}

/// Elements [begin, end) as an array of `T`: the range's own if it is one, or else `buffer`, filled. Where a
/// filter leaves an index out, `buffer` gets `missing`.
template <class T, class Crew, class In, class Missing = nothing>
const T* as_array(Crew crew, const In& in, std::size_t begin, std::size_t end, T* buffer,
                  const Missing& missing = {}) {
  if constexpr (points_to<In, T>) {
    return reinterpret_cast<const T*>(in + begin);
  } else {
    if constexpr (sparse<In> && Crew::vectorises && requires { in.f; }) {
      if (!vectorises_under_conditions()) {
        on_cpu::compute_kept(crew, in, begin, end, buffer, T(missing));
        return buffer;
      }
    }
    crew.loop(0, end - begin, [=](std::size_t j) YOKE_DETAIL_FLAT {
      if constexpr (sparse<In>) {
        T value = missing;
        in.visit(begin + j, assign_to<T>{value});
        buffer[j] = value;
      } else {
        buffer[j] = detail::as<T>(in[begin + j]);
      }
    });
    return buffer;
  }
}

template <class T>
concept compressible = plain<T> && (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8);

}  // namespace yoke::detail::on_cpu

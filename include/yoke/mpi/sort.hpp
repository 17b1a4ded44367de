// Sorting over all ranks, by regular sampling.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "yoke/mpi/vector.hpp"
#include "yoke/sort.hpp"

namespace yoke::detail {

/// The messages that move a sequence from stretches that start at `from` into ones that start at `to`.
template <class T>
std::vector<message> restretch(const T* old, std::span<const std::size_t> from, T* made,
                               std::span<const std::size_t> to) {
  const auto self = static_cast<std::size_t>(mpi::rank());
  std::vector<message> messages;
  for (std::size_t r = 0; r + 1 < from.size(); ++r) {
    const auto other = static_cast<int>(r);
    if (const std::size_t begin = std::max(from[self], to[r]), end = std::min(from[self + 1], to[r + 1]);
        begin < end)
      messages.push_back(detail::sending(other, old + (begin - from[self]), end - begin));
    if (const std::size_t begin = std::max(from[r], to[self]), end = std::min(from[r + 1], to[self + 1]);
        begin < end)
      messages.push_back(detail::receiving(other, made + (begin - to[self]), end - begin));
  }
  return messages;
}

struct distributed_sort_body {
  template <class Call, class T, class Less = less>
  static void run(const Call& call, mpi::vector<T>& v, const Less& before = {}) {
    const subvector<T> own = v.local();
    sort_body<false>::run(call, own, before);
    if (mpi::ranks() == 1 || v.size() == 0) return;
    yoke::vector<T> bucket = collect_bucket(own.read(), v.starts(), nans_last<std::decay_t<Less>>{before});
    sort_body<false>::run(call, bucket, before);

    // Buckets are only about the size of the shares.
    std::vector<std::size_t> starts{0};
    for (const std::size_t size : mpi::all_gather(bucket.size())) starts.push_back(starts.back() + size);
    const host_guard<const T> from = bucket.read();
    const host_guard<T> to = own.write();
    detail::exchange<T>(call_mark::kind::sort, v.starts(),
                        detail::restretch(from.data(), starts, to.data(), v.starts()));
  }

 private:
  /// An element and its index, which breaks ties, so that equal elements are shared out too.
  template <class T>
  struct sample {
    T value;
    std::size_t index;
  };

  /// Where each rank's bucket starts among the `sorted` elements of this one.
  template <class T, class Less>
  static std::vector<std::size_t> cut(const host_guard<const T>& sorted,
                                      const std::vector<std::size_t>& starts, const Less& before) {
    constexpr std::size_t samples_each = 64;
    const auto self = static_cast<std::size_t>(mpi::rank());
    const std::size_t ranks = starts.size() - 1;
    const std::size_t stride =
        divide_up(starts.back(), samples_each * ranks * std::min<std::size_t>(ranks, 16));
    std::vector<std::size_t> places = starts;
    for (std::size_t& place : places) place = divide_up(place, stride);
    std::vector<sample<T>> samples(places.back());
    for (std::size_t k = places[self]; k < places[self + 1]; ++k)
      samples[k] = {sorted[k * stride - starts[self]], k * stride};
    detail::share_elements(samples.data(), places);
    std::stable_sort(samples.begin(), samples.end(),
                     [&](const sample<T>& a, const sample<T>& b) { return before(a.value, b.value); });

    std::vector<std::size_t> cuts(ranks + 1, sorted.size());
    cuts[0] = 0;
    for (std::size_t r = 1; r < ranks && places[r] < samples.size(); ++r) {
      const sample<T>& splitter = samples[places[r]];
      const auto [low, high] = std::equal_range(sorted.begin(), sorted.end(), splitter.value, before);
      cuts[r] = std::clamp(splitter.index - std::min(splitter.index, starts[self]),
                           static_cast<std::size_t>(low - sorted.begin()),
                           static_cast<std::size_t>(high - sorted.begin()));
    }
    return cuts;
  }

  template <class T, class Less>
  static yoke::vector<T> collect_bucket(const host_guard<const T>& sorted,
                                        const std::vector<std::size_t>& starts, const Less& before) {
    const std::vector<std::size_t> cuts = cut(sorted, starts, before);
    const int ranks = mpi::ranks();
    std::vector<std::size_t> going(ranks);
    std::vector<std::size_t> coming(ranks);
    std::vector<message> messages;
    for (int r = 0; r < ranks; ++r) {
      going[r] = cuts[r + 1] - cuts[r];
      messages.push_back(detail::sending(r, &going[r], 1));
      messages.push_back(detail::receiving(r, &coming[r], 1));
    }
    detail::exchange<T>(call_mark::kind::sort, starts, messages);

    std::size_t size = 0;
    for (const std::size_t count : coming) size += count;
    yoke::vector<T> bucket(size, uninitialized);
    const host_guard<T> room = bucket.write();
    messages.clear();
    T* next = room.data();
    for (int r = 0; r < ranks; next += coming[r++]) {
      messages.push_back(detail::sending(r, sorted.data() + cuts[r], going[r]));
      messages.push_back(detail::receiving(r, next, coming[r]));
    }
    detail::exchange<T>(call_mark::kind::sort, starts, messages);
    return bucket;
  }
};

}  // namespace yoke::detail

namespace yoke::mpi {
inline namespace YOKE_DETAIL_COMPILER {

/// `sort([policy,] v[, less])`: each rank keeps the size of its stretch. Uses about two more copies of that.
inline constexpr detail::algorithm<detail::distributed_sort_body> sort{"mpi::sort"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke::mpi

// A vector whose elements are shared out among the ranks.
#pragma once

#include <cstddef>
#include <vector>

#include "yoke/detail/fold.hpp"
#include "yoke/mpi/job.hpp"
#include "yoke/vector.hpp"
#include "yoke/views.hpp"

namespace yoke::mpi {

/// Each rank holds one stretch as a yoke::vector, in order of rank. Stretches start on whole tiles of a sum.
template <class T>
class vector {
 public:
  using value_type = T;

  explicit vector(std::size_t n = 0, const T& value = T())
      : starts_(shares(n, detail::sum_tile)), own_(starts_[rank() + 1] - starts_[rank()], value) {}

  /// Shared out as `other` is, whatever the rates have become since.
  template <class U>
  static vector like(const vector<U>& other, const T& value = T()) {
    return vector(other.starts(), yoke::vector<T>(other.local().size(), value));
  }

  /// Over all ranks.
  [[nodiscard]] std::size_t size() const { return starts_.back(); }
  /// Where each rank's stretch starts, and then the size.
  [[nodiscard]] const std::vector<std::size_t>& starts() const { return starts_; }

  /// This rank's stretch, for any call or view of Yoke's.
  [[nodiscard]] subvector<T> local() { return own_.subspan(0); }
  [[nodiscard]] subvector<const T> local() const { return own_.subspan(0); }
  /// The indices that its elements have in the whole.
  [[nodiscard]] auto indices() const { return views::iota(starts_[rank()], starts_[rank() + 1]); }

 private:
  vector(std::vector<std::size_t> starts, yoke::vector<T> own)
      : starts_(std::move(starts)), own_(std::move(own)) {}

  std::vector<std::size_t> starts_;
  yoke::vector<T> own_;
};

/// All elements on rank 0; nothing on the others.
template <class T>
std::vector<T> gather(const vector<T>& v) {
  std::vector<T> all(rank() == 0 ? v.size() : 0);
  const host_guard<const T> own = v.local().read();
  std::vector<detail::message> messages{detail::sending(0, own.data(), own.size())};
  for (int r = 0; rank() == 0 && r < ranks(); ++r)
    messages.push_back(detail::receiving(r, all.data() + v.starts()[r], v.starts()[r + 1] - v.starts()[r]));
  detail::exchange<T>(detail::call_mark::kind::gather, v.starts(), messages);
  return all;
}

}  // namespace yoke::mpi

namespace yoke::detail {

template <class R>
inline constexpr bool is_distributed = false;
template <class T>
inline constexpr bool is_distributed<mpi::vector<T>> = true;

template <class R>
concept distributed = is_distributed<std::remove_cvref_t<R>>;

/// This rank's part of an argument.
template <class A>
decltype(auto) own_part(A& argument) {
  if constexpr (distributed<A>) {
    return argument.local();
  } else {
    return (argument);
  }
}

template <class A>
using own_part_t = std::remove_reference_t<decltype(detail::own_part(std::declval<A&>()))>;

/// Throws unless the distributed vectors among the arguments are shared out alike.
template <class... A>
void require_alike(const A&... arguments) {
  const std::vector<std::size_t>* first = nullptr;
  const auto check = [&]<class One>([[maybe_unused]] const One& argument) {
    if constexpr (distributed<One>) {
      if (first == nullptr) first = &argument.starts();
      require_same_size(first->back(), argument.size());
      if (*first != argument.starts())
        fail("the vectors are shared out differently; make one from the other with mpi::vector::like");
    }
  };
  (check(arguments), ...);
}

}  // namespace yoke::detail

// Which thread of a team runs which piece.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "cpu/spin.hpp"
#include "yoke/cpu/team.hpp"

namespace yoke::detail {

/// How the shares of one run come by their pieces. Each share has a lane: the pieces that are its own, unless
/// another gets to them first.
class dealer {
 public:
  enum class rule : std::uint8_t { blocks, stealing, stealing_backwards, in_turn };

  /// `next` has a row for each share, unless the rule is `blocks`.
  dealer(rule how, std::size_t first, std::size_t end, std::size_t lanes, std::size_t* next)
      : first_(first), end_(end), next_(next), lanes_(static_cast<std::uint32_t>(lanes)), how_(how) {
    for (std::size_t lane = 0; how != rule::blocks && lane < lanes; ++lane)
      next_[lane * row] = how == rule::in_turn ? first + lane : block_start(lane);
  }

  template <class F>
  void deal(std::size_t lane, const F& run_piece) const {
    if (how_ == rule::in_turn) return deal_in_turn(lane, run_piece);
    if (how_ != rule::blocks) return steal(lane, run_piece);
    for (std::size_t k = block_start(lane), stop = block_start(lane + 1); k < stop; ++k) run_piece(k);
  }

  static constexpr std::size_t row = 64;

 private:
  [[nodiscard]] std::size_t block_start(std::size_t lane) const {
    return first_ + divide_up((end_ - first_) * lane, lanes_);
  }
  [[nodiscard]] std::atomic_ref<std::size_t> next(std::size_t lane) const {
    return std::atomic_ref(next_[lane * row]);
  }

  template <class F>
  void steal(std::size_t own, const F& run_piece) const {
    for (std::size_t turn = 0; turn < lanes_; ++turn) {
      const std::size_t lane = (own + turn) % lanes_;
      const std::size_t start = block_start(lane);
      const std::size_t stop = block_start(lane + 1);
      for (std::size_t k = 0; next(lane) < stop && (k = next(lane)++) < stop;)
        run_piece(how_ == rule::stealing ? k : start + (stop - 1 - k));
    }
  }

  /// A piece starts only after all before it, so none waits for a thread that has not come.
  template <class F>
  void deal_in_turn(std::size_t own, const F& run_piece) const {
    constexpr double patience = 8e-6;
    const std::size_t before = (own + lanes_ - 1) % lanes_;
    for (std::size_t k = 0; (k = next(own)) < end_;) {
      if (!spin_for(patience, [&] { return next(before) >= k; })) {
        for (std::size_t lane = 0; lane < lanes_; ++lane) k = std::min<std::size_t>(k, next(lane));
      }
      if (std::size_t seen = k; next((k - first_) % lanes_).compare_exchange_strong(seen, k + lanes_))
        run_piece(k);
    }
  }

  std::size_t first_;
  std::size_t end_;
  std::size_t* next_;
  std::uint32_t lanes_;
  rule how_;
};

}  // namespace yoke::detail

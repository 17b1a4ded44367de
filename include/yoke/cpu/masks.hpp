// Choices with no branch, for conditions that a core could not predict.
#pragma once

#include <cstddef>

#include "yoke/detail/config.hpp"

namespace yoke::detail::on_cpu {

/// All ones or 0, in a way that the compiler cannot make a branch of.
inline YOKE_DETAIL_FLAT std::size_t as_mask(bool condition) {
  std::size_t answer = condition ? 1 : 0;
  asm("" : "+r"(answer));
  return 0 - answer;
}

/// `y` where `mask` is all ones, and `x` where it is 0.
inline YOKE_DETAIL_FLAT std::size_t choose(std::size_t x, std::size_t y, std::size_t mask) {
  return x ^ ((x ^ y) & mask);
}

}  // namespace yoke::detail::on_cpu

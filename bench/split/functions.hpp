// Four classes of function, by how they branch. `Rounds` sets the cost. Inputs and results are in [0, 1].
#pragma once

#include <cstdint>
#include <yoke/yoke.hpp>

namespace yoke_bench {

/// Unrolled, so that the CPU can vectorise the loop around it.
template <int Times, class Step>
YOKE_HOST_DEVICE float repeated(float x) {
  if constexpr (Times == 1) {
    return Step::step(x);
  } else {
    return repeated<Times - Times / 2, Step>(repeated<Times / 2, Step>(x));
  }
}

template <int Rounds>
struct no_branch {
  static constexpr const char* name = "no branch";

  YOKE_HOST_DEVICE static float step(float x) { return 3.7F * x * (1 - x); }
  YOKE_HOST_DEVICE float operator()(float x) const { return repeated<16 * Rounds, no_branch>(x); }
};

template <int Rounds>
struct light_branch {
  static constexpr const char* name = "light";

  YOKE_HOST_DEVICE static float step(float x) { return 3.7F * x * (1 - x); }
  YOKE_HOST_DEVICE float operator()(float x) const {
    return repeated<15 * Rounds, light_branch>(x < 0.5F ? 2 * x : x * x);
  }
};

template <int Rounds>
struct heavy_branch {
  static constexpr const char* name = "heavy";

  YOKE_HOST_DEVICE static float step(float x) {
    switch (static_cast<int>(x * 4096) % 4) {
      case 0:
        return 1 / (1 + 7 * x);
      case 1:
        return x > 0.3F ? 1 - x * x : 3 * x;
      case 2:
        return x < 0.8F ? x * (2 - x) : x / 3;
      default:
        return 3.9F * x * (1 - x);
    }
  }
  YOKE_HOST_DEVICE float operator()(float x) const { return repeated<Rounds, heavy_branch>(x); }
};

/// Its trips are geometrically distributed, and differ from its neighbours'.
template <int Rounds>
struct divergent {
  static constexpr const char* name = "divergent";

  YOKE_HOST_DEVICE float operator()(float x) const {
    auto state = static_cast<std::uint32_t>(x * 16777216);
    do {
      state = state * 1664525U + 1013904223U;
      x = (x + 1) * 0.4F;
    } while (state > 0xFFFFFFFFU / (4 * Rounds));
    return x;
  }
};

/// Wide enough that the link takes about as long as the cores take over a function that branches.
struct record {
  float x;
  float rest[7];
};

template <class F>
struct of_record {
  YOKE_HOST_DEVICE float operator()(const record& r) const { return F{}(r.x); }
};

template <class F>
struct in_record {
  YOKE_HOST_DEVICE record operator()(record r) const {
    r.x = F{}(r.x);
    return r;
  }
};

}  // namespace yoke_bench

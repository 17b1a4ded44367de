// One run: batches of photons until its goal is met, and what they add up to.
#pragma once

#include <functional>
#include <optional>
#include <yoke/policy.hpp>

#include "scene/scene.hpp"

namespace scatter {

/// A share of the launched energy, and its standard error.
struct estimate {
  double value = 0;
  double error = 0;
};

estimate share_of(const totals& sums, fate which);

/// What met no other fate. With the top, the bottom, the sides and the unfinished, it makes exactly 1.
estimate absorbed_share(const totals& sums);

enum class stop : std::uint8_t { photons, error, interrupted };

struct outcome {
  std::optional<double> wavelength;
  std::vector<optical_summary> optics;
  totals sums;
  distributions spread;
  stop stopped = stop::photons;
  double seconds = 0;         ///< Of following photons, and starting the devices.
  double photons_per_ms = 0;  ///< Without the first batch, which starts them.
};

/// Is told the share of a run that is done. Returns false to end it there.
using observer = std::function<bool(double done, const totals& so_far)>;

outcome run(const scene& described, std::optional<double> wavelength, const yoke::policy& where,
            const observer& tell = {});

}  // namespace scatter

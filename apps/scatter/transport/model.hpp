// What a run starts from, and what it adds up.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "transport/world.hpp"

namespace scatter {

/// A scene at one wavelength, ready to run.
struct model {
  world scene;
  std::vector<medium> media;   ///< One for each cell, with z fastest; or one for all.
  std::vector<float> heights;  ///< Of each level of cells.
  std::vector<float> tables;   ///< `scene.table_size` turns for each phase table.
};

__extension__ using wide_sum = unsigned __int128;

/// Exact sums, over the photons so far, of the weight that met each fate and of its square.
struct totals {
  std::uint64_t photons = 0;
  std::array<wide_sum, fates> weights{};
  std::array<wide_sum, fates> squares{};
};

/// Shares of the launched energy.
struct distributions {
  std::vector<double> bins;      ///< As `recording` lays them out.
  std::vector<double> absorbed;  ///< By cell.
};

}  // namespace scatter

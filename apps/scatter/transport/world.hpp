// A scene as the transport kernel sees it: plain numbers, in metres, with z down from the top.
#pragma once

#include <cstddef>
#include <cstdint>

#include "transport/maths.hpp"

namespace scatter {

/// A photon's weight at launch. Weights are integers, so that their sums do not depend on the order.
inline constexpr std::int32_t full_weight = 1 << 30;

/// Stands for an infinite length. Products of two lengths must still fit a float.
inline constexpr float endless = 1e18F;

/// The inside of one layer or voxel.
struct alignas(16) medium {
  static constexpr float first_table = 2;

  float scattering = 0;  ///< For each metre.
  float absorption = 0;
  float phase = 0;  ///< A Henyey-Greenstein asymmetry, or `first_table` plus a phase table's number.
  float index = 1;
};

/// A place, as a cell and an offset: from the cell's centre in x and y, and from its top in z.
struct place {
  triple<std::int32_t> cell;
  vec3 offset;
};

struct emitter {
  place start;
  vec3 heading{0, 0, 1};
  float radius = 0;
  float spread = 0;       ///< 1 - cosine of half the divergence.
  bool gaussian = false;  ///< Then the radius and the spread are where the intensity is down by e squared.
  bool floods = false;    ///< Starts anywhere on the top.
  bool inside = false;    ///< Meets no surface on its way in.
};

/// Where a photon ends, and then two subsets of those.
enum class fate : std::uint8_t { top, bottom, sides, unfinished, direct, received };
inline constexpr std::uint32_t fates = 6;

struct detector {
  bool present = false;
  fate face = fate::bottom;
  float x = 0, y = 0;
  float radius = endless;
  vec3 heading{0, 0, 1};  ///< Of the photons in the middle of its view.
  float chord = 2;        ///< The most that a heading may differ from it.
};

/// Equal bins over a range.
struct ruler {
  std::uint32_t bins = 0;
  float from = 0;
  float scale = 0;  ///< Bins for each unit.

  /// The bin of `x`, or `bins` if it has none.
  [[nodiscard]] SCATTER_INLINE std::uint32_t bin(float x) const {
    const float at = (x - from) * scale;
    return at >= 0 && at < static_cast<float>(bins) ? static_cast<std::uint32_t>(at) : bins;
  }
};

/// The distributions to record. They share one array: maps, then angles, each for the top and then the
/// bottom, and then times for the top, the bottom and the receiver.
struct recording {
  ruler map_x, map_y;
  bool map_by_cell = false;
  std::uint32_t zeniths = 0, azimuths = 0;
  ruler path;  ///< Time of flight, as the distance that light would go in a vacuum.
  bool absorbed = false;

  [[nodiscard]] SCATTER_INLINE std::uint32_t map_size() const { return map_x.bins * map_y.bins; }
  [[nodiscard]] SCATTER_INLINE std::uint32_t angles_at() const { return 2 * map_size(); }
  [[nodiscard]] SCATTER_INLINE std::uint32_t times_at() const { return angles_at() + 2 * zeniths * azimuths; }
  [[nodiscard]] SCATTER_INLINE std::uint32_t size() const { return times_at() + 3 * path.bins; }
};

/// The totals are kept for each fate as a sum of weights and the two halves of a sum of their squares. There
/// are several sets, so that the threads of a warp seldom meet at one.
inline constexpr std::uint32_t total_sets = 32;
inline constexpr std::uint32_t total_words = 3 * fates * total_sets;

/// Layers are a grid of one column with an endless width.
struct world {
  triple<std::int32_t> cells{1, 1, 1};
  float half_x = endless, half_y = endless;  ///< Of a cell.
  bool periodic = false;
  std::uint32_t most_hops = 0;   ///< Faces that one step may pass through. 0 unless voxels share an index.
  float speed = 1;               ///< Just under 1 over that index.
  std::uint32_t media_step = 1;  ///< 0 if all cells hold the first medium.
  std::uint32_t table_size = 0;  ///< Entries in each phase table; 0 if there is none.

  bool has_ground = false;
  bool ground_is_medium = false;  ///< It stands for the rest of the last layer, so what it takes is absorbed.
  float ground_albedo = 0;

  emitter source;
  detector receiver;
  recording record;

  std::uint64_t seed = 0;
  static constexpr float no_time_limit = 1e30F;
  float longest_path = no_time_limit;  ///< The time limit, as `recording::path` measures time.
  std::uint32_t most_events = 1;

  [[nodiscard]] bool timed() const { return longest_path != no_time_limit; }
  [[nodiscard]] std::size_t cell_count() const {
    return static_cast<std::size_t>(cells.x) * cells.y * cells.z;
  }

  /// A place's x and y from the origin: a grid's corner, or the middle of layers.
  [[nodiscard]] SCATTER_INLINE vec3 on_face(const place& at) const {
    if (half_x == endless) return at.offset;
    return {fmaf(static_cast<float>(2 * at.cell.x + 1), half_x, at.offset.x),
            fmaf(static_cast<float>(2 * at.cell.y + 1), half_y, at.offset.y), 0};
  }

  [[nodiscard]] SCATTER_INLINE std::uint32_t number_of(const triple<std::int32_t>& cell) const {
    return static_cast<std::uint32_t>((cell.x * cells.y + cell.y) * cells.z + cell.z);
  }
  [[nodiscard]] SCATTER_INLINE bool holds(const triple<std::int32_t>& cell) const {
    const auto within = [](std::uint32_t at, std::uint32_t count) { return at < count; };
    return within(cell.x, cells.x) && within(cell.y, cells.y) && within(cell.z, cells.z);
  }
};

}  // namespace scatter

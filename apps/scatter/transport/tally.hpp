// What is recorded of a photon when it ends.
#pragma once

#include <cstdint>

#include "transport/world.hpp"

namespace scatter {

struct ending {
  fate where;
  place at;
  vec3 heading;
  float path;
  std::uint32_t weight;
  bool scattered;
  std::uint32_t set;  ///< Which set of totals takes it.
};

template <class Sums>
SCATTER_INLINE void add_total(const Sums& totals, const ending& end, fate as) {
  const std::uint32_t first = 3 * static_cast<std::uint32_t>(as) * total_sets + end.set;
  const std::uint64_t square = std::uint64_t{end.weight} * end.weight;
  totals.add(first, end.weight);
  totals.add(first + total_sets, square & 0xFFFFFFFF);
  totals.add(first + 2 * total_sets, square >> 32);
}

/// The bin of a share of the whole range, which rounding may have put on its end.
SCATTER_INLINE std::uint32_t bin_of(float share, std::uint32_t bins) {
  const auto bin = static_cast<std::uint32_t>(share * static_cast<float>(bins));
  return bin < bins ? bin : bins - 1;
}

SCATTER_INLINE std::uint32_t angle_bin(const recording& record, const vec3& heading) {
  const float flat = sqrtf(fmaf(heading.x, heading.x, heading.y * heading.y));
  const float half = 0.5F * half_turns(flat > 0 ? heading.x / flat : 1);
  return bin_of(2 * half_turns(fabsf(heading.z)), record.zeniths) * record.azimuths +
         bin_of(heading.y < 0 ? 1 - half : half, record.azimuths);
}

SCATTER_INLINE bool receives(const world& scene, const ending& end) {
  const detector& receiver = scene.receiver;
  if (!receiver.present || end.where != receiver.face) return false;
  const vec3 spot = scene.on_face(end.at);
  const vec3 miss{spot.x - receiver.x, spot.y - receiver.y, 0};
  const vec3 skew = moved(end.heading, receiver.heading, -1);
  return dot(miss, miss) <= receiver.radius * receiver.radius &&
         dot(skew, skew) <= receiver.chord * receiver.chord;
}

template <class Sums, class Bins>
SCATTER_INLINE void record_ending(const world& scene, const ending& end, const Sums& totals,
                                  const Bins& bins) {
  add_total(totals, end, end.where);
  if (end.where > fate::bottom) return;
  if (end.where == fate::bottom && !end.scattered) add_total(totals, end, fate::direct);
  const bool received = receives(scene, end);
  if (received) add_total(totals, end, fate::received);

  const recording& record = scene.record;
  const auto face = static_cast<std::uint32_t>(end.where);
  if (record.map_x.bins != 0) {
    const auto x =
        record.map_by_cell ? static_cast<std::uint32_t>(end.at.cell.x) : record.map_x.bin(end.at.offset.x);
    const auto y =
        record.map_by_cell ? static_cast<std::uint32_t>(end.at.cell.y) : record.map_y.bin(end.at.offset.y);
    if (x < record.map_x.bins && y < record.map_y.bins)
      bins.add(face * record.map_size() + x * record.map_y.bins + y, end.weight);
  }
  if (record.zeniths != 0) {
    bins.add(record.angles_at() + face * record.zeniths * record.azimuths + angle_bin(record, end.heading),
             end.weight);
  }
  if (record.path.bins != 0) {
    const std::uint32_t time = record.path.bin(end.path);
    if (time == record.path.bins) return;
    bins.add(record.times_at() + face * record.path.bins + time, end.weight);
    if (received) bins.add(record.times_at() + 2 * record.path.bins + time, end.weight);
  }
}

}  // namespace scatter

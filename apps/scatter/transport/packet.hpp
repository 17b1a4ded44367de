// Photons in flight, and the stages of a step that they take together. These have no branch that a CPU cannot
// vectorise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <yoke/random.hpp>

#include "transport/world.hpp"

namespace scatter {

/// Why a step ended.
enum event : std::int32_t { in_flight, x_face, y_face, z_face, stopped };

template <class T, std::size_t Lanes>
struct triples {
  T x[Lanes], y[Lanes], z[Lanes];

  SCATTER_INLINE triple<T> operator[](std::size_t lane) const { return {x[lane], y[lane], z[lane]}; }
  SCATTER_INLINE void set(std::size_t lane, const triple<T>& value) {
    x[lane] = value.x;
    y[lane] = value.y;
    z[lane] = value.z;
  }
};

/// A weight after an optical depth of absorption. The loss is rounded up or down by `chance`, so that the
/// weakest absorption and the faintest remnant still count. A light photon is absorbed whole or not at all,
/// which, unlike roulette, neither makes nor loses energy.
SCATTER_INLINE std::int32_t weight_after(std::int32_t had, float depth, float chance) {
  constexpr std::int32_t least_divided = full_weight >> 13;
  const attenuation change = attenuated(depth);
  const auto divided = static_cast<std::int32_t>(fmaf(static_cast<float>(had), change.share, chance));
  const std::int32_t whole = chance + 0x1p-25F < change.share ? had : 0;
  const std::int32_t part = had < least_divided ? whole : divided;
  return change.is_lost != 0 ? had - part : part;
}

/// Every member is a word for each lane, so that all fill a vector alike.
template <std::size_t Lanes>
struct packet {
  triples<float, Lanes> offset, heading;
  triples<std::int32_t, Lanes> cell;
  float scattering[Lanes], absorption[Lanes], phase[Lanes], index[Lanes], height[Lanes];  // Of the cell.
  float path[Lanes];
  std::int32_t weight[Lanes];
  std::int32_t on_entry[Lanes];  ///< The weight that it had when it last paid a cell its share.
  std::int32_t scattered[Lanes];
  std::uint32_t id_low[Lanes], id_high[Lanes];
  std::uint32_t steps[Lanes];  ///< With the id, the counter of its random stream.
  std::int32_t live[Lanes];    ///< All ones, or zero in a lane without a photon.

  // Of the step in progress. Distances are along the heading, from where it began.
  std::uint32_t for_distance[Lanes], for_turn[Lanes], for_side[Lanes];
  float chance[Lanes];
  triples<float, Lanes> reach;  ///< To the cell's faces.
  triples<float, Lanes> pace;   ///< For each metre along an axis.
  float flown[Lanes];           ///< To where it entered the cell.
  float to_scatter[Lanes];      ///< Optical depth from there.
  float turn[Lanes];
  std::int32_t outcome[Lanes];

  // Of its hops.
  triples<std::int32_t, Lanes> first_cell;
  triples<std::int32_t, Lanes> sign;
  triples<float, Lanes> stride;  ///< From one face to the next.
  float hop_limit[Lanes];
  std::int32_t hopped[Lanes];  ///< Whether the latest try took it through a face.
  std::uint32_t left_cell[Lanes];

  SCATTER_INLINE void fill_with(std::size_t lane, const medium& here) {
    scattering[lane] = here.scattering;
    absorption[lane] = here.absorption;
    phase[lane] = here.phase;
    index[lane] = here.index;
  }

  SCATTER_INLINE void draw(std::size_t lane, std::uint64_t seed) {
    yoke::random stream(seed, std::uint64_t{id_high[lane]} << 32 | id_low[lane], steps[lane]);
    for_distance[lane] = stream();
    for_turn[lane] = stream();
    for_side[lane] = stream();
    chance[lane] = uniform(stream());
    ++steps[lane];
  }

  /// Begins a step. Free paths have no memory, so each step draws a new one.
  SCATTER_INLINE void aim(std::size_t lane, const world& scene) {
    constexpr float slowest = 1e-12F;
    const vec3 from = offset[lane];
    const vec3 along = heading[lane];
    const float tall = height[lane];
    const vec3 speed{larger(fabsf(along.x), slowest), larger(fabsf(along.y), slowest),
                     larger(fabsf(along.z), slowest)};
    const float inverse = 1 / (speed.x * speed.y * speed.z);  // One division for all three.
    const vec3 slowness{speed.y * speed.z * inverse, speed.x * speed.z * inverse,
                        speed.x * speed.y * inverse};
    pace.set(lane, slowness);
    reach.set(lane, {larger(scene.half_x + (along.x < 0 ? from.x : -from.x), 0) * slowness.x,
                     larger(scene.half_y + (along.y < 0 ? from.y : -from.y), 0) * slowness.y,
                     larger(along.z < 0 ? from.z : tall - from.z, 0) * slowness.z});
    to_scatter[lane] = exponential(for_distance[lane]);
    flown[lane] = 0;
    hopped[lane] = 0;
  }

  /// Finds how far the photon may hop: it must stay inside the grid, and within the time limit.
  SCATTER_INLINE void begin_hops(std::size_t lane, const world& scene) {
    const vec3 along = heading[lane];
    const triple<std::int32_t> at = cell[lane];
    const float tall = height[lane];
    const vec3 between{2 * scene.half_x * pace.x[lane], 2 * scene.half_y * pace.y[lane], tall * pace.z[lane]};
    const auto edge = [](float face, float onward, float speed, std::int32_t from, std::int32_t cells) {
      constexpr float safely = 0.9999F;  // Covers the rounding of any run of hops.
      return fmaf(static_cast<float>(speed < 0 ? from : cells - 1 - from) * safely, onward, face);
    };
    const float limit = smaller(smaller(edge(reach.x[lane], between.x, along.x, at.x, scene.cells.x),
                                        edge(reach.y[lane], between.y, along.y, at.y, scene.cells.y)),
                                smaller(edge(reach.z[lane], between.z, along.z, at.z, scene.cells.z),
                                        (scene.longest_path - path[lane]) * scene.speed));
    hop_limit[lane] = (at.z | ~live[lane]) < 0 ? 0 : limit;
    first_cell.set(lane, at);
    sign.set(lane, {along.x < 0 ? -1 : 1, along.y < 0 ? -1 : 1, along.z < 0 ? -1 : 1});
    stride.set(lane, between);
  }

  struct stretch {
    float distance;    ///< To the next face.
    float to_scatter;  ///< What would be left there.
    float absorbing;   ///< Optical depth on the way.
  };

  [[nodiscard]] SCATTER_INLINE stretch ahead(std::size_t lane) const {
    const float distance = smaller(smaller(reach.x[lane], reach.y[lane]), reach.z[lane]);
    const float length = distance - flown[lane];
    return {distance, fmaf(-length, scattering[lane], to_scatter[lane]), length * absorption[lane]};
  }

  /// The photon hops into the next voxel unless it scatters first, or loses too much for a short series.
  SCATTER_INLINE void try_hop(std::size_t lane) {
    const stretch next = ahead(lane);
    hopped[lane] = static_cast<std::int32_t>(next.to_scatter > 0) &
                   static_cast<std::int32_t>(next.absorbing < 1.0F / 16) &
                   static_cast<std::int32_t>(next.distance < hop_limit[lane]);
  }

  SCATTER_INLINE void hop(std::size_t lane, const world& scene) {
    const auto [distance, rest, depth] = ahead(lane);
    const float entered = flown[lane], to_go = to_scatter[lane];
    const bool moves = hopped[lane] != 0;
    const float share = depth * polynomial(depth, 1.0F, -1.0F / 2, 1.0F / 6, -1.0F / 24);
    const float loss = fmaf(static_cast<float>(weight[lane]), share, chance[lane]);
    weight[lane] -= static_cast<std::int32_t>(moves ? loss : 0);
    left_cell[lane] = scene.number_of(cell[lane]);
    flown[lane] = moves ? distance : entered;
    to_scatter[lane] = moves ? rest : to_go;
    const float passed = moves ? distance : -1;
    const auto pass = [passed](float& face, std::int32_t& at, float between, std::int32_t step) {
      const bool through = face <= passed;
      at += through ? step : 0;
      face = through ? face + between : face;
    };
    pass(reach.x[lane], cell.x[lane], stride.x[lane], sign.x[lane]);
    pass(reach.y[lane], cell.y[lane], stride.y[lane], sign.y[lane]);
    pass(reach.z[lane], cell.z[lane], stride.z[lane], sign.z[lane]);
  }

  /// Restates where the step began, as the photon's new cell sees it.
  SCATTER_INLINE void end_hops(std::size_t lane, const world& scene) {
    const auto back = [](std::int32_t from, std::int32_t to) { return static_cast<float>(from - to); };
    offset.set(lane, {fmaf(back(first_cell.x[lane], cell.x[lane]), 2 * scene.half_x, offset.x[lane]),
                      fmaf(back(first_cell.y[lane], cell.y[lane]), 2 * scene.half_y, offset.y[lane]),
                      fmaf(back(first_cell.z[lane], cell.z[lane]), height[lane], offset.z[lane])});
  }

  /// Out of a face that the photon is heading for.
  [[nodiscard]] SCATTER_INLINE triple<std::int32_t> normal(std::size_t lane, std::int32_t face) const {
    // As products, since a CPU would mispredict a choice.
    const auto along = [face](std::int32_t axis, float speed) {
      return static_cast<std::int32_t>(face == axis) * (1 - 2 * static_cast<std::int32_t>(speed < 0));
    };
    return {along(x_face, heading.x[lane]), along(y_face, heading.y[lane]), along(z_face, heading.z[lane])};
  }

  /// Sets the angle to scatter by, in a medium that has no table.
  SCATTER_INLINE void choose_turn(std::size_t lane) {
    turn[lane] = henyey_greenstein(phase[lane], for_turn[lane]);
  }

  /// The same from a table of turns at equal steps of probability.
  template <class Tables>
  SCATTER_INLINE void look_up_turn(std::size_t lane, const Tables& tables, std::uint32_t size) {
    const std::uint64_t at = std::uint64_t{for_turn[lane]} * (size - 1);
    const auto table = static_cast<std::uint32_t>(phase[lane] - medium::first_table);
    const std::uint32_t entry = table * size + static_cast<std::uint32_t>(at >> 32);
    const float below = tables[entry];
    turn[lane] = fmaf(uniform(static_cast<std::uint32_t>(at)), tables[entry + 1] - below, below);
  }

  /// Ends a step where the photon scatters, or at a face of its cell, whichever is nearer.
  SCATTER_INLINE void land(std::size_t lane, const world& scene) {
    const vec3 to = reach[lane];
    const float sideways = smaller(to.x, to.y);
    const float nearest = smaller(sideways, to.z);
    const float entered = flown[lane];
    const float free = entered + to_scatter[lane] / larger(scattering[lane], 1e-29F);
    const bool collides = free < nearest;
    float distance = collides ? free : nearest;

    const float before = path[lane];
    const float slowness = index[lane];
    const float after = fmaf(distance, slowness, before);
    const bool late = after > scene.longest_path;
    if (late) distance = larger((scene.longest_path - before) / slowness, entered);
    path[lane] = after;
    const vec3 along = heading[lane];
    offset.set(lane, moved(offset[lane], along, distance));

    const std::int32_t left =
        weight_after(weight[lane], (distance - entered) * absorption[lane], chance[lane]);
    weight[lane] = left;

    const vec3 onward = turned(along, turn[lane], for_side[lane]);
    heading.set(
        lane, {collides ? onward.x : along.x, collides ? onward.y : along.y, collides ? onward.z : along.z});
    scattered[lane] |= collides ? 1 : 0;

    std::int32_t ending = to.x < to.y ? x_face : y_face;
    ending = sideways < to.z ? ending : z_face;
    ending =
        hopped[lane] != 0 ? in_flight : ending;  // Out of hops, it rests at the face until its next step.
    ending = collides ? in_flight : ending;
    ending = late ? stopped : ending;
    ending = left == 0 ? stopped : ending;
    ending = steps[lane] > scene.most_events ? stopped : ending;
    outcome[lane] = ending & live[lane];
  }
};

}  // namespace scatter

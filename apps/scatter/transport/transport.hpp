// The transport kernel: one source for a CPU's vector lanes and a GPU's threads.
//
// A worker keeps a packet of photons. All take a step together, to their next scattering; on the way, each
// hops through a few plain faces of voxels. Those that met any other face, or ended, are then seen to one by
// one, and a lane whose photon has ended takes the next.
#pragma once

#include <cstddef>
#include <cstdint>

#include "transport/packet.hpp"
#include "transport/tally.hpp"

#ifdef __CUDACC__
// The queue and the arrays are types of one device, and each instantiation runs only there.
#define SCATTER_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define SCATTER_EITHER_SIDE
#endif

namespace scatter {

/// At a surface between two indices whose normal is the unit vector `normal`, along an axis: reflects
/// `heading` and returns true with Fresnel's probability for unpolarised waves, and otherwise refracts it.
SCATTER_INLINE bool reflects(vec3& heading, const vec3& normal, float from, float to, std::uint32_t bits) {
  const float ratio = from / to;
  const float in = dot(heading, normal);
  const float out_squared = fmaf(-ratio * ratio, fmaf(-in, in, 1), 1);
  const float out = sqrtf(larger(out_squared, 0.0F));
  const float s = fmaf(ratio, in, -out) / fmaf(ratio, in, out);
  const float p = fmaf(ratio, out, -in) / fmaf(ratio, out, in);
  const bool back = out_squared <= 0 || 2 * uniform(bits) < fmaf(s, s, p * p);
  heading = moved(scaled(moved(heading, normal, -in), back ? 1 : ratio), normal, back ? -in : out);
  return back;
}

/// Moves an offset that is beyond its cell into the right one. Returns whether that is inside the grid.
SCATTER_INLINE bool settle(float& offset, std::int32_t& cell, float half, std::int32_t cells, bool periodic) {
  const float ahead = floorf(fmaf(offset, 0.5F / half, 0.5F));
  offset = fmaf(-2 * ahead, half, offset);
  const std::int32_t reached = cell + static_cast<std::int32_t>(ahead);
  cell = (reached % cells + cells) % cells;
  return periodic || cell == reached;
}

/// `Arrays` has `media`, `heights` and `tables` to index, and `totals`, `bins` and `absorbed` to `add` to.
template <class Queue, class Arrays>
class transport {
 public:
  /// The queue's index i is photon `first + i`.
  SCATTER_INLINE transport(const world& scene, std::uint64_t first, const Queue& queue, const Arrays& arrays)
      : scene_(scene), first_(first), queue_(queue), arrays_(arrays) {}

  /// Follows photons until the queue is empty.
  SCATTER_EITHER_SIDE
  SCATTER_INLINE void run() {
    std::size_t live = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) live += refill(lane) ? 1 : 0;
    while (Queue::any(live != 0)) {
      Queue::each_lane([&](std::size_t lane) { p_.draw(lane, scene_.seed); });
      Queue::each_lane([&](std::size_t lane) { p_.aim(lane, scene_); });
      if (scene_.most_hops != 0) hop();
      choose_turns();
      Queue::each_lane([&](std::size_t lane) { p_.land(lane, scene_); });

      for_lanes(lanes_with(p_.outcome), [&](std::size_t lane) {
        if (!goes_on(lane) && !refill(lane)) --live;
      });
    }
  }

 private:
  static constexpr std::size_t lanes = Queue::lanes;
  static_assert(lanes <= 32);

  /// A bit for each lane whose flag is not zero. A CPU would mispredict a branch on each.
  SCATTER_INLINE static std::uint32_t lanes_with(const std::int32_t (&flags)[lanes]) {
    std::uint32_t mask = 0;
    for (std::uint32_t lane = 0; lane < lanes; ++lane) {
      const std::uint32_t bit = flags[lane] != 0 ? 1 : 0;  // Apart, or g++ 12's sanitizer miscompiles it.
      mask |= bit << lane;
    }
    return mask;
  }

  template <class F>
  SCATTER_INLINE static void for_lanes(std::uint32_t mask, const F& f) {
#ifdef __CUDA_ARCH__
    if (mask != 0) f(0);
#else
    for (; mask != 0; mask &= mask - 1) f(static_cast<std::size_t>(__builtin_ctz(mask)));
#endif
  }

  SCATTER_EITHER_SIDE
  [[nodiscard]] SCATTER_INLINE medium medium_in(const triple<std::int32_t>& cell) const {
    return arrays_.media[scene_.number_of(cell) * scene_.media_step];
  }

  SCATTER_EITHER_SIDE
  SCATTER_INLINE void choose_turns() {
    if (scene_.table_size == 0) return Queue::each_lane([&](std::size_t lane) { p_.choose_turn(lane); });
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (p_.phase[lane] < medium::first_table) {
        p_.choose_turn(lane);
      } else {
        p_.look_up_turn(lane, arrays_.tables, scene_.table_size);
      }
    }
  }

  /// Records what the photon lost in the cell of that number.
  SCATTER_EITHER_SIDE
  SCATTER_INLINE void pay(std::size_t lane, std::uint32_t number, bool may_be_nothing = true) {
    const auto lost = static_cast<std::uint32_t>(p_.on_entry[lane] - p_.weight[lane]);
    if (!may_be_nothing || lost != 0) arrays_.absorbed.add(number, lost);
    p_.on_entry[lane] = p_.weight[lane];
  }

  /// A hop is far cheaper than a step, but every lane waits for the longest run of them, so they are bounded.
  SCATTER_EITHER_SIDE
  template <class F>
  SCATTER_INLINE void hop_and(const F& then) {
    for (std::uint32_t left = scene_.most_hops; left != 0; --left) {
      Queue::each_lane([&](std::size_t lane) { p_.try_hop(lane); });
      const std::uint32_t hopping = lanes_with(p_.hopped);
      // A thread that left the loop alone would not rejoin its warp until the next step, at half the speed.
      if (!Queue::any(hopping != 0)) break;
      if (hopping == 0) continue;
      Queue::each_lane([&](std::size_t lane) { p_.hop(lane, scene_); });
      for_lanes(hopping, then);
    }
  }

  SCATTER_EITHER_SIDE
  SCATTER_INLINE void hop() {
    Queue::each_lane([&](std::size_t lane) { p_.begin_hops(lane, scene_); });
    if (scene_.media_step == 0 && scene_.record.absorbed) {
      hop_and([&](std::size_t lane) { pay(lane, p_.left_cell[lane], false); });
    } else {
      hop_and([&](std::size_t lane) {
        if (scene_.record.absorbed) pay(lane, p_.left_cell[lane]);
        p_.fill_with(lane, medium_in(p_.cell[lane]));
      });
    }
    Queue::each_lane([&](std::size_t lane) { p_.end_hops(lane, scene_); });
  }

  /// Puts the next photon in the lane. Returns false, and leaves it idle, if there is none.
  SCATTER_EITHER_SIDE
  SCATTER_INLINE bool refill(std::size_t lane) {
    std::size_t index = 0;
    const bool found = queue_.pop(index);
    p_.live[lane] = found ? -1 : 0;
    if (found) launch(lane, first_ + index);
    return found;
  }

  /// A photon from above starts on the top, in a cell of air with no height, so that its first step takes it
  /// through the surface like any other.
  SCATTER_EITHER_SIDE
  SCATTER_INLINE void launch(std::size_t lane, std::uint64_t id) {
    const emitter& source = scene_.source;
    place at = source.start;
    vec3 heading = source.heading;
    bool lands = true;
    if (source.floods || source.radius != 0 || source.spread != 0) lands = vary(id, at, heading);

    medium here = medium_in(at.cell);
    float height = arrays_.heights[static_cast<std::size_t>(at.cell.z)];
    if (!lands || (!source.inside && (here.index != 1 || heading.z < 0))) {
      here = {};
      height = 0;
      at.offset.z = 0;
      at.cell.z = lands ? above : beside;
    }
    p_.fill_with(lane, here);
    p_.height[lane] = height;
    p_.cell.set(lane, at.cell);
    p_.offset.set(lane, at.offset);
    p_.heading.set(lane, heading);
    p_.path[lane] = 0;
    p_.weight[lane] = p_.on_entry[lane] = full_weight;
    p_.scattered[lane] = 0;
    p_.id_low[lane] = static_cast<std::uint32_t>(id);
    p_.id_high[lane] = static_cast<std::uint32_t>(id >> 32);
    p_.steps[lane] = 1;
  }

  /// Draws a start and a heading within the source's, from the first block of the photon's stream. Returns
  /// whether the start is on the grid.
  SCATTER_INLINE bool vary(std::uint64_t id, place& at, vec3& heading) const {
    const emitter& source = scene_.source;
    yoke::random stream(scene_.seed, id);
    const std::uint32_t first = stream(), second = stream(), third = stream(), fourth = stream();
    if (source.floods) {
      const std::uint64_t x = std::uint64_t{first} * static_cast<std::uint32_t>(scene_.cells.x);
      const std::uint64_t y = std::uint64_t{second} * static_cast<std::uint32_t>(scene_.cells.y);
      at.cell = {static_cast<std::int32_t>(x >> 32), static_cast<std::int32_t>(y >> 32), 0};
      at.offset = {fmaf(2, uniform(third), -1) * scene_.half_x, fmaf(2, uniform(fourth), -1) * scene_.half_y,
                   0};
      return true;
    }
    const float reach = source.gaussian ? 0.5F * exponential(first) : uniform(first);
    const float lean = source.gaussian ? 0.5F * exponential(third) : uniform(third);
    at.offset = moved(at.offset, on_circle(second), source.radius * sqrtf(reach));
    heading = turned(heading, smaller(source.spread * lean, 2.0F), fourth);
    if (scene_.half_x == endless) return true;
    const bool in_x = settle(at.offset.x, at.cell.x, scene_.half_x, scene_.cells.x, scene_.periodic);
    const bool in_y = settle(at.offset.y, at.cell.y, scene_.half_y, scene_.cells.y, scene_.periodic);
    return in_x && in_y;
  }

  /// Sees to a photon that has met a face or stopped. Returns false if that is its end.
  SCATTER_EITHER_SIDE
  SCATTER_INLINE bool goes_on(std::size_t lane) {
    if (scene_.record.absorbed) pay(lane, scene_.number_of(p_.cell[lane]));
    const fate end = p_.outcome[lane] == stopped ? fate::unfinished : cross(lane);
    if (end == still_inside) return true;
    if (p_.weight[lane] != 0) {
      record_ending(scene_,
                    {end,
                     {p_.cell[lane], p_.offset[lane]},
                     p_.heading[lane],
                     p_.path[lane],
                     static_cast<std::uint32_t>(p_.weight[lane]),
                     p_.scattered[lane] != 0,
                     p_.id_low[lane] % total_sets},
                    arrays_.totals, arrays_.bins);
    }
    return false;
  }

  /// Takes a photon through the face that it is on, or turns it back.
  SCATTER_EITHER_SIDE
  SCATTER_INLINE fate cross(std::size_t lane) {
    const triple<std::int32_t> out = p_.normal(lane, p_.outcome[lane]);
    triple<std::int32_t> next = p_.cell[lane] + out;
    if (scene_.periodic) {
      next.x = next.x < 0 ? scene_.cells.x - 1 : next.x == scene_.cells.x ? 0 : next.x;
      next.y = next.y < 0 ? scene_.cells.y - 1 : next.y == scene_.cells.y ? 0 : next.y;
    }
    if (scene_.has_ground && next.z == scene_.cells.z) return meet_ground(lane);
    const bool inside = scene_.holds(next);
    const medium beyond = inside ? medium_in(next) : medium{};
    if (beyond.index != p_.index[lane]) {
      vec3 heading = p_.heading[lane];
      const bool back =
          reflects(heading, {static_cast<float>(out.x), static_cast<float>(out.y), static_cast<float>(out.z)},
                   p_.index[lane], beyond.index, p_.for_turn[lane]);
      p_.heading.set(lane, heading);
      if (back) return is_trapped(lane) ? fate::unfinished : still_inside;
    }
    if (p_.heading.z[lane] == 0 && is_trapped(lane)) return fate::unfinished;
    if (!inside) {
      if (out.z == 0 || p_.cell.z[lane] == beside) return fate::sides;
      return out.z < 0 ? fate::top : fate::bottom;
    }

    const float height = arrays_.heights[static_cast<std::uint32_t>(next.z)];
    const vec3 at = p_.offset[lane];
    p_.offset.set(lane, {out.x == 0 ? at.x : -at.x, out.y == 0 ? at.y : -at.y,
                         out.z == 0  ? at.z
                         : out.z < 0 ? height
                                     : 0});
    p_.cell.set(lane, next);
    p_.height[lane] = height;
    p_.fill_with(lane, beyond);
    return still_inside;
  }

  /// Whether a photon that keeps reflecting, or flies level, has gone so long in a clear medium without
  /// scattering that it never will.
  [[nodiscard]] SCATTER_INLINE bool is_trapped(std::size_t lane) const {
    const auto patience =
        static_cast<std::uint32_t>(256 + 4 * (scene_.cells.x + scene_.cells.y + scene_.cells.z));
    return p_.scattered[lane] == 0 && p_.steps[lane] > patience &&
           p_.scattering[lane] + p_.absorption[lane] == 0;
  }

  /// The ground sends a photon back up by Lambert's law, or takes it.
  SCATTER_INLINE fate meet_ground(std::size_t lane) {
    const float chance = uniform(p_.for_turn[lane]);
    if (chance >= scene_.ground_albedo) {
      if (!scene_.ground_is_medium) return fate::bottom;
      p_.weight[lane] = 0;
      if (scene_.record.absorbed) pay(lane, scene_.number_of(p_.cell[lane]));
      return fate::unfinished;
    }
    const float sine_squared = chance / scene_.ground_albedo;
    vec3 up = scaled(on_circle(p_.for_side[lane]), sqrtf(sine_squared));
    up.z = -sqrtf(larger(1 - sine_squared, 1e-8F));
    p_.heading.set(lane, up);
    p_.scattered[lane] = 1;
    return still_inside;
  }

  static constexpr auto still_inside = static_cast<fate>(fates);
  // In place of a cell's z, for a photon that has yet to meet the top, or has missed the grid.
  static constexpr std::int32_t above = -1, beside = -3;

  const world& scene_;
  std::uint64_t first_;
  Queue queue_;
  const Arrays& arrays_;
  packet<lanes> p_{};
};

/// The arrays of a transport, in whatever memory they are.
template <class Media, class Heights, class Tables, class Sums>
struct transport_arrays {
  Media media;
  Heights heights;  ///< Of each level of cells.
  Tables tables;
  Sums totals, bins, absorbed;
};

/// Follows the photons of a queue.
template <class Queue, class Media, class Heights, class Tables, class Sums>
SCATTER_INLINE void follow_photons(const world& scene, std::uint64_t first, const Queue& queue,
                                   const Media& media, const Heights& heights, const Tables& tables,
                                   const Sums& totals, const Sums& bins, const Sums& absorbed) {
  using arrays = transport_arrays<Media, Heights, Tables, Sums>;
  const arrays all{media, heights, tables, totals, bins, absorbed};
  transport<Queue, arrays>(scene, first, queue, all).run();
}

}  // namespace scatter

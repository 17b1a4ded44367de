// From a scene and a wavelength to the kernel's arrays.
#include <algorithm>
#include <cmath>
#include <utility>

#include "scene/scene.hpp"

namespace scatter {
namespace {

/// Whether two fillings differ at most in their amounts of particles.
bool same_particles(const filling& a, const filling& b, double wavelength) {
  return a.index[0] == b.index[0] &&
         std::ranges::equal(a.particles, b.particles, [&](const population& p, const population& q) {
           return p.radii == q.radii && p.number == q.number &&
                  p.made_of.index(wavelength) == q.made_of.index(wavelength);
         });
}

/// The particles that have a phase table, and their optics less that table.
struct mixture {
  const filling* held;
  bulk_optics bulk;
};

/// The number of the filling's table, which is added unless an earlier layer had it: a cloud is many layers
/// of the same drops, and Mie theory takes far longer than the rest of a start.
std::size_t table_of(const filling& held, double wavelength, std::size_t table_size,
                     std::vector<mixture>& known, model& built) {
  for (std::size_t table = 0; table < known.size(); ++table) {
    if (same_particles(*known[table].held, held, wavelength)) return table;
  }
  bulk_optics bulk = optics_of(held.particles, wavelength, held.index[0], table_size);
  const std::vector<float> turns = std::exchange(bulk.turns, {});
  built.tables.insert(built.tables.end(), turns.begin(), turns.end());
  known.push_back({&held, bulk});
  return known.size() - 1;
}

/// Appends the filling's media, and its phase table if it has new particles.
optical_summary add_filling(const filling& held, std::size_t cells, std::optional<double> wavelength,
                            std::size_t table_size, std::vector<mixture>& known, model& built) {
  const bool particles = !held.particles.empty();
  const std::size_t table = particles ? table_of(held, wavelength.value_or(0), table_size, known, built) : 0;
  const bulk_optics bulk = particles ? known[table].bulk : bulk_optics{};
  const double bulk_albedo = bulk.extinction > 0 ? bulk.scattering / bulk.extinction : 0;

  const bool varies = (held.extinction ? *held.extinction : held.amount).varies() || held.albedo.varies() ||
                      held.asymmetry.varies() || held.index.varies();
  const std::size_t count = varies ? cells : 1;
  built.media.reserve(std::max(count, built.media.capacity()));
  double extinctions = 0, scatterings = 0, forward = 0;
  for (std::size_t cell = 0; cell < count; ++cell) {
    const double extinction =
        held.extinction ? (*held.extinction)[cell] : bulk.extinction * held.amount[cell];
    const double albedo = particles ? bulk_albedo : held.albedo[cell];
    const double asymmetry = particles ? bulk.asymmetry : held.asymmetry[cell];
    constexpr double densest = 1e30;
    built.media.push_back(
        {static_cast<float>(std::min(extinction * albedo, densest)),
         static_cast<float>(std::min(extinction * (1 - albedo), densest)),
         particles ? medium::first_table + static_cast<float>(table) : static_cast<float>(asymmetry),
         static_cast<float>(held.index[cell])});
    extinctions += extinction;
    scatterings += extinction * albedo;
    forward += extinction * albedo * asymmetry;
  }
  return {extinctions / static_cast<double>(count), extinctions > 0 ? scatterings / extinctions : 0,
          scatterings > 0 ? forward / scatterings : 0};
}

/// Lets a step hop through about twice the faces that a free path crosses.
void allow_hops(model& built, const optical_summary& mean) {
  const float index = built.media[0].index;
  if (std::any_of(built.media.begin(), built.media.end(), [&](const medium& m) { return m.index != index; }))
    return;
  world& kernel = built.scene;
  const auto faces = [](std::int32_t cells, double width) { return cells > 1 ? 0.5 / width : 0; };
  const double for_each_metre = faces(kernel.cells.x, 2 * kernel.half_x) +
                                faces(kernel.cells.y, 2 * kernel.half_y) +
                                faces(kernel.cells.z, built.heights[0]);
  if (for_each_metre == 0) return;
  // A cloud's photons are mostly where it is dense, and its mean says little of the clear air between.
  const double hops = 2 * for_each_metre / std::max(mean.extinction * mean.albedo, 1e-30);
  kernel.most_hops =
      static_cast<std::uint32_t>(std::lround(std::clamp(hops, 2.0, built.media.size() == 1 ? 64.0 : 16.0)));
  kernel.speed = 0.999F / index;
}

/// In an infinite layer that absorbs next to nothing, a photon's walk has no useful bound. So deep that
/// photons have forgotten their heading, a ground stands for the rest of it, with van de Hulst's spherical
/// albedo. That changes only when and where photons come out.
void bound_endless_walks(model& built, const optical_summary& last) {
  constexpr double transport_depth = 12;
  const double similarity = std::sqrt((1 - last.albedo) / (1 - last.albedo * last.asymmetry));
  if (built.heights.back() != endless || last.albedo < 1 - 2e-5 || similarity > 0.02) return;
  world& kernel = built.scene;
  const bool needs_paths = kernel.timed() || kernel.record.path.bins != 0 || kernel.record.map_x.bins != 0 ||
                           kernel.receiver.radius != endless;
  if (needs_paths) return;
  const double depth = transport_depth / (last.extinction * std::min(1.0, 1 - last.asymmetry));
  built.heights.back() = static_cast<float>(std::min<double>(kernel.source.start.offset.z + depth, endless));
  kernel.has_ground = kernel.ground_is_medium = true;
  kernel.ground_albedo =
      static_cast<float>((1 - similarity) * (1 - 0.139 * similarity) / (1 + 1.17 * similarity));
}

}  // namespace

prepared prepare(const scene& described, std::optional<double> wavelength, std::size_t table_size) {
  prepared ready;
  model& built = ready.built;
  built.scene = described.kernel;
  for (const double height : described.heights)
    built.heights.push_back(static_cast<float>(std::min<double>(height, endless)));
  std::vector<mixture> known;
  const std::size_t cells = described.kernel.cell_count();
  for (const filling& held : described.fillings)
    ready.optics.push_back(add_filling(held, cells, wavelength, table_size, known, built));
  built.scene.media_step = built.media.size() > 1 ? 1 : 0;
  built.scene.table_size = built.tables.empty() ? 0 : static_cast<std::uint32_t>(table_size);
  if (described.is_grid) {
    allow_hops(built, ready.optics[0]);
  } else {
    bound_endless_walks(built, ready.optics.back());
  }
  return ready;
}

}  // namespace scatter

// A scene as its file describes it. Lengths are in metres.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "optics/particles.hpp"
#include "transport/model.hpp"

namespace yoke::support {
class toml_value;
}

namespace scatter {

inline constexpr std::uint64_t most_photons = 1'000'000'000'000;
inline constexpr std::size_t most_cells = std::size_t{1} << 27;

/// One number for all cells, or one for each.
struct field {
  std::vector<double> values;

  [[nodiscard]] bool varies() const { return values.size() > 1; }
  double operator[](std::size_t cell) const { return values[varies() ? cell : 0]; }
};

/// What a layer or a grid holds.
struct filling {
  std::optional<field> extinction;  ///< For each metre. Without it, the particles settle that.
  field albedo{{0}};
  field asymmetry{{0}};
  field index{{1}};
  std::vector<population> particles;  ///< If there are any, they settle the albedo and the phase function.
  field amount{{1}};                  ///< Multiplies their numbers.
};

/// A run ends at the first of these.
struct goal {
  std::uint64_t photons = 0;
  double error = 0;           ///< The largest standard error of any total; 0 if none is wanted.
  double relative_error = 0;  ///< Of what is received, or with no receiver of the transmittance.
};

struct scene {
  world kernel;                   ///< But for what depends on the wavelength.
  std::vector<filling> fillings;  ///< One for each layer, or one for the grid.
  std::vector<double> heights;    ///< Of each level of cells. The last may be infinite.
  bool is_grid = false;
  bool has_scale = true;            ///< False if a thickness was left out, and so stands at 1 m.
  std::vector<double> wavelengths;  ///< In a vacuum. Several make a sweep; there may be none.
  bool by_frequency = false;        ///< They were given as frequencies.
  bool sunlit = false;
  goal until;
  std::string folder;  ///< For the results' files; empty if there are to be none.
  bool as_csv = false;

  [[nodiscard]] double depth() const;
};

/// What the command line says in place of the file.
struct overrides {
  std::optional<std::uint64_t> photons, seed;
  std::optional<double> error;
  std::optional<std::string> folder;
};

/// Reads and checks everything, the files that the scene names included. A mistake is a std::runtime_error
/// with its file, line and cause.
scene read_scene(const yoke::support::toml_value& file, const overrides& given = {});

/// Of a layer, or the mean over a grid.
struct optical_summary {
  double extinction = 0;
  double albedo = 0;
  double asymmetry = 0;
};

struct prepared {
  model built;
  std::vector<optical_summary> optics;  ///< One for each filling.
};

inline constexpr std::size_t default_table_size = 8192;

/// Works out the optics at one of the scene's wavelengths.
prepared prepare(const scene& described, std::optional<double> wavelength,
                 std::size_t table_size = default_table_size);

}  // namespace scatter

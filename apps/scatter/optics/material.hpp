// What particles are made of.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "optics/mie.hpp"

namespace scatter {

inline constexpr double light_speed = 299'792'458;

struct material {
  /// The index at a wavelength in a vacuum, in metres. Throws, naming the range, where it is not known.
  std::function<complex_index(double)> index;
  std::optional<double> density;  ///< kg/m³
};

/// Pure liquid water up to 1,000 GHz, by the double Debye model of ITU-R P.840.
material water(double celsius);

/// Pure ice from 0.01 to 3,000 GHz, by Mätzler's (2006) model.
material ice(double celsius);

/// A file from refractiveindex.info: its full database record (YAML), or its CSV or tab-separated table.
/// Messages start with `name` and the line.
material parse_material(std::string_view text, const std::string& name);

/// The same from a file of up to 64 MiB.
material read_material(const std::string& path);

}  // namespace scatter

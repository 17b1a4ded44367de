// The parts of `read_scene`. Each needs those before it to have been read.
#pragma once

#include "scene/scene.hpp"
#include "support/toml.hpp"

namespace scatter {

using yoke::support::number_range;
using yoke::support::toml_value;

inline constexpr number_range lengths{.min = 1e-9, .max = 1e9};
inline constexpr number_range shares{.min = 0, .max = 1};

/// Refuses a table that has more than one of these keys. Returns the one that it has, or else nothing.
std::string_view one_of(const toml_value& table, const toml_value::names& keys);

/// Refuses a table that has any of these keys, which `reason` explains.
void none_of(const toml_value& table, const toml_value::names& keys, std::string_view reason);

/// The layers or the grid. Needs the wavelengths.
void read_media(const toml_value& file, scene& into);

}  // namespace scatter

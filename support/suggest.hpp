// Help with a mistyped name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace yoke::support {

/// "did you mean albedo?" if one of `known` is close to `typed`, or else "the choices are a, b and c".
std::string suggestion(std::string_view typed, const std::vector<std::string_view>& known);

}  // namespace yoke::support

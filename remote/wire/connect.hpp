// How a program under `yoke run` reaches its servers.
#pragma once

#include <memory>
#include <vector>

#include "wire/link.hpp"

namespace yoke::remote {

/// A link to a new worker on each server that `yoke run` named, in order. Throws `link_error`: at once if a
/// server refuses, and after the link's patience if it cannot be reached.
std::vector<std::unique_ptr<link>> connect_from_environment();

}  // namespace yoke::remote

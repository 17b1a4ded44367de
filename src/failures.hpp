#pragma once

#include <string>

#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// "yoke::sort at main.cpp:12"
std::string describe(const origin& from);

}  // namespace yoke::detail

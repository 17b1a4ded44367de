// Why a call ran where it did, in words.
#pragma once

#include <span>
#include <string>

#include "plan/planner.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// "cpu", "gpu0", ...
std::string place_name(int place);

/// Why each device but the one chosen was passed over.
std::string why_passed_over(const job& work, const demand& asked, const choice& made,
                            std::span<const offer> offers);

/// Why `least_energy` can only choose by time among `offers`; or null.
const char* why_by_time(const machine_power& power, std::span<const offer> offers);

}  // namespace yoke::detail

#pragma once

#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// YOKE_CHECK: runs a job twice on copies of its operands, first on the CPU with its accessors checked and
/// then on a GPU if one can, and throws at the first difference. Changes none of the user's data. Does
/// nothing for a job whose functions may have other effects.
void compare_devices(const job& work);

}  // namespace yoke::detail

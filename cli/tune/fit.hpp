// Fitting the cost model's constants to samples.
#pragma once

#include "plan/model.hpp"

namespace yoke::tune {

/// The constants with which the formulas are nearest to the samples, in ratio. Those that no sample bears on
/// keep their priors.
detail::machine_constants fit_constants(const detail::calibration& measured, int threads);

}  // namespace yoke::tune

// A run's results, for people, programs and files.
#pragma once

#include <string>
#include <vector>

#include "results/run.hpp"
#include "support/json.hpp"

namespace scatter {

/// These take one outcome for each wavelength that has been run.
std::string format_report(const scene& described, const std::vector<outcome>& runs);
yoke::support::json report_json(const scene& described, const std::vector<outcome>& runs);

/// The mean extinction from top to bottom, if the scene has a scale.
std::optional<double> decibels_per_km(const scene& described, const outcome& result);

/// A wavelength in the unit that the scene used, and that unit's key.
double as_given(const scene& described, double wavelength);
const char* wavelength_key(const scene& described);

struct named_estimate {
  const char* key;
  const char* label;
  estimate share;
};

/// The totals that mean something in this scene. The list is the same for all of its runs.
std::vector<named_estimate> named_totals(const scene& described, const totals& sums);

/// Makes the scene's folder, and throws now if the results could not be written to it.
void prepare_folder(const scene& described);

/// Writes every file, and returns their names.
std::vector<std::string> write_files(const scene& described, const std::vector<outcome>& runs);

}  // namespace scatter

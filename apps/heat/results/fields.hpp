// The final fields as files.
#pragma once

#include <string>
#include <vector>

#include "problem/problem.hpp"

namespace heat {

/// Makes the folder, and throws now if the files could not be written in it.
void prepare_folder(const std::string& folder);

/// Writes heat.vti, u.npy, density.npy, energy.npy and u.png, from rows of rising y.
void write_fields(const std::string& folder, const problem& posed, std::vector<double> u,
                  const std::vector<double>& density);

}  // namespace heat

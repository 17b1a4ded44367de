// NumPy's .npy files.
#pragma once

#include <cstddef>
#include <istream>
#include <span>
#include <string>
#include <vector>

namespace yoke::apps {

struct npy_array {
  std::vector<std::size_t> shape;
  std::vector<double> values;  ///< With the last axis fastest.
};

/// Reads an array of real numbers, integers or booleans, in either byte order and either order of axes. One
/// of more than `most` values is refused before they are read. A failure is a std::runtime_error that starts
/// with `name`.
npy_array parse_npy(std::istream& in, const std::string& name, std::size_t most);
npy_array read_npy(const std::string& path, std::size_t most);

/// Writes doubles, with the last axis fastest, as `support::write_file` does.
void write_npy(const std::string& path, const std::vector<std::size_t>& shape,
               std::span<const double> values);

/// "(60, 60, 60)"
std::string format_shape(const std::vector<std::size_t>& shape);

}  // namespace yoke::apps

// A field of numbers as a picture.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace yoke::apps {

struct picture_options {
  double aspect = 1;         ///< The field's height over its width. It is drawn no thinner than 1 to 4.
  bool logarithmic = false;  ///< Shows up to six decades below the largest value.
};

/// Writes a PNG of `values`, given row by row from the top, beside a numbered colour scale.
void write_picture(const std::string& path, std::span<const double> values, std::size_t columns,
                   const picture_options& options = {});

}  // namespace yoke::apps

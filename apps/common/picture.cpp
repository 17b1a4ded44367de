#include "common/picture.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "support/files.hpp"

namespace yoke::apps {
namespace {

using colour = std::array<std::uint8_t, 3>;

/// From dark blue through green to yellow, ever lighter.
colour colour_of(double share) {
  constexpr colour stops[] = {{20, 12, 60}, {56, 82, 140}, {32, 144, 140}, {96, 200, 96}, {252, 232, 40}};
  const double at = std::clamp(share, 0.0, 1.0) * 4;
  const int below = std::min(static_cast<int>(at), 3);
  colour mixed{};
  for (std::size_t c = 0; c < 3; ++c)
    mixed[c] =
        static_cast<std::uint8_t>(std::lround(std::lerp(stops[below][c], stops[below + 1][c], at - below)));
  return mixed;
}

class canvas {
 public:
  canvas(std::size_t width, std::size_t height) : width_(width), pixels_(width * height, {255, 255, 255}) {}

  void fill(std::size_t left, std::size_t top, std::size_t width, std::size_t height, colour with) {
    for (std::size_t y = top; y < top + height; ++y) std::fill_n(&pixels_[y * width_ + left], width, with);
  }

  /// In a font of three by five dots, each row of which is an octal digit.
  void write_number(std::size_t left, std::size_t top, double number) {
    constexpr std::string_view signs = "0123456789.e-+";
    constexpr unsigned shapes[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757,
                                   071111, 075757, 075717, 000002, 074647, 000700, 002720};
    for (const char sign : fmt::format("{:.3g}", number)) {
      const std::size_t which = signs.find(sign);
      for (std::size_t bit = 0; bit < 15 && which != std::string_view::npos; ++bit) {
        if ((shapes[which] >> (14 - bit) & 1) != 0)
          fill(left + bit % 3 * dot, top + bit / 3 * dot, dot, dot, {});
      }
      left += 4 * dot;
    }
  }

  void save(const std::string& path) const {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = static_cast<png_uint_32>(width_);
    image.height = static_cast<png_uint_32>(pixels_.size() / width_);
    image.format = PNG_FORMAT_RGB;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0)
      throw std::runtime_error("cannot draw " + path + ": " + image.message);
    support::write_file(path, {bytes.data(), size});
  }

  static constexpr std::size_t dot = 3;

 private:
  std::size_t width_;
  std::vector<colour> pixels_;
};

/// The mean of the values under each pixel, or the value under it.
std::vector<double> resampled(std::span<const double> values, std::size_t columns, std::size_t width,
                              std::size_t height) {
  const std::size_t rows = values.size() / columns;
  std::vector<double> pixels;
  for (std::size_t y = 0; y < height; ++y) {
    const std::size_t top = y * rows / height, bottom = std::max(top + 1, (y + 1) * rows / height);
    for (std::size_t x = 0; x < width; ++x) {
      const std::size_t left = x * columns / width, right = std::max(left + 1, (x + 1) * columns / width);
      double sum = 0;
      for (std::size_t row = top; row < bottom; ++row) {
        for (std::size_t column = left; column < right; ++column) sum += values[row * columns + column];
      }
      pixels.push_back(sum / static_cast<double>((bottom - top) * (right - left)));
    }
  }
  return pixels;
}

}  // namespace

void write_picture(const std::string& path, std::span<const double> values, std::size_t columns,
                   const picture_options& options) {
  constexpr std::size_t longest = 600, margin = 12, bar = 20, numbers = 40 * canvas::dot, ticks = 5;
  const double aspect = std::clamp(options.aspect, 0.25, 4.0);
  const auto width = static_cast<std::size_t>(longest / std::max(aspect, 1.0));
  const auto height = static_cast<std::size_t>(longest * std::min(aspect, 1.0));
  const std::vector<double> pixels = resampled(values, columns, width, height);

  const auto [least, most] = std::minmax_element(pixels.begin(), pixels.end());
  const bool in_logarithm = options.logarithmic && *most > 0;
  const double high = in_logarithm ? std::log10(*most) : *most;
  const double low = in_logarithm ? std::log10(std::max(*least, *most * 1e-6)) : *least;
  const double range = high > low ? high - low : 1;

  canvas page(width + bar + numbers + 3 * margin, height + 2 * margin);
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const double level = in_logarithm ? std::log10(pixels[i]) : pixels[i];
    page.fill(margin + i % width, margin + i / width, 1, 1, colour_of((level - low) / range));
  }
  const std::size_t scale = width + 2 * margin;
  for (std::size_t y = 0; y < height; ++y)
    page.fill(scale, margin + y, bar, 1, colour_of(1 - static_cast<double>(y) / static_cast<double>(height)));
  for (std::size_t tick = 0; tick < ticks; ++tick) {
    const std::size_t y = margin + tick * (height - 1) / (ticks - 1);
    const double level = low + range * (1 - static_cast<double>(tick) / (ticks - 1));
    page.fill(scale + bar, y, 4, 1, {});
    page.write_number(scale + bar + 8, y - 7, in_logarithm ? std::pow(10, level) : level);
  }
  page.save(path);
}

}  // namespace yoke::apps

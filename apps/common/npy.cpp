#include "common/npy.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "support/files.hpp"
#include "support/format.hpp"

namespace yoke::apps {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

[[noreturn]] void fail(const std::string& name, const std::string& problem) {
  throw std::runtime_error(support::printable(name + " " + problem));
}

std::string take(std::istream& in, std::size_t count, const std::string& name) {
  std::string bytes(count, '\0');
  if (!in.read(bytes.data(), static_cast<std::streamsize>(count))) fail(name, "is cut short");
  return bytes;
}

std::string read_header(std::istream& in, const std::string& name) {
  constexpr std::uint32_t longest = 1 << 16;
  std::string start(magic.size() + 2, '\0');
  in.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start.starts_with("PK")) fail(name, "is an .npz archive; save the one array with numpy.save");
  if (!start.starts_with(magic)) fail(name, "is not an .npy file; write one with numpy.save");
  const char version = start[magic.size()];
  if (version < 1 || version > 3) fail(name, "is of an unknown version of the .npy format");
  const std::string field = take(in, version == 1 ? 2 : 4, name);
  std::uint32_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  if (length > longest) fail(name, "has a header of over 64 KiB");
  std::string header = take(in, length, name);
  std::erase_if(header, [](char c) { return c == ' ' || c == '\'' || c == '"'; });
  return header;
}

/// What follows `key`, up to any of `ends`.
std::string_view field_of(std::string_view header, std::string_view key, const char* ends,
                          const std::string& name) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) fail(name, "has a damaged header");
  header.remove_prefix(at + key.size());
  return header.substr(0, header.find_first_of(ends));
}

std::vector<std::size_t> shape_of(std::string_view text, const std::string& name) {
  std::vector<std::size_t> shape;
  while (!text.empty()) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), shape.emplace_back());
    if (error != std::errc()) fail(name, "has a damaged shape");
    text.remove_prefix(static_cast<std::size_t>(end - text.begin()));
    if (text.starts_with('L')) text.remove_prefix(1);  // As Python 2 wrote it.
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  return shape;
}

template <class T>
double number_at(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return static_cast<double>(value);
}

double half_at(const char* bytes) {
  const auto bits = static_cast<int>(number_at<std::uint16_t>(bytes));
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

using decoder = double (*)(const char*);

decoder decoder_for(std::string_view type, const std::string& name) {
  constexpr std::pair<std::string_view, decoder> known[] = {
      {"f8", number_at<double>},        {"f4", number_at<float>},         {"f2", half_at},
      {"i8", number_at<std::int64_t>},  {"i4", number_at<std::int32_t>},  {"i2", number_at<std::int16_t>},
      {"i1", number_at<std::int8_t>},   {"u8", number_at<std::uint64_t>}, {"u4", number_at<std::uint32_t>},
      {"u2", number_at<std::uint16_t>}, {"u1", number_at<std::uint8_t>},  {"b1", number_at<std::uint8_t>}};
  for (const auto& [code, decode] : known) {
    if (type.size() == 3 && type.ends_with(code)) return decode;
  }
  fail(name,
       "holds \"" + std::string(type.substr(0, 20)) + "\", not real numbers; save it with astype(float)");
}

/// From the first axis fastest to the last.
std::vector<double> transposed(const npy_array& array) {
  const std::size_t axes = array.shape.size();
  std::vector<std::size_t> at(axes), stride(axes, 1);
  for (std::size_t axis = axes - 1; axis > 0; --axis) stride[axis - 1] = stride[axis] * array.shape[axis];
  std::vector<double> result(array.values.size());
  std::size_t to = 0;
  for (const double value : array.values) {
    result[to] = value;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      to += stride[axis];
      if (++at[axis] < array.shape[axis]) break;
      to -= stride[axis] * std::exchange(at[axis], 0);
    }
  }
  return result;
}

}  // namespace

npy_array parse_npy(std::istream& in, const std::string& name, std::size_t most) {
  constexpr std::size_t most_axes = 64;
  const std::string header = read_header(in, name);
  const std::string_view type = field_of(header, "descr:", ",}", name);
  const decoder decode = decoder_for(type, name);
  const bool first_fastest = field_of(header, "fortran_order:", ",}", name) == "True";
  npy_array array{shape_of(field_of(header, "shape:(", ")", name), name), {}};
  if (array.shape.size() > most_axes) fail(name, "has a damaged shape");

  std::size_t count = 1;
  for (const std::size_t length : array.shape) {
    if (__builtin_mul_overflow(count, length, &count) || count > most) {
      fail(name, "has the shape " + format_shape(array.shape) + ", over the limit of " +
                     support::format_count(most) + " values");
    }
  }
  // In pieces, so that a header alone cannot claim much memory.
  constexpr std::size_t piece = 1 << 16;
  const auto width = static_cast<std::size_t>(type[2] - '0');
  while (array.values.size() < count) {
    std::string bytes = take(in, std::min(piece, count - array.values.size()) * width, name);
    for (char* at = bytes.data(); at != bytes.data() + bytes.size(); at += width) {
      if (type[0] == '>') std::reverse(at, at + width);
      array.values.push_back(decode(at));
    }
  }
  if (first_fastest && array.shape.size() > 1) array.values = transposed(array);
  return array;
}

npy_array read_npy(const std::string& path, std::size_t most) {
  std::ifstream in(path, std::ios::binary);
  if (!in) fail("cannot read", path + ": " + std::strerror(errno));
  return parse_npy(in, path, most);
}

void write_npy(const std::string& path, const std::vector<std::size_t>& shape,
               std::span<const double> values) {
  constexpr std::size_t alignment = 64, before_header = 10;
  std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': " + format_shape(shape) + ", }";
  header.append(alignment - 1 - (before_header + header.size()) % alignment, ' ');
  header += '\n';
  const char sizes[] = {1, 0, static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)};
  support::write_file(path, {magic,
                             {sizes, sizeof(sizes)},
                             header,
                             {reinterpret_cast<const char*>(values.data()), values.size_bytes()}});
}

std::string format_shape(const std::vector<std::size_t>& shape) {
  std::string text;
  for (const std::size_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace yoke::apps

#include "meter/sysfs.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <system_error>

#include "system/text.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

namespace fs = std::filesystem;

struct outcome {
  std::string text;
  int failure = 0;
};

// Streams would lose errno, which tells a forbidden sensor from a broken one.
outcome read_line(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {"", errno};
  std::array<char, 4096> bytes;
  const ssize_t size = read(descriptor, bytes.data(), bytes.size());
  const int failure = errno;
  close(descriptor);
  if (size < 0) return {"", failure};
  return {std::string(trimmed({bytes.data(), static_cast<std::size_t>(size)}))};
}

}  // namespace

std::string attribute(const fs::path& file) { return read_line(file).text; }

std::function<double()> number_in(fs::path file, double unit) {
  return [file = std::move(file), unit] {
    const auto [text, failure] = read_line(file);
    if (failure == EACCES || failure == EPERM) {
      throw error("only root may read " + file.string() + "; run as root, or have root chmod a+r that file");
    }
    if (failure != 0) {
      throw error("cannot read " + file.string() + ": " + std::generic_category().message(failure));
    }
    const auto value = parse_number<std::uint64_t>(text);
    if (!value) throw error(file.string() + " does not hold a number from 0 up");
    return static_cast<double>(*value) * unit;
  };
}

bool matches(const char* pattern, const std::string& text) { return fnmatch(pattern, text.c_str(), 0) == 0; }

std::vector<fs::path> entries(const fs::path& folder, const char* pattern) {
  std::vector<fs::path> found;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (matches(pattern, entry.path().filename())) found.push_back(entry.path());
  }
  std::ranges::sort(
      found, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return found;
}

}  // namespace yoke::detail

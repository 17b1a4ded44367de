#include "worker/code_cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "api/code_hash.hpp"
#include "api/protocol.hpp"
#include "wire/key.hpp"

namespace yoke::remote {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view suffix = ".devicecode";

fs::path file_for(const fs::path& folder, const code_hash& hash) {
  return folder / to_hex(hash.bytes).append(suffix);
}

void drop_oldest(const fs::path& folder, std::uintmax_t most_bytes) {
  std::error_code ignored;
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    if (file.path().extension() == suffix) newest_first.emplace(file.last_write_time(ignored), file);
  }
  std::uintmax_t total = 0;
  for (const auto& [used, file] : newest_first) {
    const std::uintmax_t size = file.file_size(ignored);
    total += ignored ? 0 : size;
    if (total > most_bytes) fs::remove(file, ignored);
  }
}

}  // namespace

std::vector<std::byte> find_code(const fs::path& folder, const code_hash& hash) {
  if (folder.empty()) return {};
  const fs::path file = file_for(folder, hash);
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(file, missing);
  if (missing || size > most_code_bytes) return {};
  std::vector<std::byte> image(size);
  std::ifstream(file, std::ios::binary)
      .read(reinterpret_cast<char*>(image.data()), static_cast<std::streamsize>(size));
  if (!std::ranges::equal(hash_of(image).bytes, hash.bytes)) return {};
  fs::last_write_time(file, fs::file_time_type::clock::now(), missing);
  return image;
}

void keep_code(const fs::path& folder, std::span<const std::byte> image, std::uintmax_t most_bytes) {
  if (folder.empty() || image.size() < least_cached_code) return;
  const fs::path file = file_for(folder, hash_of(image));
  const fs::path partial = folder / std::to_string(gettid()).append(suffix);
  std::ofstream(partial, std::ios::binary)
      .write(reinterpret_cast<const char*>(image.data()), static_cast<std::streamsize>(image.size()));
  std::error_code ignored;
  fs::rename(partial, file, ignored);
  drop_oldest(folder, most_bytes);
}

}  // namespace yoke::remote

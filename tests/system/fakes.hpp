// An environment and a file system that a test makes up.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

#include "system/environment.hpp"

namespace yoke::detail {

using variables = std::map<std::string, std::string>;

inline environment fake_environment(variables values) {
  return [values = std::move(values)](const char* name) {
    const auto found = values.find(name);
    return found == values.end() ? std::string_view() : std::string_view(found->second);
  };
}

/// A temporary folder that stands for "/".
class fake_root {
 public:
  fake_root() {
    std::string name = std::filesystem::temp_directory_path() / "yoke-root.XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  fake_root(const fake_root&) = delete;
  fake_root& operator=(const fake_root&) = delete;
  ~fake_root() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((path_ / file).parent_path());
    std::filesystem::remove(path_ / file);  // Truncating instead would wait for the disk.
    std::ofstream(path_ / file) << text;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace yoke::detail

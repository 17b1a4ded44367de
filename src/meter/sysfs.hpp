// Reading the kernel's one-line files.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace yoke::detail {

/// The file's text without blanks around it; empty if it cannot be read.
std::string attribute(const std::filesystem::path& file);

/// A function that gives the file's present number times `unit`, and throws if it cannot.
std::function<double()> number_in(std::filesystem::path file, double unit);

/// Whether `text` fits the shell pattern.
bool matches(const char* pattern, const std::string& text);

/// Those of the folder's entries whose names fit the shell pattern, with 2 before 10.
std::vector<std::filesystem::path> entries(const std::filesystem::path& folder, const char* pattern);

}  // namespace yoke::detail

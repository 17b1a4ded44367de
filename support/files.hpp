// Reading and writing whole files. A failure is a std::runtime_error that names the file and the cause.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace yoke::support {

/// The bytes of a file or pipe. One of more than `max_bytes` is refused.
std::string read_file(const std::string& path, std::size_t max_bytes);

/// Writes `parts`, one after another, as the file. Whatever happens, it holds either its old content or all
/// of the new. It keeps its mode, and a symbolic link keeps pointing to it. A device or a pipe, such as
/// /dev/stdout, is written in place.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts);
void write_file(const std::string& path, std::string_view content);

/// Throws now if `write_file` could not write there, so that long work is not done for nothing.
void check_writable(const std::string& path);

/// With its parents, unless it is there.
void make_folder(const std::string& path);

}  // namespace yoke::support

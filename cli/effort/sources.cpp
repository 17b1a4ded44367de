#include "effort/sources.hpp"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <set>
#include <system_error>

namespace yoke::effort {
namespace {

std::optional<syntax> syntax_of(const std::string& suffix) {
  const auto among = [word = suffix + ' '](std::string_view list) { return list.find(word) != list.npos; };
  if (among(".c .h .cc .cp .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tcc .tpp .txx .ixx .cppm .cu .cuh "
            ".hip ")) {
    return syntax::c;
  }
  if (among(".f90 .f95 .f03 .f08 .f18 .f23 .cuf ")) return syntax::free_fortran;
  if (among(".f .for .ftn .f77 .fpp ")) return syntax::fixed_fortran;
  return std::nullopt;
}

[[noreturn]] void cannot_read(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), "cannot read " + path);
}

/// What is in a folder, but for hidden entries and CMake's own test programs.
std::vector<std::string> entries_of(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (!listing) cannot_read(folder);
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (!name.starts_with('.') && name != "CMakeFiles") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

struct walk {
  void named(const std::string& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno != ELOOP) cannot_read(path);
      skipped.push_back({path, "a loop of symbolic links"});
    } else if (S_ISDIR(status.st_mode)) {
      folder(path, status);
    } else if (const std::optional<source_file> file = as_source(path, search.fallback)) {
      if (is_new(status)) found.push_back(*file);
    } else {
      skipped.push_back({path, "its suffix is not one of C, C++, CUDA, OpenCL C or Fortran"});
    }
  }

  void folder(const std::string& path, const struct stat& own) {
    if (!is_new(own)) return;
    const std::string prefix = path == "." ? "" : path.ends_with('/') ? path : path + '/';
    for (const std::string& name : entries_of(path)) {
      const std::string inner = prefix + name;
      if (is_excluded(inner)) continue;
      struct stat status{};
      if (::lstat(inner.c_str(), &status) != 0) cannot_read(inner);
      if (S_ISDIR(status.st_mode)) {
        folder(inner, status);
      } else if (const std::optional<source_file> file = as_source(inner, std::nullopt)) {
        if (S_ISLNK(status.st_mode) && ::stat(inner.c_str(), &status) != 0) {
          skipped.push_back({inner, "a symbolic link to nothing, or a loop"});
        } else if (S_ISREG(status.st_mode) && is_new(status)) {
          found.push_back(*file);
        }
      } else if (S_ISLNK(status.st_mode) && ::stat(inner.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
        links.emplace_back(inner, status);
      }
    }
  }

  std::optional<source_file> as_source(const std::string& path, std::optional<syntax> fallback) const {
    const std::size_t dot = path.find_last_of("./");
    const std::string suffix = dot != path.npos && path[dot] == '.' ? lowered(path.substr(dot)) : "none";
    const framework_set owners = known.match(role::suffixes, suffix, letter_case::any);
    std::optional<syntax> kind = syntax_of(suffix);
    if (!kind) kind = owners != 0 ? syntax::c : fallback;
    if (!kind) return std::nullopt;
    return source_file{path, *kind, owners};
  }

  /// A pattern may match the path from the start of any of its parts.
  bool is_excluded(const std::string& path) const {
    for (std::string pattern : search.excluded) {
      if (pattern.ends_with('/')) pattern.pop_back();
      if (pattern.starts_with("./") && !path.starts_with("./")) pattern.erase(0, 2);
      for (const std::string& form : {pattern, "*/" + pattern}) {
        if (::fnmatch(form.c_str(), path.c_str(), 0) == 0) return true;
      }
    }
    return false;
  }

  bool is_new(const struct stat& status) { return seen.emplace(status.st_dev, status.st_ino).second; }

  const source_search& search;
  const rules& known;
  std::vector<skipped_file>& skipped;
  std::vector<source_file> found{};
  std::set<std::pair<dev_t, ino_t>> seen{};
  std::vector<std::pair<std::string, struct stat>> links{};
};

}  // namespace

std::vector<source_file> find_sources(const source_search& search, const rules& known,
                                      std::vector<skipped_file>& skipped) {
  walk all{search, known, skipped};
  for (const std::string& path : search.paths) all.named(path);
  // A link could lead anywhere, even above the folder that was named.
  for (const auto& [path, status] : all.links) {
    if (all.is_new(status))
      skipped.push_back({path, "a symbolic link to a folder; name it to have it counted"});
  }
  return std::move(all.found);
}

}  // namespace yoke::effort

#include "worker/libraries.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

#include "api/lasting.hpp"
#include "api/operations.hpp"
#include "worker/handles.hpp"

namespace yoke::remote {
namespace {

struct loaded_library {
  void* file;
  std::vector<void*> functions;
};

/// Each is set once, and never freed.
std::array<std::atomic<const loaded_library*>, most_maths_libraries> loaded;

/// The driver's threads may be reading the environment, so it is replaced whole, and the old one is kept.
void set_variables(const char* lines) {
  auto* const all = new std::vector<char*>;
  std::istringstream given(lines);
  for (std::string line; std::getline(given, line);) {
    const auto is_set = [&](const char* name) { return line.starts_with(std::string(name) + '='); };
    if (std::ranges::any_of(library_variables, is_set)) all->push_back(strdup(line.c_str()));
  }
  for (char** each = environ; *each != nullptr; ++each) all->push_back(*each);
  all->push_back(nullptr);
  std::atomic_ref<char**>{environ}.store(all->data());
}

/// Empty if it is loaded.
std::string load(std::size_t place, std::uint64_t hash, const char* variables) {
  const maths_library* const wanted = maths_libraries.at(place);
  if (wanted == nullptr) return "its Yoke was built without that library's headers";
  if (wanted->hash != hash) return "its Yoke and this one were built with different releases of that library";
  const locked<loaded_library> one_at_a_time;
  if (loaded[place] != nullptr) return {};
  set_variables(variables);
  void* const file = dlopen(wanted->file, RTLD_NOW);
  if (file == nullptr) return std::string(dlerror()) + " (LD_LIBRARY_PATH of `yoke serve` names its folder)";
  auto* const made = new loaded_library{file, {}};
  for (const signature& each : wanted->calls) made->functions.push_back(dlsym(file, each.name));
  loaded[place] = made;
  return {};
}

struct workspaces {
  std::size_t size = 0;  ///< Of the last.
  std::vector<std::unique_ptr<std::byte[]>> all;
};

}  // namespace

void operation::open_library(std::uint32_t place, std::uint64_t hash, const char* variables, char* why_not,
                             std::uint32_t size) {
  require(place < most_maths_libraries && variables != nullptr && why_not != nullptr);
  std::snprintf(why_not, size, "%s", load(place, hash, variables).c_str());
}

int call_library(std::uint16_t function, void* const* arguments) {
  const loaded_library* const from = loaded[library_of(function)];
  if (from == nullptr) throw protocol_error("a call to a library that is not open");
  const std::size_t place = function % functions_in_each_table;
  void* const real = from->functions[place];
  require(real != nullptr || find_signature(function)->from == library::worker, CUDA_ERROR_NOT_SUPPORTED);
  return library_thunks[library_of(function)][place](real, arguments);
}

void* find_in_libraries(const char* name) {
  for (const loaded_library* each : loaded) {
    if (void* const found = each == nullptr ? nullptr : dlsym(each->file, name)) return found;
  }
  throw status_error(CUDA_ERROR_NOT_SUPPORTED);
}

std::byte* host_workspace(std::uint64_t handle, std::size_t size) {
  require(handle != 0, CUDA_ERROR_INVALID_HANDLE);
  const locked<workspaces> one_at_a_time;
  auto kept = std::static_pointer_cast<workspaces>(attached_to(handle));
  if (!kept) attach(handle, kept = std::make_shared<workspaces>());
  if (kept->all.empty() || size > kept->size) {
    const std::size_t larger = std::max(size, 2 * kept->size);
    kept->all.push_back(std::make_unique_for_overwrite<std::byte[]>(larger));
    kept->size = larger;
  }
  return kept->all.back().get();
}

}  // namespace yoke::remote

// What the program does. Each prints its result, and returns the exit status.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scene/scene.hpp"

namespace scatter {

struct scene_options {
  std::string path;  ///< Empty for the built-in scene.
  std::string device = "auto";
  overrides given;
  bool json = false;
};

struct mie_options {
  double index = 1, absorption = 0, size = 1;
  std::size_t angles = 0;  ///< 0 for the default.
  bool json = false;
};

struct study_options {
  std::vector<double> photons{1e5, 1e6, 1e7};
  std::vector<std::size_t> table_kib{32, 4096, 65536};
  double seconds = 0.6;  ///< For each strategy in each case.
  bool json = false;
};

/// A scene to start from.
extern const char* const built_in_scene;

/// The name of the first GPU. Throws, blaming `wanted_by`, if it cannot be used.
std::string first_gpu(const std::string& wanted_by);

int run_scene(const scene_options& options);
int run_mie(const mie_options& options);
int run_study(const study_options& options);

}  // namespace scatter

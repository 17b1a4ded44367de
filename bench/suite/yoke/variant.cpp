#include <yoke/yoke.hpp>

#include "bfs.hpp"
#include "kmeans.hpp"
#include "nbody.hpp"
#include "options.hpp"
#include "path.hpp"
#include "stencil.hpp"

namespace suite {

void start() { yoke::devices(); }

std::string where() {
  const bool used_gpu = yoke::gpu_usage().calls != 0;
  const std::vector<yoke::device_info> all = yoke::devices();
  return std::to_string(all[0].cores) + " cores" + (used_gpu ? " and " + all[1].name : "");
}

solvers variant() {
  return {stencil::solve, kmeans::solve, bfs::solve, nbody::solve, path::solve, options::solve};
}

}  // namespace suite

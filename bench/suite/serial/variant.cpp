#include "bfs.hpp"
#include "kmeans.hpp"
#include "nbody.hpp"
#include "options.hpp"
#include "path.hpp"
#include "stencil.hpp"

namespace suite {

void start() {}

std::string where() { return "1 core"; }

solvers variant() {
  return {stencil::solve, kmeans::solve, bfs::solve, nbody::solve, path::solve, options::solve};
}

}  // namespace suite

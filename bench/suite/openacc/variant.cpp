#include <openacc.h>

#include "bfs.hpp"
#include "kmeans.hpp"
#include "nbody.hpp"
#include "options.hpp"
#include "path.hpp"
#include "stencil.hpp"

namespace suite {

void start() { acc_init(acc_get_device_type()); }

std::string where() {
  const acc_device_t type = acc_get_device_type();
  return type == acc_device_host ? "1 core" : acc_get_property_string(0, type, acc_property_name);
}

solvers variant() {
  return {stencil::solve, kmeans::solve, bfs::solve, nbody::solve, path::solve, options::solve};
}

}  // namespace suite

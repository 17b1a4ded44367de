#include <sstream>

#include "bfs.hpp"
#include "kmeans.hpp"
#include "nbody.hpp"
#include "opencl_source.hpp"
#include "options.hpp"
#include "path.hpp"
#include "stencil.hpp"

namespace suite {

const cl::Program& program() {
  static const cl::Program built = [] {
    std::ostringstream flags;
    flags << std::scientific;
    flags.precision(9);
    flags << "-cl-fast-relaxed-math -DSPREAD=" << stencil::spread << "f -DCOOLING=" << stencil::cooling
          << "f -DDIMENSIONS=" << kmeans::dimensions << " -DCLUSTERS=" << kmeans::clusters
          << " -DSOFTENING=" << nbody::softening << "f -DTIME_STEP=" << nbody::time_step
          << "f -DRATE=" << options::rate << "f -DVOLATILITY=" << options::volatility << "f";
    cl::Program made(opencl_source);
    try {
      made.build(flags.str().c_str());
    } catch (const cl::BuildError& failure) {
      throw std::runtime_error(failure.getBuildLog().at(0).second);
    }
    return made;
  }();
  return built;
}

void start() {
  try {
    program();
  } catch (const cl::Error& failure) {
    throw std::runtime_error(std::string("OpenCL has no usable device: ") + failure.what() + " gave " +
                             std::to_string(failure.err()));
  }
}

std::string where() { return cl::Device::getDefault().getInfo<CL_DEVICE_NAME>(); }

solvers variant() {
  return {stencil::solve, kmeans::solve, bfs::solve, nbody::solve, path::solve, options::solve};
}

}  // namespace suite

// What the OpenCL variants share. They work on the default device and queue.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "problems.hpp"

namespace suite {

/// All the .cl files, built once.
const cl::Program& program();

/// At least that many work-items, in groups of `group`.
inline cl::EnqueueArgs over(std::size_t items, std::size_t group = 256) {
  return {cl::NDRange((items + group - 1) / group * group), cl::NDRange(group)};
}

}  // namespace suite

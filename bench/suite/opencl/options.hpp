#pragma once

#include "runtime.hpp"

namespace suite::options {

void solve(const input& in, std::vector<float>& price) {
  const std::size_t bytes = price.size() * sizeof(float);
  cl::KernelFunctor<int, cl::Buffer, cl::Buffer, cl::Buffer, cl::Buffer> value(program(), "value");
  const cl::Buffer spot(CL_MEM_READ_ONLY, bytes), strike(CL_MEM_READ_ONLY, bytes),
      years(CL_MEM_READ_ONLY, bytes);
  const cl::Buffer out(CL_MEM_WRITE_ONLY, bytes);
  cl::enqueueWriteBuffer(spot, CL_FALSE, 0, bytes, in.spot.data());
  cl::enqueueWriteBuffer(strike, CL_FALSE, 0, bytes, in.strike.data());
  cl::enqueueWriteBuffer(years, CL_FALSE, 0, bytes, in.years.data());
  value(over(price.size()), static_cast<int>(price.size()), spot, strike, years, out);
  cl::enqueueReadBuffer(out, CL_TRUE, 0, bytes, price.data());
}

}  // namespace suite::options

#pragma once

#include <cufftXt.h>

#include <numbers>

#include "support.hpp"

namespace fft {

struct plan : owned<cufftHandle> {
  plan() : owned(cufftCreate, cufftDestroy) {}
  plan(int n, cufftType type, int batch) : owned(cufftPlan1d, cufftDestroy, n, type, batch) {}
};

/// The forward transform along the axis whose n elements are `stride` apart.
inline values transformed(const values& x, int n, int stride = 1) {
  values result(x.size());
  for (int i = 0; i < static_cast<int>(x.size()); ++i) {
    const int frequency = i / stride % n;
    for (int j = 0; j < n; ++j) {
      result[i] +=
          x[i + (j - frequency) * stride] * std::polar(1.0, -2 * std::numbers::pi * j * frequency / n);
    }
  }
  return result;
}

inline void complex_transforms() {
  const plan singles(60, CUFFT_C2C, 2), doubles(60, CUFFT_Z2Z, 2);
  for (const auto type : {CUDA_C_32F, CUDA_C_64F}) {
    for (const memory where : {memory::device, memory::device, memory::managed, memory::pinned}) {
      const values x = some(120, type);
      const operand in(type, x, where), out(type, values(120), where);
      const auto run = [&](const operand& from, int direction) {
        return type == CUDA_C_32F ? cufftExecC2C(singles, from, out, direction)
                                  : cufftExecZ2Z(doubles, from, out, direction);
      };
      CALL(run(in, CUFFT_FORWARD));
      expect_result("forward", out, transformed(x, 60));
      CALL(run(out, CUFFT_INVERSE));
      expect_result("inverse", out, combined(60, x, 0, x));
    }
  }
}

inline void real_transforms() {
  const values x = some(32), all = transformed(x, 32), half(all.begin(), all.begin() + 17);
  const operand floats(CUDA_R_32F, x), singles(CUDA_C_32F, values(17));
  CALL(cufftExecR2C(plan(32, CUFFT_R2C, 1), floats, singles));
  expect_result("R2C", singles, half);
  const operand doubles(CUDA_C_64F, half), back(CUDA_R_64F, values(32));
  CALL(cufftExecZ2D(plan(32, CUFFT_Z2D, 1), doubles, back));
  expect_result("Z2D", back, combined(32, x, 0, x));
}

inline void several_dimensions() {
  const values x = some(128, CUDA_C_32F);
  const operand in(CUDA_C_32F, x), out(CUDA_C_32F, values(128));
  CALL(cufftExecC2C(owned<cufftHandle>(cufftPlan2d, cufftDestroy, 8, 16, CUFFT_C2C), in, out, CUFFT_FORWARD));
  expect_result("2d", out, transformed(transformed(x, 16), 8, 16));
  CALL(cufftExecC2C(owned<cufftHandle>(cufftPlan3d, cufftDestroy, 4, 4, 8, CUFFT_C2C), in, out,
                    CUFFT_FORWARD));
  expect_result("3d", out, transformed(transformed(transformed(x, 8), 4, 8), 4, 32));

  const operand length = scalar(CUDA_R_32I, 8), lengths(CUDA_R_64I, {4, 8}, memory::pageable);
  const owned<cufftHandle> strided(cufftPlanMany, cufftDestroy, 1, length, length, 16, 1, length, 16, 1,
                                   CUFFT_C2C, 16);
  CALL(cufftExecC2C(strided, in, out, CUFFT_FORWARD));
  expect_result("strided", out, transformed(x, 8, 16));
  const plan many;
  std::size_t size = 1;
  CALL(cufftMakePlanMany64(many, 2, lengths, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 4, &size));
  CALL(cufftExecC2C(many, in, out, CUFFT_FORWARD));
  expect_result("Many64", out, transformed(transformed(x, 8), 4, 8));
}

/// As PyTorch plans. A large prime length needs a work area.
inline void own_work_area() {
  constexpr int n = 521;
  const plan p;
  std::size_t size = 0, asked = 0, estimate = 0;
  CALL(cufftSetAutoAllocation(p, 0));
  CALL(cufftXtMakePlanMany(p, 1, scalar(CUDA_R_64I, n), nullptr, 1, 1, CUDA_C_64F, nullptr, 1, 1, CUDA_C_64F,
                           1, &size, CUDA_C_64F));
  CALL(cufftGetSize(p, &asked));
  EXPECT_EQ(asked, size);
  CALL(cufftEstimate1d(n, CUFFT_Z2Z, 1, &estimate));
  std::printf("  %zu bytes, estimated %zu\n", size, estimate);
  const operand space = workspace(size), in(CUDA_C_64F, some(n, CUDA_C_64F)), out(CUDA_C_64F, values(n));
  CALL(cufftSetWorkArea(p, space));
  CALL(cufftSetStream(p, new_stream()));
  CALL(cufftXtExec(p, in, out, CUFFT_FORWARD));
  expect_result("XtExec", out, transformed(in.read(), n));
}

inline void half_precision() {
  const plan p;
  std::size_t size = 0;
  CALL(cufftXtMakePlanMany(p, 1, scalar(CUDA_R_64I, 4), nullptr, 1, 1, CUDA_C_16F, nullptr, 1, 1, CUDA_C_16F,
                           1, &size, CUDA_C_16F));
  const operand pairs(CUDA_R_16F, {1, 0, 2, 0, 3, 0, 4, 0});
  CALL(cufftXtExec(p, pairs, pairs, CUFFT_FORWARD));
  expect_result("halves", pairs, {10, 0, -2, 2, -2, 0, -2, -2});
}

inline void refusals() {
  cufftHandle none = 0;
  expect_refused("a negative length", cufftPlan1d(&none, -4, CUFFT_C2C, 1));
  const values x = some(16, CUDA_C_32F);
  const operand data(CUDA_C_32F, x);
  expect_refused("a plan that was not made", cufftExecC2C(plan(), data, data, CUFFT_FORWARD));
  const plan p(16, CUFFT_C2C, 1);
  CALL(cufftExecC2C(p, data, data, CUFFT_FORWARD));
  expect_result("after refusals", data, transformed(x, 16));
}

inline void graphs() {
  cudaStream_t stream = new_stream();
  const plan p(16, CUFFT_C2C, 1);
  const values x = some(16, CUDA_C_32F);
  const operand data(CUDA_C_32F, x);
  CALL(cufftSetStream(p, stream));
  replay(stream, 2, [&] { CALL(cufftExecC2C(p, data, data, CUFFT_FORWARD)); });
  expect_result("replayed", data, transformed(transformed(x, 16), 16));
}

CASE(cufft, on_gpu) {
  run_parts(number, {PART(complex_transforms), PART(real_transforms), PART(several_dimensions),
                     PART(own_work_area), PART(half_precision), PART(refusals), PART(graphs)});
}

}  // namespace fft

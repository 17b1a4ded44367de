#pragma once

#include <cublas_v2.h>

#include <thread>

#include "support.hpp"

namespace blas {

constexpr int m = multiplication::m, n = multiplication::n, k = multiplication::k;
constexpr auto plain = CUBLAS_OP_N;

struct handle : owned<cublasHandle_t> {
  explicit handle(memory scalars = memory::pageable) : owned(cublasCreate, cublasDestroy) {
    if (scalars == memory::device) CALL(cublasSetPointerMode(*this, CUBLAS_POINTER_MODE_DEVICE));
  }
};

inline cublasStatus_t gemm(cublasHandle_t h, const operand& alpha, const multiplication& p,
                           const operand& beta, int lda = m) {
  const auto with = [&](auto* call) {
    return call(h, plain, plain, m, n, k, alpha, p.a, lda, p.b, k, beta, p.c, m);
  };
  switch (p.c.type) {
    case CUDA_R_16F:
      return with(cublasHgemm);
    case CUDA_R_32F:
      return with(cublasSgemm);
    case CUDA_R_64F:
      return with(cublasDgemm);
    case CUDA_C_32F:
      return with(cublasCgemm);
    default:
      return with(cublasZgemm);
  }
}

inline cublasStatus_t sgemm(cublasHandle_t h, float alpha, const multiplication& p, float beta, int lda = m) {
  return gemm(h, scalar(CUDA_R_32F, alpha), p, scalar(CUDA_R_32F, beta), lda);
}

/// Three times each, since a repeat need not wait.
inline void scalars_of_each_width() {
  for (const memory where : {memory::pageable, memory::device}) {
    const handle h(where);
    for (const auto type : {CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}) {
      for (int turn = 1; turn <= 3; ++turn) {
        multiplication p(type);
        const value alpha(turn, is_complex(type) ? -1 : 0), beta(-0.5 * turn, is_complex(type) ? 2 : 0);
        CALL(gemm(h, scalar(type, alpha, where), p, scalar(type, beta, where)));
        p.expect("gemm", alpha, beta);
      }
    }
  }
}

/// The scalars' width follows from the other arguments.
inline void untyped_scalars() {
  struct types {
    cudaDataType in, out, scale;
    cublasComputeType_t compute;
  };
  for (const memory where : {memory::pageable, memory::device}) {
    const handle h(where);
    for (const auto [in, out, scale, compute] :
         {types{CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F},
          {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
          {CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
          {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
          {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F},
          {CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F}}) {
      multiplication p(in, out, 1, memory::device);
      const value alpha(2, is_complex(in) ? 1 : 0), beta(-1, is_complex(in) ? 3 : 0);
      CALL(cublasGemmEx(h, plain, plain, m, n, k, scalar(scale, alpha, where), p.a, in, m, p.b, in, k,
                        scalar(scale, beta, where), p.c, out, m, compute, CUBLAS_GEMM_DEFAULT));
      p.expect("GemmEx", alpha, beta);
    }
  }
}

inline value dot(const values& x, const values& y) {
  return product(1, 1, static_cast<int>(x.size()), x, y)[0];
}

inline void dot_products() {
  for (const memory where : {memory::pageable, memory::device}) {
    const handle h(where);
    for (const auto type : {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_32F, CUDA_C_64F}) {
      const operand x(type, some(100, type)), y(type, some(100, type)), result = scalar(type, 99, where);
      const auto with = [&](auto* call) { return call(h, 100, x, 1, y, 1, result); };
      CALL(type == CUDA_R_32F   ? with(cublasSdot)
           : type == CUDA_R_64F ? with(cublasDdot)
           : type == CUDA_C_32F ? with(cublasCdotu)
                                : with(cublasZdotu));
      expect_result("dot", result, {dot(x.read(), y.read())});
    }
  }
}

inline void other_results() {
  for (const memory where : {memory::pageable, memory::device, memory::pinned}) {
    const handle h(where);
    const operand x(CUDA_R_32F, {1, -12, 4, 0, 8}), z(CUDA_C_64F, {value(3, 4), value(0, 12)});
    const operand halves(CUDA_R_16F, {1, 2, 2}), half = scalar(CUDA_R_16F, 0, where);
    const operand single = scalar(CUDA_R_32F, 0, where), twice = scalar(CUDA_R_64F, 0, where);
    const operand index = scalar(CUDA_R_32I, -1, where), long_index = scalar(CUDA_R_64I, -1, where);
    CALL(cublasSnrm2(h, 5, x, 1, single));
    expect_result("Snrm2", single, {15});
    CALL(cublasSasum_64(h, 5, x, 1, single));
    expect_result("Sasum_64", single, {25});
    CALL(cublasDznrm2(h, 2, z, 1, twice));
    expect_result("Dznrm2", twice, {13});
    CALL(cublasIsamax(h, 5, x, 1, index));
    expect_result("Isamax", index, {2});
    CALL(cublasIsamin_64(h, 5, x, 1, long_index));
    expect_result("Isamin_64", long_index, {4});
    CALL(cublasDotEx(h, 3, halves, CUDA_R_16F, 1, halves, CUDA_R_16F, 1, half, CUDA_R_16F, CUDA_R_32F));
    expect_result("DotEx", half, {9});
    CALL(cublasNrm2Ex(h, 3, halves, CUDA_R_16F, 1, half, CUDA_R_16F, CUDA_R_32F));
    expect_result("Nrm2Ex", half, {3});
  }
}

inline void vector_scalars() {
  for (const memory where : {memory::pageable, memory::device}) {
    const handle h(where);
    const operand a = scalar(CUDA_R_64F, 3, where), b = scalar(CUDA_R_64F, 4, where);
    const operand c = scalar(CUDA_R_64F, 0, where), s = scalar(CUDA_R_64F, 0, where);
    CALL(cublasDrotg(h, a, b, c, s));
    expect_result("Drotg's r", a, {5});
    expect_result("Drotg's s", s, {0.8});
    const operand x(CUDA_R_64F, {3, 5}), y(CUDA_R_64F, {4, 0});
    CALL(cublasDrot(h, 2, x, 1, y, 1, c, s));
    expect_result("Drot", x, {5, 3});
    CALL(cublasDrotm(h, 2, x, 1, y, 1, operand(CUDA_R_64F, {-1, 1, 2, 3, 4}, where)));
    expect_result("Drotm", y, {10, -10});
    const operand z(CUDA_C_32F, {value(1, 2), value(3, 4)}), halves(CUDA_R_16F, {1, 2});
    CALL(cublasCsscal(h, 2, scalar(CUDA_R_32F, 2, where), z, 1));
    expect_result("Csscal", z, {value(2, 4), value(6, 8)});
    CALL(cublasScalEx(h, 2, scalar(CUDA_R_32F, 3, where), CUDA_R_32F, halves, CUDA_R_16F, 1, CUDA_R_32F));
    expect_result("ScalEx", halves, {3, 6});
    const operand sum(CUDA_C_32F, {1, 1});
    CALL(cublasCaxpy_64(h, 2, scalar(CUDA_C_32F, value(0, 1), where), z, 1, sum, 1));
    expect_result("Caxpy_64", sum, {value(-3, 2), value(-7, 6)});
    CALL(cublasCherk(h, CUBLAS_FILL_MODE_LOWER, plain, 1, 2, scalar(CUDA_R_32F, 2, where), z, 1,
                     scalar(CUDA_R_32F, 0, where), sum, 1));
    expect_result("Cherk", sum, {240});
  }
}

inline void batches() {
  const handle h;
  constexpr auto type = CUDA_R_32F;
  multiplication p(type, 3);
  const auto each = [](const operand& all, int step) {
    return operand(CUDA_R_64I, addresses({all.at(0), all.at(step), all.at(2 * step)}));
  };
  const operand as = each(p.a, m * k), bs = each(p.b, k * n), cs = each(p.c, m * n);
  const operand two = scalar(type, 2), minus = scalar(type, -1);
  CALL(cublasSgemmBatched(h, plain, plain, m, n, k, two, as, m, bs, k, minus, cs, m, 3));
  p.expect("Batched", 2, -1);
  CALL(cublasGemmBatchedEx_64(h, plain, plain, m, n, k, minus, as, type, m, bs, type, k, two, cs, type, m, 3,
                              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  p.expect("BatchedEx_64", -1, 2);
  CALL(cublasSgemmStridedBatched_64(h, plain, plain, m, n, k, two, p.a, m, m * k, p.b, k, k * n, minus, p.c,
                                    m, m * n, 3));
  p.expect("StridedBatched_64", 2, -1);
  CALL(cublasGemmStridedBatchedEx(h, plain, plain, m, n, k, two, p.a, type, m, m * k, p.b, type, k, k * n,
                                  two, p.c, type, m, m * n, 3, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  p.expect("StridedBatchedEx", 2, 2);

  for (const auto index : {CUDA_R_32I, CUDA_R_64I}) {
    const auto both = [&](int size) { return operand(index, {value(size), value(size)}, memory::pageable); };
    const cublasOperation_t operations[] = {plain, plain};
    const operand alphas(type, {2, 3}, memory::pageable), betas(type, {0, 0}, memory::pageable);
    const operand sizes(index, {2, 1}, memory::pageable), ms = both(m), ns = both(n), ks = both(k);
    p.c.write(values(p.ab.size()));
    CALL(index == CUDA_R_32I
             ? cublasSgemmGroupedBatched(h, operations, operations, ms, ns, ks, alphas, as, ms, bs, ks, betas,
                                         cs, ms, 2, sizes)
             : cublasGemmGroupedBatchedEx_64(h, operations, operations, ms, ns, ks, alphas, as, type, ms, bs,
                                             type, ks, betas, cs, type, ms, 2, sizes, CUBLAS_COMPUTE_32F));
    for (int i = 0; i < 3 * m * n; ++i) p.expected[i] = p.ab[i] * (i < 2 * m * n ? 2.0 : 3.0);
    expect_result("GroupedBatched", p.c, p.expected);
  }
}

/// getrf's `info` is on the device, and getrs's on the host.
inline void batched_solves() {
  const handle h;
  const operand a(CUDA_R_64F, {1, 3, 2, 4, 2, 0, 0, 4}), b(CUDA_R_64F, {5, 11, 6, 16});
  const operand as(CUDA_R_64I, addresses({a.at(0), a.at(4)})), bs(CUDA_R_64I, addresses({b.at(0), b.at(2)}));
  const operand pivots(CUDA_R_32I, values(4)), infos(CUDA_R_32I, {9, 9}), info = scalar(CUDA_R_32I, 9);
  CALL(cublasDgetrfBatched(h, 2, as, 2, pivots, infos, 2));
  expect_result("getrfBatched", infos, {0, 0});
  CALL(cublasDgetrsBatched(h, plain, 2, 1, as, 2, pivots, bs, 2, info, 2));
  expect_result("getrsBatched's info", info, {0});
  expect_result("getrsBatched", b, {1, 2, 3, 4});
  expect_refused("a short ldb", cublasDgetrsBatched(h, plain, 2, 1, as, 2, pivots, bs, 1, info, 2));
  EXPECT(info.read()[0].real() < 0);
  print_hash("its info", info);
}

inline void transfers() {
  cudaStream_t stream = new_stream();
  for (const memory where : {memory::pageable, memory::pinned}) {
    const operand from(CUDA_R_32F, {1, 2, 3, 4, 5}, where), device(CUDA_R_32F, values(8));
    const operand to(CUDA_R_32F, values(7, 9), where);
    CALL(cublasSetVector(3, 4, from, 2, device, 3));
    expect_result("SetVector", device, {1, 0, 0, 3, 0, 0, 5, 0});
    CALL(cublasGetVector_64(3, 4, device, 3, to, 2));
    expect_result("GetVector_64", to, {1, 9, 3, 9, 5, 9, 9});
    CALL(cublasSetMatrix(2, 2, 4, from, 3, device, 4));
    expect_result("SetMatrix", device, {1, 2, 0, 3, 4, 5, 5, 0});
    CALL(cublasGetMatrix(2, 2, 4, device, 4, to, 5));
    expect_result("GetMatrix", to, {1, 2, 3, 9, 5, 4, 5});
    CALL(cublasSetVectorAsync(5, 4, from, 1, device, 1, stream));
    CALL(cublasGetMatrixAsync(1, 2, 4, device, 4, to, 3, stream));
    CALL(cudaStreamSynchronize(stream));
    expect_result("Async", to, {1, 2, 3, 5, 5, 4, 5});
    expect_refused("no increment", cublasSetVector(3, 4, from, 0, device, 1));
  }
}

inline void streams_and_modes() {
  const handle h;
  cudaStream_t stream = new_stream();
  cudaStream_t current = stream;
  CALL(cublasGetStream(h, &current));
  EXPECT(current == nullptr);
  CALL(cublasSetStream(h, stream));
  CALL(cublasGetStream(h, &current));
  EXPECT(current == stream);
  for (const auto mode : {CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST}) {
    cublasPointerMode_t found{};
    CALL(cublasSetPointerMode(h, mode));
    CALL(cublasGetPointerMode(h, &found));
    EXPECT_EQ(found, mode);
  }
  for (const auto mode : {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_DEFAULT_MATH, CUBLAS_TF32_TENSOR_OP_MATH}) {
    cublasMath_t found{};
    CALL(cublasSetMathMode(h, mode));
    CALL(cublasGetMathMode(h, &found));
    EXPECT_EQ(found, mode);
  }
  multiplication p(CUDA_R_32F);
  CALL(sgemm(h, 2, p, 1));
  p.expect("in a stream", 2, 1);
}

inline void refusals() {
  const handle h;
  multiplication p(CUDA_R_32F);
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(sgemm(h, 1, p, 1, m - 1), CUBLAS_STATUS_INVALID_VALUE);
    CALL(sgemm(h, 1, p, 1));
    p.expect("after a refusal", 1, 1);
  }
  EXPECT_EQ(sgemm(nullptr, 1, p, 1), CUBLAS_STATUS_NOT_INITIALIZED);
  CALL(cudaGetLastError());
}

inline void graphs() {
  const handle h;
  cudaStream_t stream = new_stream();
  const operand space = workspace(mebibyte), factor = scalar(CUDA_R_32F, 3, memory::device);
  multiplication p(CUDA_R_32F);
  CALL(cublasSetStream(h, stream));
  CALL(cublasSetWorkspace(h, space, mebibyte));
  CALL(sgemm(h, 1, p, 1));
  p.applied(1, 1);
  replay(stream, 3, [&] {
    CALL(sgemm(h, 2, p, 1));
    CALL(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
    CALL(gemm(h, factor, p, factor));
  });
  for (int i = 0; i < 3; ++i) {
    p.applied(2, 1);
    p.applied(3, 3);
  }
  expect_result("replayed", p.c, p.expected);
}

/// The CPU changes an operand between two calls.
inline void pinned_and_managed() {
  const handle h;
  for (const memory where : {memory::pinned, memory::managed}) {
    multiplication p(CUDA_R_32F, 1, where);
    for (int turn = 0; turn < 3; ++turn) {
      CALL(sgemm(h, 2, p, 1));
      p.expect("in shared memory", 2, 1);
      p.c.write(p.expected = some(p.expected.size()));
    }
  }
}

/// In device mode, a scalar or a result may be in any memory that the GPU reaches.
inline void scalars_in_shared_memory() {
  const handle h(memory::device);
  for (const memory where : {memory::pinned, memory::managed}) {
    const operand x(CUDA_R_32F, {1, 2}), factor = scalar(CUDA_R_32F, 0, where);
    multiplication p(CUDA_R_32F);
    CALL(cublasSdot(h, 2, x, 1, x, 1, factor));
    CALL(gemm(h, factor, p, factor));
    p.expect("by a result", 5, 5);
    expect_result("that result", factor, {5});
    factor.write({-1});
    CALL(gemm(h, factor, p, factor));
    p.expect("by what the CPU wrote", -1, -1);
  }
}

/// Each thread has a handle and a stream, and destroys the stream first.
inline void threads() {
  const operand x(CUDA_R_32F, {1, 2, 3, 4});
  std::vector<std::jthread> all;
  for (int count = 1; count <= 4; ++count) {
    all.emplace_back([&x, count] {
      const handle h;
      cudaStream_t stream = count % 2 == 0 ? new_stream() : cudaStreamPerThread;
      OK(cublasSetStream(h, stream));
      for (int turn = 0; turn < 20; ++turn) {
        float sum = 0;
        OK(cublasSdot(h, count, x, 1, x, 1, &sum));
        EXPECT_EQ(sum, count * (count + 1) * (2 * count + 1) / 6);
      }
      if (count % 2 == 0) OK(cudaStreamDestroy(stream));
    });
  }
}

inline void version() {
  int found = 0;
  CALL(cublasGetVersion(handle(), &found));
  EXPECT_EQ(found / 10000, CUBLAS_VER_MAJOR);
  std::printf("  %d\n", found);
}

CASE(cublas, on_gpu) {
  run_parts(number, {PART(version), PART(scalars_of_each_width), PART(untyped_scalars), PART(dot_products),
                     PART(other_results), PART(vector_scalars), PART(batches), PART(batched_solves),
                     PART(transfers), PART(streams_and_modes), PART(refusals), PART(graphs),
                     PART(pinned_and_managed), PART(scalars_in_shared_memory), PART(threads)});
}

}  // namespace blas

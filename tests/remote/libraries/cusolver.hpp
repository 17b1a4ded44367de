#pragma once

#include <cusolverDn.h>

#include <numbers>

#include "support.hpp"

namespace solver {

constexpr int n = 12;
constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
constexpr auto with_vectors = CUSOLVER_EIG_MODE_VECTOR;
constexpr auto real = CUDA_R_64F;

struct handle : owned<cusolverDnHandle_t> {
  handle() : owned(cusolverDnCreate, cusolverDnDestroy) {}
};

struct parameters : owned<cusolverDnParams_t> {
  parameters() : owned(cusolverDnCreateParams, cusolverDnDestroyParams) {}
};

/// Second differences: symmetric and positive definite, with known eigenvalues.
inline values differences() {
  values a(n * n);
  for (int i = 0; i < n * n; ++i) a[i] = i / n == i % n ? 2 : std::abs(i / n - i % n) == 1 ? -1 : 0;
  return a;
}

inline values eigenvalues() {
  values result;
  for (int i = 1; i <= n; ++i) result.emplace_back(2 - 2 * std::cos(i * std::numbers::pi / (n + 1)));
  return result;
}

/// A x = b, with x known.
struct equations {
  explicit equations(cudaDataType type, memory where = memory::device)
      : answer(some(n, type)),
        a(type, differences(), where),
        b(type, product(n, 1, n, differences(), answer), where),
        info(CUDA_R_32I, {99}, where) {}

  void expect(const char* label, const operand& result, const values& expected) const {
    EXPECT(info.read()[0] == 0.0);
    expect_result(label, result, expected);
  }

  values answer;
  operand a, b, info;
};

inline void lu() {
  const handle h;
  const auto solve = [&](cudaDataType type, memory where, auto* measure, auto* factor, auto* substitute) {
    const equations e(type, where);
    const operand pivots(CUDA_R_32I, values(n));
    int count = 0;
    CALL(measure(h, n, n, e.a, n, &count));
    CALL(factor(h, n, n, e.a, n, workspace(count * width(type)), pivots, e.info));
    CALL(substitute(h, CUBLAS_OP_N, n, 1, e.a, n, pivots, e.b, n, e.info));
    e.expect("getrs", e.b, e.answer);
  };
  for (const memory where : {memory::device, memory::device, memory::managed}) {
    solve(CUDA_R_32F, where, cusolverDnSgetrf_bufferSize, cusolverDnSgetrf, cusolverDnSgetrs);
    solve(CUDA_C_64F, where, cusolverDnZgetrf_bufferSize, cusolverDnZgetrf, cusolverDnZgetrs);
  }
}

inline void with_host_workspaces() {
  const handle h;
  const parameters p;
  std::size_t there = 0, here = 0;
  for (const auto type : {CUDA_R_64F, CUDA_C_32F}) {
    const equations e(type), f(type);
    const operand pivots(CUDA_R_64I, values(n));
    CALL(cusolverDnXgetrf_bufferSize(h, p, n, n, type, e.a, n, type, &there, &here));
    std::printf("  %zu and %zu bytes\n", there, here);
    const operand host = workspace(here, memory::pageable);
    CALL(cusolverDnXgetrf(h, p, n, n, type, e.a, n, pivots, type, workspace(there), there, host, here,
                          e.info));
    CALL(cusolverDnXgetrs(h, p, CUBLAS_OP_N, n, 1, type, e.a, n, pivots, type, e.b, n, e.info));
    e.expect("Xgetrs", e.b, e.answer);
    CALL(cusolverDnXpotrf_bufferSize(h, p, lower, n, type, f.a, n, type, &there, &here));
    const operand pinned = workspace(here, memory::pinned);
    CALL(cusolverDnXpotrf(h, p, lower, n, type, f.a, n, type, workspace(there), there, pinned, here, f.info));
    CALL(cusolverDnXpotrs(h, p, lower, n, 1, type, f.a, n, type, f.b, n, f.info));
    f.expect("Xpotrs", f.b, f.answer);
  }
}

/// geev does part of its work on the host.
inline void general_eigenvalues() {
  const handle h;
  const parameters p;
  const equations e(real);
  const operand w(CUDA_C_64F, values(n));
  constexpr auto none = CUSOLVER_EIG_MODE_NOVECTOR;
  std::size_t there = 0, here = 0;
  CALL(cusolverDnXgeev_bufferSize(h, p, none, none, n, real, e.a, n, w.type, w, real, nullptr, n, real,
                                  nullptr, n, real, &there, &here));
  const operand host = workspace(here, memory::pageable);
  CALL(cusolverDnXgeev(h, p, none, none, n, real, e.a, n, w.type, w, real, nullptr, n, real, nullptr, n, real,
                       workspace(there), there, host, here, e.info));
  values found = w.read();
  std::sort(found.begin(), found.end(), [](value a, value b) { return a.real() < b.real(); });
  expect_near("Xgeev", found, eigenvalues(), 1e-10);
  print_hash("Xgeev", w);
}

inline void symmetric_eigenvalues() {
  const handle h;
  const values all = eigenvalues();
  for (int turn = 0; turn < 2; ++turn) {
    const equations e(real);
    const operand w(real, values(n)), found = scalar(CUDA_R_32I, -1);
    int count = 0;
    const double bound = 1 + turn;
    CALL(cusolverDnDsyevdx_bufferSize(h, with_vectors, CUSOLVER_EIG_RANGE_V, lower, n, e.a, n, 0, bound, 0, 0,
                                      found, w, &count));
    CALL(cusolverDnDsyevdx(h, with_vectors, CUSOLVER_EIG_RANGE_V, lower, n, e.a, n, 0, bound, 0, 0, found, w,
                           workspace(count * sizeof(double)), count, e.info));
    expect_result("how many", found, {4.0 + 2 * turn});
    e.expect("syevdx", w, values(all.begin(), all.begin() + 4 + 2 * turn));
  }
}

inline void singular_values() {
  const handle h;
  const equations e(real), f(real);
  const values rising = eigenvalues(), falling(rising.rbegin(), rising.rend());
  const operand s(real, values(n)), u(real, values(n * n)), v(real, values(n * n));
  const owned<gesvdjInfo_t> jacobi(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo);
  CALL(cusolverDnXgesvdjSetTolerance(jacobi, 1e-14));
  CALL(cusolverDnXgesvdjSetMaxSweeps(jacobi, 30));
  int count = 0, sweeps = 0;
  double residual = 1;
  CALL(cusolverDnDgesvdj_bufferSize(h, with_vectors, 0, n, n, e.a, n, s, u, n, v, n, &count, jacobi));
  CALL(cusolverDnDgesvdj(h, with_vectors, 0, n, n, e.a, n, s, u, n, v, n, workspace(count * sizeof(double)),
                         count, e.info, jacobi));
  e.expect("gesvdj", s, falling);
  CALL(cusolverDnXgesvdjGetSweeps(h, jacobi, &sweeps));
  CALL(cusolverDnXgesvdjGetResidual(h, jacobi, &residual));
  EXPECT(sweeps > 0 && residual < 1e-10);
  std::printf("  %d sweeps leave %a\n", sweeps, residual);

  const parameters p;
  std::size_t there = 0, here = 0;
  CALL(cusolverDnXgesvdp_bufferSize(h, p, with_vectors, 0, n, n, real, f.a, n, real, s, real, u, n, real, v,
                                    n, real, &there, &here));
  const operand host = workspace(here, memory::pageable), error = scalar(real, 9);
  CALL(cusolverDnXgesvdp(h, p, with_vectors, 0, n, n, real, f.a, n, real, s, real, u, n, real, v, n, real,
                         workspace(there), there, host, here, f.info, error));
  f.expect("Xgesvdp", s, falling);
  expect_result("its perturbation", error, {0});
}

inline void refined_solution() {
  const handle h;
  const equations e(real);
  const operand x(real, values(n)), pivots(CUDA_R_32I, values(n)), iterations = scalar(CUDA_R_32I, 999);
  std::size_t size = 0;
  CALL(cusolverDnDSgesv_bufferSize(h, n, 1, e.a, n, pivots, e.b, n, x, n, nullptr, &size));
  CALL(cusolverDnDSgesv(h, n, 1, e.a, n, pivots, e.b, n, x, n, workspace(size), size, iterations, e.info));
  EXPECT(iterations.read()[0] != 999.0);
  print_hash("iterations", iterations);
  e.expect("DSgesv", x, e.answer);
}

inline void batches() {
  const handle h;
  const operand a(CUDA_R_32F, {4, 2, 2, 10, 1, 2, 2, 1}), infos(CUDA_R_32I, {9, 9});
  CALL(cusolverDnSpotrfBatched(h, lower, 2, operand(CUDA_R_64I, addresses({a.at(0), a.at(4)})), 2, infos, 2));
  expect_result("the second is indefinite", infos, {0, 2});
  const values factors = a.read();
  expect_near("potrfBatched", {factors[0], factors[1], factors[3]}, {2, 1, 3}, 1e-5);
}

inline void refusals_streams_and_graphs() {
  const handle h;
  cudaStream_t stream = new_stream();
  cudaStream_t current = nullptr;
  CALL(cusolverDnSetStream(h, stream));
  CALL(cusolverDnGetStream(h, &current));
  EXPECT(current == stream);
  const equations e(real), warm(real);
  int count = 0;
  CALL(cusolverDnDpotrf_bufferSize(h, lower, n, e.a, n, &count));
  const operand space = workspace(count * sizeof(double));
  CALL(cusolverDnDpotrf(h, lower, n, warm.a, n, space, count, warm.info));
  expect_refused("a short lda", cusolverDnDpotrf(h, lower, n, e.a, n - 1, space, count, e.info));
  replay(stream, 1, [&] { CALL(cusolverDnDpotrf(h, lower, n, e.a, n, space, count, e.info)); });
  CALL(cusolverDnDpotrs(h, lower, n, 1, e.a, n, e.b, n, e.info));
  e.expect("replayed", e.b, e.answer);
}

CASE(cusolver, on_gpu) {
  run_parts(number, {PART(lu), PART(with_host_workspaces), PART(general_eigenvalues),
                     PART(symmetric_eigenvalues), PART(singular_values), PART(refined_solution),
                     PART(batches), PART(refusals_streams_and_graphs)});
}

}  // namespace solver

#pragma once

#include <cublasLt.h>

#include "cublas.hpp"

namespace lt {

using blas::k, blas::m, blas::n;

struct handle : owned<cublasLtHandle_t> {
  handle() : owned(cublasLtCreate, cublasLtDestroy) {}
};

struct layout : owned<cublasLtMatrixLayout_t> {
  layout(cudaDataType type, int rows, int columns)
      : owned(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, type, rows, columns, rows) {}
};

/// Fresh descriptors of a multiplication, as frameworks make for each call.
struct problem {
  problem(const multiplication& operands, cublasComputeType_t compute, cudaDataType scale)
      : p(operands),
        operation(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, compute, scale),
        a(p.a.type, m, k),
        b(p.b.type, k, n),
        c(p.c.type, m, n) {}
  explicit problem(const multiplication& operands) : problem(operands, CUBLAS_COMPUTE_32F, CUDA_R_32F) {}

  template <typename T>
  void set(cublasLtMatmulDescAttributes_t attribute, T setting) const {
    CALL(cublasLtMatmulDescSetAttribute(operation, attribute, static_cast<void*>(&setting), sizeof setting));
  }

  cublasLtMatmulAlgo_t best(cublasLtHandle_t h, std::uint64_t space = 0) const {
    const owned<cublasLtMatmulPreference_t> wish(cublasLtMatmulPreferenceCreate,
                                                 cublasLtMatmulPreferenceDestroy);
    CALL(cublasLtMatmulPreferenceSetAttribute(wish, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &space, 8));
    cublasLtMatmulHeuristicResult_t results[3] = {};
    int found = 0;
    CALL(cublasLtMatmulAlgoGetHeuristic(h, operation, a, b, c, c, wish, 3, results, &found));
    EXPECT(found >= 1 && found <= 3 && results[0].workspaceSize <= space);
    return results[0].algo;
  }

  cublasStatus_t run(cublasLtHandle_t h, const void* alpha, const void* beta,
                     const cublasLtMatmulAlgo_t* algo, void* space = nullptr,
                     cudaStream_t stream = nullptr) const {
    return cublasLtMatmul(h, operation, alpha, p.a, a, p.b, b, beta, p.c, c, p.c, c, algo, space,
                          space != nullptr ? mebibyte : 0, stream);
  }

  const multiplication& p;
  owned<cublasLtMatmulDesc_t> operation;
  layout a, b, c;
};

constexpr float one = 1, two = 2;

inline void scalars_of_each_width() {
  const handle h;
  const operand space = workspace(mebibyte);
  for (const memory where : {memory::pageable, memory::device}) {
    for (const auto type : {CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}) {
      const bool wide = type == CUDA_R_64F || type == CUDA_C_64F;
      const auto compute = type == CUDA_R_16F ? CUBLAS_COMPUTE_16F
                           : wide             ? CUBLAS_COMPUTE_64F
                                              : CUBLAS_COMPUTE_32F;
      for (int turn = 1; turn <= 2; ++turn) {
        multiplication p(type);
        const problem call(p, compute, type);
        if (where == memory::device)
          call.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
        const value alpha(turn, is_complex(type) ? -1 : 0), beta(-turn, is_complex(type) ? 2 : 0);
        const auto algo = call.best(h, mebibyte);
        CALL(call.run(h, scalar(type, alpha, where), scalar(type, beta, where), &algo, space));
        p.expect("Matmul", alpha, beta);
      }
    }
  }
}

/// Each turn's bias is at another address, which is all that differs between the descriptors.
inline void bias_epilogue() {
  const handle h;
  const operand biases(CUDA_R_16BF, some(3 * 128));
  for (int turn = 0; turn < 3; ++turn) {
    multiplication p(CUDA_R_16BF);
    const problem call(p);
    call.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_BIAS);
    call.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, biases.at(turn * 128));
    const auto algo = call.best(h);
    CALL(call.run(h, &two, &one, &algo));
    p.applied(2, 1);
    const values bias = biases.read();
    for (int i = 0; i < m * n; ++i)
      p.expected[i] = std::max(0.0, (p.expected[i] + bias[turn * 128 + i % m]).real());
    expect_result("with a bias", p.c, p.expected);
  }
}

/// As quantised models use it: bytes, with A transposed.
inline void alpha_for_each_row() {
  const handle h;
  constexpr auto type = CUDA_R_8I;
  constexpr int depth = 32;
  const owned<cublasLtMatmulDesc_t> operation(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy,
                                              CUBLAS_COMPUTE_32I, CUDA_R_32F);
  const auto turn = CUBLAS_OP_T;
  const auto mode = CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
  CALL(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &turn, 4));
  CALL(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode, 4));
  const values alphas = some(m), before = some(m * n);
  const operand a(type, some(depth * m)), b(type, some(depth * n)), c(type, before);
  const layout result(type, m, n);
  CALL(cublasLtMatmul(h, operation, operand(CUDA_R_32F, alphas), a, layout(type, depth, m), b,
                      layout(type, depth, n), scalar(CUDA_R_32F, 2), c, result, c, result, nullptr, nullptr,
                      0, nullptr));
  values ab = product(m, n, depth, transposed(depth, m, a.read()), b.read());
  for (int i = 0; i < m * n; ++i) ab[i] *= alphas[i % m];
  expect_result("scaled rows", c, combined(1, ab, 2, before));
}

inline void descriptors_on_the_stack() {
  const handle h;
  multiplication p(CUDA_R_32F, 2);
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t a, b, c;
  cublasLtMatmulPreferenceOpaque_t wish;
  CALL(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  CALL(cublasLtMatmulPreferenceInit(&wish));
  const auto batch_of = [](cublasLtMatrixLayout_t matrix, int rows, int columns) {
    const int count = 2;
    const std::int64_t stride = rows * columns;
    CALL(cublasLtMatrixLayoutInit(matrix, CUDA_R_32F, rows, columns, rows));
    CALL(cublasLtMatrixLayoutSetAttribute(matrix, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, 4));
    CALL(cublasLtMatrixLayoutSetAttribute(matrix, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, 8));
  };
  batch_of(&a, m, k);
  batch_of(&b, k, n);
  batch_of(&c, m, n);
  cublasLtMatmulHeuristicResult_t result{};
  int found = 0;
  CALL(cublasLtMatmulAlgoGetHeuristic(h, &operation, &a, &b, &c, &c, &wish, 1, &result, &found));
  EXPECT_EQ(found, 1);
  CALL(cublasLtMatmul(h, &operation, &two, p.a, &a, p.b, &b, &one, p.c, &c, p.c, &c, &result.algo, nullptr, 0,
                      nullptr));
  p.expect("a batch", 2, 1);
}

inline void algorithms() {
  const handle h;
  multiplication p(CUDA_R_32F);
  const problem call(p);
  constexpr auto type = CUDA_R_32F;
  int ids[100] = {}, count = 0, id = -1;
  CALL(cublasLtMatmulAlgoGetIds(h, CUBLAS_COMPUTE_32F, type, type, type, type, type, 100, ids, &count));
  auto algo = call.best(h);
  std::size_t size = 0;
  CALL(cublasLtMatmulAlgoConfigGetAttribute(&algo, CUBLASLT_ALGO_CONFIG_ID, &id, sizeof id, &size));
  std::printf("  algorithm %d of %d, %08x\n", id, count, hash_of(ids, count * sizeof(int)));
  cublasLtMatmulHeuristicResult_t result{};
  CALL(cublasLtMatmulAlgoCheck(h, call.operation, call.a, call.b, call.c, call.c, &algo, &result));
  std::printf("  %g waves\n", static_cast<double>(result.wavesCount));
  CALL(call.run(h, &two, &one, &algo));
  p.expect("checked", 2, 1);

  CALL(cublasLtMatmulAlgoInit(h, CUBLAS_COMPUTE_32F, type, type, type, type, type, ids[0], &algo));
  CALL(cublasLtMatmulAlgoCapGetAttribute(&algo, CUBLASLT_ALGO_CAP_TILE_IDS, nullptr, 0, &size));
  words tiles(size / 4);
  if (size > 0)
    CALL(cublasLtMatmulAlgoCapGetAttribute(&algo, CUBLASLT_ALGO_CAP_TILE_IDS, tiles.data(), size, &size));
  std::printf("  %zu tiles, %08x\n", tiles.size(), hash_of(tiles.data(), size));
  int splits = 4;
  CALL(cublasLtMatmulAlgoConfigSetAttribute(&algo, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, &splits, 4));
  splits = 0;
  CALL(cublasLtMatmulAlgoConfigGetAttribute(&algo, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, &splits, 4, &size));
  EXPECT_EQ(splits, 4);
}

inline void transform() {
  const handle h;
  for (const auto type : {CUDA_R_32F, CUDA_C_64F}) {
    const owned<cublasLtMatrixTransformDesc_t> operation(cublasLtMatrixTransformDescCreate,
                                                         cublasLtMatrixTransformDescDestroy, type);
    const auto turn = CUBLAS_OP_T;
    CALL(cublasLtMatrixTransformDescSetAttribute(operation, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, &turn, 4));
    const operand a(type, some(m * n, type)), b(type, some(m * n, type)), c(type, values(m * n));
    const layout tall(type, m, n), wide(type, n, m);
    CALL(cublasLtMatrixTransform(h, operation, scalar(type, 2), a, tall, scalar(type, 3), b, wide, c, wide,
                                 nullptr));
    expect_result("transformed", c, combined(2, transposed(m, n, a.read()), 3, b.read()));
  }
}

inline void with_a_cublas_handle() {
  const blas::handle whole;
  auto* const h = reinterpret_cast<cublasLtHandle_t>(static_cast<cublasHandle_t>(whole));
  multiplication p(CUDA_R_32F);
  const problem call(p);
  const auto algo = call.best(h);
  CALL(call.run(h, &two, &one, &algo));
  p.expect("through cuBLAS's handle", 2, 1);
}

/// One descriptor is changed between calls, to shapes that do not fit and back.
inline void refusals() {
  const handle h;
  multiplication p(CUDA_R_32F);
  const problem call(p);
  for (int turn = 0; turn < 2; ++turn) {
    CALL(call.run(h, &two, &one, nullptr));
    p.expect("with no algorithm", 2, 1);
    call.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    expect_refused("shapes that do not fit", call.run(h, &two, &one, nullptr));
    call.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
  }
}

inline void graphs() {
  const handle h;
  cudaStream_t stream = new_stream();
  const operand space = workspace(mebibyte);
  multiplication p(CUDA_R_16F);
  replay(stream, 3, [&] {
    const problem call(p);
    const auto algo = call.best(h, mebibyte);
    CALL(call.run(h, &two, &one, &algo, space, stream));
  });
  p.expect("replayed", 6, 1);
}

inline void managed_operands() {
  const handle h;
  multiplication p(CUDA_R_32F, 1, memory::managed);
  const operand bias(CUDA_R_32F, values(m, 5), memory::pinned);
  const problem call(p);
  call.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  call.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.at(0));
  CALL(call.run(h, &two, &one, nullptr));
  for (value& each : p.expected) each += 5;
  p.expect("with a pinned bias", 2, 1);
}

CASE(cublas_lt, on_gpu) {
  run_parts(number, {PART(scalars_of_each_width), PART(bias_epilogue), PART(alpha_for_each_row),
                     PART(descriptors_on_the_stack), PART(algorithms), PART(transform),
                     PART(with_a_cublas_handle), PART(refusals), PART(graphs), PART(managed_operands)});
}

}  // namespace lt

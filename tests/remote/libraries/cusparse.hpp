#pragma once

// Programs still call the incomplete factorisations, which have no successor.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include "support.hpp"

namespace sparse {

constexpr int n = 4;
constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr auto narrow = CUSPARSE_INDEX_32I;
constexpr auto from_zero = CUSPARSE_INDEX_BASE_ZERO;

/// A lower triangle, by columns and as CSR.
inline const values whole = {2, 1, 0, 3, 0, 4, 0, 0, 0, 0, 1, -1, 0, 0, 0, 2};
inline const values row_starts = {0, 1, 3, 4, 7}, columns = {0, 0, 1, 2, 0, 2, 3},
                    entries = {2, 1, 4, 1, 3, -1, 2};

struct handle : owned<cusparseHandle_t> {
  explicit handle(memory scalars = memory::pageable) : owned(cusparseCreate, cusparseDestroy) {
    if (scalars == memory::device) CALL(cusparseSetPointerMode(*this, CUSPARSE_POINTER_MODE_DEVICE));
  }
};

struct csr : owned<cusparseSpMatDescr_t> {
  csr(int count, void* starts, void* indices, void* data, cudaDataType type)
      : owned(cusparseCreateCsr, cusparseDestroySpMat, n, n, count, starts, indices, data, narrow, narrow,
              from_zero, type) {}
};

struct triangle {
  explicit triangle(cudaDataType type, memory where = memory::device)
      : starts(CUDA_R_32I, row_starts, where),
        indices(CUDA_R_32I, columns, where),
        data(type, entries, where),
        matrix(7, starts, indices, data, type) {}
  operand starts, indices, data;
  csr matrix;
};

struct dense_vector : owned<cusparseDnVecDescr_t> {
  explicit dense_vector(const operand& x)
      : owned(cusparseCreateDnVec, cusparseDestroyDnVec, x.size / width(x.type), x, x.type) {}
};

struct dense_matrix : owned<cusparseDnMatDescr_t> {
  explicit dense_matrix(const operand& x)
      : owned(cusparseCreateDnMat, cusparseDestroyDnMat, n, n, n, x, x.type, CUSPARSE_ORDER_COL) {}
};

inline cusparseStatus_t spmv(cusparseHandle_t h, const operand& alpha, const triangle& a,
                             cusparseDnVecDescr_t x, const operand& beta, cusparseDnVecDescr_t y,
                             const operand& space) {
  std::size_t size = 0;
  const auto status = cusparseSpMV_bufferSize(h, plain, alpha, a.matrix, x, beta, y, alpha.type,
                                              CUSPARSE_SPMV_CSR_ALG2, &size);
  if (status != CUSPARSE_STATUS_SUCCESS) return status;
  EXPECT(size <= space.size);
  return cusparseSpMV(h, plain, alpha, a.matrix, x, beta, y, alpha.type, CUSPARSE_SPMV_CSR_ALG2, space);
}

inline void matrix_times_vector() {
  const operand space = workspace(65536);
  for (const memory where : {memory::pageable, memory::device}) {
    const handle h(where);
    for (const auto type : {CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}) {
      const auto scale = type == CUDA_R_16F ? CUDA_R_32F : type;
      const values before = some(n, type);
      const value alpha = some(1, type)[0] + 3.0, beta = some(1, type)[0];
      const operand x(type, some(n, type)), y(type, before);
      CALL(spmv(h, scalar(scale, alpha, where), triangle(type), dense_vector(x), scalar(scale, beta, where),
                dense_vector(y), space));
      expect_result("SpMV", y, combined(alpha, product(n, 1, n, whole, x.read()), beta, before));
    }
  }
}

inline void matrix_times_matrix() {
  const handle h;
  constexpr auto type = CUDA_R_64F;
  for (const memory where : {memory::device, memory::managed, memory::pinned}) {
    const triangle a(type, where);
    const values before = some(n * n);
    const operand b(type, some(n * n), where), c(type, before, where), two = scalar(type, 2);
    const dense_matrix right(b), result(c);
    std::size_t size = 0;
    CALL(cusparseSpMM_bufferSize(h, plain, plain, two, a.matrix, right, two, result, type,
                                 CUSPARSE_SPMM_ALG_DEFAULT, &size));
    CALL(cusparseSpMM(h, plain, plain, two, a.matrix, right, two, result, type, CUSPARSE_SPMM_ALG_DEFAULT,
                      workspace(size)));
    expect_result("SpMM", c, combined(2, product(n, n, n, whole, b.read()), 2, before));
  }
}

inline std::int64_t count_of(cusparseSpMatDescr_t matrix) {
  std::int64_t rows = 0, width = 0, count = 0;
  CALL(cusparseSpMatGetSize(matrix, &rows, &width, &count));
  EXPECT(rows == n && width == n);
  return count;
}

/// The product's descriptor learns its size from the call.
inline void sparse_product() {
  const handle h;
  constexpr auto type = CUDA_R_32F;
  const triangle a(type);
  const operand starts(CUDA_R_32I, values(n + 1)), one = scalar(type, 1), zero = scalar(type, 0);
  const csr c(0, starts, nullptr, nullptr, type);
  const owned<cusparseSpGEMMDescr_t> state(cusparseSpGEMM_createDescr, cusparseSpGEMM_destroyDescr);
  const auto step = [&](auto* call, auto... buffer) {
    return call(h, plain, plain, one, a.matrix, a.matrix, zero, c, type, CUSPARSE_SPGEMM_DEFAULT, state,
                buffer...);
  };
  std::size_t size = 0;
  CALL(step(cusparseSpGEMM_workEstimation, &size, nullptr));
  const operand first = workspace(size);
  CALL(step(cusparseSpGEMM_workEstimation, &size, first.at(0)));
  CALL(step(cusparseSpGEMM_compute, &size, nullptr));
  const operand second = workspace(size);
  CALL(step(cusparseSpGEMM_compute, &size, second.at(0)));
  EXPECT_EQ(count_of(c), 7);
  const operand indices(CUDA_R_32I, values(7)), data(type, values(7)), dense(type, values(n * n));
  CALL(cusparseCsrSetPointers(c, starts, indices, data));
  CALL(step(cusparseSpGEMM_copy));
  CALL(
      cusparseSparseToDense_bufferSize(h, c, dense_matrix(dense), CUSPARSE_SPARSETODENSE_ALG_DEFAULT, &size));
  CALL(cusparseSparseToDense(h, c, dense_matrix(dense), CUSPARSE_SPARSETODENSE_ALG_DEFAULT, workspace(size)));
  expect_result("SpGEMM", dense, product(n, n, n, whole, whole));
}

inline void triangular_solve() {
  const handle h;
  constexpr auto type = CUDA_R_64F;
  constexpr auto algorithm = CUSPARSE_SPSV_ALG_DEFAULT;
  const triangle a(type);
  auto fill = CUSPARSE_FILL_MODE_LOWER;
  CALL(cusparseSpMatSetAttribute(a.matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
  const values answer = some(n);
  const operand b(type, product(n, 1, n, whole, answer)), x(type, values(n)), two = scalar(type, 2);
  const dense_vector given(b), wanted(x);
  const owned<cusparseSpSVDescr_t> state(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
  std::size_t size = 0;
  CALL(cusparseSpSV_bufferSize(h, plain, two, a.matrix, given, wanted, type, algorithm, state, &size));
  const operand space = workspace(size);
  CALL(cusparseSpSV_analysis(h, plain, two, a.matrix, given, wanted, type, algorithm, state, space));
  CALL(cusparseSpSV_solve(h, plain, two, a.matrix, given, wanted, type, algorithm, state));
  expect_result("SpSV", x, combined(2, answer, 0, answer));
}

inline void dense_to_sparse() {
  const handle h;
  constexpr auto algorithm = CUSPARSE_DENSETOSPARSE_ALG_DEFAULT;
  for (int turn = 0; turn < 2; ++turn) {
    values contents = whole;
    if (turn == 1) contents.back() = 0;
    const operand all(CUDA_R_32F, contents), starts(CUDA_R_32I, values(n + 1));
    const operand indices(CUDA_R_32I, values(7)), data(CUDA_R_32F, values(7));
    const dense_matrix from(all);
    const csr to(0, starts, nullptr, nullptr, CUDA_R_32F);
    std::size_t size = 0;
    CALL(cusparseDenseToSparse_bufferSize(h, from, to, algorithm, &size));
    const operand space = workspace(size);
    CALL(cusparseDenseToSparse_analysis(h, from, to, algorithm, space));
    EXPECT_EQ(count_of(to), 7 - turn);
    CALL(cusparseCsrSetPointers(to, starts, indices, data));
    CALL(cusparseDenseToSparse_convert(h, from, to, algorithm, space));
    expect_result("converted", data, values(entries.begin(), entries.end() - turn));
  }
}

inline void results_in_either_memory() {
  const owned<cusparseMatDescr_t> general(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  for (const memory where : {memory::pageable, memory::device}) {
    const handle h(where);
    const operand all(CUDA_R_32F, whole), counts(CUDA_R_32I, values(n)),
        total = scalar(CUDA_R_32I, -1, where);
    CALL(cusparseSnnz(h, CUSPARSE_DIRECTION_ROW, n, n, general, all, n, counts, total));
    expect_result("nnz", total, {7});
    expect_result("nnz by row", counts, {1, 2, 1, 3});

    const operand indices(CUDA_R_32I, {0, 3}), data(CUDA_R_64F, {2, 5}), y(CUDA_R_64F, {1, 2, 3, 4});
    const operand result = scalar(CUDA_R_64F, 0, where);
    const owned<cusparseSpVecDescr_t> x(cusparseCreateSpVec, cusparseDestroySpVec, n, 2, indices, data,
                                        narrow, from_zero, CUDA_R_64F);
    std::size_t size = 0;
    CALL(cusparseSpVV_bufferSize(h, plain, x, dense_vector(y), result, CUDA_R_64F, &size));
    CALL(cusparseSpVV(h, plain, x, dense_vector(y), result, CUDA_R_64F, workspace(size)));
    expect_result("SpVV", result, {22});
  }
}

/// The position comes with a status that is not success.
inline void zero_pivot() {
  const owned<cusparseMatDescr_t> general(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  constexpr auto policy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
  const handle h;
  for (const bool singular : {false, true, false}) {
    const triangle a(CUDA_R_32F);
    if (singular) a.data.write({2, 1, 4, 0, 3, -1, 2});
    const owned<csrilu02Info_t> info(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info);
    int size = 0;
    CALL(cusparseScsrilu02_bufferSize(h, n, 7, general, a.data, a.starts, a.indices, info, &size));
    const operand space = workspace(size), position = scalar(CUDA_R_32I, 9);
    CALL(cusparseScsrilu02_analysis(h, n, 7, general, a.data, a.starts, a.indices, info, policy, space));
    CALL(cusparseScsrilu02(h, n, 7, general, a.data, a.starts, a.indices, info, policy, space));
    EXPECT_EQ(cusparseXcsrilu02_zeroPivot(h, info, position), singular ? CUSPARSE_STATUS_ZERO_PIVOT : 0);
    expect_result("position", position, {singular ? 2.0 : -1.0});
  }
}

inline void refusals_streams_and_graphs() {
  const handle h;
  cudaStream_t stream = new_stream();
  cudaStream_t current = nullptr;
  int version = 0;
  CALL(cusparseSetStream(h, stream));
  CALL(cusparseGetStream(h, &current));
  EXPECT(current == stream);
  CALL(cusparseGetVersion(h, &version));
  std::printf("  version %d\n", version);
  constexpr auto type = CUDA_R_32F;
  const triangle a(type);
  const operand x(type, some(n)), y(type, values(n)), other(type, values(n)), shorter(type, values(n - 1));
  const operand one = scalar(type, 1), space = workspace(65536);
  const dense_vector in(x), out(y);
  CALL(spmv(h, one, a, in, one, out, space));
  expect_refused("a short vector", cusparseSpMV(h, plain, one, a.matrix, in, one, dense_vector(shorter), type,
                                                CUSPARSE_SPMV_CSR_ALG2, space));
  CALL(cusparseDnVecSetValues(out, other));
  replay(stream, 3, [&] { CALL(spmv(h, one, a, in, one, out, space)); });
  const values once = product(n, 1, n, whole, x.read());
  expect_result("before the capture", y, once);
  expect_result("replayed", other, combined(3, once, 0, once));
}

CASE(cusparse, on_gpu) {
  run_parts(number, {PART(matrix_times_vector), PART(matrix_times_matrix), PART(sparse_product),
                     PART(triangular_solve), PART(dense_to_sparse), PART(results_in_either_memory),
                     PART(zero_pivot), PART(refusals_streams_and_graphs)});
}

}  // namespace sparse

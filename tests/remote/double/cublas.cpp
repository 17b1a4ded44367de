// A double of cuBLAS's and cuBLASLt's products. A product fails if its alpha, on the host, is not a number.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <algorithm>
#include <cstring>

#include "products.hpp"

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace test_double {
namespace {

constexpr auto success = CUBLAS_STATUS_SUCCESS;
constexpr std::uint64_t the_algorithm = 0x5eed;

cublasStatus_t as_status(CUresult result) {
  return result == CUDA_SUCCESS ? success : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <typename T>
cublasStatus_t assign(T& to, const auto& from) {
  to = from;
  return success;
}

cudaDataType scale_of(cublasComputeType_t compute, cudaDataType out) {
  return compute == CUBLAS_COMPUTE_16F || width(out) > 2 ? out : CUDA_R_32F;
}

cublasStatus_t dot(cublasHandle_t h, cudaDataType type, int n, const void* x, const void* y, void* result) {
  const bool on_device = h->pointers == CUBLAS_POINTER_MODE_DEVICE;
  const CUresult queued = enqueue(h->stream, [=] {
    const values sum = product(1, 1, n, read_device(type, x, n), read_device(type, y, n));
    on_device ? write_device(type, sum, result) : store(type, sum, result);
  });
  return as_status(queued != CUDA_SUCCESS || on_device ? queued : cuStreamSynchronize(h->stream));
}

// What is kept in the words of cuBLASLt's descriptors. A matmul descriptor has a word for each attribute.
enum layout_word { type_word, rows_word, columns_word };

template <typename T>
cublasStatus_t start(T* descriptor, std::initializer_list<std::int64_t> first_words) {
  *descriptor = {};
  std::ranges::copy(first_words, descriptor->data);
  return success;
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* h) {
  return ready() == CUDA_SUCCESS ? assign(*h, new cublasContext) : CUBLAS_STATUS_NOT_INITIALIZED;
}
cublasStatus_t cublasDestroy(cublasHandle_t h) {
  delete h;
  return success;
}
cublasStatus_t cublasSetStream(cublasHandle_t h, cudaStream_t stream) { return assign(h->stream, stream); }
cublasStatus_t cublasSetPointerMode(cublasHandle_t h, cublasPointerMode_t mode) {
  return assign(h->pointers, mode);
}
cublasStatus_t cublasGetPointerMode(cublasHandle_t h, cublasPointerMode_t* mode) {
  return assign(*mode, h->pointers);
}
cublasStatus_t cublasSetMathMode(cublasHandle_t h, cublasMath_t mode) { return assign(h->math, mode); }
cublasStatus_t cublasGetMathMode(cublasHandle_t h, cublasMath_t* mode) { return assign(*mode, h->math); }
cublasStatus_t cublasSetWorkspace(cublasHandle_t, void* space, std::size_t size) {
  return reachable(as_address(space), size) ? success : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasGemmEx(cublasHandle_t h, cublasOperation_t, cublasOperation_t, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType in, int lda, const void* b,
                            cudaDataType, int, const void* beta, void* c, cudaDataType out, int,
                            cublasComputeType_t compute, cublasGemmAlgo_t) {
  if (h == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (lda < m) return CUBLAS_STATUS_INVALID_VALUE;
  const bool on_device = h->pointers == CUBLAS_POINTER_MODE_DEVICE;
  const cudaDataType scale = scale_of(compute, out);
  const matrix_product work{m, n, k, in, out, {scale, alpha, on_device}, {scale, beta, on_device}, a, b, c};
  if (!on_device && std::isnan(work.alpha().real())) return CUBLAS_STATUS_EXECUTION_FAILED;
  return as_status(enqueue(h->stream, work));
}

#define GEMM(name, T, type, compute)                                                                        \
  cublasStatus_t name(cublasHandle_t h, cublasOperation_t first, cublasOperation_t second, int m, int n,    \
                      int k, const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, \
                      int ldc) {                                                                            \
    return ::cublasGemmEx(h, first, second, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c, type, ldc, \
                          compute, CUBLAS_GEMM_DEFAULT);                                                    \
  }
GEMM(cublasHgemm, __half, CUDA_R_16F, CUBLAS_COMPUTE_16F)
GEMM(cublasSgemm, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
GEMM(cublasDgemm, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
GEMM(cublasCgemm, cuComplex, CUDA_C_32F, CUBLAS_COMPUTE_32F)
GEMM(cublasZgemm, cuDoubleComplex, CUDA_C_64F, CUBLAS_COMPUTE_64F)

#define DOT(name, T, type)                                                                    \
  cublasStatus_t name(cublasHandle_t h, int n, const T* x, int, const T* y, int, T* result) { \
    return dot(h, type, n, x, y, result);                                                     \
  }
DOT(cublasSdot, float, CUDA_R_32F)
DOT(cublasDdot, double, CUDA_R_64F)
DOT(cublasCdotu, cuComplex, CUDA_C_32F)
DOT(cublasZdotu, cuDoubleComplex, CUDA_C_64F)

cublasStatus_t cublasLtCreate(cublasLtHandle_t* h) {
  return cublasCreate(reinterpret_cast<cublasHandle_t*>(h));
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t h) {
  return cublasDestroy(reinterpret_cast<cublasHandle_t>(h));
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, std::size_t,
                                                 cudaDataType type, std::uint64_t rows, std::uint64_t columns,
                                                 std::int64_t) {
  return start(layout, {type, static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns)});
}
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t, cublasLtMatrixLayoutAttribute_t name,
                                                const void*, std::size_t) {
  return name <= CUBLASLT_MATRIX_LAYOUT_LD ? success : CUBLAS_STATUS_NOT_SUPPORTED;
}
cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, std::size_t,
                                               cublasComputeType_t compute, cudaDataType scale) {
  return start(operation, {compute, scale});
}
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t name, const void* setting,
                                              std::size_t size) {
  if (name > CUBLASLT_MATMUL_DESC_BIAS_POINTER) return CUBLAS_STATUS_NOT_SUPPORTED;
  std::memcpy(&operation->data[name], setting, size);
  return success;
}
cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t wish, std::size_t) {
  return start(wish, {});
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t, const void*,
                                                    std::size_t) {
  return success;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t* results, int* found) {
  *results = {};
  results->algo.data[0] = the_algorithm;
  return assign(*found, 1);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t h, cublasLtMatmulDesc_t operation, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t left, const void* b,
                              cublasLtMatrixLayout_t right, const void* beta, const void* c,
                              cublasLtMatrixLayout_t, void* d, cublasLtMatrixLayout_t result,
                              const cublasLtMatmulAlgo_t* algorithm, void*, std::size_t,
                              cudaStream_t stream) {
  const std::uint64_t* const attributes = operation->data;
  if (h == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (attributes[CUBLASLT_MATMUL_DESC_TRANSA] != CUBLAS_OP_N || c != d) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (algorithm != nullptr && algorithm->data[0] != the_algorithm) return CUBLAS_STATUS_INVALID_VALUE;
  const auto scale = static_cast<cudaDataType>(attributes[CUBLASLT_MATMUL_DESC_SCALE_TYPE]);
  const bool on_device = attributes[CUBLASLT_MATMUL_DESC_POINTER_MODE] == CUBLASLT_POINTER_MODE_DEVICE;
  const matrix_product work{static_cast<int>(left->data[rows_word]),
                            static_cast<int>(right->data[columns_word]),
                            static_cast<int>(left->data[columns_word]),
                            static_cast<cudaDataType>(left->data[type_word]),
                            static_cast<cudaDataType>(result->data[type_word]),
                            {scale, alpha, on_device},
                            {scale, beta, on_device},
                            a,
                            b,
                            d,
                            as_pointer(attributes[CUBLASLT_MATMUL_DESC_BIAS_POINTER]),
                            (attributes[CUBLASLT_MATMUL_DESC_EPILOGUE] & CUBLASLT_EPILOGUE_RELU) != 0};
  return as_status(enqueue(stream, work));
}

}  // extern "C"
}  // namespace test_double

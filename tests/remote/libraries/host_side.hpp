// What the libraries do with no GPU: versions, texts, descriptors and cuRAND's host generators.
#pragma once

#include "cublas_lt.hpp"
#include "cudnn_backend.hpp"
#include "cufft.hpp"
#include "curand.hpp"
#include "cusolver.hpp"
#include "cusparse.hpp"

namespace host_side {

inline void versions_and_texts() {
  const auto print_version = [](const char* name, auto* property, int major) {
    int parts[3] = {};
    for (const auto which : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) CALL(property(which, &parts[which]));
    EXPECT_EQ(parts[0], major);
    std::printf("  %s %d.%d.%d\n", name, parts[0], parts[1], parts[2]);
  };
  print_version("cuBLAS", cublasGetProperty, CUBLAS_VER_MAJOR);
  print_version("cuBLASLt", cublasLtGetProperty, CUBLAS_VER_MAJOR);
  print_version("cuFFT", cufftGetProperty, CUFFT_VER_MAJOR);
  print_version("cuRAND", curandGetProperty, CURAND_VER_MAJOR);
  print_version("cuSPARSE", cusparseGetProperty, CUSPARSE_VER_MAJOR);
  print_version("cuSOLVER", cusolverGetProperty, CUSOLVER_VER_MAJOR);
  print_version("cuDNN", cudnnGetProperty, CUDNN_MAJOR);
  for (auto* version : {+[](int* to) -> int { return cufftGetVersion(to); },
                        +[](int* to) -> int { return curandGetVersion(to); },
                        +[](int* to) -> int { return cusolverGetVersion(to); }}) {
    int found = 0;
    CALL(version(&found));
    std::printf("  %d\n", found);
  }
  std::printf("  %zu %zu %zu %zu %zu %zu\n", cublasGetCudartVersion(), cublasLtGetVersion(),
              cublasLtGetCudartVersion(), cudnnGetVersion(), cudnnGetCudartVersion(),
              cudnnGetMaxDeviceVersion());
  const char* const texts[] = {cublasGetStatusName(CUBLAS_STATUS_INVALID_VALUE),
                               cublasGetStatusString(CUBLAS_STATUS_NOT_SUPPORTED),
                               cublasLtGetStatusName(CUBLAS_STATUS_ALLOC_FAILED),
                               cublasLtGetStatusString(CUBLAS_STATUS_SUCCESS),
                               cusparseGetErrorName(CUSPARSE_STATUS_ZERO_PIVOT),
                               cusparseGetErrorString(CUSPARSE_STATUS_ZERO_PIVOT),
                               cudnnGetErrorString(CUDNN_STATUS_BAD_PARAM),
                               cudnnGetErrorString(CUDNN_STATUS_NOT_SUPPORTED_SHAPE)};
  EXPECT(std::string_view(texts[0]) == "CUBLAS_STATUS_INVALID_VALUE");
  for (const char* text : texts) std::printf("  %s\n", text);
}

/// Prints the size and default of each attribute that the library knows.
template <typename Object, typename Attribute>
void print_defaults(Object object, cublasStatus_t (*get)(Object, Attribute, void*, std::size_t, std::size_t*),
                    std::initializer_list<int> attributes) {
  for (const int attribute : attributes) {
    std::size_t size = 0;
    std::uint64_t setting = 0;
    CALL(get(object, static_cast<Attribute>(attribute), nullptr, 0, &size));
    CALL(get(object, static_cast<Attribute>(attribute), &setting, std::min(size, sizeof setting), &size));
    std::printf("  attribute %d has %zu bytes: %lx\n", attribute, size, setting);
  }
}

inline void lt_descriptors() {
  const owned<cublasLtMatmulDesc_t> operation(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy,
                                              CUBLAS_COMPUTE_64F, CUDA_C_64F);
  const auto turn = CUBLAS_OP_T;
  CALL(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSB, &turn, sizeof turn));
  expect_refused("a wrong size",
                 cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &turn, 2));
  print_defaults<cublasLtMatmulDesc_t>(
      operation, cublasLtMatmulDescGetAttribute,
      {CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUBLASLT_MATMUL_DESC_POINTER_MODE,
       CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATMUL_DESC_FILL_MODE,
       CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_FAST_ACCUM,
       CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE});
  cublasLtMatrixLayoutOpaque_t matrix;
  CALL(cublasLtMatrixLayoutInit(&matrix, CUDA_R_16BF, 3, 5, 8));
  print_defaults(
      &matrix, cublasLtMatrixLayoutGetAttribute,
      {CUBLASLT_MATRIX_LAYOUT_TYPE, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_MATRIX_LAYOUT_ROWS,
       CUBLASLT_MATRIX_LAYOUT_COLS, CUBLASLT_MATRIX_LAYOUT_LD, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT});
  cublasLtMatmulPreferenceOpaque_t wish;
  CALL(cublasLtMatmulPreferenceInit(&wish));
  print_defaults(&wish, cublasLtMatmulPreferenceGetAttribute,
                 {CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_IMPL_MASK});
}

inline void sparse_descriptors() {
  const owned<cusparseMatDescr_t> legacy(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  CALL(cusparseSetMatIndexBase(legacy, CUSPARSE_INDEX_BASE_ONE));
  CALL(cusparseSetMatFillMode(legacy, CUSPARSE_FILL_MODE_UPPER));
  EXPECT_EQ(cusparseGetMatIndexBase(legacy), CUSPARSE_INDEX_BASE_ONE);
  EXPECT_EQ(cusparseGetMatFillMode(legacy), CUSPARSE_FILL_MODE_UPPER);
  EXPECT_EQ(cusparseGetMatType(legacy), CUSPARSE_MATRIX_TYPE_GENERAL);

  const sparse::csr matrix(0, nullptr, nullptr, nullptr, CUDA_C_32F);
  std::int64_t rows = 0, columns = 0, count = -1;
  void *starts = &rows, *indices = &rows, *data = &rows;
  cusparseIndexType_t start_type{}, index_type{};
  cusparseIndexBase_t base{};
  cudaDataType type{};
  CALL(cusparseCsrGet(matrix, &rows, &columns, &count, &starts, &indices, &data, &start_type, &index_type,
                      &base, &type));
  EXPECT(rows == sparse::n && count == 0 && data == nullptr && index_type == sparse::narrow &&
         type == CUDA_C_32F);
  auto diagonal = CUSPARSE_DIAG_TYPE_UNIT;
  CALL(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
  diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
  CALL(cusparseSpMatGetAttribute(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
  EXPECT_EQ(diagonal, CUSPARSE_DIAG_TYPE_UNIT);
}

inline void dnn_descriptors() {
  const dnn::convolution c(CUDA_R_16F);
  const auto list = [](std::size_t n) { return operand(CUDA_R_32I, values(n), memory::pageable); };
  const operand sizes = list(4), strides = list(4), pads = list(2), steps = list(2), gaps = list(2);
  cudnnDataType_t type{};
  int rank = 0;
  CALL(cudnnGetTensorNdDescriptor(c.shape, 4, &type, &rank, sizes, strides));
  EXPECT(type == CUDNN_DATA_HALF && rank == 4);
  expect_result("strides", strides, {dnn::image, dnn::pixels, dnn::side, 1});
  cudnnTensorFormat_t format{};
  CALL(cudnnGetFilterNdDescriptor(c.filter, 4, &type, &format, &rank, sizes));
  expect_result("filter", sizes, {dnn::channels, dnn::channels, 3, 3});
  cudnnConvolutionMode_t mode{};
  CALL(cudnnGetConvolutionNdDescriptor(c.how, 2, &rank, pads, steps, gaps, &mode, &type));
  expect_result("padding", pads, {1, 1});
  CALL(cudnnGetConvolutionNdForwardOutputDim(c.how, c.shape, c.filter, 4, sizes));
  expect_result("output", sizes, {1, dnn::channels, dnn::side, dnn::side});
  expect_refused("a negative size",
                 cudnnSetTensor4dDescriptor(dnn::tensor(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, -1, 1, 1));
  std::size_t size = 0;
  CALL(cudnnGetTensorSizeInBytes(c.shape, &size));
  EXPECT_EQ(size, 2 * dnn::image);
}

inline void sequence_descriptors() {
  const owned<cudnnRNNDataDescriptor_t> steps(cudnnCreateRNNDataDescriptor, cudnnDestroyRNNDataDescriptor);
  for (const auto type : {CUDA_R_16F, CUDA_R_32F, CUDA_R_64F}) {
    const operand given(CUDA_R_32I, {3, 2}, memory::pageable), found(CUDA_R_32I, values(2), memory::pageable);
    const operand fill = scalar(type, 0);
    CALL(cudnnSetRNNDataDescriptor(steps, dnn::element(type), CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, 3, 2,
                                   1, given, scalar(type, -7)));
    cudnnDataType_t its_type{};
    cudnnRNNDataLayout_t layout{};
    int longest = 0, batch = 0, features = 0;
    CALL(cudnnGetRNNDataDescriptor(steps, &its_type, &layout, &longest, &batch, &features, 2, found, fill));
    expect_result("lengths", found, {3, 2});
    expect_result("padding", fill, {-7});
  }
}

/// Setters override one another, so an answer may be kept only for the same settings made in the same order.
inline void setters_in_any_order() {
  const dnn::convolution c(CUDA_R_32F);
  unsigned hash = 0;
  for (int turn = 0; turn < 400; ++turn) {
    const int n = 1 + static_cast<int>(inputs.below(2));
    const int sizes[] = {n, 2, 7, 5}, strides[] = {140, 70, 10, 1}, pads[] = {n, 2}, ones[] = {1, 1};
    constexpr auto type = CUDNN_DATA_FLOAT;
    constexpr auto mode = CUDNN_CONVOLUTION;
    const std::function<int()> setters[] = {
        [&] { return cudnnSetTensor4dDescriptor(c.shape, CUDNN_TENSOR_NHWC, type, n, 3, 4, 4); },
        [&] { return cudnnSetTensorNdDescriptor(c.shape, type, 4, sizes, strides); },
        [&] { return cudnnSetTensor4dDescriptor(c.shape, CUDNN_TENSOR_NCHW, type, -n, 1, 1, 1); },
        [&] { return cudnnSetConvolution2dDescriptor(c.how, n, 0, 1, 1, 1, 1, mode, type); },
        [&] { return cudnnSetConvolutionNdDescriptor(c.how, 2, pads, ones, ones, mode, type); },
        [&] { return cudnnSetConvolutionGroupCount(c.how, n); }};
    int found[18] = {setters[inputs.below(std::size(setters))]()};
    cudnnDataType_t its_type{};
    cudnnConvolutionMode_t its_mode{};
    CALL(cudnnGetTensorNdDescriptor(c.shape, 4, &its_type, &found[1], &found[2], &found[6]));
    CALL(cudnnGetConvolutionNdDescriptor(c.how, 2, &found[10], &found[11], &found[13], &found[15], &its_mode,
                                         &its_type));
    CALL(cudnnGetConvolutionGroupCount(c.how, &found[17]));
    hash = chained(hash, hash_of(found, sizeof found));
  }
  std::printf("  %08x\n", hash);
}

inline void backend_descriptors() {
  backend::builder b;
  backend::descriptor tensor = b.tensor(7, CUDNN_DATA_HALF, {2, 3, 4}, {12, 4, 1});
  const operand found(CUDA_R_64I, values(3), memory::pageable);
  std::int64_t count = 0;
  CALL(cudnnBackendGetAttribute(tensor, CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 3, &count, found));
  EXPECT_EQ(count, 3);
  expect_result("strides", found, {12, 4, 1});
  expect_refused("an empty tensor", cudnnBackendFinalize(b.make(CUDNN_BACKEND_TENSOR_DESCRIPTOR).object));
  expect_refused("a wrong type", cudnnBackendGetAttribute(tensor, CUDNN_ATTR_TENSOR_STRIDES,
                                                          CUDNN_TYPE_DOUBLE, 3, &count, found));
}

CASE(libraries_on_the_host, anywhere) {
  run_parts(number, {PART(versions_and_texts), PART(lt_descriptors), PART(sparse_descriptors),
                     PART(dnn_descriptors), PART(sequence_descriptors), PART(setters_in_any_order),
                     PART(backend_descriptors), PART(rng::host_generators), PART(rng::direction_vectors)});
}

}  // namespace host_side

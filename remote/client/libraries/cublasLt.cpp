// cuBLASLt's descriptors, which never leave the client but as part of a call.
#include <algorithm>
#include <memory>
#include <vector>

#include "api/libraries/lt_attributes.hpp"
#include "client/entry.hpp"
#include "cublasLt_calls.hpp"

namespace yoke::remote {
namespace {

template <class Descriptor>
Descriptor& cleared(Descriptor* place, std::size_t size) {
  require(size >= sizeof(Descriptor), CUDA_ERROR_OUT_OF_MEMORY);
  return result(place) = {};
}

template <class Descriptor, class T>
void set(Descriptor& in, int name, T value) {
  set_attribute(&in, name, &value, sizeof value);
}

/// Makes a descriptor on the heap with the function that makes one in place.
template <class Descriptor, class... T>
void create(Descriptor** handle, void (*start)(Descriptor*, std::size_t, T...), T... settings) {
  auto made = std::make_unique<Descriptor>();
  start(made.get(), sizeof(Descriptor), settings...);
  require(handle != nullptr);
  *handle = made.release();
}

/// The library is asked, since it knows the defaults.
template <class Descriptor>
void get_attribute(const Descriptor* of, int name, void* value, std::size_t size, std::size_t* written) {
  require(of != nullptr && (size != 0 || written != nullptr));
  std::vector<std::byte> found(value == nullptr ? 0 : size);
  std::size_t length = 0;
  const int status = status_of([&] {
    server::lt_read(form_of(of).kind, of->data, std::size(of->data), name, found.data(), size, &length);
  });
  set_if_wanted(written, length);
  check(status);
  std::copy_n(found.begin(), std::min(found.size(), length), static_cast<std::byte*>(value));
}

template <class Descriptor>
Descriptor or_zeros(const Descriptor* given) {
  return given == nullptr ? Descriptor{} : *given;
}

/// With the addresses apart, so that only their alignment tells one product from another.
struct product : lt_product {
  product(cublasLtMatmulDesc_t given, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
          cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d)
      : lt_product{or_zeros(given), {or_zeros(a), or_zeros(b), or_zeros(c), or_zeros(d)}} {
    for_each_attribute(operation, [&](const lt_attribute& each, char* value, std::uint64_t bit) {
      if (!each.is_address || (operation.data[0] & bit) == 0) return;
      std::memcpy(&pointers[count++], value, each.size);
      std::memset(value, 0, each.size);
    });
  }

  [[nodiscard]] const lt_product& sent() const { return *this; }

  std::uint64_t pointers[std::size(lt_product_attributes)];
  std::uint32_t count = 0;
};

}  // namespace

void api::cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t place, size_t size,
                                          cublasComputeType_t compute, cudaDataType_t scale) {
  set(cleared(place, size), CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute);
  set(*place, CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale);
}

void api::cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t place, size_t size, cudaDataType type,
                                            uint64_t rows, uint64_t columns, int64_t leading) {
  set(cleared(place, size), CUBLASLT_MATRIX_LAYOUT_TYPE, type);
  set(*place, CUBLASLT_MATRIX_LAYOUT_ROWS, rows);
  set(*place, CUBLASLT_MATRIX_LAYOUT_COLS, columns);
  set(*place, CUBLASLT_MATRIX_LAYOUT_LD, leading);
}

void api::cublasLtMatrixTransformDescInit_internal(cublasLtMatrixTransformDesc_t place, size_t size,
                                                   cudaDataType scale) {
  set(cleared(place, size), CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, scale);
}

// One attribute is set, to its default, since a descriptor with none stands for null.
void api::cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t place, size_t size) {
  set(cleared(place, size), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{0});
}

void api::cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute,
                                   cudaDataType_t scale) {
  create(handle, api::cublasLtMatmulDescInit_internal, compute, scale);
}

void api::cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type, uint64_t rows,
                                     uint64_t columns, int64_t leading) {
  create(handle, api::cublasLtMatrixLayoutInit_internal, type, rows, columns, leading);
}

void api::cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t* handle, cudaDataType scale) {
  create(handle, api::cublasLtMatrixTransformDescInit_internal, scale);
}

void api::cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* handle) {
  create(handle, api::cublasLtMatmulPreferenceInit_internal);
}

#define YOKE_DESCRIPTOR(name, attribute)                                                           \
  void api::name##Destroy(name##_t handle) { delete handle; }                                      \
  void api::name##SetAttribute(name##_t handle, attribute which, const void* value, size_t size) { \
    set_attribute(handle, which, value, size);                                                     \
  }                                                                                                \
  void api::name##GetAttribute(name##_t handle, attribute which, void* value, size_t size,         \
                               size_t* written) {                                                  \
    get_attribute(handle, which, value, size, written);                                            \
  }

YOKE_DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t)
YOKE_DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t)
YOKE_DESCRIPTOR(cublasLtMatrixTransformDesc, cublasLtMatrixTransformDescAttributes_t)
YOKE_DESCRIPTOR(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t)

void api::cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                         cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                         cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                         cublasLtMatmulPreference_t preference, int wanted,
                                         cublasLtMatmulHeuristicResult_t* found, int* got) {
  const product asked(operation, a, b, c, d);
  result(got) = 0;
  server::lt_suggest(handle, asked.sent(), asked.pointers, asked.count, or_zeros(preference), found, wanted,
                     got);
}

void api::cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                  cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                  cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                  const cublasLtMatmulAlgo_t* algorithm,
                                  cublasLtMatmulHeuristicResult_t* found) {
  const product asked(operation, a, b, c, d);
  cublasLtMatmulHeuristicResult_t checked{};
  server::lt_check(handle, asked.sent(), asked.pointers, asked.count, algorithm, &checked);
  checked.algo = result(found).algo;  // The library leaves it as it is.
  *found = checked;
}

void api::cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha,
                         const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                         cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                         cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                         const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t size,
                         cudaStream_t stream) {
  const product asked(operation, a_layout, b_layout, c_layout, d_layout);
  const auto mode = attribute_of<cublasLtPointerMode_t>(asked.operation, CUBLASLT_MATMUL_DESC_POINTER_MODE);
  const bool host_alpha = mode == CUBLASLT_POINTER_MODE_HOST;
  const bool host_beta = host_alpha || mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
  server::lt_multiply(handle, asked.sent(), asked.pointers, asked.count,
                      attribute_of<cudaDataType>(asked.operation, CUBLASLT_MATMUL_DESC_SCALE_TYPE),
                      host_alpha ? 0 : 1, alpha, host_beta ? 0 : 1, beta, a, b, c, d, algorithm,
                      algorithm == nullptr ? 0 : 1, workspace, size, stream);
}

void api::cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t operation,
                                  const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                                  const void* beta, const void* b, cublasLtMatrixLayout_t b_layout, void* c,
                                  cublasLtMatrixLayout_t c_layout, cudaStream_t stream) {
  const lt_transform asked{or_zeros(operation), {or_zeros(a_layout), or_zeros(b_layout), or_zeros(c_layout)}};
  server::lt_convert(handle, asked,
                     attribute_of<cudaDataType>(asked.operation, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE),
                     attribute_of<int>(asked.operation, CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE), alpha,
                     beta, a, b, c, stream);
}

}  // namespace yoke::remote

// cuBLASLt's calls, with real descriptors made from the client's.
#include "api/libraries/lt_attributes.hpp"
#include "api/operations.hpp"
#include "worker/libraries.hpp"

namespace yoke::remote {
namespace {

using product_descriptor = cublasLtMatmulDescOpaque_t;
using layout_descriptor = cublasLtMatrixLayoutOpaque_t;
using transform_descriptor = cublasLtMatrixTransformDescOpaque_t;
using preference_descriptor = cublasLtMatmulPreferenceOpaque_t;

void start(product_descriptor* real, const product_descriptor& given) {
  YOKE_LIBRARY_CALL(cublasLtMatmulDescInit_internal, real, sizeof *real,
                    attribute_of<cublasComputeType_t>(given, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE),
                    attribute_of<cudaDataType>(given, CUBLASLT_MATMUL_DESC_SCALE_TYPE));
}
void start(layout_descriptor* real, const layout_descriptor& given) {
  YOKE_LIBRARY_CALL(cublasLtMatrixLayoutInit_internal, real, sizeof *real,
                    attribute_of<cudaDataType>(given, CUBLASLT_MATRIX_LAYOUT_TYPE),
                    attribute_of<std::uint64_t>(given, CUBLASLT_MATRIX_LAYOUT_ROWS),
                    attribute_of<std::uint64_t>(given, CUBLASLT_MATRIX_LAYOUT_COLS),
                    attribute_of<std::int64_t>(given, CUBLASLT_MATRIX_LAYOUT_LD));
}
void start(transform_descriptor* real, const transform_descriptor& given) {
  YOKE_LIBRARY_CALL(cublasLtMatrixTransformDescInit_internal, real, sizeof *real,
                    attribute_of<cudaDataType>(given, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE));
}
void start(preference_descriptor* real, const preference_descriptor& /*given*/) {
  YOKE_LIBRARY_CALL(cublasLtMatmulPreferenceInit_internal, real, sizeof *real);
}

void set(product_descriptor* real, int name, const void* value, std::size_t size) {
  YOKE_LIBRARY_CALL(cublasLtMatmulDescSetAttribute, real, cublasLtMatmulDescAttributes_t(name), value, size);
}
void set(layout_descriptor* real, int name, const void* value, std::size_t size) {
  YOKE_LIBRARY_CALL(cublasLtMatrixLayoutSetAttribute, real, cublasLtMatrixLayoutAttribute_t(name), value,
                    size);
}
void set(transform_descriptor* real, int name, const void* value, std::size_t size) {
  YOKE_LIBRARY_CALL(cublasLtMatrixTransformDescSetAttribute, real,
                    cublasLtMatrixTransformDescAttributes_t(name), value, size);
}
void set(preference_descriptor* real, int name, const void* value, std::size_t size) {
  YOKE_LIBRARY_CALL(cublasLtMatmulPreferenceSetAttribute, real, cublasLtMatmulPreferenceAttributes_t(name),
                    value, size);
}

/// Converts to the library's handle, which is null if the program's was.
template <class Descriptor>
class real_descriptor {
 public:
  /// With `pointers`, its addresses come from there in turn.
  explicit real_descriptor(const Descriptor& given, const std::span<const std::uint64_t>* pointers = nullptr)
      : is_null_(given.data[0] == 0) {
    if (is_null_) return;
    start(&real_, given);
    std::size_t used = 0;
    for_each_attribute(given, [&](const lt_attribute& each, const void* value, std::uint64_t bit) {
      if ((given.data[0] & bit) == 0) return;
      if (each.is_address && pointers != nullptr) {
        require(used < pointers->size());
        value = &(*pointers)[used++];
      }
      set(&real_, each.name, value, each.size);
    });
  }

  operator Descriptor*() { return is_null_ ? nullptr : &real_; }

 private:
  bool is_null_;
  Descriptor real_;
};

struct real_product {
  real_product(const lt_product& given, const std::uint64_t* addresses, std::uint32_t count)
      : pointers(addresses, addresses == nullptr ? 0 : count),
        operation(given.operation, &pointers),
        a(given.layouts[0]),
        b(given.layouts[1]),
        c(given.layouts[2]),
        d(given.layouts[3]) {}

  std::span<const std::uint64_t> pointers;
  real_descriptor<product_descriptor> operation;
  real_descriptor<layout_descriptor> a, b, c, d;
};

template <class Descriptor>
real_descriptor<Descriptor> from_words(const std::uint64_t* words, std::uint32_t count) {
  require(words != nullptr && count * sizeof *words == sizeof(Descriptor));
  return real_descriptor(argument<Descriptor>(words));
}

}  // namespace

void operation::lt_read(lt_kind kind, const std::uint64_t* descriptor, std::uint32_t words, int attribute,
                        std::byte* value, std::size_t size, std::size_t* written) {
  switch (kind) {
    case lt_kind::product:
      return YOKE_LIBRARY_CALL(cublasLtMatmulDescGetAttribute,
                               from_words<product_descriptor>(descriptor, words),
                               cublasLtMatmulDescAttributes_t(attribute), value, size, written);
    case lt_kind::layout:
      return YOKE_LIBRARY_CALL(cublasLtMatrixLayoutGetAttribute,
                               from_words<layout_descriptor>(descriptor, words),
                               cublasLtMatrixLayoutAttribute_t(attribute), value, size, written);
    case lt_kind::transform:
      return YOKE_LIBRARY_CALL(cublasLtMatrixTransformDescGetAttribute,
                               from_words<transform_descriptor>(descriptor, words),
                               cublasLtMatrixTransformDescAttributes_t(attribute), value, size, written);
    default:
      return YOKE_LIBRARY_CALL(cublasLtMatmulPreferenceGetAttribute,
                               from_words<preference_descriptor>(descriptor, words),
                               cublasLtMatmulPreferenceAttributes_t(attribute), value, size, written);
  }
}

void operation::lt_suggest(cublasLtHandle_t handle, lt_product product, const std::uint64_t* pointers,
                           std::uint32_t count, cublasLtMatmulPreferenceOpaque_t preference,
                           cublasLtMatmulHeuristicResult_t* found, int wanted, int* got) {
  real_product real(product, pointers, count);
  YOKE_LIBRARY_CALL(cublasLtMatmulAlgoGetHeuristic, handle, real.operation, real.a, real.b, real.c, real.d,
                    real_descriptor(preference), wanted, found, got);
}

void operation::lt_check(cublasLtHandle_t handle, lt_product product, const std::uint64_t* pointers,
                         std::uint32_t count, const cublasLtMatmulAlgo_t* algorithm,
                         cublasLtMatmulHeuristicResult_t* found) {
  real_product real(product, pointers, count);
  YOKE_LIBRARY_CALL(cublasLtMatmulAlgoCheck, handle, real.operation, real.a, real.b, real.c, real.d,
                    algorithm, found);
}

void operation::lt_multiply(cublasLtHandle_t handle, lt_product product, const std::uint64_t* pointers,
                            std::uint32_t count, cudaDataType /*scale*/, int /*alpha_mode*/,
                            const void* alpha, int /*beta_mode*/, const void* beta, const void* a,
                            const void* b, const void* c, void* d, const cublasLtMatmulAlgo_t* algorithm,
                            std::uint32_t algorithms, void* workspace, std::size_t size,
                            cudaStream_t stream) {
  real_product real(product, pointers, count);
  YOKE_LIBRARY_CALL(cublasLtMatmul, handle, real.operation, alpha, a, real.a, b, real.b, beta, c, real.c, d,
                    real.d, algorithms == 0 ? nullptr : algorithm, workspace, size, stream);
}

void operation::lt_convert(cublasLtHandle_t handle, lt_transform transform, cudaDataType /*scale*/,
                           int /*mode*/, const void* alpha, const void* beta, const void* a, const void* b,
                           void* c, cudaStream_t stream) {
  YOKE_LIBRARY_CALL(cublasLtMatrixTransform, handle, real_descriptor(transform.operation), alpha, a,
                    real_descriptor(transform.layouts[0]), beta, b, real_descriptor(transform.layouts[1]), c,
                    real_descriptor(transform.layouts[2]), stream);
}

}  // namespace yoke::remote

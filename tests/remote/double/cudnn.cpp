// A double of cuDNN's backend. It runs one graph: a product of halves, and then a factor that is passed by
// value.
#include <cudnn.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "products.hpp"

struct cudnnContext {};

namespace test_double {
namespace {

/// Each element of an attribute is kept as a word.
struct descriptor {
  std::map<cudnnBackendAttributeName_t, std::vector<std::int64_t>> attributes;
  bool is_final = false;

  [[nodiscard]] const descriptor& linked(cudnnBackendAttributeName_t name, std::size_t index = 0) const {
    return *reinterpret_cast<const descriptor*>(attributes.at(name).at(index));
  }
};

descriptor& open(cudnnBackendDescriptor_t handle) { return *static_cast<descriptor*>(handle); }

std::size_t bytes_in(cudnnBackendAttributeType_t type) {
  const bool wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE ||
                    type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return wide ? 8 : type == CUDNN_TYPE_BOOLEAN ? 1 : 4;
}

constexpr auto success = CUDNN_STATUS_SUCCESS;

}  // namespace

extern "C" {

cudnnStatus_t cudnnCreate(cudnnHandle_t* h) {
  *h = new cudnnContext;
  return success;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t h) {
  delete h;
  return success;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t, cudnnBackendDescriptor_t* made) {
  *made = new descriptor;
  return success;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t doomed) {
  delete &open(doomed);
  return success;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t target) {
  open(target).is_final = true;
  return success;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, std::int64_t count,
                                       const void* elements) {
  if (open(target).is_final) return CUDNN_STATUS_BAD_PARAM;
  auto& kept = open(target).attributes[name] = std::vector<std::int64_t>(count);
  const std::size_t size = bytes_in(type);
  for (std::int64_t i = 0; i < count; ++i)
    std::memcpy(&kept[i], static_cast<const char*>(elements) + i * size, size);
  return success;
}

/// There is one engine, which takes over what its source knows. Every number is 0.
cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t,
                                       cudnnBackendAttributeType_t type, std::int64_t room,
                                       std::int64_t* count, void* elements) {
  if (!open(source).is_final) return CUDNN_STATUS_NOT_INITIALIZED;
  if (count != nullptr) *count = 1;
  if (room == 0) return success;
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    open(*static_cast<cudnnBackendDescriptor_t*>(elements)) = open(source);
  } else {
    std::memset(elements, 0, bytes_in(type));
  }
  return success;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t pack) {
  const descriptor& graph = open(plan)
                                .linked(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                                .linked(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  const descriptor& multiply = graph.linked(CUDNN_ATTR_OPERATIONGRAPH_OPS, 0);
  const descriptor& scale = graph.linked(CUDNN_ATTR_OPERATIONGRAPH_OPS, 1);
  const auto data_of = [&](const descriptor& tensor) {
    const auto& ids = open(pack).attributes.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const auto place =
        std::ranges::find(ids, tensor.attributes.at(CUDNN_ATTR_TENSOR_UNIQUE_ID)[0]) - ids.begin();
    return as_pointer(open(pack).attributes.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(place));
  };
  const auto extent = [](const descriptor& tensor, int axis) {
    return static_cast<int>(tensor.attributes.at(CUDNN_ATTR_TENSOR_DIMENSIONS).at(axis));
  };
  // These matrices are by rows, so the two change places.
  const descriptor& a = multiply.linked(CUDNN_ATTR_OPERATION_MATMUL_BDESC);
  const descriptor& b = multiply.linked(CUDNN_ATTR_OPERATION_MATMUL_ADESC);
  const float zero = 0;
  const matrix_product work{extent(a, 2),
                            extent(b, 1),
                            extent(a, 1),
                            CUDA_R_16F,
                            CUDA_R_16F,
                            {CUDA_R_32F, data_of(scale.linked(CUDNN_ATTR_OPERATION_POINTWISE_BDESC)), false},
                            {CUDA_R_32F, &zero, false},
                            data_of(a),
                            data_of(b),
                            data_of(scale.linked(CUDNN_ATTR_OPERATION_POINTWISE_YDESC))};
  return enqueue(nullptr, work) == CUDA_SUCCESS ? success : CUDNN_STATUS_EXECUTION_FAILED;
}

}  // extern "C"
}  // namespace test_double

// Every function that cudnn.txt may name.
#pragma once

#include <cuda.h>
#include <cudnn.h>

#include <cstddef>
#include <cstdint>

#include "api/status.hpp"

namespace yoke::remote {

/// Of one element of an attribute. Throws for a type that is unknown, or that is no plain value.
inline std::size_t bytes_in(cudnnBackendAttributeType_t type) {
  switch (type) {
    case CUDNN_TYPE_BOOLEAN:
    case CUDNN_TYPE_CHAR:
      return 1;
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_DOUBLE:
      return 8;
    case CUDNN_TYPE_FRACTION:
      return sizeof(cudnnFraction_t);
    default:
      // The rest, up to this one, are 32-bit numbers and enumerations.
      require(type != CUDNN_TYPE_HANDLE && type != CUDNN_TYPE_VOID_PTR &&
                  type != CUDNN_TYPE_BACKEND_DESCRIPTOR &&
                  static_cast<unsigned>(type) <= CUDNN_TYPE_RNG_DISTRIBUTION,
              CUDA_ERROR_NOT_SUPPORTED);
      return 4;
  }
}

/// A tensor that a plan takes by value, from host memory.
struct dnn_value {
  std::uint64_t is_given;
  std::uint64_t bytes[2];
};

enum class dnn_action : std::uint32_t { execute, populate_graph, update_graph };

namespace operation {

void dnn_set_values(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name,
                    cudnnBackendAttributeType_t type, const std::byte* values, std::uint32_t size);
void dnn_set_descriptors(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name,
                         const cudnnBackendDescriptor_t* others, std::uint32_t count);
void dnn_set_handle(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name, cudnnHandle_t handle);
void dnn_get_values(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t name,
                    cudnnBackendAttributeType_t type, std::byte* values, std::uint32_t size,
                    std::int64_t* found);
void dnn_get_descriptors(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t name,
                         const cudnnBackendDescriptor_t* others, std::uint32_t count, std::int64_t* found);
void dnn_get_handle(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t name, cudnnHandle_t* handle);

/// With what a variant pack holds, since programs make one for each run.
void dnn_run(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, dnn_action action, cudaGraph_t graph,
             const std::int64_t* ids, const std::uint64_t* pointers, const dnn_value* values,
             std::uint32_t count, void* workspace);

/// With `only_size`, gives the workspace that the loss needs.
void dnn_ctc_loss(cudnnHandle_t handle, cudnnTensorDescriptor_t inputs, const void* probabilities,
                  const int* labels, std::uint32_t count, const int* label_lengths, const int* input_lengths,
                  std::uint32_t batch, void* costs, cudnnTensorDescriptor_t outputs, void* gradients,
                  cudnnCTCLossAlgo_t algorithm, cudnnCTCLossDescriptor_t loss, void* workspace,
                  std::size_t* size, int only_size);

}  // namespace operation
}  // namespace yoke::remote

// cuDNN's typed attributes, its runs of plans, and its one loss that reads host arrays.
#include "api/libraries/cudnn.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "worker/libraries.hpp"

namespace yoke::remote {
namespace {

void set(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
         std::size_t count, const void* values) {
  YOKE_LIBRARY_CALL(cudnnBackendSetAttribute, target, name, type, static_cast<std::int64_t>(count), values);
}

std::int64_t get(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t name,
                 cudnnBackendAttributeType_t type, std::size_t room, void* values) {
  std::int64_t found = 0;
  YOKE_LIBRARY_CALL(cudnnBackendGetAttribute, source, name, type, static_cast<std::int64_t>(room), &found,
                    values);
  return found;
}

struct descriptor_deleter {
  void operator()(void* doomed) const {
    status_of([&] { YOKE_LIBRARY_CALL(cudnnBackendDestroyDescriptor, doomed); });
  }
};

}  // namespace

void operation::dnn_set_values(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name,
                               cudnnBackendAttributeType_t type, const std::byte* values,
                               std::uint32_t size) {
  set(target, name, type, size / bytes_in(type), values);
}

void operation::dnn_set_descriptors(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name,
                                    const cudnnBackendDescriptor_t* others, std::uint32_t count) {
  set(target, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, count, static_cast<const void*>(others));
}

void operation::dnn_set_handle(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name,
                               cudnnHandle_t handle) {
  set(target, name, CUDNN_TYPE_HANDLE, 1, static_cast<void*>(&handle));
}

void operation::dnn_get_values(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t name,
                               cudnnBackendAttributeType_t type, std::byte* values, std::uint32_t size,
                               std::int64_t* found) {
  *found = get(source, name, type, size / bytes_in(type), values);
}

// The library fills descriptors that the program has made.
void operation::dnn_get_descriptors(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t name,
                                    const cudnnBackendDescriptor_t* others, std::uint32_t count,
                                    std::int64_t* found) {
  const std::span given(others, others == nullptr ? 0 : count);
  std::vector<cudnnBackendDescriptor_t> filled(given.begin(), given.end());
  *found = get(source, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, count, static_cast<void*>(filled.data()));
  require(std::ranges::equal(filled, given), CUDA_ERROR_NOT_SUPPORTED);
}

void operation::dnn_get_handle(cudnnBackendDescriptor_t source, cudnnBackendAttributeName_t name,
                               cudnnHandle_t* handle) {
  get(source, name, CUDNN_TYPE_HANDLE, 1, static_cast<void*>(handle));
}

void operation::dnn_run(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, dnn_action action,
                        cudaGraph_t graph, const std::int64_t* ids, const std::uint64_t* pointers,
                        const dnn_value* values, std::uint32_t count, void* workspace) {
  require(ids != nullptr && pointers != nullptr && values != nullptr);
  std::vector<std::uint64_t> places(pointers, pointers + count);
  for (std::size_t i = 0; i < count; ++i) {
    if (values[i].is_given != 0) places[i] = reinterpret_cast<std::uint64_t>(values[i].bytes);
  }
  cudnnBackendDescriptor_t pack = nullptr;
  YOKE_LIBRARY_CALL(cudnnBackendCreateDescriptor, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, &pack);
  const std::unique_ptr<void, descriptor_deleter> owner(pack);
  set(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, count, places.data());
  set(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, count, ids);
  set(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, static_cast<void*>(&workspace));
  YOKE_LIBRARY_CALL(cudnnBackendFinalize, pack);
  switch (action) {
    case dnn_action::populate_graph:
      return YOKE_LIBRARY_CALL(cudnnBackendPopulateCudaGraph, handle, plan, pack, graph);
    case dnn_action::update_graph:
      return YOKE_LIBRARY_CALL(cudnnBackendUpdateCudaGraph, handle, plan, pack, graph);
    default:
      return YOKE_LIBRARY_CALL(cudnnBackendExecute, handle, plan, pack);
  }
}

void operation::dnn_ctc_loss(cudnnHandle_t handle, cudnnTensorDescriptor_t inputs, const void* probabilities,
                             const int* labels, std::uint32_t count, const int* label_lengths,
                             const int* input_lengths, std::uint32_t batch, void* costs,
                             cudnnTensorDescriptor_t outputs, void* gradients, cudnnCTCLossAlgo_t algorithm,
                             cudnnCTCLossDescriptor_t loss, void* workspace, std::size_t* size,
                             int only_size) {
  cudnnDataType_t type{};
  int rank = 0;
  int extents[3] = {};
  int strides[3] = {};
  YOKE_LIBRARY_CALL(cudnnGetTensorNdDescriptor, inputs, 3, &type, &rank, extents, strides);
  require(label_lengths != nullptr && static_cast<std::uint32_t>(extents[1]) == batch);
  const std::span lengths(label_lengths, batch);
  require(std::ranges::none_of(lengths, [](int each) { return each < 0; }) &&
          std::accumulate(lengths.begin(), lengths.end(), std::uint64_t{0}) == count);
  if (only_size != 0)
    return YOKE_LIBRARY_CALL(cudnnGetCTCLossWorkspaceSize, handle, inputs, outputs, labels, label_lengths,
                             input_lengths, algorithm, loss, size);
  YOKE_LIBRARY_CALL(cudnnCTCLoss, handle, inputs, probabilities, labels, label_lengths, input_lengths, costs,
                    outputs, gradients, algorithm, loss, workspace, *size);
}

}  // namespace yoke::remote

// Handles and addresses inside structures, on their way into a call and out of it.
#pragma once

#include "api/declarations.hpp"
#include "worker/handles.hpp"
#include "worker/memory.hpp"

namespace yoke::remote {

// The arguments are the worker's own copy, so they may be changed.

inline void bring_in(const CUDA_RESOURCE_DESC* given) {
  if (given == nullptr) return;
  auto& resource = const_cast<CUDA_RESOURCE_DESC*>(given)->res;
  switch (given->resType) {
    case CU_RESOURCE_TYPE_ARRAY:
      return to_real(handle_kind::array, resource.array.hArray);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      return to_real(handle_kind::mipmap, resource.mipmap.hMipmappedArray);
    default:
      return check_gpu_can_reach(resource.linear.devPtr, 1);
  }
}

inline void hand_out(CUDA_RESOURCE_DESC* given) {
  if (given == nullptr) return;
  if (given->resType == CU_RESOURCE_TYPE_ARRAY) to_id(handle_kind::array, given->res.array.hArray);
  if (given->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    to_id(handle_kind::mipmap, given->res.mipmap.hMipmappedArray);
}

// The runtime's structure starts as the driver's does.
inline void bring_in(const cudaResourceDesc* given) {
  bring_in(reinterpret_cast<const CUDA_RESOURCE_DESC*>(given));
}
inline void hand_out(cudaResourceDesc* given) { hand_out(reinterpret_cast<CUDA_RESOURCE_DESC*>(given)); }

inline void bring_in(CUgraphExecUpdateResultInfo* given) {
  if (given != nullptr) *given = {};
}

inline void hand_out(CUgraphExecUpdateResultInfo* given) {
  if (given == nullptr) return;
  to_id(handle_kind::node, given->errorNode);
  to_id(handle_kind::node, given->errorFromNode);
}

inline void bring_in(CUDA_GRAPH_INSTANTIATE_PARAMS* given) {
  if (given == nullptr) return;
  given->hErrNode_out = nullptr;
  to_real(handle_kind::stream, given->hUploadStream);
}

inline void hand_out(CUDA_GRAPH_INSTANTIATE_PARAMS* given) {
  if (given == nullptr) return;
  to_id(handle_kind::node, given->hErrNode_out);
  to_id(handle_kind::stream, given->hUploadStream);
}

}  // namespace yoke::remote

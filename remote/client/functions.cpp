// What programs ask and set of kernels.
#include <algorithm>

#include "client/code.hpp"
#include "client/contexts.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"

namespace yoke::remote {
namespace {

/// Where a kernel's attributes for this device are kept.
context& context_on(CUdevice number) {
  context* const current = current_context_if_any();
  return current != nullptr && current->gpu.number == number ? *current : primary_context(device_at(number));
}

}  // namespace

void api::cuFuncGetAttribute(int* value, CUfunction_attribute name, CUfunction handle) {
  require(static_cast<unsigned>(name) < function_facts::known_attributes);
  result(value) = find_function(handle)->facts.attributes[name];
}

// Libraries set the same value before each launch.
void api::cuFuncSetAttribute(CUfunction handle, CUfunction_attribute name, int value) {
  const std::shared_ptr<const function> found = find_function(handle);
  const bool settable =
      name >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && int{name} < function_facts::known_attributes;
  if (settable && found->facts.attributes[name] == value) return;
  const aimed at(*found->owner);
  server::cuFuncSetAttribute(found->handle, name, value);
  if (settable) note_attribute(*found, name, value);
}

void api::cuFuncGetName(const char** name, CUfunction handle) {
  const kernel* const source = find_kernel(handle);
  result(name) = source != nullptr ? source->name.c_str() : find_function(handle)->name;
}

void api::cuFuncGetParamInfo(CUfunction handle, size_t index, size_t* offset, size_t* size) {
  const std::shared_ptr<const function> found = find_function(handle);
  require(index < found->layout.size());
  result(offset) = found->layout[index].offset;
  set_if_wanted(size, found->layout[index].size);
}

void api::cuKernelGetAttribute(int* value, CUfunction_attribute name, CUkernel handle, CUdevice on) {
  const aimed at(context_on(on));
  api::cuFuncGetAttribute(value, name, convert<CUfunction>(handle));
}

void api::cuKernelSetAttribute(CUfunction_attribute name, int value, CUkernel handle, CUdevice on) {
  const aimed at(context_on(on));
  api::cuFuncSetAttribute(convert<CUfunction>(handle), name, value);
}

void api::cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache preference, CUdevice on) {
  const aimed at(context_on(on));
  api::cuFuncSetCacheConfig(convert<CUfunction>(handle), preference);
}

void api::cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* handle) {
  const std::shared_ptr<const function> found = find_function(handle);
  const int* const has = found->facts.attributes;
  result(attributes) = {static_cast<size_t>(has[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES]),
                        static_cast<size_t>(has[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES]),
                        static_cast<size_t>(has[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES]),
                        has[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
                        has[CU_FUNC_ATTRIBUTE_NUM_REGS],
                        has[CU_FUNC_ATTRIBUTE_PTX_VERSION],
                        has[CU_FUNC_ATTRIBUTE_BINARY_VERSION],
                        has[CU_FUNC_ATTRIBUTE_CACHE_MODE_CA],
                        has[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
                        has[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT],
                        has[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET],
                        has[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH],
                        has[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT],
                        has[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH],
                        has[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE],
                        has[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED],
                        {}};
}

// The program's function of the block size runs here, so the search does too: the largest size with the most
// threads at once.
void api::cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction handle,
                                                    CUoccupancyB2DSize shared_for, size_t shared_bytes,
                                                    int limit, unsigned flags) {
  require(limit >= 0);
  const std::shared_ptr<const function> found = find_function(handle);
  const int* const has = found->owner->gpu.facts.attributes;
  const int warp = has[CU_DEVICE_ATTRIBUTE_WARP_SIZE];
  const int most = std::min(limit == 0 ? INT32_MAX : limit,
                            found->facts.attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK]);
  result(grid) = result(block) = 0;
  int best = 0;
  for (int size = most; size > 0 && best < has[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR];
       size = (size - 1) / warp * warp) {
    int blocks = 0;
    api::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        &blocks, handle, size, shared_for != nullptr ? shared_for(size) : shared_bytes, flags);
    if (blocks * size <= best) continue;
    best = blocks * size;
    *block = size;
    *grid = blocks * has[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT];
  }
}

// There is one stride fewer than there are dimensions, which the table cannot say.
void api::cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                 const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                 CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                 CUtensorMapFloatOOBfill fill) {
  cuuint64_t padded[5] = {};
  require(rank >= 1 && rank <= std::size(padded) && (strides != nullptr || rank == 1));
  std::copy_n(strides, rank - 1, padded);
  server::cuTensorMapEncodeTiled(map, type, rank, address, sizes, padded, box, steps, interleave, swizzle,
                                 promotion, fill);
}

}  // namespace yoke::remote

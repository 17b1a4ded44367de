#include "client/launches.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/per_thread.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

constexpr CUlaunchAttribute cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}, {.cooperative = 1}};

launch_shape shape_of(dim3 grid, dim3 block, std::size_t shared_bytes) {
  return {{grid.x, grid.y, grid.z},
          {block.x, block.y, block.z},
          static_cast<unsigned>(std::min<std::size_t>(shared_bytes, UINT32_MAX))};
}

CUlaunchConfig driver_form(const cudaLaunchConfig_t* given) {
  require(given != nullptr);
  return config_of(shape_of(given->gridDim, given->blockDim, given->dynamicSmemBytes), given->stream,
                   {convert<CUlaunchAttribute*>(given->attrs), given->numAttrs});
}

/// With the bytes that each leaves unused cleared, so that equal ones compare equal.
std::vector<CUlaunchAttribute> attributes_of(const CUlaunchConfig& config) {
  require(config.attrs != nullptr || config.numAttrs == 0);
  std::vector<CUlaunchAttribute> attributes(config.numAttrs);
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    const CUlaunchAttribute& given = config.attrs[i];
    std::size_t size = sizeof(int);
    switch (attributes[i].id = given.id) {
      case CU_LAUNCH_ATTRIBUTE_IGNORE:
        size = 0;
        break;
      case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
        size = offsetof(CUaccessPolicyWindow, missProp) + sizeof(int);
        break;
      case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
        size = sizeof given.value.clusterDim;
        break;
      case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
        size = sizeof given.value.programmaticEvent;
        break;
      case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
        size = sizeof(CUevent) + sizeof(int);
        break;
      case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
        size = sizeof given.value.memSyncDomainMap;
        break;
      default:
        break;
    }
    std::memcpy(&attributes[i].value, &given.value, size);
  }
  return attributes;
}

/// Whether any grid within the device's limits is as good as another, so that it need not be tried.
bool grid_is_plain(const function& called, const launch_shape& shape,
                   std::span<const CUlaunchAttribute> attributes) {
  const int* const has = called.owner->gpu.facts.attributes;
  for (int i = 0; i < 3; ++i) {
    if (shape.grid[i] == 0 || std::cmp_greater(shape.grid[i], has[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + i]))
      return false;
  }
  return called.facts.attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] == 0 &&
         std::ranges::none_of(attributes, [](const CUlaunchAttribute& each) {
           return each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ||
                  each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION ||
                  each.id == CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION;
         });
}

void launch(const CUlaunchConfig& config, const void* handle, void** arguments, void** extra) {
  const std::shared_ptr<stream> in = find_stream(config.hStream);
  const std::shared_ptr<const function> called = find_function(handle, &in->owner);
  require(called->owner == &in->owner, CUDA_ERROR_INVALID_HANDLE);
  const std::vector<std::byte> packed = pack_arguments(*called, arguments, extra);
  const launch_shape shape = remote::shape_of(config);
  std::vector<CUlaunchAttribute> attributes = attributes_of(config);

  launch_shape tried = shape;
  if (grid_is_plain(*called, shape, attributes)) std::ranges::fill(tried.grid, 1);
  std::string key = key_of(number_of(called->handle), called->settings, tried);
  key.append(reinterpret_cast<const char*>(attributes.data()), std::span(attributes).size_bytes());
  const aimed at(*in);
  wait_unless_accepted(std::move(key), [&] {
    server::launch(called->handle, shape, attributes.data(), config.numAttrs, packed.data(),
                   static_cast<std::uint32_t>(packed.size()), in->handle());
  });
  for (CUlaunchAttribute& each : attributes) {
    if (event_in(each.id, each.value) != nullptr) raise_to(in->owner.last_indirect, in->last);
  }
}

void count_clusters(int* count, bool potential_size, CUfunction handle, const CUlaunchConfig* config) {
  require(config != nullptr);
  server::count_clusters(count, potential_size ? 1 : 0, handle, remote::shape_of(*config),
                         attributes_of(*config).data(), config->numAttrs);
}

/// What `<<<...>>>` says. A launch's arguments may launch too.
struct pushed_configs : std::vector<cudaLaunchConfig_t> {};

}  // namespace

std::vector<std::byte> pack_arguments(const function& called, void** arguments, void** extra) {
  std::vector<std::byte> packed(packed_size(called.layout));
  require(arguments == nullptr || extra == nullptr);
  if (extra != nullptr) {
    const void* buffer = nullptr;
    const std::size_t* size = nullptr;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
      if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
      if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<const std::size_t*>(extra[1]);
    }
    require(packed.empty() || (buffer != nullptr && size != nullptr && *size >= packed.size()));
    std::copy_n(static_cast<const std::byte*>(buffer), packed.size(), packed.begin());
  } else {
    require(arguments != nullptr || packed.empty());
    for (const kernel_parameter& each : called.layout)
      std::memcpy(&packed[each.offset], *arguments++, each.size);
  }
  called.owner->gpu.host.pinned.look_for_pointers(packed, 1);
  return packed;
}

void api::cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction handle, void** arguments, void** extra) {
  require(config != nullptr);
  launch(*config, handle, arguments, extra);
}

void api::cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                         CUstream in, void** arguments, void** extra) {
  launch(config_of({{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, in, {}), handle,
         arguments, extra);
}

void api::cuLaunchCooperativeKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                    unsigned block_x, unsigned block_y, unsigned block_z,
                                    unsigned shared_bytes, CUstream in, void** arguments) {
  api::cudaLaunchCooperativeKernel(handle, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments,
                                   shared_bytes, in);
}

void api::cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                           cudaStream_t in) {
  launch(config_of(shape_of(grid, block, shared_bytes), in, {}), handle, arguments, nullptr);
}

void api::cudaLaunchCooperativeKernel(const void* handle, dim3 grid, dim3 block, void** arguments,
                                      size_t shared_bytes, cudaStream_t in) {
  CUlaunchAttribute together = cooperative;
  launch(config_of(shape_of(grid, block, shared_bytes), in, {&together, 1}), handle, arguments, nullptr);
}

void api::cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* handle, void** arguments) {
  launch(driver_form(config), handle, arguments, nullptr);
}

unsigned api::__cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t in) {
  per_thread<pushed_configs>().push_back({grid, block, shared_bytes, in, nullptr, 0});
  return 0;
}

void api::__cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* in) {
  auto& pushed = per_thread<pushed_configs>();
  require(!pushed.empty(), cudaErrorMissingConfiguration);
  *grid = pushed.back().gridDim;
  *block = pushed.back().blockDim;
  *shared_bytes = pushed.back().dynamicSmemBytes;
  *static_cast<cudaStream_t*>(in) = pushed.back().stream;
  pushed.pop_back();
}

void api::cuOccupancyMaxPotentialClusterSize(int* size, CUfunction handle, const CUlaunchConfig* config) {
  count_clusters(size, true, handle, config);
}

void api::cuOccupancyMaxActiveClusters(int* count, CUfunction handle, const CUlaunchConfig* config) {
  count_clusters(count, false, handle, config);
}

void api::cudaOccupancyMaxPotentialClusterSize(int* size, const void* handle,
                                               const cudaLaunchConfig_t* given) {
  const CUlaunchConfig config = driver_form(given);
  count_clusters(size, true, convert<CUfunction>(handle), &config);
}

void api::cudaOccupancyMaxActiveClusters(int* count, const void* handle, const cudaLaunchConfig_t* given) {
  const CUlaunchConfig config = driver_form(given);
  count_clusters(count, false, convert<CUfunction>(handle), &config);
}

}  // namespace yoke::remote

// The worker's own functions, for what no one CUDA call does. The table sends them like any other.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

#include "api/status.hpp"

namespace yoke::remote {

/// Any amount of data that goes with a call. The worker gets only its size, and reads it when it has a place.
struct sent_bytes {
  const void* data;
  std::size_t size;
  bool is_copy = false;  ///< The program's own data, which may go over UCX.
};

/// Room for any amount of data that comes back. The worker gets only its size.
struct fetched_bytes {
  void* data;
  std::size_t size;
};

struct device_facts {
  static constexpr int most_attributes = 256;
  static constexpr int unknown = INT32_MIN;

  char name[256];
  CUuuid uuid;
  std::uint64_t memory;
  std::uint64_t granularity;
  int attributes[most_attributes];
};

struct server_facts {
  int driver_version;
  int count;
};

/// One end of a copy: an array, or linear memory.
struct box_end {
  std::uint64_t array = 0;
  std::uint64_t address = 0;
  std::uint64_t x = 0, y = 0, z = 0;  ///< In an array; `x` in bytes.
  std::uint64_t pitch = 0, rows = 0;  ///< Of linear memory: bytes in a row, and rows in a layer.
};

struct box_size {
  std::uint64_t width;  ///< In bytes.
  std::uint64_t height = 1;
  std::uint64_t depth = 1;

  [[nodiscard]] std::uint64_t bytes() const { return reach({.pitch = width, .rows = height}); }

  /// From the first byte to the last, in linear memory. Throws if that overflows.
  [[nodiscard]] std::uint64_t reach(const box_end& end) const {
    if (width == 0 || height == 0 || depth == 0) return 0;
    std::uint64_t total = 0;
    require(!__builtin_mul_overflow(depth - 1, end.rows, &total) &&
            !__builtin_add_overflow(total, height - 1, &total) &&
            !__builtin_mul_overflow(total, end.pitch, &total) &&
            !__builtin_add_overflow(total, width, &total));
    return total;
  }

  [[nodiscard]] bool contiguous(const box_end& end) const {
    return end.array == 0 && (height == 1 || end.pitch == width) &&
           (depth == 1 || (end.pitch == width && end.rows == height));
  }
};

struct box_copy {
  box_end to;
  box_end from;
  box_size size;
};

struct launch_shape {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
};

/// Of one of the driver's structures that have these fields.
template <class T>
launch_shape shape_of(const T& given) {
  return {{given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes};
}

template <class T>
void set_shape(T& in, const launch_shape& shape) {
  std::tie(in.gridDimX, in.gridDimY, in.gridDimZ) = std::tie(shape.grid[0], shape.grid[1], shape.grid[2]);
  std::tie(in.blockDimX, in.blockDimY, in.blockDimZ) =
      std::tie(shape.block[0], shape.block[1], shape.block[2]);
  in.sharedMemBytes = shape.shared_bytes;
}

inline CUlaunchConfig config_of(const launch_shape& shape, CUstream stream,
                                std::span<CUlaunchAttribute> attributes) {
  CUlaunchConfig config{};
  set_shape(config, shape);
  config.hStream = stream;
  config.attrs = attributes.data();
  config.numAttrs = static_cast<unsigned>(attributes.size());
  return config;
}

/// The event that a launch attribute names, if it is of such a kind.
inline CUevent* event_in(CUlaunchAttributeID id, CUlaunchAttributeValue& value) {
  if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) return &value.programmaticEvent.event;
  return id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT ? &value.launchCompletionEvent.event : nullptr;
}

struct kernel_parameter {
  std::uint32_t offset;
  std::uint32_t size;
};

inline std::size_t packed_size(std::span<const kernel_parameter> layout) {
  return layout.empty() ? 0 : layout.back().offset + layout.back().size;
}

/// CUDA's limit.
inline constexpr std::size_t most_argument_bytes = 32764;

struct function_facts {
  static constexpr int known_attributes = CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1;

  int attributes[known_attributes];
  std::uint32_t parameters;
};

struct found_function {
  function_facts facts;
  kernel_parameter layout[32];  ///< Its start, if there are more parameters.
};

/// Options for compiling or linking device code, and what came of them.
struct jit_options {
  static constexpr std::uint32_t most = 40;
  static constexpr std::size_t log_bytes = 16384;

  std::uint32_t count;
  CUjit_option names[most];
  std::uint64_t values[most];
};

struct jit_logs {
  char info[jit_options::log_bytes];
  char errors[jit_options::log_bytes];
};

struct code_hash {
  unsigned char bytes[32];
};

/// The environment variables that change the maths libraries' results.
inline constexpr const char* library_variables[] = {
    "NVIDIA_TF32_OVERRIDE",
    "CUBLAS_WORKSPACE_CONFIG",
    "CUBLAS_EMULATION_STRATEGY",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "CUBLAS_EMULATION_SPECIAL_VALUES_SUPPORT_MASK",
    "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT",
    "CUDNN_CONV_WSCAP_DBG",
};

enum class node_action : std::uint32_t { add, set, set_in_executable };

namespace operation {

// The session.
void greet(std::uint64_t table, std::uint32_t server);
/// `queues` is the program's CUDA_DEVICE_MAX_CONNECTIONS, or 0.
void start(server_facts* facts, std::uint32_t queues);
void describe_devices(device_facts* facts, std::uint32_t count);
void settle();
void error_text(int from_runtime, int status, char* text, std::uint32_t size);
void open_context(CUdevice device, int primary, unsigned flags, CUcontext* context);
void close_context(CUcontext context);
/// Loads a maths library, or says why it cannot. `variables` has a line NAME=VALUE for each of
/// `library_variables` that the program has.
void open_library(std::uint32_t place, std::uint64_t hash, const char* variables, char* why_not,
                  std::uint32_t size);

// Memory. `address` is a wish, and comes back as what the worker could reserve.
void reserve(int for_host, std::uint64_t* address, std::uint64_t size);
void back(std::uint64_t address, std::uint64_t size, CUdevice device);
void unback(std::uint64_t address, std::uint64_t size);
void share_with_peer(CUdevice owner, CUdevice peer);
void create_allocation(CUmemGenericAllocationHandle* handle, std::size_t size,
                       const CUmemAllocationProp* properties);
void map_allocation(std::uint64_t address, std::size_t size, std::size_t offset,
                    CUmemGenericAllocationHandle handle);
void unmap_allocations(std::uint64_t address, std::size_t size);
void allocate_in_capture(CUdeviceptr* address, std::size_t size, CUstream stream);
void free_graph_memory(std::uint64_t address, CUstream stream);
void memory_info(std::size_t* free, std::size_t* total);

// Pinned and shared memory.
void pin(std::uint64_t address, std::uint64_t size);
void manage(std::uint64_t address, std::uint64_t size, int clear);
void release_mirror(std::uint64_t address);
void write_mirror(std::uint64_t address, sent_bytes data);
void await_asides(std::uint64_t count);
void land_later(std::uint64_t download, std::uint64_t address, std::uint64_t size, CUstream stream);

// Copies. The host's end is packed.
void upload(box_end to, box_size size, sent_bytes data, CUstream stream, int blocking);
/// Keeps the data in `place`; with none, uploads what is kept there.
void upload_kept(std::uint64_t address, std::uint32_t place, sent_bytes data, CUstream stream, int blocking);
void download(fetched_bytes data, box_end from, box_size size, CUstream stream);
void copy(box_copy box, CUstream stream);
void set(box_end to, box_size size, unsigned value, unsigned element, CUstream stream);

// Device code. With no image, `load_code` looks in the server's cache. It then tries `find_functions`, if
// `count` is not 0.
void load_code(CUmodule* module, code_hash hash, sent_bytes image, jit_options* options, jit_logs* logs,
               std::uint32_t with_logs, CUfunction* functions, found_function* found, std::uint32_t count,
               const std::byte* names, std::uint32_t size);
/// Each of `names` ends with a zero. Only the first must be found; the others may come back null.
void find_functions(CUfunction* functions, found_function* found, std::uint32_t count, CUmodule module,
                    const std::byte* names, std::uint32_t size);
void describe_function(CUfunction function, function_facts* facts, kernel_parameter* layout,
                       std::uint32_t room);
void open_linker(CUlinkState* linker, const jit_options* options);
void link_add(CUlinkState linker, CUjitInputType type, const char* name, sent_bytes input,
              const jit_options* for_input, jit_options* options, jit_logs* logs, std::uint32_t with_logs);
void link_complete(CUlinkState linker, fetched_bytes image, std::uint64_t* size, jit_options* options,
                   jit_logs* logs, std::uint32_t with_logs);
void close_linker(CUlinkState linker);

// Launches.
void launch(CUfunction function, launch_shape shape, const CUlaunchAttribute* attributes, std::uint32_t count,
            const std::byte* arguments, std::uint32_t size, CUstream stream);
void count_clusters(int* result, int potential_size, CUfunction function, launch_shape shape,
                    const CUlaunchAttribute* attributes, std::uint32_t count);
void call_back(std::uint64_t callback, int with_status, CUstream stream);

// Graphs. `extra` is what a node's parameters point to; `bodies` are a conditional node's graphs.
void shape_node(node_action action, CUgraph graph, CUgraphExec executable, CUgraphNode* node,
                const CUgraphNode* after, const CUgraphEdgeData* edges, std::uint32_t count,
                CUgraphNodeParams parameters, const std::byte* extra, std::uint32_t size,
                CUdeviceptr* allocated, CUgraph* bodies, std::uint32_t body_count);
void describe_kernel_node(CUgraphNode node, CUfunction* function, launch_shape* shape, std::byte* arguments,
                          std::uint32_t room);
void describe_capture(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                      CUgraphNode* nodes, CUgraphEdgeData* edges, std::size_t* count);
void draw_graph(CUgraph graph, unsigned flags, fetched_bytes text, std::uint64_t* size);
void make_user_object(CUuserObject* object, std::uint64_t callback, unsigned references, unsigned flags);

}  // namespace operation
}  // namespace yoke::remote

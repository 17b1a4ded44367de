// Graph nodes whose parameters point to things.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "worker/asides.hpp"
#include "worker/contexts.hpp"
#include "worker/copies.hpp"
#include "worker/cuda.hpp"
#include "worker/handles.hpp"
#include "worker/launches.hpp"
#include "worker/memory.hpp"
#include "worker/session.hpp"

namespace yoke::remote {
namespace {

/// Replaces every handle and pointer in `node` with the worker's own.
void bring_in(CUgraphNodeParams& node, std::span<const std::byte> extra, std::vector<void*>& arguments) {
  const std::shared_ptr<context_tools> tools = current_tools();
  switch (node.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      to_real(handle_kind::function, node.kernel.func);
      point_to_arguments(node.kernel.func, extra, arguments);
      node.kernel.kernelParams = arguments.empty() ? nullptr : arguments.data();
      node.kernel.extra = nullptr;
      node.kernel.kern = nullptr;
      node.kernel.ctx = nullptr;
      return;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      require(extra.size() == sizeof(box_copy));
      node.memcpy = {0, 0, tools->context, checked_copy(*reinterpret_cast<const box_copy*>(extra.data()))};
      return;
    case CU_GRAPH_NODE_TYPE_MEMSET:
      check_gpu_can_reach(node.memset.dst,
                          box_size{node.memset.width * node.memset.elementSize, node.memset.height}.reach(
                              {.pitch = node.memset.pitch}));
      node.memset.ctx = tools->context;
      return;
    case CU_GRAPH_NODE_TYPE_HOST:
      node.host.fn = run_on_client;
      return;
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return to_real(handle_kind::graph, node.graph.graph);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return to_real(handle_kind::event, node.eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return to_real(handle_kind::event, node.eventRecord.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      require(node.alloc.poolProps.win32SecurityAttributes == nullptr);
      check_room(node.alloc.poolProps.location.id, node.alloc.bytesize);
      node.alloc.accessDescs = reinterpret_cast<const CUmemAccessDesc*>(extra.data());
      node.alloc.accessDescCount = extra.size() / sizeof(CUmemAccessDesc);
      return;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      node.conditional.phGraph_out = nullptr;
      node.conditional.ctx = tools->context;
      return;
    // CUDA looks the address up among its graphs' allocations.
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
    case CU_GRAPH_NODE_TYPE_EMPTY:
      return;
    default:
      throw status_error(CUDA_ERROR_NOT_SUPPORTED);
  }
}

}  // namespace

void operation::shape_node(node_action action, CUgraph graph, CUgraphExec executable, CUgraphNode* node,
                           const CUgraphNode* after, const CUgraphEdgeData* edges, std::uint32_t count,
                           CUgraphNodeParams parameters, const std::byte* extra, std::uint32_t size,
                           CUdeviceptr* allocated, CUgraph* bodies, std::uint32_t body_count) {
  require(extra != nullptr || size == 0);
  std::vector<void*> arguments;
  bring_in(parameters, {extra, size}, arguments);
  if (action == node_action::set) return YOKE_CALL(cuGraphNodeSetParams, *node, &parameters);
  if (action != node_action::add) return YOKE_CALL(cuGraphExecNodeSetParams, executable, *node, &parameters);

  YOKE_CALL(cuGraphAddNode, node, graph, after, edges, count, &parameters);
  if (parameters.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    *allocated = parameters.alloc.dptr;
    note_graph_memory({*allocated, parameters.alloc.bytesize});
  }
  if (parameters.type == CU_GRAPH_NODE_TYPE_CONDITIONAL && bodies != nullptr)
    std::copy_n(parameters.conditional.phGraph_out, std::min(body_count, parameters.conditional.size),
                bodies);
}

void operation::describe_kernel_node(CUgraphNode node, CUfunction* function, launch_shape* shape,
                                     std::byte* arguments, std::uint32_t room) {
  CUDA_KERNEL_NODE_PARAMS given{};
  YOKE_CALL(cuGraphKernelNodeGetParams, node, &given);
  *function = given.func;
  *shape = shape_of(given);
  const std::vector<kernel_parameter> layout = layout_of(given.func);
  require(arguments != nullptr && packed_size(layout) <= room &&
          (layout.empty() || given.kernelParams != nullptr));
  for (std::size_t i = 0; i < layout.size(); ++i)
    std::memcpy(arguments + layout[i].offset, given.kernelParams[i], layout[i].size);
}

void operation::describe_capture(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                 CUgraph* graph, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                 std::size_t* count) {
  require(nodes != nullptr && edges != nullptr);
  const std::size_t room = std::exchange(*count, 0);
  const CUgraphNode* found_nodes = nullptr;
  const CUgraphEdgeData* found_edges = nullptr;
  YOKE_CALL(cuStreamGetCaptureInfo, stream, status, id, graph, &found_nodes, &found_edges, count);
  if (found_nodes != nullptr) std::copy_n(found_nodes, std::min(room, *count), nodes);
  if (found_edges != nullptr) std::copy_n(found_edges, std::min(room, *count), edges);
}

void operation::draw_graph(CUgraph graph, unsigned flags, fetched_bytes text, std::uint64_t* size) {
  std::string path = (std::filesystem::temp_directory_path() / "yoke-graph-XXXXXX").string();
  const int descriptor = mkstemp(path.data());
  require(descriptor >= 0, CUDA_ERROR_OPERATING_SYSTEM);
  close(descriptor);
  const int status = status_of([&] { YOKE_CALL(cuGraphDebugDotPrint, graph, path.c_str(), flags); });
  const std::string drawn = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  unlink(path.c_str());
  check(status);
  require(drawn.size() <= text.size, CUDA_ERROR_OUT_OF_MEMORY);
  *size = drawn.size();
  deliver(std::as_bytes(std::span(drawn)));
}

void operation::make_user_object(CUuserObject* object, std::uint64_t callback, unsigned references,
                                 unsigned flags) {
  YOKE_CALL(cuUserObjectCreate, object, reinterpret_cast<void*>(callback), run_on_client, references, flags);
}

}  // namespace yoke::remote

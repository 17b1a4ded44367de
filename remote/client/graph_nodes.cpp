// Graph nodes whose parameters point to things. Every form of adding or changing one becomes a `node_shape`.
#include <cstring>
#include <list>

#include "api/lasting.hpp"
#include "client/allocations.hpp"
#include "client/callbacks.hpp"
#include "client/copy_forms.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/launches.hpp"

namespace yoke::remote {
namespace {

struct node_shape {
  node_shape(CUgraphNodeType type, CUcontext in) : user(&context_or_current(in)) {
    std::memset(&parameters, 0, sizeof parameters);
    parameters.type = type;
  }

  CUgraphNodeParams parameters;
  std::vector<std::byte> extra;
  context* user;
};

template <class T>
const T& given(const T* parameters) {
  require(parameters != nullptr);
  return *parameters;
}

node_shape kernel_node(const void* handle, const launch_shape& shape, void** arguments, void** extra,
                       CUcontext in) {
  const std::shared_ptr<const function> called =
      find_function(handle, in == nullptr ? nullptr : &find_context(in));
  node_shape node(CU_GRAPH_NODE_TYPE_KERNEL, called->owner->handle());
  node.parameters.kernel.func = called->handle;
  set_shape(node.parameters.kernel, shape);
  node.extra = pack_arguments(*called, arguments, extra);
  return node;
}

template <class T>
  requires requires(T p) { p.kern; }
node_shape node_of(const T& p) {
  const bool by_kernel = p.func == nullptr;
  return kernel_node(by_kernel ? static_cast<void*>(p.kern) : p.func, shape_of(p), p.kernelParams, p.extra,
                     by_kernel ? p.ctx : nullptr);
}

template <class T>
  requires requires(T p) { p.gridDim; }
node_shape node_of(const T& p) {
  const launch_shape shape{
      {p.gridDim.x, p.gridDim.y, p.gridDim.z}, {p.blockDim.x, p.blockDim.y, p.blockDim.z}, p.sharedMemBytes};
  return kernel_node(p.func, shape, p.kernelParams, p.extra, nullptr);
}

node_shape node_of(const copy_order& order, CUcontext in = nullptr) {
  node_shape node(CU_GRAPH_NODE_TYPE_MEMCPY, in);
  const box_copy box = for_graph(order, *node.user);
  node.extra.assign(bytes_of(box).begin(), bytes_of(box).end());
  return node;
}

node_shape linear_copy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind) {
  return node_of(order_of({linear(to), linear(from), {size}}, kind));
}

template <class T>
  requires requires(T p) { p.elementSize; }
node_shape node_of(const T& p, CUcontext in = nullptr) {
  node_shape node(CU_GRAPH_NODE_TYPE_MEMSET, in);
  const std::uint64_t to = for_graph(linear(p.dst, p.pitch), {p.width * p.elementSize, p.height}, *node.user);
  node.parameters.memset = {to, p.pitch, p.value, p.elementSize, p.width, p.height, nullptr};
  return node;
}

template <class T>
  requires requires(T p) { p.userData; }
node_shape node_of(const T& p) {
  require(p.fn != nullptr);
  node_shape node(CU_GRAPH_NODE_TYPE_HOST, nullptr);
  const auto run = [p](int) { p.fn(p.userData); };
  node.parameters.host.userData = std::bit_cast<void*>(expect_callback(node.user->gpu.host, run, true));
  return node;
}

template <class T>
  requires requires(T p) { p.poolProps; }
node_shape node_of(const T& p) {
  node_shape node(CU_GRAPH_NODE_TYPE_MEM_ALLOC, nullptr);
  node.parameters.alloc = {p.poolProps, nullptr, 0, p.bytesize, 0};
  node.parameters.alloc.poolProps.location = on_host(p.poolProps.location);
  for (const CUmemAccessDesc& each : std::span(p.accessDescs, p.accessDescCount)) {
    const CUmemAccessDesc access{on_host(each.location), each.flags};
    node.extra.insert(node.extra.end(), bytes_of(access).begin(), bytes_of(access).end());
  }
  return node;
}

node_shape node_of(const CUgraphNodeParams& p) {
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return node_of(p.kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return node_of(order_of(&p.memcpy.copyParams), p.memcpy.copyCtx);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return node_of(p.memset, p.memset.ctx);
    case CU_GRAPH_NODE_TYPE_HOST:
      return node_of(p.host);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      return node_of(p.alloc);
    default:
      break;
  }
  node_shape node(p.type, p.type == CU_GRAPH_NODE_TYPE_CONDITIONAL ? p.conditional.ctx : nullptr);
  node.parameters = p;
  return node;
}

/// The runtime's other kinds of node are laid out as the driver's, with zeros for the context.
node_shape node_of(const cudaGraphNodeParams& p) {
  if (p.type == cudaGraphNodeTypeKernel) return node_of(p.kernel);
  if (p.type == cudaGraphNodeTypeMemcpy) return node_of(order_of(&p.memcpy.copyParams));
  if (p.type == cudaGraphNodeTypeMemset) return node_of(p.memset);
  return node_of(*convert<const CUgraphNodeParams*>(&p));
}

struct node_results {
  CUdeviceptr allocated = 0;
  std::vector<CUgraph> bodies;
};

struct node_place {
  node_action action;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  const CUgraphNode* after = nullptr;
  const CUgraphEdgeData* edges = nullptr;
  std::size_t count = 0;
};

node_results send(const node_place& at, CUgraphNode& node, const node_shape& shape) {
  node_results made;
  if (shape.parameters.type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
    made.bodies.resize(shape.parameters.conditional.size);
  require(at.count <= UINT32_MAX);
  const aimed in(*shape.user);
  server::shape_node(at.action, at.graph, at.executable, &node, at.after, at.edges,
                     static_cast<std::uint32_t>(at.count), shape.parameters, shape.extra.data(),
                     static_cast<std::uint32_t>(shape.extra.size()), &made.allocated, made.bodies.data(),
                     static_cast<std::uint32_t>(made.bodies.size()));
  if (made.allocated != 0)
    list_foreign({made.allocated, shape.parameters.alloc.bytesize}, memory_kind::in_graph, *shape.user);
  return made;
}

node_results add(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
                 const node_shape& shape, const CUgraphEdgeData* edges = nullptr) {
  return send({node_action::add, graph, nullptr, after, edges, count}, result(node) = nullptr, shape);
}

void change(CUgraphNode node, const node_shape& shape) { send({node_action::set}, node, shape); }

void change(CUgraphExec in, CUgraphNode node, const node_shape& shape) {
  send({node_action::set_in_executable, nullptr, in}, node, shape);
}

/// What CUDA's answers point to lasts as long as the node, whose end the client does not see.
struct kept_bodies : std::list<std::vector<CUgraph>> {};
struct kept_arguments {
  std::vector<std::byte> packed;
  std::vector<void*> pointers;
};

void report(node_results made, CUgraphNodeParams& to) {
  if (to.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) to.alloc.dptr = made.allocated;
  if (to.type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
    to.conditional.phGraph_out = locked<kept_bodies>()->emplace_back(std::move(made.bodies)).data();
}

}  // namespace

void api::cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                         const CUgraphEdgeData* edges, size_t count, CUgraphNodeParams* p) {
  report(add(node, graph, after, count, node_of(given(p)), edges), *p);
}

void api::cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                           const cudaGraphEdgeData* edges, size_t count, cudaGraphNodeParams* p) {
  report(add(node, graph, after, count, node_of(given(p)), convert<const CUgraphEdgeData*>(edges)),
         *convert<CUgraphNodeParams*>(p));
}

void api::cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* p) { change(node, node_of(given(p))); }

void api::cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* p) {
  change(node, node_of(given(p)));
}

void api::cuGraphExecNodeSetParams(CUgraphExec in, CUgraphNode node, CUgraphNodeParams* p) {
  change(in, node, node_of(given(p)));
}

void api::cudaGraphExecNodeSetParams(cudaGraphExec_t in, cudaGraphNode_t node, cudaGraphNodeParams* p) {
  change(in, node, node_of(given(p)));
}

void api::cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               const CUDA_KERNEL_NODE_PARAMS* p) {
  add(node, graph, after, count, node_of(given(p)));
}

void api::cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                 size_t count, const cudaKernelNodeParams* p) {
  add(node, graph, after, count, node_of(given(p)));
}

void api::cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* p) {
  change(node, node_of(given(p)));
}

void api::cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* p) {
  change(node, node_of(given(p)));
}

void api::cuGraphExecKernelNodeSetParams(CUgraphExec in, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* p) {
  change(in, node, node_of(given(p)));
}

void api::cudaGraphExecKernelNodeSetParams(cudaGraphExec_t in, cudaGraphNode_t node,
                                           const cudaKernelNodeParams* p) {
  change(in, node, node_of(given(p)));
}

void api::cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* p) {
  result(p) = {};
  launch_shape shape{};
  std::vector<std::byte> packed(most_argument_bytes);
  server::describe_kernel_node(node, &p->func, &shape, packed.data(), most_argument_bytes);
  set_shape(*p, shape);
  const std::shared_ptr<const function> called = find_function(p->func);
  const locked<std::map<CUgraphNode, kept_arguments>> all;
  kept_arguments& kept = (*all)[node];
  kept.packed.assign(packed.data(), packed.data() + packed_size(called->layout));
  kept.pointers.clear();
  for (const kernel_parameter& each : called->layout) kept.pointers.push_back(&kept.packed[each.offset]);
  p->kernelParams = kept.pointers.data();
}

void api::cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* p) {
  CUDA_KERNEL_NODE_PARAMS found;
  api::cuGraphKernelNodeGetParams(node, &found);
  const kernel* const source = find_function(found.func)->source;
  const void* const handle = source == nullptr                  ? found.func
                             : source->host_function == nullptr ? source
                                                                : source->host_function;
  result(p) = {const_cast<void*>(handle),
               {found.gridDimX, found.gridDimY, found.gridDimZ},
               {found.blockDimX, found.blockDimY, found.blockDimZ},
               found.sharedMemBytes,
               found.kernelParams,
               nullptr};
}

void api::cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               const CUDA_MEMCPY3D* p, CUcontext user) {
  add(node, graph, after, count, node_of(order_of(p), user));
}

void api::cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* p) {
  change(node, node_of(order_of(p)));
}

void api::cuGraphExecMemcpyNodeSetParams(CUgraphExec in, CUgraphNode node, const CUDA_MEMCPY3D* p,
                                         CUcontext user) {
  change(in, node, node_of(order_of(p), user));
}

void api::cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                 size_t count, const cudaMemcpy3DParms* p) {
  add(node, graph, after, count, node_of(order_of(p)));
}

void api::cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* p) {
  change(node, node_of(order_of(p)));
}

void api::cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t in, cudaGraphNode_t node,
                                           const cudaMemcpy3DParms* p) {
  change(in, node, node_of(order_of(p)));
}

void api::cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, void* to, const void* from, size_t size,
                                   cudaMemcpyKind kind) {
  add(node, graph, after, count, linear_copy(to, from, size, kind));
}

void api::cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t size,
                                         cudaMemcpyKind kind) {
  change(node, linear_copy(to, from, size, kind));
}

void api::cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t in, cudaGraphNode_t node, void* to,
                                             const void* from, size_t size, cudaMemcpyKind kind) {
  change(in, node, linear_copy(to, from, size, kind));
}

void api::cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                         const cudaGraphNode_t* after, size_t count, const void* symbol,
                                         const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  add(node, graph, after, count, node_of(to_symbol(symbol, from, size, offset, kind)));
}

void api::cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* after, size_t count, void* to,
                                           const void* symbol, size_t size, size_t offset,
                                           cudaMemcpyKind kind) {
  add(node, graph, after, count, node_of(from_symbol(to, symbol, size, offset, kind)));
}

void api::cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               const CUDA_MEMSET_NODE_PARAMS* p, CUcontext user) {
  add(node, graph, after, count, node_of(given(p), user));
}

void api::cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* p) {
  change(node, node_of(given(p)));
}

void api::cuGraphExecMemsetNodeSetParams(CUgraphExec in, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* p,
                                         CUcontext user) {
  change(in, node, node_of(given(p), user));
}

void api::cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             const CUDA_HOST_NODE_PARAMS* p) {
  add(node, graph, after, count, node_of(given(p)));
}

void api::cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* p) {
  change(node, node_of(given(p)));
}

void api::cuGraphExecHostNodeSetParams(CUgraphExec in, CUgraphNode node, const CUDA_HOST_NODE_PARAMS* p) {
  change(in, node, node_of(given(p)));
}

void api::cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 CUDA_MEM_ALLOC_NODE_PARAMS* p) {
  result(p).dptr = add(node, graph, after, count, node_of(given(p))).allocated;
}

}  // namespace yoke::remote

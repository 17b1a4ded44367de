// Whole graphs.
#include <algorithm>
#include <fstream>

#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/streams.hpp"

namespace yoke::remote {

void api::cuGraphInstantiateWithParams(CUgraphExec* made, CUgraph graph,
                                       CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  CUDA_GRAPH_INSTANTIATE_PARAMS sent = result(parameters);
  const std::shared_ptr<stream> in = find_stream(sent.hUploadStream);
  sent.hUploadStream = in->handle();
  const int status = status_of([&] { server::cuGraphInstantiateWithParams(made, graph, &sent); });
  parameters->hErrNode_out = sent.hErrNode_out;
  parameters->result_out = sent.result_out;
  check(status);
  if ((sent.flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) in->note_work();
}

void api::cuGraphLaunch(CUgraphExec graph, CUstream where) {
  const std::shared_ptr<stream> in = find_stream(where);
  in->host().pinned.push(true);
  server::cuGraphLaunch(graph, where);
  raise_to(in->owner.last_indirect, in->last);
}

void api::cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned flags) {
  constexpr std::size_t room = std::size_t{256} << 20;  // Only what is written takes memory.
  require(path != nullptr);
  const auto text = std::make_unique_for_overwrite<char[]>(room);
  std::uint64_t size = 0;
  server::draw_graph(graph, flags, {text.get(), room}, &size);
  std::ofstream file(path);
  require(file.write(text.get(), static_cast<std::streamsize>(std::min(size, room))).flush().good(),
          CUDA_ERROR_OPERATING_SYSTEM);
}

void api::cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                           unsigned initial, unsigned flags) {
  static_assert(sizeof *handle == sizeof(CUgraphConditionalHandle));
  api::cuGraphConditionalHandleCreate(reinterpret_cast<CUgraphConditionalHandle*>(handle), graph,
                                      current_context().handle(), initial, flags);
}

void api::cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID name,
                                        const CUkernelNodeAttrValue* value) {
  CUlaunchAttributeValue any{};
  if (name == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE || event_in(name, any) != nullptr)
    refuse("a remote graph's node cannot have this attribute");
  server::cuGraphKernelNodeSetAttribute(node, name, value);
}

}  // namespace yoke::remote

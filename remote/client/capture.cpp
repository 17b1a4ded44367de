#include "client/capture.hpp"

#include <map>
#include <set>

#include "api/lasting.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/per_thread.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

/// The streams on which a capture began.
struct origins : std::set<const stream*> {};
std::atomic<bool> capturing{false};

/// The other modes tie a capture to a thread, and the server's threads are not the program's.
constexpr CUstreamCaptureMode server_mode = CU_STREAM_CAPTURE_MODE_RELAXED;

void began(CUstream handle) {
  const stream* const origin = find_stream(handle).get();
  const locked<origins> all;
  all->insert(origin);
  capturing = true;
}

/// What `cuStreamGetCaptureInfo` points to.
struct capture_edges {
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> edges;
};
struct edges_by_stream : std::map<const stream*, capture_edges> {};

}  // namespace

bool any_capture() { return capturing.load(std::memory_order_relaxed); }

bool is_capturing(stream& asked) {
  if (!any_capture() || asked.is_legacy()) return false;
  if (locked<origins>()->contains(&asked)) return true;
  CUstreamCaptureStatus status{};
  server::cuStreamIsCapturing(asked.handle(), &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void forget_capture(const stream& of) {
  locked<edges_by_stream>()->erase(&of);
  const locked<origins> all;
  all->erase(&of);
  capturing = !all->empty();
}

void api::cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  require(mode <= server_mode);
  server::cuStreamBeginCapture(handle, server_mode);
  began(handle);
}

void api::cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph, const CUgraphNode* after,
                                      const CUgraphEdgeData* edges, std::size_t count,
                                      CUstreamCaptureMode mode) {
  require(mode <= server_mode);
  server::cuStreamBeginCaptureToGraph(handle, graph, after, edges, count, server_mode);
  began(handle);
}

void api::cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  set_if_wanted(graph, nullptr);
  const int status = status_of([&] { server::cuStreamEndCapture(handle, graph); });
  forget_capture(*find_stream(handle));
  check(status);
}

void api::cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  find_stream(handle);
  result(status) = CU_STREAM_CAPTURE_STATUS_NONE;
  if (any_capture()) server::cuStreamIsCapturing(handle, status);
}

void api::cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                 CUgraph* graph, const CUgraphNode** nodes, const CUgraphEdgeData** edges,
                                 std::size_t* count) {
  const stream* const asked = find_stream(handle).get();
  result(status) = CU_STREAM_CAPTURE_STATUS_NONE;
  if (!any_capture()) return;

  cuuint64_t its_id = 0;
  CUgraph its_graph = nullptr;
  capture_edges found;
  std::size_t needed = 16;
  do {
    found.nodes.resize(needed);
    found.edges.resize(needed);
    server::describe_capture(handle, status, &its_id, &its_graph, found.nodes.data(), found.edges.data(),
                             &needed);
  } while (needed > found.nodes.size());
  if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;

  const locked<edges_by_stream> all;
  const capture_edges& kept = (*all)[asked] = std::move(found);
  set_if_wanted(id, its_id);
  set_if_wanted(graph, its_graph);
  set_if_wanted(nodes, kept.nodes.data());
  set_if_wanted(edges, kept.edges.data());
  set_if_wanted(count, needed);
}

void api::cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(result(mode), per_thread<CUstreamCaptureMode>());
}

}  // namespace yoke::remote

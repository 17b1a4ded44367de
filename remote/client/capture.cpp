#include "client/capture.hpp"

#include <map>
#include <optional>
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
  doubt_captures();
}

struct capture_state {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  std::optional<cuuint64_t> id;
  std::uint64_t as_of = 0;
};
struct states : std::map<const stream*, capture_state> {};
std::atomic<std::uint64_t> doubts{1};

capture_state state_of(const stream& asked) {
  if (!any_capture()) return {};
  capture_state found = (*locked<states>())[&asked];
  if (found.as_of == doubts) return found;
  found = {{}, std::nullopt, doubts};
  server::cuStreamIsCapturing(asked.handle(), &found.status);
  return (*locked<states>())[&asked] = found;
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
  return !asked.is_legacy() && state_of(asked).status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void doubt_captures() { ++doubts; }

void forget_capture(const stream& of) {
  doubt_captures();
  locked<states>()->erase(&of);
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
  result(status) = state_of(*find_stream(handle)).status;
}

void api::cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                 CUgraph* graph, const CUgraphNode** nodes, const CUgraphEdgeData** edges,
                                 std::size_t* count) {
  const stream* const asked = find_stream(handle).get();
  const capture_state known = state_of(*asked);
  result(status) = known.status;
  if (known.status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
  if (known.id && graph == nullptr && nodes == nullptr && edges == nullptr && count == nullptr)
    return set_if_wanted(id, *known.id);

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

  (*locked<states>())[asked] = {*status, its_id, known.as_of};
  set_if_wanted(id, its_id);
  const locked<edges_by_stream> all;
  const capture_edges& kept = (*all)[asked] = std::move(found);
  set_if_wanted(graph, its_graph);
  set_if_wanted(nodes, kept.nodes.data());
  set_if_wanted(edges, kept.edges.data());
  set_if_wanted(count, needed);
}

void api::cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(result(mode), per_thread<CUstreamCaptureMode>());
}

}  // namespace yoke::remote

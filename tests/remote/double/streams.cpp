// Streams, events and captured graphs.
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "gpu.hpp"

namespace {

using moment = std::chrono::steady_clock::time_point;

/// The point in a stream after so many steps.
struct mark {
  CUstream stream = nullptr;
  std::size_t steps = 0;
};

struct step {
  std::vector<mark> after;
  std::function<void()> run;
  bool despite_errors = false;
};

}  // namespace

// Streams are never deleted, so that marks stay valid.
struct CUstream_st {
  int device;
  bool blocking;
  std::deque<step> queue = {};
  std::size_t queued = 0, done = 0;
  int priority = 0;
  bool has_thread = false;
  CUgraph capture = nullptr;
};

struct CUevent_st {
  bool timed;
  mark place = {};
  std::shared_ptr<moment> time = nullptr;
  CUgraph capture = nullptr;
};

namespace test_double {
namespace {

// Never destroyed, since streams may still run while the process exits.
auto& guard = *new std::mutex;
auto& progress = *new std::condition_variable;
auto& streams = *new std::vector<CUstream>;

using held = std::unique_lock<std::mutex>;

bool reached(mark place) { return place.stream == nullptr || place.stream->done >= place.steps; }
mark end_of(CUstream stream) { return {stream, stream->queued}; }

CUstream make_stream(int device, bool blocking) {
  return streams.emplace_back(new CUstream_st{device, blocking});
}

CUstream legacy(int device) {
  static CUstream all[most_devices] = {make_stream(0, true), make_stream(1, true)};
  return all[device];
}

CUstream resolve(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return legacy(current_device());
  if (handle != CU_STREAM_PER_THREAD) return handle;
  thread_local CUstream own[most_devices] = {make_stream(0, true), make_stream(1, true)};
  return own[current_device()];
}

/// The legacy stream and the device's other blocking streams wait for each other.
std::vector<mark> implied_waits(CUstream stream) {
  std::vector<mark> marks;
  CUstream shared = legacy(stream->device);
  for (CUstream other : streams) {
    const bool tied = stream->blocking && other->blocking && other->device == stream->device &&
                      (stream == shared) != (other == shared);
    if (tied && !reached(end_of(other))) marks.push_back(end_of(other));
  }
  return marks;
}

void drain(CUstream stream) {
  held lock(guard);
  while (progress.wait_for(lock, std::chrono::seconds(1), [&] { return !stream->queue.empty(); })) {
    const step next = std::move(stream->queue.front());
    stream->queue.pop_front();
    progress.wait(lock, [&] { return std::ranges::all_of(next.after, reached); });
    lock.unlock();
    if (next.run && (next.despite_errors || sticky_error == CUDA_SUCCESS)) next.run();
    lock.lock();
    ++stream->done;
    progress.notify_all();
  }
  stream->has_thread = false;
}

void push(CUstream stream, std::function<void()> run, mark after = {}) {
  stream->queue.push_back({implied_waits(stream), std::move(run)});
  stream->queue.back().after.push_back(after);
  ++stream->queued;
  if (!std::exchange(stream->has_thread, true)) std::thread(drain, stream).detach();
  progress.notify_all();
}

CUresult wait_for(held& lock, const std::vector<mark>& marks) {
  progress.wait(lock, [&] { return std::ranges::all_of(marks, reached); });
  flush_kernel_output();
  return sticky_error;
}

/// What a wait for the stream waits for.
std::vector<mark> pending(CUstream stream) {
  auto marks = stream == legacy(stream->device) ? implied_waits(stream) : std::vector<mark>{};
  marks.push_back(end_of(stream));
  return marks;
}

CUresult query(const std::vector<mark>& marks) {
  return std::ranges::all_of(marks, reached) ? sticky_error.load() : CUDA_ERROR_NOT_READY;
}

}  // namespace

CUresult enqueue(CUstream handle, std::function<void()> step) {
  TRY(ready());
  const held lock(guard);
  CUstream stream = resolve(handle);
  const auto ties_up_legacy = [&](CUstream other) {
    return other->capture != nullptr && other->blocking && stream == legacy(other->device);
  };
  if (std::ranges::any_of(streams, ties_up_legacy)) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  if (stream->capture != nullptr) {
    stream->capture->steps.push_back(std::move(step));
  } else {
    push(stream, std::move(step));
  }
  return CUDA_SUCCESS;
}

extern "C" {

CUresult cuCtxSynchronize() {
  TRY(ready());
  held lock(guard);
  std::vector<mark> marks;
  for (CUstream stream : streams) {
    if (stream->device != current_device()) continue;
    if (stream->capture != nullptr) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    marks.push_back(end_of(stream));
  }
  return wait_for(lock, marks);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  TRY(ready());
  const held lock(guard);
  CUstream made = make_stream(current_device(), (flags & CU_STREAM_NON_BLOCKING) == 0);
  made->priority = priority;
  return answer(stream, made);
}

CUresult cuStreamGetPriority(CUstream handle, int* priority) {
  TRY(ready());
  const held lock(guard);
  return answer(priority, resolve(handle)->priority);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}
CUresult cuStreamDestroy(CUstream stream) { return stream != nullptr ? ready() : CUDA_ERROR_INVALID_HANDLE; }

CUresult cuStreamSynchronize(CUstream handle) {
  TRY(ready());
  held lock(guard);
  CUstream stream = resolve(handle);
  return stream->capture != nullptr ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : wait_for(lock, pending(stream));
}

CUresult cuStreamQuery(CUstream handle) {
  TRY(ready());
  const held lock(guard);
  CUstream stream = resolve(handle);
  return stream->capture != nullptr ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : query(pending(stream));
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned) {
  TRY(present(event));
  TRY(ready());
  const held lock(guard);
  CUstream stream = resolve(handle);
  if (event->capture != nullptr) {
    stream->capture = event->capture;
  } else {
    push(stream, nullptr, event->place);
  }
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return enqueue(stream, [=] { function(data); });
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void* data, unsigned) {
  TRY(ready());
  const held lock(guard);
  CUstream stream = resolve(handle);
  if (stream->capture != nullptr) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  push(stream, [=] { callback(handle, sticky_error, data); });
  stream->queue.back().despite_errors = true;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  TRY(ready());
  return answer(event, new CUevent_st{(flags & CU_EVENT_DISABLE_TIMING) == 0});
}

CUresult cuEventDestroy(CUevent event) {
  TRY(present(event));
  TRY(sticky_error.load());
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream handle, unsigned) {
  TRY(present(event));
  TRY(ready());
  const held lock(guard);
  CUstream stream = resolve(handle);
  event->capture = stream->capture;
  if (stream->capture != nullptr) return CUDA_SUCCESS;
  event->time = std::make_shared<moment>();
  push(stream, [time = event->time] { *time = std::chrono::steady_clock::now(); });
  event->place = end_of(stream);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

CUresult cuEventQuery(CUevent event) {
  TRY(present(event));
  const held lock(guard);
  return event->capture != nullptr ? CUDA_ERROR_CAPTURED_EVENT : query({event->place});
}

CUresult cuEventSynchronize(CUevent event) {
  TRY(present(event));
  held lock(guard);
  return event->capture != nullptr ? CUDA_ERROR_CAPTURED_EVENT : wait_for(lock, {event->place});
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  TRY(present(start, end));
  const held lock(guard);
  if (!start->timed || !end->timed || !start->time || !end->time) return CUDA_ERROR_INVALID_HANDLE;
  TRY(query({start->place, end->place}));
  return answer(milliseconds, std::chrono::duration<float, std::milli>(*end->time - *start->time).count());
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode) {
  TRY(ready());
  const held lock(guard);
  CUstream stream = resolve(handle);
  if (stream == legacy(stream->device)) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (stream->capture != nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  return answer(&stream->capture, new CUgraph_st);
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  TRY(ready());
  const held lock(guard);
  CUgraph captured = resolve(handle)->capture;
  if (captured == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  for (CUstream stream : streams) {
    if (stream->capture == captured) stream->capture = nullptr;
  }
  return answer(graph, captured);
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* state) {
  TRY(ready());
  const held lock(guard);
  return answer(state, resolve(handle)->capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                           : CU_STREAM_CAPTURE_STATUS_NONE);
}

// A graph runs its steps in the order of their capture, and an executable graph is a copy of one.
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  TRY(present(graph));
  return nodes == nullptr ? answer(count, graph->steps.size()) : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  TRY(present(graph));
  return answer(executable, reinterpret_cast<CUgraphExec>(new CUgraph_st(*graph)));
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  TRY(present(executable));
  for (const auto& step : reinterpret_cast<CUgraph>(executable)->steps) TRY(enqueue(stream, step));
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  TRY(present(graph));
  // Events may still name it.
  graph->steps = {};
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return cuGraphDestroy(reinterpret_cast<CUgraph>(executable));
}

}  // extern "C"
}  // namespace test_double

#include "client/streams.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "api/lasting.hpp"
#include "client/capture.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/events.hpp"
#include "client/forward.hpp"
#include "client/per_thread.hpp"

namespace yoke::remote {
namespace {

struct registry {
  std::unordered_map<CUstream, std::shared_ptr<stream>> made;
  std::unordered_map<const context*, std::shared_ptr<stream>> legacy;
};

std::shared_ptr<stream> create(context& in, unsigned flags, int priority) {
  const aimed at(in);
  const insisting unusual(flags > CU_STREAM_NON_BLOCKING);
  auto made = std::make_shared<stream>(in, in.gpu.host.new_handle(), flags);
  CUstream handle = made->handle();
  server::cuStreamCreateWithPriority(&handle, flags, priority);
  return locked<registry>()->made[handle] = made;
}

/// The server's threads are not the program's, so a thread's default stream is an ordinary one there.
struct thread_streams {
  thread_streams() = default;
  thread_streams(const thread_streams&) = delete;
  thread_streams& operator=(const thread_streams&) = delete;
  ~thread_streams() {
    for (const auto& [id, each] : by_context)
      enter(0, false, [&, gone = each] { api::cuStreamDestroy(gone->handle()); });
  }

  std::map<std::uint64_t, std::shared_ptr<stream>> by_context;
};

/// Whether any stream of the context passes `test`.
template <class F>
bool any_stream(context& of, F test) {
  if (test(*find_stream(CU_STREAM_LEGACY, &of))) return true;
  const locked<registry> all;
  return std::ranges::any_of(
      all->made, [&](const auto& each) { return &each.second->owner == &of && test(*each.second); });
}

bool has_work(const stream& asked) { return !asked.has_done(asked.last); }

/// The legacy stream waits for the other blocking streams.
template <class F>
bool waits_for(stream& waited, F is_busy) {
  if (is_busy(waited)) return true;
  return waited.is_legacy() &&
         (!waited.has_done(waited.owner.last_orphan) || any_stream(waited.owner, [&](const stream& other) {
           return other.flags == CU_STREAM_DEFAULT && is_busy(other);
         }));
}

void ask_about(stream& asked, void (*question)(CUstream)) {
  check(asked.host().calls.failure());
  if (!any_capture() && !waits_for(asked, has_work)) return;
  const std::uint64_t queued = asked.owner.queued;
  const aimed at(asked.owner);
  question(asked.handle());
  raise_to(asked.done, queued);
}

}  // namespace

void stream::note_work(bool lasting) {
  const std::uint64_t work = ++owner.queued;
  raise_to(last, work);
  if (lasting) raise_to(last_lasting, work);
}

std::shared_ptr<stream> find_stream(CUstream handle, context* in) {
  if (handle == nullptr) handle = entered().per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
    servers();
    const locked<registry> all;
    const auto found = all->made.find(handle);
    require(found != all->made.end(), CUDA_ERROR_INVALID_HANDLE);
    return found->second;
  }
  context& owner = in != nullptr ? *in : current_context();
  if (handle == CU_STREAM_PER_THREAD) {
    std::shared_ptr<stream>& mine = per_thread<thread_streams>().by_context[owner.id()];
    return mine ? mine : mine = create(owner, CU_STREAM_DEFAULT, 0);
  }
  const locked<registry> all;
  std::shared_ptr<stream>& legacy = all->legacy[&owner];
  return legacy ? legacy : legacy = std::make_shared<stream>(owner, number_of(handle), CU_STREAM_DEFAULT);
}

void synchronize(stream& waited) { ask_about(waited, server::cuStreamSynchronize); }

bool is_idle(context& asked) { return asked.last_orphan <= asked.done && !any_stream(asked, has_work); }

void synchronize(context& waited) {
  check(waited.gpu.host.calls.failure());
  if (!any_capture() && is_idle(waited)) return;
  const std::uint64_t queued = waited.queued;
  const aimed at(waited);
  const insisting really;
  server::cuCtxSynchronize();
  raise_to(waited.done, queued);
}

void synchronize(const gpu_server& waited) {
  for (context* each : contexts_on(waited)) synchronize(*each);
}

void drain(stream& waited) {
  const auto has_lasting_work = [](const stream& asked) { return !asked.has_done(asked.last_lasting); };
  if (waits_for(waited, has_lasting_work)) synchronize(waited);
  if (waited.is_legacy() || waited.flags != CU_STREAM_DEFAULT) return;
  const std::shared_ptr<stream> legacy = find_stream(CU_STREAM_LEGACY, &waited.owner);
  if (has_lasting_work(*legacy)) synchronize(*legacy);
}

bool may_wait_later(const gpu_server& host) {
  return cuda_threads() <= 1 && host.callbacks == 0 && !host.pinned.expects_results();
}

void synchronize_in_order(context& waited) {
  if (!may_wait_later(waited.gpu.host)) return synchronize(waited);
  check(waited.gpu.host.calls.failure());
  const aimed at(waited);
  if (!is_idle(waited)) server::cuCtxSynchronize();
}

void forget_streams_of(const context& closed) {
  forget_events_of(closed);
  std::erase_if(locked<registry>()->made, [&](const auto& each) { return &each.second->owner == &closed; });
}

void api::cuStreamCreateWithPriority(CUstream* handle, unsigned flags, int priority) {
  require(handle != nullptr);
  *handle = create(current_context(), flags, priority)->handle();
}

void api::cuStreamDestroy(CUstream handle) {
  require(number_of(handle) > number_of(CU_STREAM_PER_THREAD), CUDA_ERROR_INVALID_HANDLE);
  const std::shared_ptr<stream> doomed = find_stream(handle);
  server::cuStreamDestroy(handle);
  if (has_work(*doomed)) raise_to(doomed->owner.last_orphan, doomed->last);
  locked<registry>()->made.erase(handle);
  forget_capture(*doomed);
}

void api::cuStreamSynchronize(CUstream handle) { synchronize(*find_stream(handle)); }

void api::cuStreamQuery(CUstream handle) { ask_about(*find_stream(handle), server::cuStreamQuery); }

void api::cuStreamGetFlags(CUstream handle, unsigned* flags) { result(flags) = find_stream(handle)->flags; }

void api::cuStreamGetDevice(CUstream handle, CUdevice* gpu) {
  result(gpu) = find_stream(handle)->owner.gpu.number;
}

void api::cuStreamGetCtx(CUstream handle, CUcontext* owner) {
  result(owner) = find_stream(handle)->owner.handle();
}

}  // namespace yoke::remote

#include "client/events.hpp"

#include <unordered_map>

#include "api/lasting.hpp"
#include "client/capture.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

struct event {
  context* owner;
  std::shared_ptr<stream> recorded_in;
  std::uint64_t work = 0;
  bool captured = false;
};

struct registry : std::unordered_map<CUevent, event> {};

event find_event(CUevent handle) {
  servers();
  const locked<registry> all;
  const auto found = all->find(handle);
  require(found != all->end(), CUDA_ERROR_INVALID_HANDLE);
  return found->second;
}

bool is_known_done(const event& asked) {
  if (asked.captured) return false;
  if (asked.owner->last_indirect > asked.owner->done) return is_idle(*asked.owner);
  return !asked.recorded_in || asked.recorded_in->has_done(asked.work);
}

void ask_about(CUevent handle, void (*question)(CUevent)) {
  const event asked = find_event(handle);
  check(asked.owner->gpu.host.calls.failure());
  if (is_known_done(asked)) return;
  const bool recorded_last = asked.owner->last_indirect <= asked.owner->done && !asked.captured;
  const aimed at(*asked.owner);
  question(handle);
  if (asked.recorded_in && recorded_last) raise_to(asked.recorded_in->done, asked.work);
}

}  // namespace

void forget_events_of(const context& closed) {
  std::erase_if(*locked<registry>(), [&](const auto& each) { return each.second.owner == &closed; });
}

void api::cuEventCreate(CUevent* handle, unsigned flags) {
  context& owner = current_context();
  require(flags < 2 * CU_EVENT_INTERPROCESS);
  const insisting unusual(flags >= CU_EVENT_INTERPROCESS);
  result(handle) = std::bit_cast<CUevent>(owner.gpu.host.new_handle());
  server::cuEventCreate(handle, flags);
  locked<registry>()->emplace(*handle, event{&owner, nullptr});
}

void api::cuEventDestroy(CUevent handle) {
  const aimed at(*find_event(handle).owner);
  server::cuEventDestroy(handle);
  locked<registry>()->erase(handle);
}

void api::cuEventRecordWithFlags(CUevent handle, CUstream where, unsigned flags) {
  const std::shared_ptr<stream> in = find_stream(where);
  require(find_event(handle).owner == &in->owner, CUDA_ERROR_INVALID_HANDLE);
  const insisting unusual(flags != 0);
  server::cuEventRecordWithFlags(handle, where, flags);
  in->note_work();
  const event recorded{&in->owner, in, in->last, is_capturing(*in) && flags == 0};
  (*locked<registry>())[handle] = recorded;
}

void api::cuEventSynchronize(CUevent handle) { ask_about(handle, server::cuEventSynchronize); }

void api::cuEventQuery(CUevent handle) { ask_about(handle, server::cuEventQuery); }

void api::cuStreamWaitEvent(CUstream where, CUevent handle, unsigned flags) {
  const event awaited = find_event(handle);
  // One server cannot wait for another.
  if (&awaited.owner->gpu.host != &find_stream(where)->host()) return api::cuEventSynchronize(handle);
  const insisting unusual(flags != 0 || awaited.captured);
  server::cuStreamWaitEvent(where, handle, flags);
  doubt_captures();
}

}  // namespace yoke::remote

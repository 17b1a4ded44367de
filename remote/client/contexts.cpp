#include "client/contexts.hpp"

#include <map>

#include "api/lasting.hpp"
#include "client/code.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/memory.hpp"
#include "client/per_thread.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

struct registry {
  struct primary_state {
    context* made = nullptr;
    int retained = 0;
    bool by_runtime = false;
  };

  context& add(device& on, bool primary) {
    auto made = std::make_unique<context>(on, primary);
    return *all.emplace(made->handle(), std::move(made)).first->second;
  }

  primary_state& primary_of(device& of) {
    primary_state& state = primaries[&of];
    if (state.made == nullptr) state.made = &add(of, true);
    return state;
  }

  std::map<CUcontext, std::unique_ptr<context>> all;
  std::map<const device*, primary_state> primaries;
};

/// Held while a context opens.
struct opening {};

struct context_stack : std::vector<context*> {};

context* top() {
  const context_stack& stack = per_thread<context_stack>();
  return stack.empty() ? nullptr : stack.back();
}

void set_top(context* next) {
  auto& stack = per_thread<context_stack>();
  if (!stack.empty()) stack.pop_back();
  if (next != nullptr) stack.push_back(next);
}

device& runtime_device() { return top() == nullptr ? device_at(0) : top()->gpu; }

void open(context& closed) {
  const locked<opening> one_at_a_time;
  if (closed.open_as != 0) return;
  CUcontext made = nullptr;
  const aimed at(closed.gpu.host);
  server::open_context(closed.gpu.number, closed.primary ? 1 : 0, closed.flags, &made);
  closed.open_as = number_of(made);
}

void close(context& opened) {
  if (opened.open_as == 0) return;
  // Its output and its downloads come first. A fault must not keep it from closing.
  status_of([&] { synchronize(opened); });
  const aimed at(opened.gpu.host);
  status_of([&] { free_memory_of(opened); });
  forget_code_in(opened);
  forget_streams_of(opened);
  const int status = status_of([&] { server::close_context(opened.handle()); });
  opened.open_as = 0;
  opened.done = opened.queued.load();
  if (opened.gpu.host.calls.failure() == 0) check(status);
}

}  // namespace

std::uint64_t context::id() {
  if (open_as == 0) {
    require(primary, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    open(*this);
  }
  return open_as;
}

context& find_context(CUcontext handle) {
  const locked<registry> known;
  const auto found = known->all.find(handle);
  require(found != known->all.end(), CUDA_ERROR_INVALID_CONTEXT);
  return *found->second;
}

context& primary_context(device& of) {
  context* made = nullptr;
  {
    const locked<registry> known;
    registry::primary_state& state = known->primary_of(of);
    state.by_runtime = true;
    made = state.made;
  }
  made->id();
  return *made;
}

context* current_context_if_any() {
  if (context* const aim = aimed::at_context()) return aim;
  devices();
  if (top() == nullptr && entered_runtime()) set_top(&primary_context(device_at(0)));
  return top();
}

context* context_in_use() { return top(); }

context& current_context() {
  context* const current = current_context_if_any();
  require(current != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return *current;
}

context& context_or_current(CUcontext handle) {
  return handle == nullptr ? current_context() : find_context(handle);
}

std::vector<context*> contexts_on(const gpu_server& host) {
  std::vector<context*> found;
  const locked<registry> known;
  for (const auto& [handle, each] : known->all) {
    if (&each->gpu.host == &host && each->open_as != 0) found.push_back(each.get());
  }
  return found;
}

void api::cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice of) {
  device& gpu = device_at(of);
  context& primary = *locked<registry>()->primary_of(gpu).made;
  primary.id();
  result(handle) = primary.handle();
  ++locked<registry>()->primary_of(gpu).retained;
}

void api::cuDevicePrimaryCtxRelease(CUdevice of) {
  device& gpu = device_at(of);
  context* unused = nullptr;
  {
    const locked<registry> known;
    registry::primary_state& state = known->primary_of(gpu);
    require(state.retained > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--state.retained == 0 && !state.by_runtime) unused = state.made;
  }
  if (unused != nullptr) close(*unused);
}

void api::cuDevicePrimaryCtxReset(CUdevice of) {
  device& gpu = device_at(of);
  context& primary = *locked<registry>()->primary_of(gpu).made;
  close(primary);
}

void api::cuDevicePrimaryCtxSetFlags(CUdevice of, unsigned flags) {
  server::cuDevicePrimaryCtxSetFlags(of, flags & ~CU_CTX_MAP_HOST);
  device& gpu = device_at(of);
  locked<registry>()->primary_of(gpu).made->flags = flags & ~CU_CTX_MAP_HOST;
}

void api::cuDevicePrimaryCtxGetState(CUdevice of, unsigned* flags, int* active) {
  device& gpu = device_at(of);
  const context& primary = *locked<registry>()->primary_of(gpu).made;
  result(flags) = primary.flags;
  result(active) = primary.open_as != 0 ? 1 : 0;
}

void api::cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice on) {
  device& gpu = device_at(on);
  context& made = locked<registry>()->add(gpu, false);
  made.flags = flags;
  result(handle) = made.handle();
  open(made);
  per_thread<context_stack>().push_back(&made);
}

void api::cuCtxCreate(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice on) {
  if (parameters != nullptr && (parameters->numExecAffinityParams != 0 || parameters->cigParams != nullptr))
    refuse("a remote context cannot have an affinity or share with graphics");
  api::cuCtxCreate_v2(handle, flags, on);
}

void api::cuCtxDestroy(CUcontext handle) {
  context& doomed = find_context(handle);
  require(!doomed.primary && doomed.open_as != 0, CUDA_ERROR_INVALID_CONTEXT);
  close(doomed);
  if (top() == &doomed) set_top(nullptr);
}

void api::cuCtxPushCurrent(CUcontext handle) { per_thread<context_stack>().push_back(&find_context(handle)); }

void api::cuCtxPopCurrent(CUcontext* handle) {
  require(top() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  set_if_wanted(handle, top()->handle());
  set_top(nullptr);
}

void api::cuCtxSetCurrent(CUcontext handle) { set_top(handle == nullptr ? nullptr : &find_context(handle)); }

void api::cuCtxGetCurrent(CUcontext* handle) {
  result(handle) = top() == nullptr ? nullptr : top()->handle();
}

void api::cuCtxGetDevice_v2(CUdevice* gpu, CUcontext of) { result(gpu) = context_or_current(of).gpu.number; }

void api::cuCtxGetId(CUcontext of, unsigned long long* id) {
  require((result(id) = context_or_current(of).open_as) != 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

void api::cuCtxGetFlags(unsigned* flags) { result(flags) = current_context().flags; }

void api::cuCtxSynchronize() { synchronize(current_context()); }

void api::cuCtxSynchronize_v2(CUcontext handle) { synchronize(context_or_current(handle)); }

void api::cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  const device& mine = current_context().gpu;
  const device& theirs = find_context(peer).gpu;
  require(&mine.host == &theirs.host, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  server::cuCtxEnablePeerAccess(peer, flags);
  server::share_with_peer(theirs.number, mine.number);
}

void api::cudaSetDevice(int number) { set_top(&primary_context(device_at(number))); }

void api::cudaGetDevice(int* number) { result(number) = runtime_device().number; }

void api::cudaInitDevice(int number, unsigned device_flags, unsigned flags) {
  if ((flags & cudaInitDeviceFlagsAreValid) != 0) api::cuDevicePrimaryCtxSetFlags(number, device_flags);
  primary_context(device_at(number));
}

void api::cudaSetDeviceFlags(unsigned flags) {
  api::cuDevicePrimaryCtxSetFlags(runtime_device().number, flags);
}

void api::cudaGetDeviceFlags(unsigned* flags) {
  int active = 0;
  api::cuDevicePrimaryCtxGetState(runtime_device().number, flags, &active);
  *flags = (top() == nullptr ? *flags : top()->flags.load()) | cudaDeviceMapHost;
}

void api::cudaDeviceReset() { api::cuDevicePrimaryCtxReset(runtime_device().number); }

void api::cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  api::cuCtxEnablePeerAccess(primary_context(device_at(peer)).handle(), flags);
}

void api::cudaDeviceDisablePeerAccess(int peer) {
  api::cuCtxDisablePeerAccess(primary_context(device_at(peer)).handle());
}

}  // namespace yoke::remote

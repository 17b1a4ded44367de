#include "wire/ucx_pipe.hpp"

#ifdef YOKE_HAS_UCX
#include <dlfcn.h>
#include <ucp/api/ucp.h>

#include <future>
#include <map>
#include <mutex>

#include "wire/link.hpp"

/// UCX's function `name`.
#define YOKE_UCX(name)                                                                    \
  [] {                                                                                    \
    static const auto function = reinterpret_cast<decltype(&::name)>(find_in_ucx(#name)); \
    return function;                                                                      \
  }()

namespace yoke::remote {
namespace {

void* find_in_ucx(const char* name) {
  void* library = dlopen("libucp.so.0", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw connection_error("UCX is not installed (libucp.so.0)");
  void* found = dlsym(library, name);
  if (found == nullptr) throw connection_error(std::string("this UCX is too old: it lacks ") + name);
  return found;
}

void require(ucs_status_t status) {
  if (status != UCS_OK) throw connection_error(YOKE_UCX(ucs_status_string)(status));
}

ucp_context_h make_context(const std::string& interface) {
  ucp_config_t* read = nullptr;
  require(YOKE_UCX(ucp_config_read)(nullptr, nullptr, &read));
  const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config(read, YOKE_UCX(ucp_config_release));
  const auto set = [&](const char* name, const char* value) {
    require(YOKE_UCX(ucp_config_modify)(read, name, value));
  };
  // Only what was named. The other kinds of shared memory would need to look into a worker, which is
  // forbidden.
  const bool shared = interface == shared_memory_interface;
  set("TLS", shared ? "sysv" : "ib,tcp");
  set("NET_DEVICES", shared ? "" : interface.c_str());
  set("WARN_INVALID_CONFIG", "n");
  // Or a first message would be announced on a local socket, which a worker may not reach.
  set("ADAPTIVE_PROGRESS", "n");

  ucp_params_t wanted{};
  wanted.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED;
  wanted.features = UCP_FEATURE_TAG;
  wanted.mt_workers_shared = 1;
  ucp_context_h made = nullptr;
  const ucs_status_t status = YOKE_UCX(ucp_init_version)(UCP_API_MAJOR, UCP_API_MINOR, &wanted, read, &made);
  if (status == UCS_ERR_NO_DEVICE)
    throw connection_error("UCX has no such interface; `ucx_info -d` lists them");
  require(status);
  return made;
}

ucp_context_h context_for(const std::string& interface) {
  static std::mutex mutex;
  static auto& made = *new std::map<std::string, ucp_context_h>;
  const std::lock_guard lock(mutex);
  ucp_context_h& context = made[interface];
  if (context == nullptr) context = make_context(interface);
  return context;
}

ucp_worker_h make_worker(const std::string& interface) {
  ucp_worker_params_t wanted{};
  wanted.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  wanted.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h made = nullptr;
  require(YOKE_UCX(ucp_worker_create)(context_for(interface), &wanted, &made));
  return made;
}

ucp_request_param_t in_host_memory() {
  ucp_request_param_t how{};
  how.op_attr_mask = UCP_OP_ATTR_FIELD_MEMORY_TYPE;
  how.memory_type = UCS_MEMORY_TYPE_HOST;
  return how;
}

}  // namespace

struct ucx_pipe::state {
  ucp_worker_h worker;
  pages buffer{stripe::most_bytes};
  ucp_ep_h peer = nullptr;
  ucs_status_t peer_status = UCS_OK;
  ucp_tag_t pieces = 0;
  void* request = nullptr;
  std::size_t expected = 0;  ///< The size of the piece that is being received.

  void begin(ucs_status_ptr_t started) {
    if (request != nullptr) YOKE_UCX(ucp_request_free)(request);
    request = UCS_PTR_IS_PTR(started) ? started : nullptr;
    if (UCS_PTR_IS_ERR(started)) require(UCS_PTR_STATUS(started));
  }
};

void ucx_pipe::check(const std::string& interface) { context_for(interface); }

ucx_pipe::ucx_pipe(const std::string& interface) {
  // UCX starts a thread, which must inherit blocked signals.
  std::packaged_task<ucp_worker_h()> task([&] { return make_worker(interface); });
  auto worker = task.get_future();
  background_thread("yoke-ucx", std::ref(task)).join();
  state_ = new state{worker.get()};
}

std::span<std::byte> ucx_pipe::buffer() const { return {state_->buffer.data(), state_->buffer.size()}; }

std::vector<std::byte> ucx_pipe::address() const {
  ucp_address_t* own = nullptr;
  std::size_t size = 0;
  require(YOKE_UCX(ucp_worker_get_address)(state_->worker, &own, &size));
  const auto* bytes = reinterpret_cast<const std::byte*>(own);
  std::vector<std::byte> copy(bytes, bytes + size);
  YOKE_UCX(ucp_worker_release_address)(state_->worker, own);
  return copy;
}

void ucx_pipe::connect(std::span<const std::byte> peer) {
  ucp_ep_params_t wanted{};
  wanted.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER;
  wanted.address = reinterpret_cast<const ucp_address_t*>(peer.data());
  wanted.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  wanted.err_handler = {
      [](void* own, ucp_ep_h, ucs_status_t why) { static_cast<state*>(own)->peer_status = why; }, state_};
  require(YOKE_UCX(ucp_ep_create)(state_->worker, &wanted, &state_->peer));
}

void ucx_pipe::send(std::size_t size) {
  require(state_->peer_status);
  const ucp_request_param_t how = in_host_memory();
  state_->begin(YOKE_UCX(ucp_tag_send_nbx)(state_->peer, buffer().data(), size, ++state_->pieces, &how));
}

void ucx_pipe::receive(std::size_t size) {
  ucp_request_param_t how = in_host_memory();
  how.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;  // The request tells how much came.
  state_->expected = size;
  state_->begin(YOKE_UCX(ucp_tag_recv_nbx)(state_->worker, buffer().data(), size, ++state_->pieces,
                                           ~ucp_tag_t{0}, &how));
}

bool ucx_pipe::progress() {
  const bool moved = YOKE_UCX(ucp_worker_progress)(state_->worker) != 0;
  require(state_->peer_status);
  return moved;
}

bool ucx_pipe::is_done() const {
  if (state_->request == nullptr) return true;
  ucp_tag_recv_info_t got{};
  const ucs_status_t status = state_->peer != nullptr
                                  ? YOKE_UCX(ucp_request_check_status)(state_->request)
                                  : YOKE_UCX(ucp_tag_recv_request_test)(state_->request, &got);
  if (status == UCS_INPROGRESS) return false;
  require(status);
  if (got.length != state_->expected) throw connection_error("a piece was cut short");
  return true;
}

}  // namespace yoke::remote

#else

// Without UCX's headers, no pipe can be made.
namespace yoke::remote {

void ucx_pipe::check(const std::string&) {
  throw connection_error("this copy of Yoke was built without UCX's headers (libucx-dev)");
}

// NOLINTBEGIN(readability-convert-member-functions-to-static)
ucx_pipe::ucx_pipe(const std::string& interface) { check(interface); }
std::span<std::byte> ucx_pipe::buffer() const { return {}; }
std::vector<std::byte> ucx_pipe::address() const { return {}; }
void ucx_pipe::connect(std::span<const std::byte>) {}
void ucx_pipe::send(std::size_t) {}
void ucx_pipe::receive(std::size_t) {}
bool ucx_pipe::progress() { return false; }
bool ucx_pipe::is_done() const { return state_ == nullptr; }
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace yoke::remote

#endif

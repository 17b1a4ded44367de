// Connecting, forking and ending.
#include "client/servers.hpp"

#include <pthread.h>

#include "api/lasting.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/statistics.hpp"
#include "wire/connect.hpp"

namespace yoke::remote {
namespace {

std::atomic<std::deque<gpu_server>*> connected{nullptr};
std::atomic<int> closed_with{0};

/// As natively, a child can use CUDA if its parent has only used NVML or asked for versions.
void abandon_in_child() {
  if (connected == nullptr || closed_with != 0) return;
  for (gpu_server& each : *connected) {
    each.calls.wire().abandon();
    if (each.started) closed_with = CUDA_ERROR_NOT_INITIALIZED;
  }
  if (closed_with == 0) connected = nullptr;
}

struct first_use {
  std::exception_ptr failure;
};

void connect() {
  const locked<first_use> attempt;
  if (attempt->failure) std::rethrow_exception(attempt->failure);
  if (connected != nullptr) return;
  try {
    auto& all = *new std::deque<gpu_server>;  // Lasting, and new again in a child.
    for (std::unique_ptr<link>& each : connect_from_environment()) {
      const aimed at(all.emplace_back(all.size(), std::move(each)));
      server::greet(table_hash, static_cast<std::uint32_t>(all.size() - 1));
    }
    connected = &all;
    pthread_atfork(nullptr, nullptr, abandon_in_child);
  } catch (const std::exception&) {
    attempt->failure = std::current_exception();
    throw;
  }
}

/// Runs after the destructors of the program, and of every library that needs this one.
[[gnu::destructor]] void disconnect() {
  if (connected == nullptr || closed_with != 0) return;
  for (gpu_server& each : *connected) {
    enter(0, false, [&] {
      const aimed at(each);
      if (each.calls.unacknowledged() && each.calls.failure() == 0) server::settle();
    });
  }
  closed_with = CUDA_ERROR_DEINITIALIZED;
  print_statistics();
  for (gpu_server& each : *connected) each.calls.close();
}

}  // namespace

std::deque<gpu_server>& servers() {
  check(closed_with.load(std::memory_order_relaxed));
  if (connected == nullptr) connect();
  return *connected;
}

gpu_server& server_of(std::uint64_t handle) {
  require(server_of_handle(handle) < servers().size(), CUDA_ERROR_INVALID_HANDLE);
  return servers()[server_of_handle(handle)];
}

int lasting_failure() {
  if (connected == nullptr || closed_with != 0) return 0;
  for (const gpu_server& each : *connected) {
    if (each.calls.failure() != 0) return each.calls.failure();
  }
  return 0;
}

}  // namespace yoke::remote

#include "server/worker_process.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "server/confine.hpp"
#include "server/gpus.hpp"
#include "server/inspect.hpp"
#include "wire/session.hpp"

namespace yoke::remote {
namespace {

// No destructors: they would wait for the GPU, and the driver frees everything in any case.
[[noreturn]] void leave(const std::string& cause) {
  send(control_descriptor, cause.data(), cause.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  _exit(0);
}

[[noreturn]] void follow_supervisor(worker_link& client) {
  try {
    while (client.cause().empty()) {
      std::array<pollfd, 2> events{{{control_descriptor, POLLIN, 0}, {client.ended_event(), POLLIN, 0}}};
      poll_for(events, std::chrono::hours(1));
      if (events[0].revents == 0) continue;
      std::optional<handover> next = receive_handover(control_descriptor);
      if (!next) leave("the server stopped");
      if (next->connection.socket) {
        client.offer(next->stream, std::move(next->connection));
      } else {
        client.vouch();
      }
    }
  } catch (const link_error& failure) {
    leave(failure.what());
  }
  // The calls may be waiting for a kernel that never ends.
  std::this_thread::sleep_for(std::chrono::seconds(1));
  leave(client.cause());
}

[[noreturn]] void answer_surveys() {
  for (char asked = 0; recv(control_descriptor, &asked, 1, 0) == 1;) {
    const gpu_survey found = survey_gpus();
    send(control_descriptor, &found, sizeof found, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

void run_worker(void (*serve)(link&, const worker_settings&)) {
  worker_orders orders;
  if (recv(control_descriptor, &orders, sizeof orders, 0) != sizeof orders) {
    std::fputs("yoke-worker: only `yoke serve` runs this program\n", stderr);
    _exit(2);
  }
  if (orders.version != protocol_version()) leave("the server was upgraded, and must be restarted");
  fcntl(control_descriptor, F_SETFD, FD_CLOEXEC);
  std::signal(SIGPIPE, SIG_IGN);
  std::shared_ptr<worker_link> client;
  std::shared_ptr<link> served;
  try {
    confine(orders);
    if (orders.does == job::surveys) answer_surveys();
    client = make_worker_link(orders.peer.data(), std::chrono::seconds(orders.grace_seconds));
    background_thread("yoke-control", [&] { follow_supervisor(*client); }).detach();
    served = client;
    if (orders.ucx[0] != 0) served = with_ucx(client, orders.ucx.data(), std::make_shared<ucx_use>());
    if (orders.does == job::inspection) answer_inspection(*served);
    serve(*served, {orders.gpu_memory, orders.code_cache.data(), orders.has_ledger ? ledger_descriptor : -1});
    client->close();
    leave(client->cause());
  } catch (const link_error& failure) {
    leave(client && !client->cause().empty() ? client->cause() : failure.what());
  } catch (const std::exception& failure) {
    // With no goodbye the client reconnects, and the supervisor tells it this.
    leave(failure.what());
  }
}

}  // namespace yoke::remote

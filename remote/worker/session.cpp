// Reads the client's calls, runs them in order and replies.
#include "worker/session.hpp"

#include <atomic>
#include <future>
#include <thread>
#include <utility>

#include "api/lasting.hpp"
#include "worker/arguments.hpp"
#include "worker/asides.hpp"
#include "worker/contexts.hpp"
#include "worker/cuda.hpp"
#include "worker/handles.hpp"
#include "worker/libraries.hpp"
#include "worker/mirror.hpp"
#include "worker/output.hpp"
#include "worker/turns.hpp"

namespace yoke::remote {
namespace {

struct session {
  link* client = nullptr;
  worker_settings settings;
  turns reading;
  std::mutex sending;
  std::atomic<int> failure{0};  ///< Of a one-way call. Nothing runs after it.
  std::once_flag ending;
  std::promise<void> ended;
};

struct running_call {
  call_header head;
  bool payload_read;
  bool turn_offered;
};
thread_local running_call running;

session& self() { return lasting<session>(); }

void run_calls();

void offer_turn() {
  if (running.head.ticket == 0 || std::exchange(running.turn_offered, true)) return;
  if (!self().reading.offer(running.head.threads > 1)) return;
  std::thread(or_end_session, [] {
    self().reading.stand_by();
    run_calls();
  }).detach();
}

int run(const signature& called, arguments& given) {
  const bool is_cuda = called.from != library::nvml;
  if (is_cuda && !called.always && self().failure != 0) return self().failure;
  try {
    if (is_cuda) make_current(running.head.context);
    given.bring_in();
    if (running.head.payload == 0) offer_turn();
    const std::uint16_t function = running.head.function;
    check(is_maths(function) ? call_library(function, given.addresses())
                             : thunks[function](given.addresses()));
    given.hand_out(running.head.context);
    return 0;
  } catch (const status_error& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

void drop_payload() {
  receive_stripes([](const stripe& part) {
    std::vector<std::byte> dropped(part.size);
    part.through.read(dropped);
  });
}

void run_calls() {
  channel& calls = self().client->calls();
  std::vector<std::byte> message;
  std::vector<std::byte> room;
  std::vector<std::byte> reply;
  for (;;) {
    running = {read_as<call_header>(calls), false, false};
    const call_header& head = running.head;
    const signature* const found = find_signature(head.function);
    if (found == nullptr || found->how == treatment::local)
      throw protocol_error("a call to a function that this server does not have");
    if (head.size > most_message_bytes) throw protocol_error("a call's arguments are too long");
    message.resize(head.size);
    calls.read(message);

    const signature& called = *found;
    arguments given(called, message, head.payload, room);
    const int status = run(called, given);
    if (!running.payload_read && head.payload != 0) drop_payload();

    if (head.ticket != 0) {
      if (status != CUDA_ERROR_NOT_READY && called.sync) report_results();
      if (status != 0) send_output();
      if (status == 0 && !given.generated().empty()) deliver(given.generated());
      reply.clear();
      given.encode(status == 0, reply);
      const std::lock_guard lock(self().sending);
      calls.write(bytes_of(notice{notice::kind::reply, status, head.ticket, reply.size()}));
      calls.write(reply);
      calls.flush();
    } else if (status != 0 && self().failure.exchange(lasting_status(status)) == 0) {
      send_output();
      tell_now({notice::kind::failure, status, head.origin, 0});
    }
    if (running.turn_offered) self().reading.take_back();
  }
}

}  // namespace

const worker_settings& settings() { return self().settings; }

void receive_stripes(const std::function<void(const stripe&)>& take) {
  running.payload_read = true;
  move_payload(*self().client, direction::receiving, running.head.payload, take);
  offer_turn();
}

void receive(std::span<std::byte> payload) {
  receive_stripes([&](const stripe& part) { part.through.read(payload.subspan(part.offset, part.size)); });
}

std::vector<std::byte> receive_at_most(std::size_t most) {
  require(running.head.payload <= most);
  std::vector<std::byte> payload(running.head.payload);
  receive(payload);
  return payload;
}

void deliver_stripes(std::size_t size, const std::function<void(const stripe&)>& give) {
  const std::lock_guard lock(self().sending);
  self().client->calls().write(bytes_of(notice{notice::kind::data, 0, running.head.ticket, size}));
  move_payload(*self().client, direction::sending, size, give);
}

void deliver(std::span<const std::byte> data) { tell(notice::kind::data, running.head.ticket, data); }

void tell(notice::kind is, std::uint64_t subject, std::span<const std::byte> bytes) {
  const std::lock_guard lock(self().sending);
  self().client->calls().write(bytes_of(notice{is, 0, subject, bytes.size()}));
  if (is != notice::kind::landing) return send_payload(*self().client, bytes);
  move_payload(*self().client, direction::sending, bytes.size(),
               [&](const stripe& part) { part.through.write_copy(bytes.subspan(part.offset, part.size)); });
}

void tell_now(const notice& what) {
  const std::lock_guard lock(self().sending);
  self().client->calls().write(bytes_of(what));
  self().client->calls().flush();
}

void report_results(bool in_host_function) {
  send_mirror(in_host_function);
  send_output();
}

void or_end_session(const std::function<void()>& work) noexcept {
  try {
    work();
  } catch (const link_error&) {
    std::call_once(self().ending, [] { self().ended.set_value(); });
  } catch (...) {
    std::call_once(self().ending, [why = std::current_exception()] { self().ended.set_exception(why); });
  }
}

void serve_calls(link& client, const worker_settings& settings) {
  self().client = &client;
  self().settings = settings;
  const captured_output kernels_output;
  // Any thread may be stuck in CUDA when the link ends, so this one only waits for that.
  std::thread(or_end_session, run_calls).detach();
  std::thread(or_end_session, [&client] { read_asides(client.side()); }).detach();
  self().ended.get_future().get();
}

void operation::greet(std::uint64_t table, std::uint32_t server) {
  require(table == table_hash, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
  number_handles_for(server);
}

void operation::settle() {}

}  // namespace yoke::remote

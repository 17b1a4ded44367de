#include "client/connection.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "client/entry.hpp"
#include "client/statistics.hpp"

namespace yoke::remote {
namespace {

/// After these, as CUDA documents, the process can do no more with the GPU.
bool is_fault(int status) {
  return status == CUDA_ERROR_ILLEGAL_ADDRESS || status == CUDA_ERROR_LAUNCH_TIMEOUT ||
         status == CUDA_ERROR_ASSERT ||
         (status >= CUDA_ERROR_HARDWARE_STACK_ERROR && status <= CUDA_ERROR_LAUNCH_FAILED);
}

void print(link& from, const notice& output) {
  if (output.size > most_output_bytes) throw protocol_error("too much output");
  std::vector<std::byte> text(output.size);
  receive_payload(from, text);
  std::fwrite(text.data(), 1, text.size(), output.subject == STDERR_FILENO ? stderr : stdout);
}

}  // namespace

void connection::send(exchange& call) {
  call.head.size = static_cast<std::uint32_t>(call.arguments.size());
  call.head.payload = call.payload.size();
  count(statistic::bytes_up, sizeof call.head + call.arguments.size() + call.payload.size());

  const std::lock_guard lock(sending_);
  channel& calls = link_->calls();
  try {
    calls.write(bytes_of(call.head));
    calls.write(std::as_bytes(std::span(call.arguments)));
    move_payload(*link_, direction::sending, call.payload.size(), [&](const stripe& part) {
      const auto bytes = call.payload.subspan(part.offset, part.size);
      call.is_copy ? part.through.write_copy(bytes) : part.through.write(bytes);
      others_.on_upload(bytes);
    });
    unacknowledged_ = call.head.ticket == 0;
    if (call.head.ticket != 0) calls.flush();
  } catch (const link_error& why) {
    fail(CUDA_ERROR_DEVICE_UNAVAILABLE, why.what());
    throw;
  }
}

void connection::ask(exchange& call) {
  std::unique_lock lock(mutex_);
  tickets_ = tickets_ == UINT32_MAX ? 1 : tickets_ + 1;
  call.head.ticket = tickets_;
  waiting_[call.head.ticket] = &call;
  try {
    lock.unlock();
    send(call);
    lock.lock();
    wait_until(lock, [&] { return call.answered; });
  } catch (...) {
    if (!lock) lock.lock();
    waiting_.erase(call.head.ticket);
    throw;
  }
  waiting_.erase(call.head.ticket);
  count(statistic::round_trips, 1);
  if (find_signature(call.head.function)->from != library::nvml && is_fault(call.status))
    fail(call.status, {});
}

notice connection::next_callback() {
  std::unique_lock lock(mutex_);
  wait_until(lock, [&] { return !callbacks_.empty(); });
  const notice next = callbacks_.front();
  callbacks_.pop_front();
  return next;
}

void connection::wait_until(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done) {
  while (!done()) {
    if (lost_) std::rethrow_exception(lost_);
    if (std::exchange(reading_, true)) {
      changed_.wait(lock);
      continue;
    }
    lock.unlock();
    std::exception_ptr lost;
    try {
      read_notice();
    } catch (const std::exception& why) {
      lost = std::current_exception();
      fail(CUDA_ERROR_DEVICE_UNAVAILABLE, why.what());
      link_->close();
    }
    lock.lock();
    lost_ = lost;
    reading_ = false;
    changed_.notify_all();
  }
}

exchange& connection::waiting_for(std::uint64_t ticket) {
  const std::lock_guard lock(mutex_);
  const auto found = waiting_.find(static_cast<std::uint32_t>(ticket));
  if (found == waiting_.end() || found->second->answered)
    throw protocol_error("a reply that nobody asked for");
  return *found->second;
}

void connection::read_notice() {
  const auto next = read_as<notice>(link_->calls());
  count(statistic::bytes_down, sizeof next + (next.is == notice::kind::callback ? 0 : next.size));
  switch (next.is) {
    case notice::kind::reply: {
      exchange& call = waiting_for(next.subject);
      if (next.size > most_message_bytes) throw protocol_error("a reply is too long");
      call.reply.resize(next.size);
      link_->calls().read(std::as_writable_bytes(std::span(call.reply)));
      const std::lock_guard lock(mutex_);
      call.status = next.status;
      call.answered = true;
      return;
    }
    case notice::kind::data: {
      const std::span<std::byte> sink = waiting_for(next.subject).sink;
      if (next.size > sink.size()) throw protocol_error("more data than was asked for");
      return receive_payload(*link_, sink.first(next.size));
    }
    case notice::kind::landing:
      return others_.on_landing(next.subject, next.size);
    case notice::kind::patches:
      return others_.on_patches(next.size);
    case notice::kind::output:
      return print(*link_, next);
    case notice::kind::callback: {
      const std::lock_guard lock(mutex_);
      return callbacks_.push_back(next);
    }
    case notice::kind::failure: {
      const signature* const origin = find_signature(next.subject);
      if (origin == nullptr || next.status == 0) break;
      const char* const name = status_name(library::runtime, next.status);
      const std::string what =
          name != nullptr ? name : "status " + std::to_string(next.status & ~from_library);
      // The call that met a kernel's fault did nothing wrong, and the program sees the fault as it would
      // natively.
      if (is_fault(next.status)) return fail(next.status, {});
      if (next.status == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
        return fail(next.status,
                    link_->peer() + ": this client and the server were built for different CUDA versions");
      return fail(lasting_status(next.status), link_->peer() + ": " + origin->name +
                                                   " failed after it had returned, with " + what +
                                                   "; every later call fails too");
    }
  }
  throw protocol_error("an unknown message from the server");
}

void connection::close() {
  fail(CUDA_ERROR_DEINITIALIZED, {});
  link_->close();
}

void connection::fail(int status, const std::string& why) {
  int none = 0;
  if (failure_.compare_exchange_strong(none, status) && !why.empty()) say_once(why);
}

}  // namespace yoke::remote

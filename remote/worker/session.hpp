// What the worker's functions need of the call that they are running, and of the link.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "api/protocol.hpp"
#include "worker/serve_calls.hpp"

namespace yoke::remote {

const worker_settings& settings();

/// Reads the call's payload, by stripes that `take` must read whole. Once for each call, and before anything
/// that may take long, since no other call starts until then. A payload that is not read is dropped.
void receive_stripes(const std::function<void(const stripe&)>& take);
void receive(std::span<std::byte> payload);
/// Refuses a payload over `most` bytes.
std::vector<std::byte> receive_at_most(std::size_t most);

/// Sends what the call fetches, by stripes that `give` must write whole.
void deliver_stripes(std::size_t size, const std::function<void(const stripe&)>& give);
void deliver(std::span<const std::byte> data);

/// Sends a notice and its bytes. From any thread.
void tell(notice::kind is, std::uint64_t subject, std::span<const std::byte> bytes);
void tell_now(const notice& what);

/// Sends all that finished work has left for the client: shared memory's changes, downloads and output.
void report_results(bool in_host_function = false);

/// Runs a thread's work, and ends the session if it throws.
void or_end_session(const std::function<void()>& work) noexcept;

}  // namespace yoke::remote

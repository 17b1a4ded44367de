// Streams, and what the client knows of the work in them. A wait for work that is known to be done is not
// sent.
#pragma once

#include <atomic>
#include <memory>

#include "client/contexts.hpp"

namespace yoke::remote {

struct stream {
  stream(context& in, std::uint64_t named, unsigned with_flags) : owner(in), id(named), flags(with_flags) {}

  /// After sending it. Work that is not `lasting` is over before the server runs the next call.
  void note_work(bool lasting = true);
  /// Whether the work numbered `work` in this stream is known to be done.
  [[nodiscard]] bool has_done(std::uint64_t work) const { return work <= done || work <= owner.done; }

  [[nodiscard]] CUstream handle() const { return std::bit_cast<CUstream>(id); }
  [[nodiscard]] bool is_legacy() const { return handle() == CU_STREAM_LEGACY; }
  [[nodiscard]] gpu_server& host() const { return owner.gpu.host; }

  context& owner;
  const std::uint64_t id;
  const unsigned flags;
  std::atomic<std::uint64_t> last{0};
  std::atomic<std::uint64_t> last_lasting{0};
  std::atomic<std::uint64_t> done{0};
};

/// The default streams are those of `in`, or else of the current context. Throws if there is no such stream.
std::shared_ptr<stream> find_stream(CUstream handle, context* in = nullptr);

inline void raise_to(std::atomic<std::uint64_t>& number, std::uint64_t least) {
  for (std::uint64_t seen = number; seen < least && !number.compare_exchange_weak(seen, least);) {
  }
}

void synchronize(stream& waited);
void synchronize(context& waited);
void synchronize(const gpu_server& waited);

/// Waits for all that new work in the stream would wait for.
void drain(stream& waited);

/// Whether the server may make a blocking call's wait by itself, after the call has returned here. Not if the
/// program could see what the wait brings, or another thread's calls would be held up.
bool may_wait_later(const gpu_server& host);

/// Has the server wait for the context before its next call; here too, if the program could tell.
void synchronize_in_order(context& waited);

/// Whether all work in the context is known to be done.
bool is_idle(context& asked);

/// With its events.
void forget_streams_of(const context& closed);

}  // namespace yoke::remote

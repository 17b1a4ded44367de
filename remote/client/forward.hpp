// Sends a function of the table to its server, as the table says.
#pragma once

#include <cstdint>
#include <string>

#include "api/protocol.hpp"
#include "calls.hpp"

namespace yoke::remote {

struct context;
struct gpu_server;
struct stream;

/// `arguments` has the address of each. The server is that of the call's stream, else of its device or its
/// first handle, else of the current context. Calls with the same `key` count as repeats; with none,
/// those with the same arguments do. Throws the status.
void forward(std::uint16_t function, const void* const* arguments, std::string key = {});

/// What `forward` takes for a scalar, or for generated numbers.
struct bytes_somewhere {
  const void* pointer;
  std::size_t size;
  bool on_gpu;
};

/// While it lives, this thread's calls go to one server with no context, or to one context.
class aimed {
 public:
  explicit aimed(gpu_server& at);
  explicit aimed(context& at);
  /// At its context. Calls that name this stream need not look it up.
  explicit aimed(stream& at);
  aimed(const aimed&) = delete;
  aimed& operator=(const aimed&) = delete;
  ~aimed();

  /// What the innermost one has, if any.
  static context* at_context();

  struct target {
    gpu_server* server = nullptr;
    context* in = nullptr;
    stream* known = nullptr;
  };

 private:
  target before_;
};

/// While it lives, this thread's calls wait if `wanted`, so that each reports its own failure.
class insisting {
 public:
  explicit insisting(bool wanted = true);
  insisting(const insisting&) = delete;
  insisting& operator=(const insisting&) = delete;
  ~insisting();

 private:
  bool before_;
};

bool is_accepted(const std::string& key);
void note_accepted(std::string key);

/// Runs `send`, waiting unless it has succeeded before with this key.
template <class F>
void wait_unless_accepted(std::string key, F send) {
  if (is_accepted(key)) return send();
  const insisting first_time;
  send();
  note_accepted(std::move(key));
}

/// The bytes of some objects that have no padding.
template <class... T>
std::string key_of(const T&... parts) {
  std::string key;
  key.reserve((sizeof parts + ...));
  (key.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  return key;
}

}  // namespace yoke::remote

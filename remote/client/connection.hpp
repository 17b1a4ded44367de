// Requests to one worker, and its replies. There is no reading thread: whoever waits reads, for all.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "api/protocol.hpp"

namespace yoke::remote {

struct exchange {
  call_header head{};
  std::string_view arguments;
  std::span<const std::byte> payload;
  bool is_copy = false;
  std::span<std::byte> sink;  ///< For what the call fetches.

  std::string reply;
  int status = 0;
  bool answered = false;
};

class connection {
 public:
  /// The parts of the client that notices other than replies concern. Each reads the notice's payload.
  struct listener {
    virtual ~listener() = default;
    virtual void on_landing(std::uint64_t download, std::size_t size) = 0;
    virtual void on_patches(std::size_t size) = 0;
    /// Sees all data on its way to the GPU, from several threads.
    virtual void on_upload(std::span<const std::byte> data) = 0;
  };

  connection(std::unique_ptr<link> over, listener& others) : link_(std::move(over)), others_(others) {}

  void send(exchange& call);
  /// Also fills in the reply.
  void ask(exchange& call);
  /// Waits for a host function to be due.
  notice next_callback();

  /// Silently, as the process ends.
  void close();

  /// The status with which every CUDA call now fails, or 0.
  [[nodiscard]] int failure() const { return failure_.load(std::memory_order_relaxed); }
  /// Whether the last request went one way.
  [[nodiscard]] bool unacknowledged() const { return unacknowledged_; }
  [[nodiscard]] link& wire() const { return *link_; }

 private:
  void wait_until(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done);
  void read_notice();
  exchange& waiting_for(std::uint64_t ticket);
  void fail(int status, const std::string& why);

  std::unique_ptr<link> link_;
  listener& others_;
  std::atomic<int> failure_{0};
  std::atomic<bool> unacknowledged_{false};
  std::mutex sending_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool reading_ = false;
  std::exception_ptr lost_;
  std::uint32_t tickets_ = 0;
  std::map<std::uint32_t, exchange*> waiting_;
  std::deque<notice> callbacks_;
};

}  // namespace yoke::remote

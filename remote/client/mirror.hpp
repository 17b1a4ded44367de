// Keeps the program's pinned and managed memory, and one server's copy of it, in step.
//
// Pinned memory starts out plain: only the ranges that copies name are sent. Once a kernel, a graph or a host
// function could use it unseen, it is shared as managed memory is: compared before each launch and after each
// wait. Addresses here are the GPU's.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "api/twin.hpp"
#include "client/connection.hpp"
#include "client/write_watch.hpp"

namespace yoke::remote {

struct gpu_server;

class mirror : public connection::listener {
 public:
  enum class sharing : std::uint8_t {
    plain,
    managed,   ///< Both ends start with zeros.
    borrowed,  ///< Pageable memory that a graph copies. The program may have freed it.
  };

  explicit mirror(gpu_server& host) : host_(host) {}

  /// Pinned memory must have its copy on the server already.
  void add(std::uint64_t address, std::byte* memory, std::size_t size, sharing how);
  /// No patch for it reaches the server after its next call.
  void remove(std::uint64_t address);
  /// Where pinned memory may be, so that pointers to it can be found.
  void watch(address_range addresses) { addresses_ = addresses; }

  [[nodiscard]] bool is_shared(std::uint64_t address);
  /// Shares the pinned memory that holds `address`, before the next work.
  void expose(std::uint64_t address);
  /// Exposes what any pointer in `data` points to.
  void look_for_pointers(std::span<const std::byte> data, std::size_t alignment);

  /// Sends what the CPU has changed in shared memory; and with `push`, has later calls wait for that.
  void send_changes(bool borrowed_too);
  void push(bool borrowed_too = false);
  /// Lets the stream go on after a run of a host function.
  void resume(std::uint64_t run);

  /// Sends plain memory for a queued upload, but for what downloads have yet to bring.
  void fill(std::uint64_t address, std::size_t size);
  /// Notes a queued download to plain memory and returns its number; none if there are too many.
  std::optional<std::uint64_t> expect(std::uint64_t address, std::size_t size);
  void cancel(std::uint64_t download);

  /// Whether a wait could change the program's memory.
  [[nodiscard]] bool expects_results() const { return shared_ != 0 || downloads_left_ != 0; }

  void on_landing(std::uint64_t download, std::size_t size) override;
  void on_patches(std::size_t size) override;
  void on_upload(std::span<const std::byte> data) override { look_for_pointers(data, 8); }

 private:
  struct region {
    std::uint64_t size;
    std::byte* memory;
    bool borrowed;
    std::unique_ptr<twin> agreed;  ///< Null while it is plain.
    std::unique_ptr<write_watch> watch;

    void share(std::uint64_t address);
  };

  [[nodiscard]] std::vector<address_range> not_expected(address_range within) const;
  bool share_next();
  void await_sent();
  void compare(region& shared, std::vector<patch>& found);
  void send_aside(aside::kind is, std::uint64_t subject, std::uint64_t size,
                  std::span<const patch> patches = {});
  void send_patches(std::vector<patch>& found);

  gpu_server& host_;
  address_range addresses_;

  /// Never held while sending, since the thread that reads needs it.
  std::mutex mutex_;
  std::map<std::uint64_t, region> regions_;
  std::set<std::uint64_t> to_share_;
  std::map<std::uint64_t, address_range> downloads_;
  std::uint64_t download_serial_ = 0;
  std::atomic<std::size_t> plain_{0};
  std::atomic<std::size_t> shared_{0};  ///< Or about to be.
  std::atomic<std::size_t> downloads_left_{0};

  std::mutex side_;  ///< While it is held, no region goes.
  std::uint64_t asides_ = 0;
  std::atomic<std::uint64_t> needed_{0};
  std::atomic<std::uint64_t> awaited_{0};
};

}  // namespace yoke::remote

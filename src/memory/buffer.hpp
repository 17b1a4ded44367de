// The bytes of a yoke::vector: a copy in each place that has used them, and which parts of each are current.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu.hpp"
#include "memory/host_link.hpp"
#include "memory/intervals.hpp"
#include "yoke/detail/storage.hpp"

namespace yoke::detail {

/// A part that is current nowhere is indeterminate. Every member is safe from any thread.
class buffer : public std::enable_shared_from_this<buffer> {
 public:
  explicit buffer(memory_kind kind = memory_kind::copies) : kind_(kind) {}
  /// Stands for the user's memory in `place`, so that a call elsewhere can treat it as a vector.
  buffer(int place, void* memory, std::size_t bytes);
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer();

  /// The host's copy, if that is all current, and for a `write` the only one, and `end` is inside it and no
  /// guard lives; else null. Takes no lock.
  [[nodiscard]] std::byte* idle_on_host(std::size_t end, bool write) const {
    std::byte* const data = idle_.load(std::memory_order_acquire);
    return end <= size_ && (!write || only_on_host_.load(std::memory_order_relaxed)) ? data : nullptr;
  }

  /// Whether every place's copy is the same managed memory.
  [[nodiscard]] bool managed() const { return managed_ != nullptr; }

  /// Throws if `range` is outside the buffer or conflicts with a guard.
  void check_access(const interval& range, bool write) const;

  /// Bytes of `range` that would have to cross a link to be current in `place`.
  [[nodiscard]] std::size_t bytes_to_move(int place, const interval& range) const;
  /// A GPU where some of `range` is current, or `host_place`.
  [[nodiscard]] int gpu_with(const interval& range) const;

  /// For a write in `place`. Calls queued elsewhere may still be using managed memory, or uploading.
  void await_readers(int place) const;
  /// The start of the copy in `place`, which it allocates if need be.
  std::byte* reserve(int place);
  /// Takes back a `reserve` for a call that did not run, and frees the copy if nothing has used it.
  void unreserve(int place);
  [[nodiscard]] bool has_copy_in(int place) const;
  /// Brings to the host the parts of `range` that `place` would otherwise need from another GPU.
  void bring_near(int place, const interval& range);
  /// `reserve`, and makes `range` current there. If that is `for_queued` work, an upload may be queued too.
  std::byte* fetch(int place, const interval& range, bool for_queued = false);
  /// So that as many calls of `wrote` or `may_have_written`, for places that have a copy, allocate nothing.
  void expect_writes(std::size_t count);
  /// `range` is now current in `place` alone.
  void wrote(int place, const interval& range);
  /// A call that failed may have written any of `range` in `place`.
  void may_have_written(int place, const interval& range);

  /// Returns a ticket for `remove_guard`. Throws as `check_access` does.
  std::size_t add_guard(const interval& range, bool write);
  void remove_guard(std::size_t ticket) noexcept;

  /// New elements are copies of `*value`, or indeterminate if that is null.
  void resize(std::size_t bytes, const void* value, std::size_t element);
  [[nodiscard]] std::shared_ptr<buffer> clone();

  /// Where the shares of `places` ended in the last split call on it; empty if that had other places.
  [[nodiscard]] std::vector<std::size_t> division(const std::vector<int>& places) const;
  void set_division(std::vector<int> places, std::vector<std::size_t> ends);

  /// Seconds that calls have lost by leaving it where it is. A move, or a user's guard, resets that.
  std::atomic<double> regret{0};
  /// The account of the call that chose a GPU to write it on, until another call has been glad of that.
  std::atomic<std::atomic<double>*> maker{nullptr};

 private:
  struct replica {
    int place;
    std::byte* data;
    std::size_t capacity;
    bool owned;
    intervals current;
    std::size_t reserved = 0;           ///< Times that its address has been given out.
    std::shared_ptr<host_link> link{};  ///< Of the host's copy, once it has crossed.
  };
  struct guard {
    std::size_t ticket;
    interval range;
    bool write;
  };

  // These need the lock.
  [[nodiscard]] const replica* find(int place) const;
  replica& replica_in(int place);
  host_link& link();
  void await_uploads(int place) const;
  void check_locked(const interval& range, bool write) const;
  [[nodiscard]] intervals missing_in(int place, const interval& range) const;
  void fetch_locked(int place, const interval& range);
  void keep_only(int place, const interval& range);
  void copy_current(int place, std::byte* to);
  void regrow(int place, std::size_t bytes);
  void await_readers_locked(int place) const;
  void regrow_managed(std::size_t bytes);
  void migrate(int from, int to, const interval& range) const;
  void note_change();

  static std::byte* allocate_in(int place, std::size_t bytes);
  /// The GPU that has the only copy of something.
  static gpu_device& holder(int place);
  static void rescue_all();
  static void release(replica& copy) noexcept;

  mutable std::mutex mutex_;
  std::size_t size_ = 0;
  memory_kind kind_ = memory_kind::copies;
  std::shared_ptr<std::byte> managed_;
  std::size_t managed_capacity_ = 0;
  std::vector<replica> replicas_;
  intervals filled_;  ///< Copies of `filler_`, which any place can make current by itself.
  std::vector<std::byte> filler_;
  std::vector<guard> guards_;
  std::vector<int> divided_among_;
  std::vector<std::size_t> share_ends_;
  std::size_t tickets_ = 0;
  bool listed_ = false;
  std::atomic<std::byte*> idle_{nullptr};
  std::atomic<bool> only_on_host_{false};
};

}  // namespace yoke::detail

// A job's operands, made ready in the place that runs it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "gpu.hpp"
#include "memory/buffer.hpp"

namespace yoke::detail {

/// An operand's bytes: offsets in its vector, or else addresses.
inline interval range_of(const operand& each) { return {each.where.at, each.where.at + each.bytes()}; }

/// For an operand that is not a vector's.
inline std::byte* memory_of(const operand& each) {
  return reinterpret_cast<std::byte*>(each.where.at);  // NOLINT(performance-no-int-to-ptr): it was a pointer
}

/// Whether an operand is in the user's host memory.
inline bool in_host_memory(const operand& each) {
  return each.where.owner == nullptr && !each.where.on_gpu && each.bytes() != 0;
}

inline bool has_sections(const job& work) {
  return std::ranges::any_of(work.operands, [](const operand& each) { return each.use.section != 0; });
}

/// How a GPU gets at an operand in host memory: `resident` if it is copied there whole, before the call.
binding binding_of(const job& work, const operand& each);

class placed_operands {
 public:
  /// Reserves all memory, then moves what the call reads. Changes no contents.
  placed_operands(const job& work, int place);
  placed_operands(const placed_operands&) = delete;
  placed_operands& operator=(const placed_operands&) = delete;
  /// Without `commit`, takes the call to have failed part way.
  ~placed_operands();

  [[nodiscard]] std::span<void*> pointers() { return {pointers_.data(), operands_.size()}; }
  [[nodiscard]] std::span<const binding> bindings() const { return {bindings_.data(), operands_.size()}; }

  /// Records what the call wrote, and copies it back to memory of the user's that is elsewhere. Between the
  /// host and one GPU, that allocates nothing.
  void commit(std::size_t appended);
  /// The call wrote nothing.
  void withdraw();

 private:
  void reserve(const job& work, std::size_t k);
  /// The buffer that stands for operand `k`, which is the user's memory in another place.
  buffer* stand_in(std::size_t k, int home);
  [[nodiscard]] interval bytes_in_buffer(std::size_t k, std::size_t elements) const;

  std::span<const operand> operands_;
  int place_;
  std::size_t reserved_ = 0;  ///< Operands so far.
  bool settled_ = false;
  std::array<void*, max_operands> pointers_;
  std::array<binding, max_operands> bindings_;
  std::array<buffer*, max_operands> buffers_;
  std::vector<std::unique_ptr<buffer>> stand_ins_;
};

/// A job's `assist`, with the operands for which `needed` holds ready on the host.
class host_step {
 public:
  host_step(const job& work, const std::function<bool(const operand&)>& needed);

  /// Safe from several threads.
  std::size_t operator()(const join_step& step) {
    return work_.assist(work_.arguments, placed_.pointers().data(), step);
  }
  [[nodiscard]] void* pointer(std::size_t k) { return placed_.pointers()[k]; }
  /// The outputs among them have been written.
  void commit() { placed_.commit(0); }

 private:
  std::vector<operand> operands_;
  job work_;
  placed_operands placed_;
};

}  // namespace yoke::detail

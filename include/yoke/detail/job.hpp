// A call as the planner and the executor see it: sizes, bytes and kernels, with no types and no algorithm.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "yoke/detail/slice.hpp"
#include "yoke/error.hpp"
#include "yoke/policy.hpp"

namespace yoke::detail {

class buffer;
class history;
class team;
struct piece;

/// The call that a user wrote.
struct origin {
  const char* name;
  const char* file;
  int line;
};

/// A cause, on its way up to the public call that adds its origin.
struct failure : error {
  using error::error;
};

[[noreturn]] void fail(const char* cause);

[[noreturn]] void fail_sizes(std::size_t first, std::size_t second);
[[noreturn]] void fail_zip(std::size_t first, std::size_t second);
[[noreturn]] void fail_short_output(std::size_t size, std::size_t needed);
[[noreturn]] void fail_at(const origin& from, const failure& cause);

inline void require_same_size(std::size_t first, std::size_t second) {
  if (first != second) fail_sizes(first, second);
}
inline void require_output(std::size_t size, std::size_t needed) {
  if (size < needed) fail_short_output(size, needed);
}

/// An element type, as far as moving it and comparing two results need.
struct element_type {
  enum class compare : std::uint8_t { never, bytes, as_float, as_double, as_record };

  std::size_t size;
  compare how;
  void (*clear_padding)(void* record);  ///< For `as_record`.
  bool is_signed;
};

template <class T>
constexpr element_type describe_element() {
  using enum_type = element_type::compare;
  element_type type{sizeof(T), enum_type::never, nullptr, std::is_signed_v<T>};
  if constexpr (std::is_same_v<T, float>) {
    type.how = enum_type::as_float;
  } else if constexpr (std::is_same_v<T, double>) {
    type.how = enum_type::as_double;
  } else if constexpr (std::has_unique_object_representations_v<T>) {
    type.how = enum_type::bytes;
  } else if constexpr (std::is_trivially_copyable_v<T>) {
#if __has_builtin(__builtin_clear_padding) && !defined(__CUDA_ARCH__)
    type.how = enum_type::as_record;
    type.clear_padding = [](void* record) { __builtin_clear_padding(static_cast<T*>(record)); };
#endif
  }
  return type;
}
template <class T>
inline constexpr element_type element_type_of = describe_element<T>();

/// Where a range's first element is.
struct address {
  buffer* owner = nullptr;  ///< A yoke::vector's storage, in which `at` is an offset; else `at` is a pointer.
  std::uintptr_t at = 0;
  bool on_gpu = false;  ///< The user's own device memory.
};

enum class access : std::uint8_t {
  read,
  update,
  overwrite,  ///< Every element is written, so the old contents are not moved.
  append,     ///< The kernel says how many leading elements it wrote.
};

/// How devices' own copies of a written array of numbers become one.
enum class merging : std::uint8_t { never, sum, min, max };

/// How a kernel uses a range.
struct usage {
  static constexpr std::size_t everything = ~std::size_t{0};

  access mode = access::read;
  bool apart = false;  ///< Must not even be the same range as another operand, if either is written.
  std::size_t extent = everything;  ///< Elements past this are not touched.
  std::size_t per_index = 0;        ///< Index i touches [i * per_index - halo, (i + 1) * per_index + halo);
  std::size_t halo = 0;             ///< or, where `per_index` is 0, any element.
  merging merge = merging::never;
  std::uint8_t section = 0;  ///< Unless 0, a slice touches only this one of its `sections`, counting from 1.
};

struct operand {
  address where;
  const element_type* type;
  usage use;  ///< `extent` is the number of elements.
  int home =
      -1;  ///< The GPU that the user's device memory is on, once the executor has asked; else negative.

  [[nodiscard]] std::size_t bytes() const { return use.extent * type->size; }
  [[nodiscard]] bool written() const { return use.mode != access::read; }
  [[nodiscard]] bool needs_contents() const { return use.mode == access::read || use.mode == access::update; }
};

inline constexpr std::size_t max_operands = 64;

/// Threads that a call from here may use: one inside a parallel region.
int threads_at_hand();

/// What the planner knows of one instantiation of an algorithm; for a YOKE_FN, that is one call site.
struct site {
  // Calls on host data so short that planning would show, and for which the answer is known.
  std::atomic<std::size_t> alone_below{0};
  std::atomic<std::size_t> together_at{0};
  std::atomic<history*> learned{nullptr};

  /// The threads to use without planning, or 0.
  [[nodiscard]] int settled_threads(std::size_t size, const policy& where) const {
    if (where.where == policy::kind::gpu) return 0;
    if (size < alone_below.load(std::memory_order_acquire)) return 1;
    const bool together = size != 0 && size == together_at.load(std::memory_order_acquire);
    return together && where.where != policy::kind::seq ? threads_at_hand() : 0;
  }
};

/// What an algorithm says about its kernels.
struct shape {
  std::size_t n = 0;             ///< Indices.
  std::size_t grain = 1;         ///< A GPU's pieces start on multiples of this; 0 if the call cannot be cut.
  double work = 1;               ///< A first guess at the cost, in passes over the operands.
  bool returns = false;          ///< The caller reads a count, so the call cannot be queued.
  bool repeatable = true;        ///< Every device gives the same result, up to rounding.
  std::size_t cost_follows = n;  ///< The size that the time grows with.
  joining joins = grain != 0 ? joining::side_by_side : joining::never;
  std::size_t partial_bytes = 0;  ///< Of each of `slice::partials`.
};

struct job {
  origin from;
  policy where;
  shape size;
  site* timings;
  std::span<operand> operands;
  /// Kernels get a pointer for each operand, such that `pointer[i]` is element i of the whole range.
  const void* arguments;
  std::size_t (*on_cpu)(const void* arguments, void* const* pointers, team& workers);
  void (*on_gpu)(const void* arguments, void* const* pointers, piece& part);
  const char* why_not_gpu;  ///< Where `on_gpu` is null.
  bool has_effects;         ///< Its functions may touch more than the operands.
  bool device_pointers;     ///< Its functions hold pointers that only a GPU can follow.
  std::size_t (*assist)(const void* arguments, void* const* pointers, const join_step& step) = nullptr;
  const slice* part = nullptr;  ///< If it is a slice of a split call.
};

/// Plans and runs a call. Returns the number of elements appended.
std::size_t execute(const job& work);

/// Throws if a written operand overlaps another, unless that is a read of the same range in the same way.
void check_overlap(std::span<const operand> operands);

/// Whether a light pass over `operands` is sure to be the CPU's: the policy says so, or no GPU can take it,
/// or they are the user's host memory or small vectors on the host.
bool keeps_to_host(const policy& where, std::span<const operand> operands, bool has_gpu_kernels);

/// Checks overlap, and fills `pointers` if every operand is ready on the host.
bool ready_on_host(std::span<const operand> operands, void** pointers);

}  // namespace yoke::detail

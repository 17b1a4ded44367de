// What a GPU kernel gets from the executor. No CUDA header is needed to pass it on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/detail/config.hpp"
#include "yoke/detail/fault.hpp"
#include "yoke/detail/slice.hpp"

namespace yoke::detail {

class precompiled_kernels;

/// Device memory that is handed out in order, so that the same requests give the same addresses in every
/// piece.
struct arena {
  static constexpr std::size_t alignment = 256;

  std::uintptr_t base = 0;
  std::size_t used = 0;

  template <class T>
  T* take(std::size_t count = 1) {
    const std::uintptr_t at = base + used;
    used += (count * sizeof(T) + alignment - 1) / alignment * alignment;
    return reinterpret_cast<T*>(at);  // NOLINT(performance-no-int-to-ptr): there is no memory in a rehearsal
  }
};

/// A kernel runs once as a rehearsal, which launches nothing but sizes the arenas and loads its code, and
/// then once for each piece, in order.
struct piece {
  /// So that kernels can count in 32 bits. A call that cannot be cut may be longer.
  static constexpr std::size_t max_length = std::size_t{1} << 30;

  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t total = 0;     ///< The call's indices.
  std::size_t longest = 0;   ///< The length of its longest piece.
  std::size_t number = 0;    ///< Pieces before this one.
  std::size_t appended = 0;  ///< Elements that those appended.
  bool rehearsal = false;
  slice of;

  int device = 0;
  int multiprocessors = 0;
  stream_handle stream = nullptr;
  const precompiled_kernels* precompiled = nullptr;

  arena scratch;  ///< Keeps its contents from piece to piece.
  arena zeros;    ///< Zero before the first piece, and to be left so by the last.
  arena tags;     ///< 64-bit words whose top 31 bits are not yet `epoch`, and are only ever set to it.
  std::uint32_t epoch = 0;
  std::size_t* count = nullptr;  ///< Takes the elements appended so far, this piece's included.
  fault_line faults;
  const std::uint64_t* veto =
      nullptr;  ///< If set, a tag: kernels do nothing if an earlier one has written it.

  [[nodiscard]] std::size_t length() const { return end - begin; }
  [[nodiscard]] bool last() const { return end == total; }
};

/// Whether a rehearsal on this piece's GPU has found the kernel's code before.
bool is_loaded(const piece& part, const void* kernel);
void note_loaded(const piece& part, const void* kernel);

/// Copies results to `part.of.partials` once the kernels queued so far have run.
void send_partials(const piece& part, const void* results, std::size_t bytes);

/// Throws for a CUDA error code other than success.
void check_cuda(int status);

}  // namespace yoke::detail

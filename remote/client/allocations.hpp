// What each pointer that CUDA gave the program points to.
#pragma once

#include <optional>
#include <vector>

#include "client/contexts.hpp"

namespace yoke::remote {

struct pool;

enum class memory_kind : std::uint8_t {
  device,
  managed,
  pinned,
  registered,  ///< It has two entries: at the program's address, and at the GPU's.
  mapped,      ///< By the program, with cuMemMap.
  variable,    ///< A module's, managed if it has a host address.
  in_graph,
};

struct allocation {
  std::uint64_t start;  ///< The address that it is listed under.
  std::uint64_t size;
  memory_kind kind;
  device* gpu;
  context* owner = nullptr;  ///< With which it ends, if any.
  std::uint64_t on_gpu = start;
  std::byte* on_host = nullptr;
  unsigned flags = 0;
  pool* from = nullptr;
  std::uint64_t serial = 0;

  [[nodiscard]] bool is_pinned() const {
    return kind == memory_kind::pinned || kind == memory_kind::registered;
  }
  [[nodiscard]] bool is_managed() const { return on_host != nullptr && !is_pinned(); }
  /// The server's driver chose its address, so the program may have memory of its own there.
  [[nodiscard]] bool is_foreign() const {
    return kind == memory_kind::variable || kind == memory_kind::in_graph;
  }
  [[nodiscard]] address_range range() const { return {start, size}; }
};

/// Replaces those that it overlaps.
void list_allocation(allocation made);
/// The one that starts there.
std::optional<allocation> unlist_allocation(std::uint64_t start);

/// The one that holds the address.
std::optional<allocation> allocation_at(std::uint64_t address);
std::vector<allocation> allocations_in(address_range range);

/// Lists memory at an address that the server's driver chose.
void list_foreign(address_range range, memory_kind kind, context& owner);

}  // namespace yoke::remote

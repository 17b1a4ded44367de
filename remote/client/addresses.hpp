// Addresses that are reserved both here and on one server, so that a pointer means the same on both and never
// two things.
#pragma once

#include <mutex>

#include "client/free_list.hpp"

namespace yoke::remote {

struct gpu_server;

/// The largest page that a client or a server may have.
inline constexpr std::size_t largest_page = std::size_t{64} << 10;

class address_space {
 public:
  /// At `wish` if that is free. Throws if the space is full.
  std::uint64_t take(std::uint64_t size, std::uint64_t alignment, std::uint64_t wish = 0);
  void give(address_range range);

 private:
  friend address_space& reserved_for(gpu_server& host, bool pinned);

  std::mutex mutex_;
  free_list free_;
};

/// For device memory, or for pinned. Reserved at first use.
address_space& reserved_for(gpu_server& host, bool pinned);

/// Whether the address is in any server's space.
bool is_reserved(std::uint64_t address);

/// Gives reserved addresses zeroed pages in this process, and takes them away again.
void map_here(address_range range);
void unmap_here(address_range range);

/// Maps pages at addresses that a server's driver chose. False if something else is there. Addresses beyond
/// a small board's own can be nothing else's, but cannot be made `usable`.
bool claim_here(address_range range, bool usable);

}  // namespace yoke::remote

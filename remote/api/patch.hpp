// Memory that the CPU and a GPU share is kept equal by patches. Each end compares it with a twin, which holds
// what both last agreed on, and sends only the bytes that differ, so that both may write to one page.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define YOKE_ON_BOTH __host__ __device__
#else
#define YOKE_ON_BOTH
#endif

namespace yoke::remote {

struct patch {
  static constexpr unsigned bytes = 256;

  std::uint64_t address;  ///< As the GPU sees it.
  std::uint64_t changed[bytes / 64];
  std::byte data[bytes];

  [[nodiscard]] YOKE_ON_BOTH bool changes(unsigned byte) const {
    return (changed[byte / 64] >> byte % 64 & 1) != 0;
  }
};

/// One GPU thread's share of applying a patch.
YOKE_ON_BOTH inline void apply_byte(const patch& given, unsigned byte) {
  if (given.changes(byte)) reinterpret_cast<std::byte*>(given.address)[byte] = given.data[byte];
}

}  // namespace yoke::remote

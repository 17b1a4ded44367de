// Every function that curand.txt may name.
#pragma once

#include <curand.h>

#include "api/operations.hpp"

namespace yoke::remote {

/// What the library has for quasirandom generators, for each of `most_dimensions`.
enum class rand_table : std::uint32_t { directions_32, directions_64, scrambling_32, scrambling_64 };

inline std::size_t bytes_in(rand_table which) {
  constexpr std::size_t most_dimensions = 20000;
  constexpr std::size_t each[] = {sizeof(curandDirectionVectors32_t), sizeof(curandDirectionVectors64_t), 4,
                                  8};
  require(which <= rand_table::scrambling_64);
  return most_dimensions * each[static_cast<std::size_t>(which)];
}

namespace operation {

void rand_fetch(rand_table which, curandDirectionVectorSet_t set, fetched_bytes table);

}  // namespace operation
}  // namespace yoke::remote

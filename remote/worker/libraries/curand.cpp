// cuRAND's tables.
#include "api/libraries/curand.hpp"

#include "worker/libraries.hpp"
#include "worker/session.hpp"

namespace yoke::remote {

void operation::rand_fetch(rand_table which, curandDirectionVectorSet_t set, fetched_bytes table) {
  require(table.size == bytes_in(which));
  const auto send = [&](const void* start) { deliver({static_cast<const std::byte*>(start), table.size}); };
  if (which == rand_table::directions_32) {
    curandDirectionVectors32_t* found = nullptr;
    YOKE_LIBRARY_CALL(curandGetDirectionVectors32, &found, set);
    send(found);
  } else if (which == rand_table::directions_64) {
    curandDirectionVectors64_t* found = nullptr;
    YOKE_LIBRARY_CALL(curandGetDirectionVectors64, &found, set);
    send(found);
  } else if (which == rand_table::scrambling_32) {
    unsigned* found = nullptr;
    YOKE_LIBRARY_CALL(curandGetScrambleConstants32, &found);
    send(found);
  } else {
    unsigned long long* found = nullptr;
    YOKE_LIBRARY_CALL(curandGetScrambleConstants64, &found);
    send(found);
  }
}

}  // namespace yoke::remote

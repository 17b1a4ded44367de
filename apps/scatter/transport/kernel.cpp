// The one call that follows photons. It has a file of its own since it is slow to compile.
#include <yoke/by_worker.hpp>

#include "transport/engine.hpp"
#include "transport/transport.hpp"

namespace scatter {

void follow(const yoke::policy& where, const world& scene, std::uint64_t first, std::uint64_t count,
            const kernel_arrays& arrays) {
  yoke::for_each_worker(
      where, count,
      YOKE_FN((auto queue, auto media, auto heights, auto tables, auto sums, auto bins, auto absorbed) { follow_photons(scene, first, queue, media, heights, tables, sums, bins, absorbed);
      }),
          yoke::read(arrays.media), yoke::read(arrays.heights), yoke::read(arrays.tables),
          yoke::sum_into(arrays.totals), yoke::sum_into(arrays.bins), yoke::sum_into(arrays.absorbed));
}

}  // namespace scatter

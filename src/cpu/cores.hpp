// The process's cores: who has them, and whose threads run on them.
#pragma once

#include "cpu/pool.hpp"

namespace yoke::detail {

/// Whether this thread is in a share of a run, or in a parallel region of OpenMP.
bool in_parallel_region();

/// Only one caller at a time has the other cores. Whether this one got them.
bool take_cores();

/// Runs the shares on the cores that the caller has taken. It does share 0 itself. A share may wait for
/// another only once that has begun.
void run_and_return_cores(const shares& work);

/// The same while another caller has the cores, on threads that last only as long.
void run_without_cores(const shares& work);

/// `f(k)` as share k.
template <class F>
shares shares_of(int count, const F& f, const void* reads = nullptr) {
  return {count, [](const void* erased, int k) { (*static_cast<const F*>(erased))(k); }, &f, reads};
}

}  // namespace yoke::detail

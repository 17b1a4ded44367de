// Replaces the allocation functions that the library uses with ones that fail now and then.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yoke_test {

/// From now on one allocation in so many fails, on every thread that is not spared; for 0, none does.
void fail_one_allocation_in(unsigned many);
/// Of the allocations from now on, only the one after so many others fails; for -1, none does.
void fail_allocation_after(std::int64_t others);
std::uint64_t failed_allocations();

/// Whether this thread's allocations always succeed. At first they do not, as in the library's own threads.
void spare_this_thread(bool spared);

/// What `operator new` has given and not had back.
std::ptrdiff_t live_allocations();

}  // namespace yoke_test

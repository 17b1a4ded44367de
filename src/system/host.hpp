// Facts about the CPU that this process runs on.
#pragma once

#include <cstddef>
#include <string>

namespace yoke::detail {

/// Threads that a call may use: the least of the affinity mask, the cgroup quota and OMP_NUM_THREADS.
int usable_cores();

/// Before the first call: `on_node` ranks share the cgroup quota, and `with_same_mask` of them these cores.
void share_cores(int with_same_mask, int on_node);

std::string cpu_name();

/// Bytes of main memory.
std::size_t host_memory();

/// That, or the cgroup's limit if it is less.
std::size_t usable_memory();

}  // namespace yoke::detail

#include "system/host.hpp"

#include <omp.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "system/cgroup.hpp"
#include "system/environment.hpp"
#include "system/text.hpp"

namespace yoke::detail {
namespace {

int ranks_with_same_mask = 1;
int ranks_on_node = 1;

int cores_in_affinity_mask() {
  // With OMP_PROC_BIND or OMP_PLACES, OpenMP has pinned the main thread, and only it knows the earlier mask.
  // Otherwise ask about the main thread, since the caller may be a thread that its owner pinned.
  cpu_set_t mask;
  if (omp_get_proc_bind() != omp_proc_bind_false || sched_getaffinity(getpid(), sizeof mask, &mask) != 0) {
    return omp_get_num_procs();
  }
  return CPU_COUNT(&mask);
}

int count_usable_cores() {
  const int cores = std::max(cores_in_affinity_mask() / ranks_with_same_mask, 1);
  const std::optional<int> quota = cgroup_cores("/");
  // Not omp_get_max_threads(), which depends on the parallel region that the first caller happens to be in.
  return std::min({cores, quota ? std::max(*quota / ranks_on_node, 1) : cores,
                   read_thread_limit(process_environment).value_or(cores), omp_get_thread_limit()});
}

}  // namespace

int usable_cores() {
  static const int cores = count_usable_cores();
  return cores;
}

void share_cores(int with_same_mask, int on_node) {
  ranks_with_same_mask = with_same_mask;
  ranks_on_node = on_node;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  // Arm kernels give no model name.
  utsname system{};
  uname(&system);
  return std::string(system.machine) + " CPU";
}

std::size_t host_memory() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

std::size_t usable_memory() { return std::min(host_memory(), cgroup_memory("/").value_or(host_memory())); }

}  // namespace yoke::detail

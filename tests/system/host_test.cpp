// command_test.sh checks the cores under taskset and OpenMP's variables, which must be set before a process
// starts.
#include "system/host.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <thread>

namespace yoke::detail {
namespace {

const int cores_before_main = usable_cores();
const std::string name_before_main = cpu_name();

TEST(host, answers_in_constructors_of_globals) {
  EXPECT_GE(cores_before_main, 1);
  EXPECT_LE(cores_before_main, static_cast<int>(std::thread::hardware_concurrency()));
  EXPECT_EQ(cores_before_main, usable_cores());
  ASSERT_FALSE(name_before_main.empty());
  EXPECT_NE(name_before_main.front(), ' ');
}

TEST(host, memory_is_in_bytes) {
  std::string label;
  std::size_t kibibytes = 0;
  std::ifstream("/proc/meminfo") >> label >> kibibytes;
  ASSERT_EQ(label, "MemTotal:");
  // A container may show less in /proc than the machine has.
  EXPECT_GE(host_memory(), kibibytes * 1000);
}

}  // namespace
}  // namespace yoke::detail

#include "system/cgroup.hpp"

#include <gtest/gtest.h>

#include "fakes.hpp"

namespace yoke::detail {
namespace {

class cgroup : public testing::Test {
 protected:
  void mount(const std::string& memberships, const std::string& mounts) const {
    root.write("proc/self/cgroup", memberships);
    root.write("proc/self/mountinfo", "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" + mounts);
  }
  void v1_quota(const std::string& folder, const std::string& quota) const {
    root.write(folder + "/cpu.cfs_quota_us", quota + '\n');
    root.write(folder + "/cpu.cfs_period_us", "100000\n");
  }
  std::optional<int> cores() const { return cgroup_cores(root.path()); }

  fake_root root;
};

constexpr const char* v2_mount = "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n";

TEST_F(cgroup, no_proc_means_no_quota) { EXPECT_EQ(cores(), std::nullopt); }

TEST_F(cgroup, v2_rounds_up_to_whole_cores) {
  mount("0::/\n", v2_mount);
  const std::map<std::string, std::optional<int>> cases{
      {"max 100000\n", std::nullopt}, {"200000 100000\n", 2}, {"250000 100000\n", 3},
      {"1000 100000\n", 1},           {"200000 50000\n", 4},  {"200000 0\n", std::nullopt}};
  for (const auto& [text, expected] : cases) {
    root.write("sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(cores(), expected) << text;
  }
}

TEST_F(cgroup, memory_is_the_least_limit_in_either_version) {
  mount("0::/job/step\n", v2_mount);
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(cgroup_memory(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/job/memory.max", "8589934592\n");
  EXPECT_EQ(cgroup_memory(root.path()), 8ULL << 30);

  mount("4:memory:/job\n3:cpu:/other\n", "31 22 0:27 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "536870912\n");
  EXPECT_EQ(cgroup_memory(root.path()), 512U << 20);
}

TEST_F(cgroup, v2_takes_the_least_of_nested_groups) {
  mount("0::/jobs/job:7/step/task\n", v2_mount);
  root.write("sys/fs/cgroup/jobs/cpu.max", "1600000 100000\n");
  root.write("sys/fs/cgroup/jobs/other/cpu.max", "100000 100000\n");
  root.write("sys/fs/cgroup/jobs/job:7/cpu.max", "300000 100000\n");
  root.write("sys/fs/cgroup/jobs/job:7/step/task/cpu.max", "800000 100000\n");
  EXPECT_EQ(cores(), 3);
}

TEST_F(cgroup, v1_uses_only_the_cpu_controller) {
  mount("5:cpuset:/small\n4:cpu,cpuacct:/outer/inner\n0::/small\n",
        "31 22 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 22 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
        "33 22 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
  v1_quota("sys/fs/cgroup/cpu,cpuacct/small", "100000");
  v1_quota("sys/fs/cgroup/cpu,cpuacct/outer/inner", "-1");
  EXPECT_EQ(cores(), std::nullopt);
  v1_quota("sys/fs/cgroup/cpu,cpuacct/outer", "400000");
  EXPECT_EQ(cores(), 4);
}

TEST_F(cgroup, a_container_mounts_its_own_group_as_the_top) {
  mount("3:cpu:/docker/my box/app\n",
        "32 22 0:28 /docker/my\\040box /cpu\\040groups ro - cgroup cgroup rw,cpu\n");
  v1_quota("cpu groups", "600000");
  EXPECT_EQ(cores(), 6);
  v1_quota("cpu groups/app", "200000");
  EXPECT_EQ(cores(), 2);
}

TEST_F(cgroup, a_mount_of_another_group_does_not_count) {
  mount("0::/mine\n", "30 22 0:26 /theirs /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/cpu.max", "100000 100000\n");
  EXPECT_EQ(cores(), std::nullopt);
}

}  // namespace
}  // namespace yoke::detail

// Damaged texts must give a sane result or a yoke::error, and nothing else.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <yoke/error.hpp>

#include "fakes.hpp"
#include "system/cgroup.hpp"

namespace yoke::detail {
namespace {

/// `text` after up to three random edits.
std::string damaged(std::string text, std::mt19937& random) {
  static const std::vector<std::string> pieces{"0",   "7", "-", ".",   ",",          " ",
                                               "\n",  ":", "/", "\\",  "(x",         ")",
                                               "gpu", "G", "i", " - ", "2147483647", "18446744073709551616"};
  for (auto edits = random() % 4; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    switch (random() % 4) {
      case 0:
        text.erase(at, 1);
        break;
      case 1:
        text.resize(at);
        break;
      case 2:
        text.insert(at, 1, static_cast<char>(1 + random() % 255));
        break;
      default:
        text.insert(at, pieces[random() % pieces.size()]);
    }
  }
  return text;
}

void expect_sane(const settings& wanted) {
  EXPECT_TRUE(wanted.use_cpu || wanted.every_gpu || !wanted.gpus.empty());
  EXPECT_TRUE(wanted.widest_vector >= 0 && wanted.widest_vector <= 2);
  EXPECT_TRUE(wanted.local_rank >= 0 && wanted.local_rank < wanted.local_ranks);
  const std::vector<int> gpus = allowed_gpus(wanted, 4);
  EXPECT_TRUE(!wanted.every_gpu || !gpus.empty());
  EXPECT_TRUE(std::ranges::all_of(gpus, [](int i) { return i >= 0 && i < 4; }));
  EXPECT_EQ(std::ranges::adjacent_find(gpus, std::greater_equal<>()), gpus.end());
}

TEST(parser_fuzz, variables) {
  const std::vector<variables> seeds{
      {{"YOKE_DEVICES", "cpu, gpu1,gpu3"}},
      {{"YOKE_GPU_MEMORY", "1.5 GiB"}},
      {{"YOKE_VECTOR", "avx512"}},
      {{"YOKE_CHECK", "1"}},
      {{"OMP_NUM_THREADS", "16,2"}},
      {{"OMPI_COMM_WORLD_LOCAL_RANK", "1"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "3"}},
      {{"SLURM_LOCALID", "1"}, {"SLURM_NODEID", "3"}, {"SLURM_STEP_TASKS_PER_NODE", "8(x3),2(x2),1"}}};
  std::mt19937 random(1);
  for (std::size_t round = 0; round < 50'000 && !HasFailure(); ++round) {
    variables values = seeds[round % seeds.size()];
    for (auto& [name, value] : values) value = damaged(value, random);
    SCOPED_TRACE(round);
    EXPECT_GE(read_thread_limit(fake_environment(values)).value_or(1), 1);
    try {
      expect_sane(read_settings(fake_environment(values)));
    } catch (const error& failure) {
      // Only Yoke's own variables can be wrong, and the message names the one that is.
      EXPECT_TRUE(std::string_view(failure.what()).starts_with(values.begin()->first)) << failure.what();
      EXPECT_TRUE(values.begin()->first.starts_with("YOKE_"));
    }
  }
}

TEST(parser_fuzz, cgroup_files) {
  const variables seeds{
      {"proc/self/cgroup", "2:cpu,cpuacct:/top/a\n0::/b\n"},
      {"proc/self/mountinfo",
       "1 2 0:3 /top /v\\0401 rw - cgroup cgroup rw,cpu\n4 2 0:5 / /v2 rw x:1 - cgroup2 none rw\n"},
      {"v 1/a/cpu.cfs_quota_us", "300000\n"},
      {"v 1/a/cpu.cfs_period_us", "100000\n"},
      {"v2/b/cpu.max", "200000 100000\n"}};
  const fake_root root;
  std::mt19937 random(2);
  int quotas = 0;
  for (int round = 0; round < 2000; ++round) {
    for (const auto& [file, text] : seeds) root.write(file, damaged(text, random));
    const auto cores = cgroup_cores(root.path());
    ASSERT_GE(cores.value_or(1), 1) << "round " << round;
    quotas += cores ? 1 : 0;
  }
  EXPECT_GT(quotas, 200) << "too few rounds got as far as the quota";
}

}  // namespace
}  // namespace yoke::detail

#include <gtest/gtest.h>

#include "fakes.hpp"

namespace yoke::detail {
namespace {

constexpr std::pair alone{0, 1};

std::pair<int, int> place(const variables& values) {
  const node_place found = read_node_place(fake_environment(values));
  return {found.rank, found.ranks};
}

std::pair<int, int> under_srun(const char* tasks, const char* node) {
  return place({{"SLURM_LOCALID", "1"}, {"SLURM_STEP_TASKS_PER_NODE", tasks}, {"SLURM_NODEID", node}});
}

std::optional<int> threads(const char* value) {
  return read_thread_limit(fake_environment({{"OMP_NUM_THREADS", value}}));
}

TEST(launcher, mpirun) {
  EXPECT_EQ(place({{"OMPI_COMM_WORLD_LOCAL_RANK", "2"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}}),
            std::pair(2, 4));
  EXPECT_EQ(place({{"MV2_COMM_WORLD_LOCAL_RANK", "1"}, {"MV2_COMM_WORLD_LOCAL_SIZE", "3"}}), std::pair(1, 3));
  EXPECT_EQ(place({{"MPI_LOCALRANKID", "0"}, {"MPI_LOCALNRANKS", "2"}}), std::pair(0, 2));
}

TEST(launcher, srun_lists_each_nodes_tasks) {
  EXPECT_EQ(under_srun("4", "0"), std::pair(1, 4));
  EXPECT_EQ(under_srun("8(x3),2,5(x2)", "2"), std::pair(1, 8));
  EXPECT_EQ(under_srun("8(x3),2,5(x2)", "3"), std::pair(1, 2));
  EXPECT_EQ(under_srun("8(x3),2,5(x2)", "5"), std::pair(1, 5));
  EXPECT_EQ(under_srun("8(x3),2,5(x2)", "6"), alone);
}

TEST(launcher, a_batch_script_is_not_a_rank) {
  EXPECT_EQ(place({{"SLURM_LOCALID", "0"}, {"SLURM_TASKS_PER_NODE", "4"}, {"SLURM_NODEID", "0"}}), alone);
}

TEST(launcher, mpirun_wins_inside_a_slurm_job) {
  EXPECT_EQ(place({{"SLURM_LOCALID", "0"},
                   {"SLURM_STEP_TASKS_PER_NODE", "1"},
                   {"MPI_LOCALRANKID", "3"},
                   {"MPI_LOCALNRANKS", "4"}}),
            std::pair(3, 4));
}

TEST(launcher, nonsense_is_ignored) {
  EXPECT_EQ(place({}), alone);
  EXPECT_EQ(place({{"MPI_LOCALRANKID", "1"}}), alone);
  EXPECT_EQ(place({{"MPI_LOCALRANKID", "2"}, {"MPI_LOCALNRANKS", "2"}}), alone);
  EXPECT_EQ(place({{"MPI_LOCALRANKID", "-1"}, {"MPI_LOCALNRANKS", "2"}}), alone);
  for (const char* tasks : {"4(x", "4(x)", "4(x2", "(x2)", "four"})
    EXPECT_EQ(under_srun(tasks, "0"), alone) << tasks;
}

TEST(thread_limit, is_the_outermost_level) {
  EXPECT_EQ(threads("6"), 6);
  EXPECT_EQ(threads(" 8 , 2"), 8);
  for (const char* value : {"", "0", "-2", "many", "2x", ",2"})
    EXPECT_EQ(threads(value), std::nullopt) << value;
}

}  // namespace
}  // namespace yoke::detail

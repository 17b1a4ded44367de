#include "system/settings.hpp"

#include <gmock/gmock.h>

#include <yoke/error.hpp>

#include "fakes.hpp"

namespace yoke::detail {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using gpus = std::vector<int>;

settings with(const std::string& name, const std::string& value) {
  return read_settings(fake_environment({{name, value}}));
}

void expect_rejected(const std::string& name, const std::vector<std::string>& values, const char* advice) {
  for (const std::string& value : values) {
    EXPECT_THAT([&] { with(name, value); },
                ThrowsMessage<error>(AllOf(HasSubstr(name), HasSubstr(value), HasSubstr(advice))))
        << value;
  }
}

gpus share(int rank, int ranks, int count, const char* devices = "") {
  settings wanted = with("YOKE_DEVICES", devices);
  wanted.local_rank = rank;
  wanted.local_ranks = ranks;
  return allowed_gpus(wanted, count);
}

TEST(settings, blank_values_are_unset) {
  const settings wanted = read_settings(fake_environment(
      {{"YOKE_DEVICES", " "}, {"YOKE_GPU_MEMORY", ""}, {"YOKE_VECTOR", "\t"}, {"YOKE_CHECK", ""}}));
  EXPECT_TRUE(wanted.use_cpu);
  EXPECT_EQ(allowed_gpus(wanted, 3), (gpus{0, 1, 2}));
  EXPECT_EQ(wanted.gpu_memory, SIZE_MAX);
  EXPECT_EQ(wanted.widest_vector, 2);
  EXPECT_FALSE(wanted.check);
}

TEST(settings, devices) {
  const std::vector<std::tuple<std::string, bool, gpus>> cases{{"cpu", true, {}},
                                                               {"gpu", false, {0, 1, 2}},
                                                               {"gpu1", false, {1}},
                                                               {"cpu,gpu0", true, {0}},
                                                               {" CPU , Gpu2 ", true, {2}},
                                                               {"gpu2 gpu0,gpu2,", false, {0, 2}},
                                                               {"gpu,cpu", true, {0, 1, 2}},
                                                               {"gpu1,gpu", false, {0, 1, 2}}};
  for (const auto& [text, use_cpu, allowed] : cases) {
    EXPECT_EQ(with("YOKE_DEVICES", text).use_cpu, use_cpu) << text;
    EXPECT_EQ(allowed_gpus(with("YOKE_DEVICES", text), 3), allowed) << text;
  }
  expect_rejected("YOKE_DEVICES",
                  {"tpu", ",", "0", "cpu0", "gpu-1", "gpu1x", "gpu 1", "cpu;gpu", "gpu4294967296"},
                  "cpu, gpu, gpu0");
}

TEST(settings, a_named_gpu_must_exist_unless_there_is_none) {
  EXPECT_THAT([] { share(0, 1, 2, "gpu0,gpu2"); },
              ThrowsMessage<error>(AllOf(HasSubstr("names gpu2"), HasSubstr("cpu, gpu, gpu0, gpu1,"))));
  EXPECT_EQ(share(0, 1, 0, "gpu2"), gpus{});
}

TEST(settings, gpu_memory) {
  const std::map<std::string, std::size_t> cases{{"0", 0},
                                                 {"12345", 12345},
                                                 {"100 B", 100},
                                                 {"4k", 4096},
                                                 {"512M", 512 << 20},
                                                 {" 512 mb ", 512 << 20},
                                                 {"2GiB", 2ULL << 30},
                                                 {"2Gi", 2ULL << 30},
                                                 {"1.5G", 3ULL << 29},
                                                 {".5T", 1ULL << 39}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(with("YOKE_GPU_MEMORY", text).gpu_memory, bytes) << text;
  expect_rejected("YOKE_GPU_MEMORY",
                  {"G", ".", "-1G", "1.5", "1,5G", "1.2.3M", "50%", "2iB", "2GG", "1e9", "inf", "16777216T"},
                  "512M");
}

TEST(settings, vector_instructions) {
  EXPECT_EQ(with("YOKE_VECTOR", "baseline").widest_vector, 0);
  EXPECT_EQ(with("YOKE_VECTOR", "AVX2").widest_vector, 1);
  EXPECT_EQ(with("YOKE_VECTOR", "avx512").widest_vector, 2);
  EXPECT_EQ(with("YOKE_VECTOR", "AVX-512").widest_vector, 2);
  expect_rejected("YOKE_VECTOR", {"avx", "2", "avx2,avx512"}, "baseline, avx2 or avx512");
}

TEST(settings, check) {
  for (const char* text : {"1", "ON", "true", "Yes"}) EXPECT_TRUE(with("YOKE_CHECK", text).check) << text;
  for (const char* text : {"0", "off", "FALSE", "no"}) EXPECT_FALSE(with("YOKE_CHECK", text).check) << text;
  expect_rejected("YOKE_CHECK", {"2", "maybe"}, "1 or 0");
}

TEST(settings, fewer_ranks_than_gpus_divide_them_evenly) {
  for (int count = 1; count <= 9; ++count) {
    for (int ranks = 1; ranks <= count; ++ranks) {
      gpus joined;
      for (int rank = 0; rank < ranks; ++rank) {
        const gpus mine = share(rank, ranks, count);
        EXPECT_THAT(std::ssize(mine), testing::AnyOf(count / ranks, (count + ranks - 1) / ranks));
        joined.insert(joined.end(), mine.begin(), mine.end());
      }
      EXPECT_EQ(joined, share(0, 1, count)) << ranks << " ranks";
    }
  }
}

TEST(settings, more_ranks_than_gpus_take_turns) {
  for (int rank = 0; rank < 5; ++rank) EXPECT_EQ(share(rank, 5, 2), gpus{rank % 2});
}

TEST(settings, only_numbered_gpus_overrule_the_share) {
  EXPECT_EQ(share(1, 2, 4, "gpu"), (gpus{2, 3}));
  EXPECT_EQ(share(1, 2, 4, "gpu0"), gpus{0});
}

TEST(settings, the_launcher_sets_the_share) {
  const auto rank = fake_environment({{"MPI_LOCALRANKID", "1"}, {"MPI_LOCALNRANKS", "2"}});
  EXPECT_EQ(allowed_gpus(read_settings(rank), 2), gpus{1});
}

[[noreturn]] void read_until_right_then_exit() {
  setenv("YOKE_VECTOR", "wrong", 1);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      current_settings();
    } catch (const error&) {
      std::fputs("threw ", stderr);
    }
  }
  // Registered before the settings exist, so it runs after a destructor of theirs would.
  std::atexit([] { std::fprintf(stderr, "then gpu%d", current_settings().gpus.at(0)); });
  setenv("YOKE_VECTOR", "avx2", 1);
  setenv("YOKE_DEVICES", "gpu7", 1);
  current_settings();
  setenv("YOKE_DEVICES", "gpu1", 1);
  std::exit(0);
}

TEST(settings, the_first_right_reading_lasts_past_main) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";  // A new process, which has read nothing yet.
  EXPECT_EXIT(read_until_right_then_exit(), testing::ExitedWithCode(0), "threw threw then gpu7");
}

}  // namespace
}  // namespace yoke::detail

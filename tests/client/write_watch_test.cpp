#include "client/write_watch.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace yoke::remote {
namespace {

constexpr std::size_t size = std::size_t{24} << 20;

class watched_memory : public testing::Test {
 protected:
  void TearDown() override { munmap(mapping_, size); }

  /// Within the mapping, with a part of a page at each end.
  [[nodiscard]] address_range memory() const {
    return {reinterpret_cast<std::uint64_t>(mapping_) + 512, size - 1024};
  }
  [[nodiscard]] char* at(std::size_t offset) const {
    return reinterpret_cast<char*>(memory().start + offset);
  }

  static std::uint64_t total(const std::vector<address_range>& ranges) {
    return std::transform_reduce(ranges.begin(), ranges.end(), std::uint64_t{0}, std::plus(),
                                 [](const address_range& each) { return each.size; });
  }

 private:
  void* mapping_ = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

TEST_F(watched_memory, shows_every_write_by_the_program_or_the_kernel) {
  std::mt19937 random(1);
  const int zeros = open("/dev/zero", O_RDONLY);
  *at(size / 2) = 1;
  std::vector<std::size_t> offsets{size / 2};
  const write_watch watch(memory());
  for (const int writes : {0, 1, 10, 2000, 3}) {
    for (int i = 0; i < writes; ++i) {
      char* const byte = at(offsets.emplace_back(random() % memory().size));
      if (i % 2 == 0) {
        *byte = 1;
      } else {
        ASSERT_EQ(read(zeros, byte, 1), 1);
      }
    }
    const std::vector<address_range> written = watch.take_written();
    offsets.insert(offsets.end(), {0, memory().size - 1});
    for (const std::size_t offset : std::exchange(offsets, {})) {
      EXPECT_TRUE(std::ranges::any_of(written, [&](const address_range& each) {
        return each.holds(memory().start + offset);
      })) << offset;
    }
  }
  close(zeros);
}

TEST_F(watched_memory, leaves_out_pages_that_were_only_read) {
  const write_watch watch(memory());
  if (!watch.is_watching()) GTEST_SKIP() << "this kernel cannot tell";
  std::fill(at(0), at(size / 2), 1);
  EXPECT_GE(total(watch.take_written()), size / 2);
  EXPECT_EQ(std::count(at(0), at(memory().size), 1), size / 2);
  EXPECT_LE(total(watch.take_written()), 2 * static_cast<std::size_t>(sysconf(_SC_PAGESIZE)));
}

}  // namespace
}  // namespace yoke::remote

// Queued uploads and calls run beside each other on a GPU, and must still act as if they ran in order.
#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>
#include <yoke/by_index.hpp>
#include <yoke/vector.hpp>

#include "devices.hpp"

namespace {

using word = std::uint32_t;

YOKE_HOST_DEVICE inline word stirred(word x, word rounds) {
  for (word round = 0; round < rounds; ++round) x = (x ^ x >> 15) * 0x2C1B3C6D + round;
  return x;
}

/// With many `rounds`, it reads and writes long after it began.
void mix(const yoke::policy& where, yoke::subvector<const word> from, yoke::subvector<word> to, word rounds) {
  yoke::for_each_index(where, to.size(), YOKE_FN((std::size_t i, auto in, auto out) {
                         const word late = stirred(1, rounds);
                         const std::size_t j = late == 0 ? 0 : i;
                         out[j] = 3 * out[j] + in[j] + late;
                       }),
                       yoke::read(from), yoke::update(to));
}

/// Vectors, small ones and ones that come to be pinned, beside what they should hold.
class script {
 public:
  script(const yoke::policy& where, unsigned seed) : where_(where), random_(seed) {
    for (const std::size_t size : {900, 1000, 16'000, 20'000, 70'000, 300'000}) {
      vectors_.emplace_back(size);
      models_.emplace_back(size);
    }
  }

  void step() {
    const std::size_t k = below(vectors_.size());
    const std::size_t other = (k + 1 + below(vectors_.size() - 1)) % vectors_.size();
    const std::size_t action = below(100);
    if (action < 40) write(k);
    if (action < 90) return call(action % 16 == 15 ? yoke::cpu : where_, k, other);
    if (action < 98) return check(k);
    if (action == 98) {
      vectors_[k] = yoke::vector<word>(models_[k]);
    } else {
      for (const std::size_t size : {models_[k].size() / 2, models_[k].size() + below(50)}) {
        vectors_[k].resize(size, 7);
        models_[k].resize(size, 7);
      }
    }
  }

  void check(std::size_t k) { ASSERT_TRUE(std::ranges::equal(vectors_[k].read(), models_[k])) << k; }
  [[nodiscard]] std::size_t count() const { return vectors_.size(); }

 private:
  std::size_t below(std::size_t n) { return random_() % n; }

  void write(std::size_t k) {
    const std::size_t first = below(2) * below(models_[k].size());
    const auto value = static_cast<word>(random_());
    std::fill(models_[k].begin() + static_cast<std::ptrdiff_t>(first), models_[k].end(), value);
    std::ranges::fill(vectors_[k].subspan(first).write(), value);
  }

  void call(const yoke::policy& where, std::size_t from, std::size_t to) {
    const std::size_t n = std::min(models_[from].size(), models_[to].size()) / (1 + below(3));
    const std::size_t in = below(models_[from].size() - n + 1), out = below(models_[to].size() - n + 1);
    const word rounds = where.where == yoke::policy::kind::gpu ? 10'000 * static_cast<word>(below(3)) : 1;
    mix(where, vectors_[from].subspan(in, n), vectors_[to].subspan(out, n), rounds);
    const word late = stirred(1, rounds);
    for (std::size_t i = 0; i < n; ++i)
      models_[to][out + i] = 3 * models_[to][out + i] + models_[from][in + i] + late;
  }

  yoke::policy where_;
  std::mt19937 random_;
  std::vector<yoke::vector<word>> vectors_;
  std::vector<std::vector<word>> models_;
};

ON_EACH_DEVICE(overlap);

TEST_P(overlap, any_mix_of_writes_and_calls_acts_in_order) {
  for (unsigned seed = 0; seed < (GetParam() == "gpu" ? 8 : 1); ++seed) {
    SCOPED_TRACE(seed);
    script steps(where(), seed);
    for (int step = 0; step < 500 && !HasFailure(); ++step) steps.step();
    for (std::size_t k = 0; k < steps.count(); ++k) steps.check(k);
  }
}

TEST_P(overlap, a_vector_that_is_sent_again_and_again_is_not_waited_for) {
  if (GetParam() == "cpu") GTEST_SKIP() << "nothing is sent";
  for (const std::size_t size : {1000, 1'000'000}) {
    yoke::vector<word> in(size), out(size);
    word expected = 0;
    const auto send = [&](word rounds) {
      for (word round = 0; round < rounds; ++round) {
        std::ranges::fill(in.write(), round);
        mix(where(), in.subspan(0), out.subspan(0), 0);
        expected = 3 * expected + round + 1;
      }
    };
    send(8);
    const yoke::gpu_counters before = yoke::gpu_usage();
    send(100);
    EXPECT_EQ(yoke::gpu_usage().waits, before.waits);
    EXPECT_EQ(yoke::gpu_usage().bytes_uploaded - before.bytes_uploaded, 100 * size * sizeof(word));
    EXPECT_EQ(std::ranges::count(out.read(), expected), size);
  }
}

}  // namespace

#include "transport/engine.hpp"

#include <algorithm>
#include <chrono>
#include <yoke/mpi/job.hpp>

namespace scatter {
namespace {

/// No tally gains 2^32 from one photon, so this many cannot overflow 64 bits.
constexpr std::uint64_t photons_in_tallies = std::uint64_t{1} << 32;

/// The tallies of all ranks together. They are integers, so the number of ranks changes no bit.
std::vector<std::uint64_t> of_all_ranks(const yoke::vector<std::uint64_t>& tallies) {
  const auto own = tallies.read();
  std::vector<std::uint64_t> sums(own.begin(), own.end());
  yoke::mpi::all_sum(std::span(sums));
  return sums;
}

/// `(banked + tallies) * scale`
std::vector<double> added(std::vector<double> banked, const yoke::vector<std::uint64_t>& tallies,
                          double scale) {
  if (tallies.empty()) return {};
  banked.resize(tallies.size());
  const std::vector<std::uint64_t> sums = of_all_ranks(tallies);
  for (std::size_t j = 0; j < banked.size(); ++j)
    banked[j] = (banked[j] + static_cast<double>(sums[j])) * scale;
  return banked;
}

}  // namespace

engine::engine(const model& built, const yoke::policy& where)
    : scene_(built.scene),
      where_(where),
      media_(built.media),
      heights_(built.heights),
      tables_(built.tables),
      total_words_(total_words),
      bins_(scene_.record.size()),
      absorbed_(scene_.record.absorbed ? scene_.cell_count() : 0) {
  yoke::mpi::set_rate(1);
}

void engine::advance(std::uint64_t count) {
  while (count != 0) {
    const std::uint64_t done = totals_.photons;
    const std::uint64_t batch = std::min(count, photons_in_tallies - done % photons_in_tallies);
    const std::vector<std::size_t> shares = yoke::mpi::shares(batch);
    const std::size_t before = shares[yoke::mpi::rank()], own = shares[yoke::mpi::rank() + 1] - before;
    const auto start = std::chrono::steady_clock::now();
    follow(where_, scene_, done + before, own,
           {media_.subspan(0), heights_.subspan(0), tables_.subspan(0), total_words_.subspan(0),
            bins_.subspan(0), absorbed_.subspan(0)});
    count -= batch;
    static_cast<void>(total_words_.read());  // Waits, so that the time is this rank's own.
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    yoke::mpi::set_rate(static_cast<double>(own + 1) / (taken.count() + 1e-6));

    totals_ = banked_totals_;
    totals_.photons = done + batch;
    {
      const std::vector<std::uint64_t> words = of_all_ranks(total_words_);
      for (std::uint32_t j = 0; j < fates * total_sets; ++j) {
        const std::uint32_t which = j / total_sets;
        const std::uint32_t first = 3 * which * total_sets + j % total_sets;
        totals_.weights[which] += words[first];
        totals_.squares[which] += words[first + total_sets] + (wide_sum{words[first + 2 * total_sets]} << 32);
      }
    }
    if (totals_.photons % photons_in_tallies != 0) continue;
    banked_totals_ = totals_;
    banked_ = {added(std::move(banked_.bins), bins_, 1), added(std::move(banked_.absorbed), absorbed_, 1)};
    for (auto* tallies : {&total_words_, &bins_, &absorbed_})
      *tallies = yoke::vector<std::uint64_t>(tallies->size());
  }
}

distributions engine::collect() const {
  const double scale = 1 / (static_cast<double>(totals_.photons) * full_weight);
  return {added(banked_.bins, bins_, scale), added(banked_.absorbed, absorbed_, scale)};
}

}  // namespace scatter

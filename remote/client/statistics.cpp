#include "client/statistics.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "client/entry.hpp"

namespace yoke::remote {
namespace {

using counts = std::array<unsigned long long, 4>;  // NOLINT(google-runtime-int): for printf

constexpr std::size_t functions = (1 + most_maths_libraries) * functions_in_each_table;

/// By function; null unless they are wanted.
counts* table() {
  static counts* const all = std::getenv("YOKE_REMOTE_STATS") == nullptr ? nullptr : new counts[functions]();
  return all;
}

std::atomic<std::uint64_t> round_trips{0};

void print_row(const char* name, const counts& row) {
  std::fprintf(stderr, "%-44s %11llu %12llu %14llu %14llu\n", name, row[0], row[1], row[2], row[3]);
}

}  // namespace

/// For a program that counts those of a part of its run.
extern "C" [[gnu::visibility("default")]] std::uint64_t yoke_remote_round_trips() { return round_trips; }

void count(statistic what, std::uint64_t amount) {
  if (what == statistic::round_trips) round_trips.fetch_add(amount, std::memory_order_relaxed);
  if (counts* const all = table())
    std::atomic_ref(all[entered().function][static_cast<int>(what)])
        .fetch_add(amount, std::memory_order_relaxed);
}

void print_statistics() {
  const counts* const all = table();
  if (all == nullptr) return;
  std::vector<std::size_t> used;
  for (std::size_t function = 0; function < functions; ++function) {
    if (all[function] != counts{}) used.push_back(function);
  }
  std::ranges::stable_sort(used, std::greater(),
                           [&](std::size_t each) { return std::pair(all[each][1], all[each][0]); });

  std::fprintf(stderr, "%-44s %11s %12s %14s %14s\n", "function", "calls", "round trips", "bytes up",
               "bytes down");
  counts total{};
  for (const std::size_t function : used) {
    print_row(function == 0 ? "(background)" : find_signature(function)->name, all[function]);
    std::ranges::transform(total, all[function], total.begin(), std::plus());
  }
  print_row("total", total);
}

}  // namespace yoke::remote

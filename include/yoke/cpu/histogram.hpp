// The CPU's histogram: bins are computed a block at a time with vectors, then counted.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "yoke/cpu/scratch.hpp"
#include "yoke/detail/bins.hpp"
#include "yoke/detail/cursor.hpp"

namespace yoke::detail::on_cpu {

/// Scratch that a call may spend on giving each thread its own copy of an output.
inline constexpr std::size_t private_copy_bytes = std::size_t{32} << 20;

struct histogram {
  template <class Crew, class In, class Bins, class Count>
  static void run(Crew crew, std::size_t n, const In& in, const Bins& bins, Count* counts) {
    const auto size = static_cast<std::size_t>(bins.count);
    const auto threads = static_cast<std::size_t>(crew->threads);
    // No count overflows, since the caller has seen to it that `n` fits.
    if ((threads == 1 && n < size) || threads * size * sizeof(Count) > private_copy_bytes) {
      std::fill_n(counts, size, Count{0});
      return crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
        for_blocks(crew, begin, end, in, bins, [=](const std::int32_t* bin, std::size_t length) {
          count_directly(bin, length, counts, size, threads > 1);
        });
      });
    }
    // Neighbours go to different tables, so that equal ones do not wait for each other. Each has a bin for
    // outsiders.
    const std::size_t stride = size <= few_bins && n / threads >= 64 * size ? size + 1 : 0;
    const std::size_t row = (tables - 1) * stride + size + 1;
    YOKE_DETAIL_UNSET const scratch<Count> own(row, crew->threads);
    YOKE_DETAIL_UNSET const scratch<bool> started(1, crew->threads);
    for (int worker = 0; worker < crew->threads; ++worker) *started.row(worker) = false;
    crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int worker) {
      Count* table = own.row(worker);
      if (!std::exchange(*started.row(worker), true)) std::fill_n(table, row, Count{0});
      for_blocks(crew, begin, end, in, bins, [=](const std::int32_t* bin, std::size_t length) {
        count_block(bin, length, table, stride);
      });
    });
    std::fill_n(counts, size, Count{0});
    for (int worker = 0; worker < crew->threads; ++worker) {
      if (*started.row(worker)) add_tables(own.row(worker), stride, size, counts);
    }
  }

 private:
  static constexpr std::size_t tables = 4;
  static constexpr std::size_t few_bins = 1024;

  template <class Count>
  static void count_directly(const std::int32_t* bin, std::size_t length, Count* counts, std::size_t size,
                             bool shared) {
    for (std::size_t j = 0; j < length; ++j) {
      if (static_cast<std::size_t>(bin[j]) == size) continue;
      if (shared) {
        __atomic_fetch_add(counts + bin[j], 1, __ATOMIC_RELAXED);
      } else {
        ++counts[bin[j]];
      }
    }
  }

  template <class Count>
  static void count_block(const std::int32_t* bin, std::size_t length, Count* table, std::size_t stride) {
    Count* const second = table + stride;
    Count* const third = second + stride;
    Count* const fourth = third + stride;
    // Many bins are loaded, in pairs, before any is counted, since a load may wait for the stores before it.
    const auto pair = [bin](std::size_t at) YOKE_DETAIL_FLAT {
      std::uint64_t both = 0;
      std::memcpy(&both, bin + at, sizeof both);
      return both;
    };
    const auto count_four = [=](std::uint64_t a, std::uint64_t b) YOKE_DETAIL_FLAT {
      ++table[static_cast<std::uint32_t>(a)];
      ++second[a >> 32];
      ++third[static_cast<std::uint32_t>(b)];
      ++fourth[b >> 32];
    };
    std::size_t j = 0;
    for (; j + 2 * tables <= length; j += 2 * tables) {
      const std::uint64_t found[] = {pair(j), pair(j + 2), pair(j + 4), pair(j + 6)};
      count_four(found[0], found[1]);
      count_four(found[2], found[3]);
    }
    for (; j < length; ++j) ++table[bin[j]];
  }

  template <class Count>
  static void add_tables(const Count* table, std::size_t stride, std::size_t size, Count* counts) {
    for (std::size_t t = 0; t < (stride == 0 ? 1 : tables); ++t, table += stride) {
      crew<true>::loop(0, size, [=](std::size_t j) YOKE_DETAIL_FLAT {
        counts[j] = static_cast<Count>(counts[j] + table[j]);
      });
    }
  }

  /// Counts each block after it has found the next one's bins. Blocks are so short that the core does both at
  /// once.
  template <bool Vectorise, class In, class Bins, class Count>
  static void for_blocks(crew<Vectorise> /*with*/, std::size_t begin, std::size_t end, const In& in,
                         const Bins& bins, const Count& count) {
    const auto kernel = [=]() YOKE_DETAIL_FLAT {
      constexpr std::size_t block = widest_lanes;
      alignas(64) YOKE_DETAIL_UNSET std::int32_t storage[2][block];
      std::int32_t* found = storage[0];
      std::int32_t* waiting = storage[1];
      std::size_t held = 0;
      for (std::size_t at = begin; at < end; at += block) {
        const std::size_t length = std::min(block, end - at);
        const auto find = [&](std::size_t j) YOKE_DETAIL_FLAT {
          std::int32_t bin = bins.count;
          detail::visit(in, at + j, bin_into<Bins>{bins, bin});
          found[j] = bin;
        };
        if constexpr (Vectorise) {
          detail::vector_loop(0, length, find);
        } else {
          for (std::size_t j = 0; j < length; ++j) find(j);
        }
        count(waiting, std::exchange(held, length));
        std::swap(found, waiting);
      }
      count(waiting, held);
    };
    if constexpr (Vectorise) {
      detail::on_widest_vectors(kernel);
    } else {
      kernel();
    }
  }
};

}  // namespace yoke::detail::on_cpu

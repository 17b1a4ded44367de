// The frame of the test programs: PROGRAM CASE [NUMBER] runs one case, and PROGRAM --list KIND names those of
// a kind. It is not GoogleTest, since a case needs a process to itself and its output is compared between
// runs.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "kernel_types.hpp"

/// Defines a case. Its kind is one of:
/// - anywhere: prints the same on a GPU, through Yoke to a GPU, and through Yoke to the double;
/// - on_gpu: the same, but the double cannot run it;
/// - remote: checks what is meant to differ through Yoke;
/// - scripted: plays a part in a script, which may give it a `number`.
#define CASE(name, kind)                                                     \
  inline void name##_case(int number);                                       \
  static const bool name##_listed = check::add({#name, #kind, name##_case}); \
  inline void name##_case([[maybe_unused]] int number)

/// The case goes on after a failed EXPECT, and ends at a call that is not OK.
#define EXPECT(...) check::equal(static_cast<bool>(__VA_ARGS__), true, #__VA_ARGS__, __FILE__, __LINE__)
#define EXPECT_EQ(actual, expected) \
  check::equal(static_cast<long long>(actual), static_cast<long long>(expected), #actual, __FILE__, __LINE__)
#define OK(...) check::require(check::equal(__VA_ARGS__, 0, #__VA_ARGS__, __FILE__, __LINE__))

namespace check {

struct test_case {
  std::string_view name;
  std::string_view kind;
  void (*run)(int number);
};

inline std::vector<test_case> cases;
inline bool failed = false;

inline bool add(test_case entry) {
  cases.push_back(entry);
  return true;
}

inline bool equal(long long actual, long long expected, const char* text, const char* file, int line) {
  if (actual == expected) return true;
  dprintf(STDOUT_FILENO, "FAILED %s:%d: %s is %lld, not %lld\n", file, line, text, actual, expected);
  __atomic_store_n(&failed, true, __ATOMIC_RELAXED);
  return false;
}

inline void require(bool holds) {
  if (!holds) std::_Exit(1);
}

inline int run(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc == 3 && std::string_view(argv[1]) == "--list") {
    for (const auto& entry : cases) {
      if (entry.kind == argv[2]) std::puts(entry.name.data());
    }
    return 0;
  }
  for (const auto& entry : cases) {
    if (argc < 2 || entry.name != argv[1]) continue;
    entry.run(argc > 2 ? std::atoi(argv[2]) : 0);
    std::printf("%s %s\n", argv[1], failed ? "FAILED" : "passed");
    return failed ? 1 : 0;
  }
  std::fprintf(stderr, "Usage: %s CASE [NUMBER], or --list anywhere|on_gpu|remote|scripted\n", argv[0]);
  return 2;
}

}  // namespace check

constexpr std::size_t mebibyte = std::size_t{1} << 20;

using bytes = std::vector<unsigned char>;
using words = std::vector<unsigned>;

/// Seeded numbers that are the same everywhere.
struct random_numbers {
  unsigned state;

  unsigned below(std::size_t limit) {
    state = chained(state, 0);
    return static_cast<unsigned>((state >> 4) % limit);
  }
};

inline bytes random_bytes(std::size_t size, unsigned seed) {
  bytes result(size);
  random_numbers random{seed};
  for (auto& byte : result) byte = static_cast<unsigned char>(random.below(256));
  return result;
}

/// Whether the n words are first, first + 1, and so on, as the kernel `fill` leaves them.
inline bool counts_from(const unsigned* data, std::size_t n, unsigned first) {
  for (std::size_t i = 0; i < n; ++i) {
    if (data[i] != first + static_cast<unsigned>(i)) return false;
  }
  return true;
}

inline void count_from(unsigned* data, std::size_t n, unsigned first) {
  for (std::size_t i = 0; i < n; ++i) data[i] = first + static_cast<unsigned>(i);
}

// What the examples share: one optional size on the command line, and errors as messages.
#pragma once

#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <exception>

struct size_argument {
  const char* meaning;
  std::size_t least;
  std::size_t usual;
  std::size_t most;
};

/// Runs `program(size)`, which says whether its result passed its own check, and prints the time taken.
/// Of several ranks, only one `speaks`.
inline int run_example(int argc, char** argv, const size_argument& limits, bool (*program)(std::size_t),
                       bool speaks = true) try {
  std::size_t size = limits.usual;
  const char* const end = argc > 1 ? argv[1] + std::strlen(argv[1]) : nullptr;
  if (argc > 1) size = 0;
  if (argc > 2 || (argc > 1 && std::from_chars(argv[1], end, size).ptr != end) || size < limits.least ||
      size > limits.most) {
    if (speaks)
      std::fprintf(stderr, "usage: %s [%s, from %zu to %zu]\n", argv[0], limits.meaning, limits.least,
                   limits.most);
    return 2;
  }
  const auto start = std::chrono::steady_clock::now();
  const bool right = program(size);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (speaks)
    std::printf("%s, in %.3f s\n", right ? "The result checks out" : "THE RESULT IS WRONG", taken.count());
  return right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

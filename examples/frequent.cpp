// The ten most frequent 8-byte sequences of a file, found with Yoke and again with the standard library
// alone.
//
//   frequent [FILE]
#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>
#include <yoke/yoke.hpp>

namespace {

constexpr std::size_t width = 8;
constexpr std::size_t shown = 10;

/// A count, and the complement of a sequence read as a big-endian number: so the largest is the most
/// frequent, and of equally frequent ones the first in the alphabet.
using entry = yoke::tuple<std::uint64_t, std::uint64_t>;

std::vector<entry> with_yoke(const std::string& text) {
  const std::size_t n = text.size() < width ? 0 : text.size() - width + 1;
  yoke::vector<std::uint64_t> sequences(n, yoke::uninitialized);
  yoke::for_each_index(n, YOKE_FN((std::size_t i, auto bytes, auto out) {
                         std::uint64_t sequence = 0;
                         for (std::size_t k = 0; k < width; ++k) {
                           sequence = sequence << 8 | static_cast<unsigned char>(bytes[i + k]);
                         }
                         out[i] = ~sequence;
                       }),
                       yoke::read(text).per_index(1, width - 1), yoke::overwrite(sequences).per_index(1));
  yoke::sort(sequences);

  yoke::vector<std::uint64_t> counts(n, yoke::uninitialized);
  const std::size_t distinct = yoke::reduce_by_key(sequences, yoke::views::repeat(1, n), sequences, counts);

  std::vector<entry> top(shown);
  top.resize(yoke::top_k(yoke::views::zip(counts.subspan(0, distinct), sequences.subspan(0, distinct)), top));
  return top;
}

std::vector<entry> with_the_standard_library(const std::string& text) {
  std::vector<std::uint64_t> sequences;
  sequences.reserve(text.size());
  std::uint64_t sequence = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    sequence = sequence << 8 | static_cast<unsigned char>(text[i]);
    if (i + 1 >= width) sequences.push_back(~sequence);
  }
  std::sort(sequences.begin(), sequences.end());

  std::vector<entry> top;
  for (auto run = sequences.begin(); run != sequences.end();) {
    const auto next = std::find_if(run, sequences.end(), [&](std::uint64_t other) { return other != *run; });
    const entry counted{static_cast<std::uint64_t>(next - run), *run};
    top.insert(std::upper_bound(top.begin(), top.end(), counted, std::greater<>()), counted);
    if (top.size() > shown) top.pop_back();
    run = next;
  }
  return top;
}

std::string read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()) || file.gcount() > 0) text.append(block.data(), file.gcount());
  if (!file.eof())
    throw std::system_error(errno, std::generic_category(), std::string("cannot read ") + path);
  return text;
}

/// Random bases, with a motif planted among them.
std::string made_up_genome() {
  std::string text;
  yoke::random rng(1, 0);
  while (text.size() < 16'000'000) {
    text += "ACGT"[rng() % 4];
    if (rng() % 4096 == 0) text += "GATTACAGATTACA";
  }
  return text;
}

/// In quotes, with anything that a terminal would act on escaped.
std::string printable(std::uint64_t complement) {
  std::string text = "\"";
  for (int shift = 56; shift >= 0; shift -= 8) {
    const auto byte = static_cast<unsigned char>(~complement >> shift);
    if (byte == '"' || byte == '\\' || byte == '\n' || byte == '\r' || byte == '\t') {
      text += {'\\', byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == '\t' ? 't' : static_cast<char>(byte)};
    } else if (byte < ' ' || byte > '~') {
      text += {'\\', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    } else {
      text += static_cast<char>(byte);
    }
  }
  return text + '"';
}

template <class F>
std::pair<std::vector<entry>, double> timed(F find, const std::string& text) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<entry> top = find(text);
  return {top, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw std::invalid_argument("give one file, or none for a built-in input");
  const std::string text = argc == 2 ? read_file(argv[1]) : made_up_genome();

  const auto [top, yoke_ms] = timed(with_yoke, text);
  std::printf("The most frequent 8-byte sequences in %zu bytes:\n", text.size());
  for (const auto& [count, sequence] : top) {
    std::printf("%12zu  %s\n", static_cast<std::size_t>(count), printable(sequence).c_str());
  }
  if (top.empty()) std::puts("  none: the input is shorter than that");
  std::fflush(stdout);

  const auto [expected, plain_ms] = timed(with_the_standard_library, text);
  if (top != expected) throw std::logic_error("the standard library found other sequences");
  std::printf("Yoke: %.1f ms. The standard library, which agrees: %.1f ms (%.1fx).\n", yoke_ms, plain_ms,
              plain_ms / yoke_ms);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "frequent: %s\n", failure.what());
  return 1;
}

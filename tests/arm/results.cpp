// Prints results that must have the same bits on every processor. They pass through each of the library's
// vector kernels, at sizes on both sides of a vector, a row of lanes and a tile.
#include <cstdint>
#include <cstdio>
#include <limits>
#include <span>
#include <vector>
#include <yoke/yoke.hpp>

#include "reals.hpp"

namespace {

template <class T>
void show(const char* what, std::size_t n, std::span<const T> values) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte each : std::as_bytes(values))
    hash = (hash ^ std::to_integer<std::uint64_t>(each)) * 0x100000001b3;
  std::printf("%s of %zu, %zu-byte: %lx\n", what, n, sizeof(T), hash);
}

template <class T>
void sums(std::size_t n) {
  const auto print = [&](const char* what, T sum) {
    std::printf("%s of %zu, %zu-byte: %a\n", what, n, sizeof(T), static_cast<double>(sum));
  };
  const std::vector<T> values = reals<T>(n);
  print("sum", yoke::reduce(yoke::cpu, values, T{0.1F}));
  print("serial sum", yoke::reduce(yoke::seq, values, T{0.1F}));
  print("subnormal sum", yoke::reduce(yoke::cpu, reals<T>(n, std::numeric_limits<T>::min_exponent - 16)));
  const auto product = YOKE_FN((T x) { return x * T{1.1F}; });
  print("sum of products", yoke::reduce(yoke::cpu, values | yoke::views::transform(product), T{0.1F}));
  const auto positive = YOKE_FN((T x) { return x > 0; });
  print("filtered sum", yoke::reduce(yoke::cpu, values | yoke::views::filter(positive)));
}

template <class T>
void integers(std::size_t n) {
  yoke::random next(n, 0);
  std::vector<T> values(n);
  std::vector<T> keys(n);
  for (T& each : values) each = static_cast<T>(next() * 0x9e3779b97f4a7c15);
  for (T& each : keys) each = static_cast<T>(next.below(2));
  std::vector<T> out(n);
  std::vector<T> out_keys(n);

  yoke::inclusive_scan(yoke::cpu, values, out);
  show<T>("scan", n, out);
  yoke::inclusive_scan_by_key(yoke::cpu, keys, values, out);
  show<T>("keyed scan", n, out);
  show<T>("keyed sums", n, std::span(out).first(yoke::reduce_by_key(yoke::cpu, keys, values, out_keys, out)));
  const auto odd = YOKE_FN((T x) { return (x & 1) != 0; });
  show<T>("selection", n, std::span(out).first(yoke::copy_if(yoke::cpu, values, out, odd)));
  yoke::sort(yoke::cpu, values);
  show<T>("sort", n, values);
}

}  // namespace

int main() {
  for (const std::size_t n : {0, 1, 3, 17, 255, 256, 257, 4095, 4096, 4097, 70'001, 300'007}) {
    sums<float>(n);
    sums<double>(n);
    integers<std::uint32_t>(n);
    integers<std::uint64_t>(n);
  }
}

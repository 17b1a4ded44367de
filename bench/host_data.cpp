// Data in std::vectors, and Yoke on it.
#include <random>
#include <span>

#include "suites.hpp"
#include "yoke_operations.hpp"

namespace bench {

template <class T>
using host_span = std::span<T>;

contender yoke_on_host_data() { return {"yoke", run_yoke<host_span>}; }

host_data::host_data(std::size_t n) : x_(n), y_(n), out_(n), keys_(n), out_keys_(n), counts_(bins) {
  std::mt19937_64 bits(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same data in every run
  int key = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const std::uint64_t word = bits();
    x_[i] = static_cast<float>(word & 0xFFFFFF) * 0x1p-24F;
    y_[i] = static_cast<float>(word >> 24 & 0xFFFFFF) * 0x1p-24F;
    keys_[i] = key += word >> 61 == 0 ? 1 : 0;
  }
}

arrays host_data::first(std::size_t n) {
  return {n, x_.data(), y_.data(), keys_.data(), out_.data(), out_keys_.data(), counts_.data()};
}

std::function<void()> host_data::reset(operation op, std::size_t n) {
  if (op != operation::sort && op != operation::sort_by_key) return {};
  return [this, op, n] {
    std::copy_n(x_.begin(), n, out_.begin());
    if (op == operation::sort_by_key) std::copy_n(keys_.begin(), n, out_keys_.begin());
  };
}

double host_data::digest(operation op, std::size_t n, double result) const {
  const auto weighted = [](const auto& values, std::size_t count) {
    const std::size_t step = count / 100'000 + 1;
    double total = 0;
    for (std::size_t i = 0; i < count; i += step)
      total += static_cast<double>(values[i]) * static_cast<double>(i + 1);
    return total;
  };
  if (op == operation::sum) return result;
  if (op == operation::histogram) return weighted(counts_, bins);
  if (op == operation::sort_by_key) return weighted(out_keys_, n);
  return weighted(out_, op == operation::copy_if || op == operation::reduce_by_key
                            ? static_cast<std::size_t>(result)
                            : n);
}

}  // namespace bench

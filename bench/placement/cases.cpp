#include "cases.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>
#include <yoke/yoke.hpp>

namespace yoke::detail::placement {

template <template <class> class Array>
struct set {
  Array<float> x, y, out;
  Array<int> numbers, counts;
};
template <class T>
using host_array = std::vector<T>;

struct data::arrays {
  set<host_array> host;
  set<yoke::vector> vectors;
};

data::data(std::size_t most) : all(std::make_unique<arrays>()) {
  auto& [x, y, out, numbers, counts] = all->host;
  for (std::vector<float>* each : {&x, &y, &out}) each->resize(most);
  for (std::vector<int>* each : {&numbers, &counts}) each->resize(most);
  yoke::random bits(7, 0);
  for (std::size_t i = 0; i < most; ++i) {
    const std::uint32_t word = bits();
    x[i] = static_cast<float>(word & 0xFFFF) * 0x1p-16F;
    y[i] = static_cast<float>(word >> 16) * 0x1p-16F;
    numbers[i] = static_cast<int>(word >> 1);
  }
}

data::~data() = default;

void data::make_vectors(std::size_t size) {
  const auto first = [size](const auto& from) { return std::span(from).first(size); };
  const set<host_array>& from = all->host;
  all->vectors = {yoke::vector<float>(first(from.x)), yoke::vector<float>(first(from.y)),
                  yoke::vector<float>(first(from.out)), yoke::vector<int>(first(from.numbers)),
                  yoke::vector<int>(first(from.counts))};
}

void data::bring_home() {
  auto& [x, y, out, numbers, counts] = all->vectors;
  for (yoke::vector<float>* each : {&x, &y, &out}) static_cast<void>(each->write());
  for (yoke::vector<int>* each : {&numbers, &counts}) static_cast<void>(each->write());
}

void data::read_results() { static_cast<void>(all->vectors.out.read()); }

struct polynomial {
  YOKE_HOST_DEVICE float operator()(float x) const {
    return 1 + x * (0.5F + x * (0.25F + x * (0.125F + x * (0.0625F + x * (0.03F + x * 0.01F)))));
  }
};

struct option {
  YOKE_HOST_DEVICE float operator()(float x, float y) const {
    const float spread = 0.3F * yoke::sqrt(0.25F + 2 * y);
    const float d1 = yoke::log(0.5F + x) / spread + 0.5F * spread;
    return (50 + 100 * x) * yoke::erfc(-0.70710678F * d1) -
           100 * yoke::exp(-0.04F * y) * yoke::erfc(-0.70710678F * (d1 - spread));
  }
};

struct mandelbrot {
  YOKE_HOST_DEVICE int operator()(float x, float y) const {
    float re = 0;
    float im = 0;
    int steps = 0;
    for (; steps < 24 && re * re + im * im < 4; ++steps) {
      const float next = re * re - im * im + 3 * x - 2;
      im = 2 * re * im + 3 * y - 1.5F;
      re = next;
    }
    return steps;
  }
};

struct relax {
  YOKE_HOST_DEVICE void operator()(float& value) const { value = 0.5F * value + 0.25F; }
};

struct product {
  YOKE_HOST_DEVICE float operator()(float x, float y) const { return x * y; }
};

struct multiple_of_seven {
  YOKE_HOST_DEVICE bool operator()(int number) const { return number % 7 == 0; }
};

struct deposit {
  template <class In, class Sums>
  YOKE_HOST_DEVICE void operator()(std::size_t i, In x, In y, Sums sums) const {
    sums.add(static_cast<std::size_t>(x[i] * 64), y[i] * y[i]);
  }
};

namespace {

template <class T>
std::span<T> first(std::vector<T>& all, std::size_t size) {
  return {all.data(), size};
}
template <class T>
auto first(yoke::vector<T>& all, std::size_t size) {
  return all.subspan(0, size);
}

template <class Body>
void on_either(const yoke::policy& where, data::arrays& all, std::size_t n, home at) {
  at == home::host ? static_cast<void>(Body()(where, all.host, n))
                   : static_cast<void>(Body()(where, all.vectors, n));
}

template <class Body>
constexpr kernel named(const char* name, Body /*body*/) {
  return {name, on_either<Body>};
}

void copy_numbers(data::arrays& all, std::size_t n, home at, bool on_gpu) {
  const auto copy = [](auto& p, auto& a, auto size) {
    yoke::copy(p, first(a.numbers, size), first(a.counts, size));
  };
  on_either<decltype(copy)>(on_gpu && at == home::vectors ? yoke::policy(yoke::gpu) : yoke::cpu, all, n, at);
}

}  // namespace

std::span<const kernel> kernels() {
  using yoke::portable;
  const auto sort = [](auto& p, auto& a, auto n) {
    yoke::stable_sort(p, first(a.counts, n), std::greater<>());
  };
  static const std::array all{
      named("polynomial",
            [](auto& p, auto& a, auto n) {
              yoke::transform(p, first(a.x, n), first(a.out, n), portable(polynomial()));
            }),
      named("option",
            [](auto& p, auto& a, auto n) {
              yoke::transform(p, first(a.x, n), first(a.y, n), first(a.out, n), portable(option()));
            }),
      named("mandelbrot",
            [](auto& p, auto& a, auto n) {
              yoke::transform(p, first(a.x, n), first(a.y, n), first(a.counts, n), portable(mandelbrot()));
            }),
      named("relax", [](auto& p, auto& a, auto n) { yoke::for_each(p, first(a.out, n), portable(relax())); }),
      named("dot",
            [](auto& p, auto& a, auto n) {
              return yoke::reduce(p, yoke::views::zip(first(a.x, n), first(a.y, n)) |
                                         yoke::views::transform(portable(product())));
            }),
      named("running maximum",
            [](auto& p, auto& a, auto n) {
              yoke::exclusive_scan(p, first(a.numbers, n), first(a.counts, n), 0, yoke::maximum());
            }),
      named("multiples",
            [](auto& p, auto& a, auto n) {
              return yoke::copy_if(p, first(a.numbers, n), first(a.counts, n), portable(multiple_of_seven()));
            }),
      named("deposit",
            [](auto& p, auto& a, auto n) {
              yoke::for_each_index(p, n, portable(deposit()), yoke::read(first(a.x, n)).per_index(1),
                                   yoke::read(first(a.y, n)).per_index(1), yoke::sum_into(first(a.out, 64)));
            }),
      kernel{"descending sort", on_either<decltype(sort)>, copy_numbers}};
  return all;
}

const kernel& kernel_named(const char* name) {
  return *std::ranges::find(kernels(), std::string_view(name), &kernel::name);
}

}  // namespace yoke::detail::placement

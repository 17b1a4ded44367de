#include "tune/kernels.hpp"

#include <array>
#include <cstdint>
#include <yoke/yoke.hpp>

namespace yoke::tune {
namespace {

/// The same elements in plain host memory, and in a vector that only a GPU uses.
template <class T>
class twin {
 public:
  explicit twin(std::size_t size)
      : host_(std::make_unique_for_overwrite<T[]>(size)), gpu_(size, uninitialized) {}

  std::span<T> at(std::false_type /*on_gpu*/, std::size_t size, std::size_t first = 0) {
    return {host_.get() + first, size};
  }
  auto at(std::true_type /*on_gpu*/, std::size_t size, std::size_t first = 0) {
    return gpu_.subspan(first, size);
  }

  template <class F>
  void generate(std::size_t begin, std::size_t end, F f) {
    for (std::size_t i = begin; i < end; ++i) host_[i] = static_cast<T>(f(i));
  }
  void upload(std::size_t begin, std::size_t end) {
    yoke::copy(at(std::false_type(), end - begin, begin), at(std::true_type(), end - begin, begin));
  }

 private:
  std::unique_ptr<T[]> host_;
  yoke::vector<T> gpu_;
};

YOKE_HOST_DEVICE inline std::uint32_t mix(std::uint32_t x) {
  x = (x ^ x >> 16) * 0x7FEB352DU;
  x = (x ^ x >> 15) * 0x846CA68BU;
  return x ^ x >> 16;
}

YOKE_HOST_DEVICE inline float uniform(std::size_t i) {
  return static_cast<float>(mix(static_cast<std::uint32_t>(i)) >> 8) * 0x1p-24F;
}

}  // namespace

// The four classes of function, by branching.

struct no_branches {
  template <class T>
  YOKE_HOST_DEVICE T operator()(T x, T y) const {
    return T(1.5) * x + y;
  }
};

struct light_branches {
  YOKE_HOST_DEVICE float operator()(float x) const { return x < 0.5F ? yoke::exp(x) : x * x - 0.25F; }
  YOKE_HOST_DEVICE int operator()(int x) const {
    return x % 3 == 0 ? x / 7 : static_cast<int>(mix(static_cast<std::uint32_t>(x)) >> 1);
  }
};

struct heavy_branches {
  template <class T>
  YOKE_HOST_DEVICE T operator()(T x) const {
    if (x < T(0.25)) return yoke::sin(x) * yoke::exp(-x);
    if (x < T(0.5)) return yoke::log(1 + x) / yoke::sqrt(x);
    return x < T(0.75) ? yoke::pow(x, T(1.7)) : yoke::cos(3 * x) + yoke::exp(x * x);
  }
};

/// Most indices end after a few steps, and one in a hundred takes over a hundred.
struct divergent {
  YOKE_HOST_DEVICE float operator()(float x) const {
    float total = 0;
    for (float left = 1; left > 1e-2F && total < 300; total += 1) left *= x * x * x;
    return total;
  }
};

struct random_walk {
  YOKE_HOST_DEVICE int operator()(int seed) const {
    auto bits = static_cast<std::uint32_t>(seed);
    int steps = 0;
    for (int place = 0; place * place < 25; ++steps) {
      bits = mix(bits + 0x9E3779B9U);
      place += bits >> 31 != 0 ? 1 : -1;
    }
    return steps;
  }
};

struct upper_half {
  YOKE_HOST_DEVICE bool operator()(float x) const { return x >= 0.5F; }
};

struct smooth {
  template <class In, class Out>
  YOKE_HOST_DEVICE void operator()(std::size_t i, In u, Out next) const {
    next[i] = i == 0 || i + 1 == u.size() ? u[i] : (u[i - 1] + 2 * u[i] + u[i + 1]) / 4;
  }
};

struct workspace::arrays {
  explicit arrays(std::size_t n)
      : x(n), y(n), out(n), wide(n / 2), wide_out(n / 2), keys(n), picks(n), indices(n) {}

  twin<float> x, y, out;  ///< x and y are uniform in [0, 1).
  twin<double> wide, wide_out;
  twin<int> keys;   ///< Ascending, in runs of 8 on average.
  twin<int> picks;  ///< Random, and at most their own index.
  twin<int> indices;
  std::size_t on_host = 0;
  std::size_t on_gpu = 0;
  int last_key = 0;
};

workspace::workspace(std::size_t most) : data(std::make_unique<arrays>(most)) {}
workspace::~workspace() = default;

void workspace::fill_host(std::size_t size) {
  arrays& a = *data;
  const std::size_t begin = std::exchange(a.on_host, size);
  a.x.generate(begin, size, [](std::size_t i) { return uniform(2 * i); });
  a.y.generate(begin, size, [](std::size_t i) { return uniform(2 * i + 1); });
  a.wide.generate(begin / 2, size / 2, [](std::size_t i) { return uniform(2 * i); });
  a.keys.generate(begin, size, [&](std::size_t i) { return a.last_key += uniform(i) < 0.125F ? 1 : 0; });
  a.picks.generate(begin, size,
                   [](std::size_t i) { return mix(static_cast<std::uint32_t>(i)) * (i + 1) >> 32; });
}

void workspace::fill_gpu(std::size_t size) {
  arrays& a = *data;
  const std::size_t begin = std::exchange(a.on_gpu, size);
  for (twin<float>* each : {&a.x, &a.y}) each->upload(begin, size);
  for (twin<int>* each : {&a.keys, &a.picks}) each->upload(begin, size);
  a.wide.upload(begin / 2, size / 2);
}

namespace {

/// A step from a lambda that takes the arrays, the size and where the data is, as a type.
template <class Body>
constexpr kernel::step step(Body /*body*/) {
  return [](workspace::arrays& a, std::size_t n, bool on_gpu) {
    on_gpu ? static_cast<void>(Body()(a, n, std::true_type()))
           : static_cast<void>(Body()(a, n, std::false_type()));
  };
}

template <class F>
constexpr kernel::step map_floats() {
  return step([](auto& a, auto n, auto p) { yoke::transform(a.x.at(p, n), a.out.at(p, n), portable(F())); });
}

constexpr kernel::step copy_floats =
    step([](auto& a, auto n, auto p) { yoke::copy(a.x.at(p, n), a.out.at(p, n)); });

}  // namespace

// Calls on doubles have half the indices, and so the same bytes.
std::span<const kernel> kernels() {
  using views::transform;
  constexpr std::size_t bins = 128;
  static const std::array<kernel, 24> all{{
      {"transform, no branches", true, true, step([](auto& a, auto n, auto p) {
         yoke::transform(a.x.at(p, n), a.y.at(p, n), a.out.at(p, n), portable(no_branches()));
       })},
      {"transform, light branches", false, true, map_floats<light_branches>()},
      {"transform, heavy branches", false, true, map_floats<heavy_branches>()},
      {"transform, divergent", false, true, map_floats<divergent>()},
      {"transform double, no branches", true, false, step([](auto& a, auto n, auto p) {
         yoke::transform(a.wide.at(p, n / 4), a.wide.at(p, n / 4, n / 4), a.wide_out.at(p, n / 4),
                         portable(no_branches()));
       })},
      {"transform double, heavy branches", false, false, step([](auto& a, auto n, auto p) {
         yoke::transform(a.wide.at(p, n / 2), a.wide_out.at(p, n / 2), portable(heavy_branches()));
       })},
      {"transform int, light branches", false, false, step([](auto& a, auto n, auto p) {
         yoke::transform(a.picks.at(p, n), a.indices.at(p, n), portable(light_branches()));
       })},
      {"for_each_index, stencil", true, false, step([](auto& a, auto n, auto p) {
         yoke::for_each_index(n, portable(smooth()), read(a.x.at(p, n)).per_index(1, 1),
                              overwrite(a.out.at(p, n)).per_index(1));
       })},
      {"gather", true, false,
       step([](auto& a, auto n, auto p) { yoke::gather(a.picks.at(p, n), a.x.at(p, n), a.out.at(p, n)); })},
      {"reduce", true, true, step([](auto& a, auto n, auto p) { return yoke::reduce(a.x.at(p, n)); })},
      {"reduce double", true, false,
       step([](auto& a, auto n, auto p) { return yoke::reduce(a.wide.at(p, n / 2)); })},
      {"reduce, heavy branches", false, false, step([](auto& a, auto n, auto p) {
         return yoke::reduce(a.x.at(p, n) | transform(portable(heavy_branches())));
       })},
      {"reduce int, divergent", false, false, step([](auto& a, auto n, auto p) {
         return yoke::reduce(a.picks.at(p, n) | transform(portable(random_walk())));
       })},
      {"count_if", true, false,
       step([](auto& a, auto n, auto p) { return yoke::count_if(a.x.at(p, n), portable(upper_half())); })},
      {"min_element", true, false,
       step([](auto& a, auto n, auto p) { return yoke::min_element(a.x.at(p, n)); })},
      {"inclusive_scan", true, true,
       step([](auto& a, auto n, auto p) { yoke::inclusive_scan(a.x.at(p, n), a.out.at(p, n)); })},
      {"copy_if", true, true, step([](auto& a, auto n, auto p) {
         return yoke::copy_if(a.x.at(p, n), a.out.at(p, n), portable(upper_half()));
       })},
      {"reduce_by_key", true, false, step([](auto& a, auto n, auto p) {
         return yoke::reduce_by_key(a.keys.at(p, n), a.x.at(p, n), a.indices.at(p, n), a.out.at(p, n));
       })},
      {"histogram", true, true, step([](auto& a, auto n, auto p) {
         yoke::histogram(a.x.at(p, n), a.indices.at(p, bins), 0.0F, 1.0F);
       })},
      {"sort", true, true, step([](auto& a, auto n, auto p) { yoke::sort(a.out.at(p, n)); }), copy_floats},
      {"sort double", true, false, step([](auto& a, auto n, auto p) { yoke::sort(a.wide_out.at(p, n / 2)); }),
       step([](auto& a, auto n, auto p) { yoke::copy(a.wide.at(p, n / 2), a.wide_out.at(p, n / 2)); })},
      {"sort_by_key", true, false,
       step([](auto& a, auto n, auto p) { yoke::sort_by_key(a.out.at(p, n), a.indices.at(p, n)); }),
       step([](auto& a, auto n, auto p) {
         yoke::copy(a.x.at(p, n), a.out.at(p, n));
         yoke::copy(a.picks.at(p, n), a.indices.at(p, n));
       })},
      {"merge", true, false, step([](auto& a, auto n, auto p) {
         yoke::merge(a.keys.at(p, n / 2), a.keys.at(p, n / 2, n / 16), a.indices.at(p, n));
       })},
      {"lower_bound", true, false, step([](auto& a, auto n, auto p) {
         yoke::lower_bound(a.keys.at(p, n), a.picks.at(p, n / 4), a.indices.at(p, n / 4));
       })},
  }};
  return all;
}

}  // namespace yoke::tune

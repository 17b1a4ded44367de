// The cost model: what a call should take on a route that it has never run on. Formulas with a few constants
// give the shape, and the nearest of `yoke tune`'s samples correct them. All times are in seconds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::detail {

/// The ways to run a call. Each is timed by itself.
enum class route : std::uint8_t {
  alone,       ///< On the calling thread.
  together,    ///< On all threads.
  streaming,   ///< On all threads, with stores that bypass the cache.
  gpu,         ///< On data that is there.
  gpu_staged,  ///< With host data, which goes there and back.
  split,       ///< On several devices at once.
};
inline constexpr std::array route_names{"alone", "together", "streaming", "gpu", "gpu_staged", "split"};

/// A value for each route.
template <class T>
struct by_route : std::array<T, route_names.size()> {
  T& operator[](route how) { return this->data()[static_cast<std::size_t>(how)]; }
  const T& operator[](route how) const { return this->data()[static_cast<std::size_t>(how)]; }
};

/// A call, wherever it runs.
struct workload {
  std::string_view algorithm;
  double size = 1;
  double bytes = 1;  ///< Read and written.
  double work = 1;   ///< As `shape::work`.
};

/// What each such call on a GPU sends over the link, in bytes.
struct crossing {
  double up = 0;
  double down = 0;
  double in_turn = 0;  ///< The part of both that overlaps with nothing.
  bool waits = false;

  [[nodiscard]] bool staged() const { return up + down != 0; }
};

/// A GPU's link. The defaults are a guess for one that has not been opened.
struct link_speed {
  double up = 25e9;  ///< Bytes a second.
  double down = 25e9;
  double round_trip = 8e-6;
};

/// The function's measured cost: what the call took on one route, of which `gpu` is the kernels' time.
struct evidence {
  route on = route::alone;
  double seconds = 0;
};

/// The formulas' constants. Rates are bytes a second.
struct machine_constants {
  double core_rate;    ///< Of one core, with a trivial function.
  double fork;         ///< Starting and ending a team.
  double speedup;      ///< Of a team over one core.
  double memory_rate;  ///< Of all cores.
  double launch;
  double gpu_rate;      ///< Of the GPU's memory.
  double gpu_cores;     ///< The cores that the whole GPU is worth.
  double gpu_slowdown;  ///< Of one of its threads, beside a core.
  double copy_latency;
  double copy_rate;  ///< Between the user's memory and pinned buffers.

  /// Guesses that lean to the fast side, so that a route that might win is tried.
  static machine_constants priors(int threads);
};

struct constant_name {
  const char* name;
  double machine_constants::* member;
};
inline constexpr std::array<constant_name, 10> constant_names{
    {{"core_rate", &machine_constants::core_rate},
     {"fork", &machine_constants::fork},
     {"speedup", &machine_constants::speedup},
     {"memory_rate", &machine_constants::memory_rate},
     {"launch", &machine_constants::launch},
     {"gpu_rate", &machine_constants::gpu_rate},
     {"gpu_cores", &machine_constants::gpu_cores},
     {"gpu_slowdown", &machine_constants::gpu_slowdown},
     {"copy_latency", &machine_constants::copy_latency},
     {"copy_rate", &machine_constants::copy_rate}}};

/// One kernel at one size.
struct sample {
  double size = 0;
  double bytes = 0;
  crossing staged;             ///< With its data on the host.
  double core = 0;             ///< One core's time, as its first piece implies.
  by_route<double> seconds{};  ///< 0 where it was not measured.
  double cpu_share = 0;        ///< Of the indices of a split.
};

/// One of `yoke tune`'s kernels, at ascending sizes.
struct curve {
  std::string name;
  std::string algorithm;
  double work = 1;
  bool waits = false;    ///< Even with its data on the GPU.
  bool trivial = false;  ///< Its function costs next to nothing.
  std::vector<sample> samples{};

  [[nodiscard]] workload workload_at(const sample& at) const { return {algorithm, at.size, at.bytes, work}; }
  [[nodiscard]] crossing crossing_at(const sample& at, route how) const {
    return how == route::gpu_staged ? at.staged : crossing{.waits = waits};
  }
};

/// What `yoke tune` measured on the CPU and one kind of GPU.
struct calibration {
  std::string gpu{};  ///< The maker's name; empty if there was none.
  link_speed link{};
  machine_constants constants{};
  std::vector<curve> curves{};
};

/// The formula for any route but `split`, for a call that takes one core `core`.
double formula(const machine_constants& machine, route how, const workload& call, double core,
               const crossing& traffic, const link_speed& link);

class cost_model {
 public:
  explicit cost_model(const calibration& measured);
  /// With priors alone.
  explicit cost_model(int threads)
      : cost_model(calibration{.constants = machine_constants::priors(threads)}) {}

  [[nodiscard]] bool tuned() const { return !points_.empty(); }
  [[nodiscard]] const machine_constants& constants() const { return constants_; }

  /// One core's time, if the function is trivial.
  [[nodiscard]] double least_core_time(const workload& call) const;
  /// One core's time, as far as the formulas tell from `known`.
  [[nodiscard]] double core_time(const workload& call, const evidence& known) const;

  /// A call's time in a loop of such calls, on any route but `split`. It looks at every sample.
  [[nodiscard]] double predict(route how, const workload& call, const evidence& known,
                               const crossing& traffic = {}, const link_speed& link = {}) const;

  /// A call's time on a GPU, given its kernels'.
  [[nodiscard]] double around_kernels(double kernels, const crossing& traffic, const link_speed& link) const;
  /// The time to move `bytes` one way.
  [[nodiscard]] double move_time(double bytes, bool up, const link_speed& link) const;

 private:
  /// Logarithms, scaled so that 1 is as far in each.
  using position = std::array<float, 4>;

  /// A sample, as seen from one kind of evidence.
  struct view {
    position where{};
    by_route<float> error{};  ///< The logarithm of measured over formula; NaN where not measured.
  };
  struct point {
    std::size_t algorithm;
    bool waits;
    view from_core;
    view from_team;
    view from_nothing;
  };

  static position position_of(const workload& call, double core);
  [[nodiscard]] view view_of(const calibration& measured, const curve& kernel, const sample& at,
                             double core) const;
  [[nodiscard]] double correction(view point::* seen, route how, const workload& call, double core,
                                  bool waits) const;

  machine_constants constants_;
  std::vector<point> points_;
};

}  // namespace yoke::detail

#include "plan/machine.hpp"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <span>

#include "plan/machine_key.hpp"
#include "plan/profile_file.hpp"
#include "system/host.hpp"
#include "system/settings.hpp"
#include "system/text.hpp"

namespace yoke::detail {
namespace {

// Reading a tuned profile takes about a millisecond, and writing it a few.
constexpr double worth_reading = 2e-3;
constexpr double worth_writing = 50e-3;
constexpr double worth_remembering = 20e-6;

std::atomic<const machine*> known_machine{nullptr};
std::atomic<double> time_spent{0};
std::atomic<double> latest_cuda_start{0};

/// The process's use of the profile.
struct session {
  std::string path;
  pid_t process = getpid();
  std::mutex mutex{};
  std::vector<std::pair<std::uint64_t, history*>> sites{};
};
std::atomic<session*> current{nullptr};
std::atomic<bool> reading_begun{false};

/// A site's offset in its program or library, with that file's size and date; or 0. A rebuilt function may
/// cost something else, so it is rightly a new site.
std::uint64_t identity_of(const site& where) {
  struct search {
    std::uintptr_t address;
    const char* file = nullptr;
  } wanted{reinterpret_cast<std::uintptr_t>(&where)};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* erased) {
        search& found = *static_cast<search*>(erased);
        const std::uintptr_t offset = found.address - module->dlpi_addr;
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
          found = {offset, *module->dlpi_name == '\0' ? "/proc/self/exe" : module->dlpi_name};
          return 1;
        }
        return 0;
      },
      &wanted);
  struct stat file{};
  if (wanted.file == nullptr || stat(wanted.file, &file) != 0) return 0;
  return stable_hash(std::to_string(wanted.address) + " " + std::to_string(file.st_size) + " " +
                     std::to_string(file.st_mtim.tv_sec) + " " + std::to_string(file.st_mtim.tv_nsec));
}

void recall(const site& where, history& past, const machine_profile& stored, session& run) {
  const std::uint64_t identity = identity_of(where);
  if (identity == 0) return;
  const std::scoped_lock lock(run.mutex, past.mutex);
  run.sites.emplace_back(identity, &past);
  for (const remembered_site& earlier : stored.sites) {
    if (earlier.site != identity) continue;
    bucket& known = past.at(earlier.size_class);
    past.earlier_gain += earlier.gpu_gain;
    known.eagerness = earlier.eagerness;
    for (const remembered_site::timing& each : earlier.timings) {
      record& timings = known[each.of].timings;
      if (timings.samples() < record::settled) timings = {each.rate, each.rate, each.neglected};
    }
  }
}

void remember(std::uint64_t identity, history& past, std::vector<remembered_site>& into) {
  const std::scoped_lock lock(past.mutex);
  for (const auto& [key, known] : past.buckets) {
    const double size = std::exp2(key / 2.0 - 1);
    remembered_site made{identity, key, known.gpu_gain, known.eagerness};
    double quickest = INFINITY;
    for (const auto& each : known.entries) {
      const record& timings = each->timings;
      // A single run was cold, unless it was too long for that to matter.
      if (timings.samples() == 0 || (timings.samples() == 1 && timings.expected(size, 0) == 0)) continue;
      made.timings.push_back({each->of, timings.least(), timings.neglected});
      quickest = std::min(quickest, timings.least() * size);
    }
    const double longest = made.timings.empty() ? 0 : std::max(quickest, known.core_rate * size);
    if (known.calls != 0 && (longest > worth_remembering || known.gpu_gain > worth_reading))
      into.push_back(std::move(made));
  }
}

void merge(std::vector<remembered_site> fresh, machine_profile& into) {
  fresh.resize(std::min(fresh.size(), profile::most_sites));
  std::erase_if(into.sites, [&](const remembered_site& old) {
    return std::ranges::any_of(fresh, [&](const remembered_site& each) {
      return each.site == old.site && each.size_class == old.size_class;
    });
  });
  // Only a site's latest run says whether the next should start CUDA.
  for (remembered_site& old : into.sites) {
    if (std::ranges::count(fresh, old.site, &remembered_site::site) != 0) old.gpu_gain = 0;
  }
  into.sites.insert(into.sites.begin(), fresh.begin(), fresh.end());
  if (const double start = latest_cuda_start; start != 0)
    into.cuda_start = into.cuda_start == 0 ? start : (into.cuda_start + start) / 2;
}

/// Other threads go on with the priors meanwhile.
void read_stored_machine() {
  const std::string path = profile_path();
  if (path.empty()) return;
  const profile content = read_profile(path);
  if (const machine_profile* stored = content.find(machine_key())) known_machine = new machine(*stored);
  current = new session{path};
}

}  // namespace

machine::machine(machine_profile from)
    : stored_(std::move(from)),
      untuned_(usable_cores()),
      tuned_(stored_.tuned.begin(), stored_.tuned.end()),
      power_(stored_.watts, current_settings().watts, usable_cores()) {}

double machine::cuda_start() const {
  constexpr double usual = 0.35;
  return stored_.cuda_start == 0 ? usual : stored_.cuda_start;
}

machine::gpu_model machine::likely_gpu() const {
  if (tuned_.empty() || stored_.tuned.front().gpu.empty()) return {&untuned_, {}};
  return {tuned_.data(), stored_.tuned.front().link};
}

machine::gpu_model machine::gpu(std::string_view name, const link_speed& measured) const {
  gpu_model nearest{&untuned_, measured};
  double least = std::log(8.0);
  for (std::size_t k = 0; k < tuned_.size(); ++k) {
    const calibration& each = stored_.tuned[k];
    const double distance = std::max(std::abs(std::log(each.link.up / measured.up)),
                                     std::abs(std::log(each.link.round_trip / measured.round_trip)));
    if (each.gpu != name || distance >= least) continue;
    nearest = {&tuned_[k], each.link};
    least = distance;
  }
  return nearest;
}

const machine& machine_for(site& where, double seconds) {
  static const machine* const priors = new machine({});
  if (!reading_begun.load(std::memory_order_relaxed) &&
      time_spent.load(std::memory_order_relaxed) + seconds > worth_reading && !reading_begun.exchange(true)) {
    read_stored_machine();
  }
  session* const run = current.load(std::memory_order_acquire);
  const machine* const stored = known_machine.load(std::memory_order_acquire);
  const machine& known = stored != nullptr ? *stored : *priors;
  if (run != nullptr) {
    history& past = history::of(where);
    if (!past.recalled.load(std::memory_order_relaxed) && !past.recalled.exchange(true))
      recall(where, past, known.stored(), *run);
  }
  return known;
}

void assume_machine(const machine& known) {
  reading_begun = true;
  current = nullptr;
  known_machine = &known;
}

void note_time_spent(double seconds) {
  // Only the thresholds matter, so threads need not agree, nor share a written line for long.
  const double so_far = time_spent.load(std::memory_order_relaxed);
  if (so_far < worth_writing) time_spent.store(so_far + seconds, std::memory_order_relaxed);
}

void note_cuda_start(double seconds) { latest_cuda_start = seconds; }

void save_what_was_learned() noexcept try {
  session* const run = current;
  if (run == nullptr || run->process != getpid() || time_spent < worth_writing) return;
  std::vector<remembered_site> fresh;
  {
    const std::scoped_lock lock(run->mutex);
    for (const auto& [identity, past] : run->sites) remember(identity, *past, fresh);
  }
  if (fresh.empty()) return;
  constexpr std::chrono::milliseconds patience{100};
  update_profile(run->path, patience, [&](profile& content) { merge(fresh, content.use(machine_key())); });
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run only has to learn it again
}

}  // namespace yoke::detail

#include "execute/reasons.hpp"

#include <algorithm>

#include "execute/offers.hpp"
#include "gpu.hpp"
#include "gpu_share.hpp"
#include "report/explanation.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

std::string why_no_gpu(const job& work) {
  if (work.on_gpu == nullptr) return work.why_not_gpu;
  if (exiting()) return "the process is ending";
  const settings& wanted = current_settings();
  if (!wanted.every_gpu && wanted.gpus.empty()) return "YOKE_DEVICES leaves it out";
  return gpu_problem(default_gpus().empty() ? 0 : default_gpus().front());
}

std::string why_not(const offer& other, const choice& made, bool by_energy) {
  std::string time = (other.measured ? "takes " : "would take about ") + seconds_text(other.seconds);
  if (other.cost >= made.taken->cost) {
    if (by_energy) return time + ", and more energy";
    if (other.seconds < made.taken->seconds) return time + ", plus copying the data across each time";
    if (!other.traffic.staged()) return time;
    return time + ", with " + bytes_text(other.traffic.up + other.traffic.down) + " to copy";
  }
  if (other.start != 0) return time + ", which has yet to pay for starting CUDA";
  if (other.move != 0) return time + ", which has yet to pay for a move of " + seconds_text(other.whole_move);
  return time + ", but another route was being timed";
}

}  // namespace

std::string place_name(int place) {
  if (place >= 0) return "gpu" + std::to_string(place);
  return place == host_place ? "cpu" : place == lane::several ? "split" : "gpu";
}

std::string why_passed_over(const job& work, const demand& asked, const choice& made,
                            std::span<const offer> offers) {
  if (!is_open(work.where)) return "the policy names the device";
  std::string why;
  const auto add = [&](const std::string& device, const std::string& reason) {
    if (!reason.empty()) why += (why.empty() ? "" : "; ") + device + ": " + reason;
  };
  for (const offer& each : offers) {
    if (&each != made.taken) add(place_name(each.place), why_not(each, made, asked.power != nullptr));
  }
  if (std::ranges::none_of(offers, &offer::is_gpu)) add("gpu", why_no_gpu(work));
  if (std::ranges::count(offers, host_place, &offer::place) == 0) add("cpu", "YOKE_DEVICES leaves it out");
  if (const char* whole = work.where.where == policy::kind::split ? why_not_split(work) : nullptr)
    add("split", whole);
  if (work.where.where == policy::kind::least_energy && asked.power == nullptr)
    add("least_energy", "chosen by time, for want of watts");
  return why;
}

const char* why_by_time(const machine_power& power, std::span<const offer> offers) {
  if (!power.knows_cpu()) {
    return "the CPU's power is not known; run `yoke tune` where its sensor can be read, or state it, as in "
           "YOKE_WATTS=cpu=150,cpu_idle=40";
  }
  if (power.knows_gpu() || std::ranges::none_of(offers, &offer::is_gpu)) return nullptr;
  return "the GPU's power is not known; run `yoke tune`, or state it, as in YOKE_WATTS=gpu=300,gpu_idle=60";
}

}  // namespace yoke::detail

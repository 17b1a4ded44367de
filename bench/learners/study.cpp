#include "study.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <random>
#include <set>

#include "tune/findings.hpp"
#include "tune/fit.hpp"

namespace yoke::study {
namespace {

using detail::route;

std::vector<double> features_of(const decision& one, const std::set<std::string>& algorithms) {
  const detail::sample& at = *one.at;
  const detail::crossing traffic = one.kernel->crossing_at(at, one.gpu_route);
  std::vector<double> features{std::log(at.size),
                               std::log(at.bytes),
                               std::log(at.bytes / at.size),
                               std::log(one.known.seconds),
                               std::log(one.known.seconds / at.bytes),
                               std::log1p(traffic.up),
                               std::log1p(traffic.down),
                               std::log(one.kernel->work),
                               traffic.waits ? 1.0 : 0.0,
                               one.staged() ? 1.0 : 0.0};
  for (const std::string& each : algorithms) features.push_back(each == one.kernel->algorithm ? 1 : 0);
  return features;
}

void standardise(std::vector<decision>& all) {
  // An algorithm's flag is left as it is, or a rare one would outweigh everything else.
  constexpr std::size_t numeric = 10;
  const auto count = static_cast<double>(all.size());
  for (std::size_t k = 0; k < numeric; ++k) {
    double mean = 0;
    double variance = 1e-12;
    for (const decision& each : all) mean += each.features[k] / count;
    for (const decision& each : all) variance += std::pow(each.features[k] - mean, 2) / count;
    for (decision& each : all) each.features[k] = (each.features[k] - mean) / std::sqrt(variance);
  }
}

detail::evidence evidence_of(const detail::sample& at, cost_from source) {
  const double team = at.seconds[route::together];
  if (source == cost_from::first_piece || team == 0 || at.core < team) return {route::alone, at.core};
  return {route::together, team};
}

}  // namespace

std::vector<decision> decisions_of(const detail::calibration& measured, cost_from source) {
  std::set<std::string> algorithms;
  for (const detail::curve& kernel : measured.curves) algorithms.insert(kernel.algorithm);
  std::vector<decision> all;
  for (const detail::curve& kernel : measured.curves) {
    for (const detail::sample& at : kernel.samples) {
      for (const route how : {route::gpu, route::gpu_staged}) {
        if (at.seconds[how] == 0) continue;
        all.push_back(
            {&kernel, &at, how, evidence_of(at, source), {}, tune::cpu_seconds(at), at.seconds[how]});
        all.back().features = features_of(all.back(), algorithms);
      }
    }
  }
  standardise(all);
  return all;
}

learner cost_model_learner(const detail::calibration& measured, int threads) {
  const auto train = [&measured, threads](examples seen) -> selector {
    std::set<const detail::sample*> allowed;
    for (const decision* each : seen) allowed.insert(each->at);
    detail::calibration part{measured.gpu, measured.link};
    for (const detail::curve& kernel : measured.curves) {
      std::vector<detail::sample>& kept = part.curves.emplace_back(kernel).samples = {};
      std::ranges::copy_if(kernel.samples, std::back_inserter(kept),
                           [&](const detail::sample& at) { return allowed.contains(&at); });
    }
    part.constants = tune::fit_constants(part, threads);
    return [model = std::make_shared<detail::cost_model>(part), link = measured.link](const decision& one) {
      const detail::workload call = one.kernel->workload_at(*one.at);
      double cpu = one.known.seconds;
      if (one.known.on == route::alone) cpu = std::min(cpu, model->predict(route::together, call, one.known));
      if (one.at->seconds[route::streaming] != 0)
        cpu = std::min(cpu, model->predict(route::streaming, call, one.known));
      return model->predict(one.gpu_route, call, one.known, one.kernel->crossing_at(*one.at, one.gpu_route),
                            link) < cpu;
    };
  };
  return {"fitted cost model", train};
}

score cross_validate(const learner& tried, std::span<const decision> all, std::span<const int> folds) {
  score sums{0, 0, 0, 1};
  double clear = 0;
  for (const int fold : std::set<int>(folds.begin(), folds.end())) {
    std::vector<const decision*> seen;
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (folds[k] != fold) seen.push_back(&all[k]);
    }
    const selector use_gpu = tried.train(seen);
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (folds[k] != fold) continue;
      const decision& one = all[k];
      const double apart = std::max(one.cpu_seconds / one.gpu_seconds, one.gpu_seconds / one.cpu_seconds);
      const bool right = use_gpu(one) == one.gpu_wins();
      clear += apart > 1.1 ? 1 : 0;
      sums.accuracy += right ? 1 : 0;
      sums.clear_accuracy += right && apart > 1.1 ? 1 : 0;
      sums.time_lost += right ? 0 : std::log(apart);
      sums.worst = std::max(sums.worst, right ? 1 : apart);
    }
  }
  const auto count = static_cast<double>(all.size());
  return {sums.accuracy / count, sums.clear_accuracy / clear, std::expm1(sums.time_lost / count), sums.worst};
}

std::vector<int> random_folds(std::span<const decision> all, int count, unsigned seed) {
  std::vector<const detail::sample*> order;
  for (const decision& each : all) {
    if (order.empty() || order.back() != each.at) order.push_back(each.at);
  }
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  std::map<const detail::sample*, int> fold_of;
  for (const detail::sample* at : order) fold_of.emplace(at, static_cast<int>(fold_of.size()) % count);
  std::vector<int> folds;
  for (const decision& each : all) folds.push_back(fold_of[each.at]);
  return folds;
}

std::vector<int> folds_by_kernel(std::span<const decision> all) {
  std::vector<int> folds;
  for (const decision& each : all) folds.push_back(static_cast<int>(each.kernel - all.front().kernel));
  return folds;
}

}  // namespace yoke::study

// The learners that know nothing of computers, on dlib. This is the only file that includes it.
#include <dlib/mlp.h>
#include <dlib/optimization.h>
#include <dlib/random_forest.h>
#include <dlib/statistics/statistics.h>
#include <dlib/svm/svm_c_trainer.h>

#include <algorithm>
#include <array>
#include <memory>
#include <random>

#include "study.hpp"

namespace yoke::study {
namespace {

using column = dlib::matrix<double, 0, 1>;

column features(const decision& one) { return dlib::mat(one.features); }

struct table {
  explicit table(examples seen, int copies = 1) {
    for (const decision* each : seen) {
      inputs.insert(inputs.end(), static_cast<std::size_t>(copies), features(*each));
      labels.insert(labels.end(), static_cast<std::size_t>(copies), each->gpu_wins() ? 1 : -1);
    }
  }

  std::vector<column> inputs;
  std::vector<double> labels;
};

/// The size from which to use the GPU: one for host data, and one for resident.
selector threshold(examples seen) {
  std::array<double, 2> from{INFINITY, INFINITY};
  std::vector<const decision*> descending(seen.begin(), seen.end());
  std::ranges::sort(descending, std::greater(), [](const decision* each) { return each->at->size; });
  std::array<double, 2> gain{};
  std::array<double, 2> most{};
  for (const decision* each : descending) {
    const std::size_t k = each->staged() ? 1 : 0;
    gain[k] += std::log(each->cpu_seconds / each->gpu_seconds);
    if (gain[k] <= most[k]) continue;
    most[k] = gain[k];
    from[k] = each->at->size;
  }
  return [from](const decision& one) { return one.at->size >= from[one.staged() ? 1 : 0]; };
}

selector logistic(examples seen) {
  constexpr double ridge = 0.01;
  const auto with_bias = [](const decision& one) -> column {
    return dlib::join_cols(features(one), column{1.0});
  };
  std::vector<column> signed_inputs;
  for (const decision* each : seen)
    signed_inputs.emplace_back(with_bias(*each) * (each->gpu_wins() ? 1.0 : -1.0));
  const auto loss = [&](const column& weights) {
    double sum = ridge * dlib::length_squared(weights);
    for (const column& x : signed_inputs) {
      const double margin = dlib::dot(weights, x);
      sum += std::log1p(std::exp(-std::abs(margin))) + std::max(-margin, 0.0);
    }
    return sum;
  };
  const auto gradient = [&](const column& weights) {
    column sum = 2 * ridge * weights;
    for (const column& x : signed_inputs) sum -= x / (1 + std::exp(dlib::dot(weights, x)));
    return sum;
  };
  column weights = dlib::zeros_matrix(signed_inputs[0]);
  dlib::find_min(dlib::bfgs_search_strategy(), dlib::objective_delta_stop_strategy(1e-5, 300), loss, gradient,
                 weights, 0);
  return [=](const decision& one) { return dlib::dot(weights, with_bias(one)) > 0; };
}

selector trees(const table& seen, std::size_t count, double part_of_features, std::size_t least_in_leaf) {
  dlib::random_forest_regression_trainer<dlib::dense_feature_extractor> trainer;
  trainer.set_num_trees(count);
  trainer.set_feature_subsampling_fraction(part_of_features);
  trainer.set_min_samples_per_leaf(least_in_leaf);
  return [model = trainer.train(seen.inputs, seen.labels)](const decision& one) {
    return model(features(one)) > 0;
  };
}

/// dlib grows each tree on a random draw. From several copies, that has nearly every example.
selector tree(examples seen) { return trees(table(seen, 6), 1, 1, 6); }
selector forest(examples seen) { return trees(table(seen), 100, 0.5, 1); }

selector svm(examples seen) {
  using kernel = dlib::radial_basis_kernel<column>;
  const table data(seen);
  const dlib::svm_c_trainer<kernel> trainer(kernel(0.05), 300);
  return [model = trainer.train(data.inputs, data.labels)](const decision& one) {
    return model(features(one)) > 0;
  };
}

selector naive_bayes(examples seen) {
  using spread = std::vector<dlib::running_stats<double>>;
  std::array<spread, 2> classes{spread(seen[0]->features.size()), spread(seen[0]->features.size())};
  for (const decision* each : seen) {
    for (std::size_t k = 0; k < each->features.size(); ++k)
      classes[each->gpu_wins() ? 1 : 0][k].add(each->features[k]);
  }
  return [classes](const decision& one) {
    constexpr double least_variance = 0.05;
    const auto likelihood = [&](const spread& of) {
      double sum = std::log(of[0].current_n());
      for (std::size_t k = 0; k < of.size(); ++k) {
        const double variance = std::max(of[k].variance(), least_variance);
        sum -= (std::log(variance) + std::pow(one.features[k] - of[k].mean(), 2) / variance) / 2;
      }
      return sum;
    };
    return likelihood(classes[1]) > likelihood(classes[0]);
  };
}

selector neighbours(examples seen) {
  return [data = table(seen)](const decision& one) {
    constexpr std::ptrdiff_t count = 3;
    const column here = features(one);
    std::vector<std::pair<double, double>> by_distance(data.inputs.size());
    for (std::size_t k = 0; k < data.inputs.size(); ++k)
      by_distance[k] = {dlib::length_squared(data.inputs[k] - here), data.labels[k]};
    std::ranges::partial_sort(by_distance, by_distance.begin() + count);
    return by_distance[0].second + by_distance[1].second + by_distance[2].second > 0;
  };
}

selector network(examples seen) {
  constexpr long hidden = 12;
  constexpr int passes = 150;
  const auto net =
      std::make_shared<dlib::mlp::kernel_1a>(static_cast<long>(seen[0]->features.size()), hidden);
  std::vector<const decision*> order(seen.begin(), seen.end());
  std::mt19937 bits(1);
  for (int pass = 0; pass < passes; ++pass) {
    std::shuffle(order.begin(), order.end(), bits);
    for (const decision* each : order) net->train(features(*each), each->gpu_wins() ? 1.0 : 0.0);
  }
  return [net](const decision& one) { return (*net)(features(one))(0) > 0.5; };
}

}  // namespace

std::vector<learner> general_learners() {
  return {{"fixed threshold", threshold},
          {"logistic regression", logistic},
          {"decision tree", tree},
          {"SVM", svm},
          {"random forest", forest},
          {"naive Bayes", naive_bayes},
          {"nearest neighbours", neighbours},
          {"neural network", network}};
}

}  // namespace yoke::study

// What this process knows of the machine: priors at first, and the profile once that is worth reading. What
// its call sites learn goes back into the profile at exit.
#pragma once

#include <string_view>
#include <vector>

#include "plan/profile.hpp"

namespace yoke::detail {

class machine {
 public:
  /// A GPU's model, and the link that goes with it.
  struct gpu_model {
    const cost_model* model;
    link_speed link;
  };

  explicit machine(machine_profile from);

  [[nodiscard]] const machine_profile& stored() const { return stored_; }
  [[nodiscard]] const cost_model& cpu() const { return tuned_.empty() ? untuned_ : tuned_.front(); }
  [[nodiscard]] const machine_power& power() const { return power_; }
  [[nodiscard]] double cuda_start() const;

  /// For a GPU that has not been opened.
  [[nodiscard]] gpu_model likely_gpu() const;
  /// The calibration of this kind of GPU on such a link, or else priors.
  [[nodiscard]] gpu_model gpu(std::string_view name, const link_speed& measured) const;

 private:
  machine_profile stored_;
  cost_model untuned_;
  std::vector<cost_model> tuned_;
  machine_power power_;
};

/// For a call at `where` that should take at least `seconds`. Reads the profile once calls have taken long
/// enough to hide that, and from then on gives each site what it learned in earlier runs. The result is never
/// destroyed.
const machine& machine_for(site& where, double seconds);

/// Plans by `known`, which must outlive all calls, and stops the profile from being read or written.
void assume_machine(const machine& known);

/// Counts time that calls have taken.
void note_time_spent(double seconds);
void note_cuda_start(double seconds);

/// Adds what the sites have learned to the profile, unless the program was too short to hide that. Any
/// failure is ignored.
void save_what_was_learned() noexcept;

}  // namespace yoke::detail

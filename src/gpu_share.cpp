#include "gpu_share.hpp"

#include "gpu.hpp"
#include "system/settings.hpp"

namespace yoke::detail {

const std::vector<int>& default_gpus() {
  static const auto* const allowed = new std::vector<int>(allowed_gpus(current_settings(), gpu_count()));
  return *allowed;
}

int forced_gpu(const policy& where, int holder) {
  if (where.device != policy::any_gpu) return where.device;
  if (holder != host_place) return holder;
  if (!default_gpus().empty()) return default_gpus().front();
  settings unlimited = current_settings();
  unlimited.every_gpu = true;
  const std::vector<int> share = allowed_gpus(unlimited, gpu_count());
  return share.empty() ? 0 : share.front();
}

}  // namespace yoke::detail

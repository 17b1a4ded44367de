// One call on one GPU: its rehearsal, its pieces and its results. Lives under the device's lock.
#pragma once

#include <vector>

#include "cuda/device.hpp"

namespace yoke::detail {

class cuda_device::launcher {
 public:
  launcher(cuda_device& device, const gpu_call& call);

  /// Loads the kernels and gets all memory. Changes none of the user's data.
  void reserve();
  /// Returns the elements appended.
  std::size_t run();

  /// Whether waiting for Yoke's own stream waits for this call.
  [[nodiscard]] bool on_own_stream_too() const { return shares_memory_ || part_.stream == own_stream(); }

 private:
  void add_streamed(std::size_t k);
  void call_kernel(piece& part) const;
  /// Moves a queued call to the lane of the uploads that it needs, if it can go there.
  bool takes_lane();
  void run_pieces();
  void launch(std::size_t begin, std::size_t end, std::size_t appended);

  struct mailed_result {
    void* to;
    const void* from;
    std::size_t bytes;
  };

  cuda_device& device_;
  const gpu_call& call_;
  const job& work_;
  piece part_;
  pipeline pipeline_;
  std::vector<streamed_array> arrays_;
  std::vector<std::pair<std::size_t, std::size_t>> array_of_;  ///< (operand, array)
  std::array<mailed_result, mail_slots> mailed_;
  std::size_t mailed_count_ = 0;
  bool uses_arenas_ = false;
  bool shares_memory_ = false;  ///< It uses memory whose reuse is ordered on Yoke's own stream.
};

}  // namespace yoke::detail

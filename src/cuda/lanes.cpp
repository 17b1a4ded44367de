#include "cuda/lanes.hpp"

#include <algorithm>
#include <cstdint>

namespace yoke::detail {
namespace {

/// A long chain of calls goes back to Yoke's own stream, where nothing has to be looked up.
constexpr std::size_t most_touches = 64;

bool conflict(const touch& a, const touch& b) {
  const auto first = reinterpret_cast<std::uintptr_t>(a.begin);
  const auto second = reinterpret_cast<std::uintptr_t>(b.begin);
  return (a.writes || b.writes) && std::max(first, second) < std::min(first + a.bytes, second + b.bytes);
}

}  // namespace

lanes::lane* lanes::following(std::span<const touch> operands, lane* otherwise) {
  lane* found = nullptr;
  for (lane& each : lanes_) {
    if (std::ranges::find_first_of(each.touched, operands, conflict) == each.touched.end()) continue;
    if (found != nullptr) return nullptr;
    found = &each;
  }
  if (found == nullptr) found = otherwise;
  return found != nullptr && found->touched.size() < most_touches ? found : nullptr;
}

cudaStream_t lanes::for_upload(const touch& target) {
  if (joined_ == nullptr) check_cuda(cudaEventCreateWithFlags(&joined_, cudaEventDisableTiming));
  lane* taken = following({&target, 1}, &lanes_[open_]);
  if (taken == nullptr) {
    join();
    taken = &lanes_[open_];
  }
  if (taken->stream == nullptr) check_cuda(cudaStreamCreate(&taken->stream));
  taken->touched.push_back(target);
  busy_ = true;
  return taken->stream;
}

cudaStream_t lanes::for_call(std::span<const touch> operands) {
  lane* const taken = following(operands, nullptr);
  if (taken == nullptr) {
    join();
    return own_stream();
  }
  taken->touched.insert(taken->touched.end(), operands.begin(), operands.end());
  if (taken == &lanes_[open_]) open_ = (open_ + 1) % lanes_.size();
  return taken->stream;
}

void lanes::join() {
  if (!busy_) return;
  check_cuda(cudaEventRecord(joined_, own_stream()));  // Any action on that stream would do.
  note_joined();
}

void lanes::note_joined() {
  for (lane& each : lanes_) each.touched.clear();
  busy_ = false;
}

}  // namespace yoke::detail

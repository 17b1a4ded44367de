#include "cuda/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace yoke::detail {
namespace {

/// Larger scratch goes back to the pool after each call.
constexpr std::size_t most_kept_bytes = std::size_t{32} << 20;
constexpr std::uint32_t last_epoch = (std::uint32_t{1} << 31) - 1;

cuda_device& device_of(const piece& part) { return static_cast<cuda_device&>(*opened_gpu(part.device)); }

}  // namespace

bool is_loaded(const piece& part, const void* kernel) { return device_of(part).loaded.contains(kernel); }
void note_loaded(const piece& part, const void* kernel) { device_of(part).loaded.insert(kernel); }

void send_partials(const piece& part, const void* results, std::size_t bytes) {
  if (!part.rehearsal)
    check_cuda(cudaMemcpyAsync(part.of.partials, results, bytes, cudaMemcpyDeviceToHost, part.stream));
}

cuda_device::launcher::launcher(cuda_device& device, const gpu_call& call)
    : device_(device), call_(call), work_(call.work) {
  part_.total = work_.size.n;
  if (work_.part != nullptr) part_.of = *work_.part;
  part_.device = device.index_;
  part_.multiprocessors = device.multiprocessors_;
  part_.stream = work_.where.has_stream && work_.where.stream != nullptr ? work_.where.stream : own_stream();
  part_.precompiled = &library_kernels();
  part_.count = &device.mailbox_->count;
  part_.faults = {nullptr, &device.mailbox_->fault, work_.from};
  for (std::size_t k = 0; k < work_.operands.size(); ++k) {
    shares_memory_ |= !work_.operands[k].where.on_gpu;
    if (call.bindings[k] == binding::streamed) add_streamed(k);
    if (call.bindings[k] != binding::mailed) continue;
    void* const slot = device.mailbox_->results[mailed_count_];
    mailed_[mailed_count_++] = {std::exchange(call.pointers[k], slot), slot, work_.operands[k].bytes()};
  }
}

/// An input and an output that are one range share a buffer, as they would on the CPU.
void cuda_device::launcher::add_streamed(std::size_t k) {
  const operand& each = work_.operands[k];
  auto* const host = static_cast<std::byte*>(call_.pointers[k]);
  const std::size_t lead = std::min(slice_halo(work_, each.use), part_.of.first * each.use.per_index);
  auto found = std::find_if(arrays_.begin(), arrays_.end(), [&](const streamed_array& array) {
    return array.host == host && array.element == each.type->size &&
           array.use.per_index == each.use.per_index && array.use.halo == each.use.halo &&
           (array.use.mode == access::append) == (each.use.mode == access::append) &&
           array.use.extent == each.use.extent;
  });
  if (found == arrays_.end())
    found = arrays_.insert(found, {.host = host, .element = each.type->size, .use = each.use, .lead = lead});
  found->goes_in |= each.needs_contents();
  found->comes_out |= each.written();
  array_of_.emplace_back(k, found - arrays_.begin());
}

/// A file's kernels are registered after the globals of other files are made, and unregistered before those
/// end.
void cuda_device::launcher::call_kernel(piece& part) const {
  try {
    work_.on_gpu(work_.arguments, call_.pointers.data(), part);
  } catch (const cuda_failure& cause) {
    const bool unknown =
        cause.status == cudaErrorInvalidDeviceFunction || cause.status == cudaErrorInvalidResourceHandle;
    if (!unknown || part.number != 0) throw;
    throw gpu_refusal("the kernel is not registered with CUDA", true);
  }
}

void cuda_device::launcher::reserve() {
  if (part_.stream != own_stream()) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check_cuda(cudaStreamIsCapturing(part_.stream, &capture));
    if (capture != cudaStreamCaptureStatusNone) fail("Yoke's calls cannot be captured into a CUDA graph");
  }
  const std::size_t n = work_.size.n;
  part_.longest = work_.size.grain == 0 ? n : std::min(n, piece::max_length);
  if (!arrays_.empty()) {
    pipeline_ = {.arrays = arrays_, .n = n, .stream = part_.stream, .launch = {}};
    device_.staging_.reserve(pipeline_, work_.size.grain);
    part_.longest = std::min(n, pipeline_.length);
  }

  piece rehearsal = part_;
  rehearsal.rehearsal = true;
  rehearsal.end = part_.longest;
  call_kernel(rehearsal);
  if (device_.epoch_ > last_epoch - n / std::max<std::size_t>(part_.longest, 1) - 1) {
    device_.tags_.shrink();
    device_.epoch_ = 0;
  }
  device_.scratch_.ensure(rehearsal.scratch.used);
  device_.zeros_.ensure(rehearsal.zeros.used);
  device_.tags_.ensure(rehearsal.tags.used);
  uses_arenas_ = rehearsal.scratch.used + rehearsal.zeros.used + rehearsal.tags.used != 0;
  shares_memory_ |= uses_arenas_;
}

bool cuda_device::launcher::takes_lane() {
  if (device_.lanes_.idle()) return false;
  if (call_.waits || call_.timed || uses_arenas_ || work_.where.has_stream) {
    device_.lanes_.join();
    return false;
  }
  std::array<touch, max_operands> touches;
  for (std::size_t k = 0; k < work_.operands.size(); ++k)
    touches[k] = {call_.pointers[k], work_.operands[k].bytes(), work_.operands[k].written()};
  part_.stream = device_.lanes_.for_call(std::span(touches).first(work_.operands.size()));
  return part_.stream != own_stream();
}

void cuda_device::launcher::launch(std::size_t begin, std::size_t end, std::size_t appended) {
  for (const auto& [k, array] : array_of_) call_.pointers[k] = arrays_[array].origin;
  part_.begin = begin;
  part_.end = end;
  part_.appended = appended;
  part_.scratch = {reinterpret_cast<std::uintptr_t>(device_.scratch_.data())};
  part_.zeros = {reinterpret_cast<std::uintptr_t>(device_.zeros_.data())};
  part_.tags = {reinterpret_cast<std::uintptr_t>(device_.tags_.data())};
  part_.epoch = ++device_.epoch_;
  call_kernel(part_);
  ++part_.number;
}

void cuda_device::launcher::run_pieces() {
  if (!arrays_.empty()) {
    pipeline_.launch = [this](std::size_t begin, std::size_t end, std::size_t appended) {
      launch(begin, end, appended);
    };
    pipeline_.appended = work_.size.returns ? part_.count : nullptr;
    return device_.staging_.run(pipeline_);
  }
  launch(0, part_.longest, 0);
  while (!part_.last()) {
    if (work_.size.returns) check_cuda(cudaStreamSynchronize(part_.stream));
    launch(part_.end, std::min(part_.total, part_.end + part_.longest), *part_.count);
  }
}

std::size_t cuda_device::launcher::run() {
  if (work_.size.returns) *part_.count = 0;
  const bool fenced = !takes_lane() && shares_memory_;
  if (fenced) device_.order(own_stream(), part_.stream);
  try {
    if (call_.timed) {
      device_.timers_.time({work_.timings, work_.size.cost_follows, 0}, part_.stream, [&] { run_pieces(); });
    } else {
      run_pieces();
    }
  } catch (...) {
    cudaStreamSynchronize(part_.stream);
    device_.zeros_.shrink();  // Only a last piece leaves them zero.
    throw;
  }
  if (fenced) device_.order(part_.stream, own_stream());
  for (cached_block* block : {&device_.scratch_, &device_.zeros_, &device_.tags_})
    block->shrink(most_kept_bytes);
  if (!call_.waits) return 0;
  device_.finish(part_.stream);
  for (const mailed_result& result : std::span(mailed_).first(mailed_count_))
    std::memcpy(result.to, result.from, result.bytes);
  return work_.size.returns ? *part_.count : 0;
}

}  // namespace yoke::detail

#include "execute/operands.hpp"

#include <algorithm>

#include "execute/run.hpp"
#include "system/settings.hpp"
#include "yoke/cuda/piece.hpp"

namespace yoke::detail {
namespace {

/// A read and a write may share a range if each index reads only what it writes, or if the write only
/// appends.
bool may_share(const operand& a, const operand& b) {
  const bool appends = a.use.mode == access::append || b.use.mode == access::append;
  return a.where.at == b.where.at && a.type->size == b.type->size && !a.use.apart && !b.use.apart &&
         a.written() != b.written() && (appends || a.use.per_index == b.use.per_index);
}

job with_operands(job work, std::vector<operand>& operands,
                  const std::function<bool(const operand&)>& needed) {
  for (operand& each : operands) {
    if (!needed(each)) each.use.extent = 0;
  }
  work.operands = operands;
  return work;
}

}  // namespace

binding binding_of(const job& work, const operand& each) {
  if (work.size.grain != 0 && (each.use.per_index != 0 || each.use.mode == access::append))
    return binding::streamed;
  std::size_t host_bytes = 0;
  std::size_t outputs = 0;
  bool shared = false;
  for (const operand& other : work.operands) {
    if (!in_host_memory(other)) continue;
    host_bytes += other.bytes();
    outputs += other.written() ? 1 : 0;
    shared |= &other != &each && other.where.at == each.where.at && (other.written() || each.written());
  }
  if (shared) return binding::resident;
  if (each.use.mode == access::overwrite && each.bytes() <= mail_bytes && outputs <= mail_slots)
    return binding::mailed;
  // All in one piece, a small call waits once rather than for each array. But then nothing streams, so the
  // piece must keep to staging's part of a cap.
  const std::size_t one_piece = std::min(std::size_t{2} << 20, current_settings().gpu_memory / 4);
  return host_bytes <= one_piece && work.size.n <= piece::max_length ? binding::streamed : binding::resident;
}

void check_overlap(std::span<const operand> operands) {
  for (std::size_t k = 1; k < operands.size(); ++k) {
    const operand& a = operands[k];
    for (const operand& b : operands.first(k)) {
      if (a.where.owner != b.where.owner || range_of(a).within(range_of(b)).empty()) continue;
      if (!(a.written() || b.written()) || may_share(a, b)) continue;
      fail(a.written() && b.written() ? "two outputs overlap"
           : a.where.at == b.where.at ? "an input overlaps an output, and this call cannot work in place"
                                      : "an input overlaps an output without being the same range");
    }
  }
}

bool ready_on_host(std::span<const operand> operands, void** pointers) {
  check_overlap(operands);
  for (const operand& each : operands) {
    if (each.where.on_gpu) return false;
    if (each.where.owner == nullptr) {
      *pointers++ = memory_of(each);
      continue;
    }
    std::byte* const data = each.where.owner->idle_on_host(range_of(each).end, each.written());
    if (data == nullptr) return false;
    *pointers++ = data + each.where.at;
  }
  return true;
}

placed_operands::placed_operands(const job& work, int place) : operands_(work.operands), place_(place) {
  try {
    for (; reserved_ < operands_.size(); ++reserved_) reserve(work, reserved_);
  } catch (const gpu_refusal&) {
    withdraw();
    throw;
  }
  const bool queued = place != host_place && !waits_for_gpu(work);
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    if (buffers_[k] != nullptr && operands_[k].written()) buffers_[k]->await_readers(place);
    if (buffers_[k] != nullptr && operands_[k].needs_contents()) {
      buffers_[k]->fetch(place, bytes_in_buffer(k, operands_[k].use.extent), queued);
    }
  }
  // A sort's rows would be torn if memory ran out between noting one column and the next. Other slices of a
  // split may note theirs meanwhile.
  constexpr std::size_t of_other_slices = 8;
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    if (buffers_[k] != nullptr && operands_[k].written() && operands_[k].where.owner != nullptr)
      buffers_[k]->expect_writes(operands_.size() + of_other_slices);
  }
}

void placed_operands::reserve(const job& work, std::size_t k) {
  const operand& each = operands_[k];
  bindings_[k] = binding::resident;
  buffers_[k] = each.bytes() == 0 ? nullptr : each.where.owner;
  pointers_[k] = each.where.owner == nullptr ? memory_of(each) : nullptr;
  if (each.where.owner == nullptr && each.bytes() != 0) {
    if (each.home == place_) return;
    if (each.home == host_place) bindings_[k] = binding_of(work, each);
    if (bindings_[k] == binding::resident) buffers_[k] = stand_in(k, each.home);
  }
  if (buffers_[k] != nullptr) pointers_[k] = buffers_[k]->reserve(place_) + bytes_in_buffer(k, 0).begin;
}

void placed_operands::withdraw() {
  settled_ = true;
  for (buffer* each : std::span(buffers_).first(reserved_)) {
    if (each != nullptr) each->unreserve(place_);
  }
}

placed_operands::~placed_operands() {
  for (std::size_t k = 0; !settled_ && k < operands_.size(); ++k) {
    if (buffers_[k] != nullptr && operands_[k].written() && operands_[k].where.owner != nullptr) {
      buffers_[k]->may_have_written(place_, bytes_in_buffer(k, operands_[k].use.extent));
    }
  }
}

void placed_operands::commit(std::size_t appended) {
  settled_ = true;
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const operand& each = operands_[k];
    if (buffers_[k] == nullptr || !each.written()) continue;
    const interval range = bytes_in_buffer(
        k, each.use.mode == access::append ? std::min(appended, each.use.extent) : each.use.extent);
    if (each.where.owner != nullptr) {
      buffers_[k]->wrote(place_, range);
    } else if (each.home == host_place) {
      open_gpu(place_).download(memory_of(each), pointers_[k], range.size());
    } else if (place_ == host_place) {
      open_gpu(each.home).upload(memory_of(each), pointers_[k], range.size());
    } else {
      buffers_[k]->wrote(place_, range);
      buffers_[k]->fetch(each.home, range);
    }
  }
}

buffer* placed_operands::stand_in(std::size_t k, int home) {
  std::size_t bytes = 0;
  for (std::size_t j = 0; j < operands_.size(); ++j) {
    if (operands_[j].where.owner != nullptr || operands_[j].where.at != operands_[k].where.at) continue;
    if (j < k && buffers_[j] != nullptr) return buffers_[j];
    bytes = std::max(bytes, operands_[j].bytes());
  }
  return stand_ins_.emplace_back(std::make_unique<buffer>(home, memory_of(operands_[k]), bytes)).get();
}

interval placed_operands::bytes_in_buffer(std::size_t k, std::size_t elements) const {
  const operand& each = operands_[k];
  const std::size_t begin = each.where.owner != nullptr ? each.where.at : 0;
  return {begin, begin + elements * each.type->size};
}

host_step::host_step(const job& work, const std::function<bool(const operand&)>& needed)
    : operands_(work.operands.begin(), work.operands.end()),
      work_(with_operands(work, operands_, needed)),
      placed_(work_, host_place) {}

}  // namespace yoke::detail

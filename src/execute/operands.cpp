#include "execute/operands.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

/// A read and a write may share a range if each index reads only what it writes, or if the write only
/// appends.
bool may_share(const operand& a, const operand& b) {
  const bool appends = a.use.mode == access::append || b.use.mode == access::append;
  return a.where.at == b.where.at && a.type->size == b.type->size && !a.use.apart && !b.use.apart &&
         a.written() != b.written() && (appends || a.use.per_index == b.use.per_index);
}

}  // namespace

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
    std::byte* const data = each.where.owner->idle_on_host(range_of(each).end);
    if (data == nullptr) return false;
    *pointers++ = data + each.where.at;
  }
  return true;
}

placed_operands::placed_operands(const job& work, int place) : operands_(work.operands), place_(place) {
  std::size_t mailed = 0;
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const operand& each = operands_[k];
    bindings_[k] = binding::resident;
    buffers_[k] = each.bytes() == 0 ? nullptr : each.where.owner;
    pointers_[k] = each.where.owner == nullptr ? memory_of(each) : nullptr;
    if (each.where.owner == nullptr && each.bytes() != 0) {
      const int home = each.home;
      if (home == place) continue;
      if (home == host_place && streams(work, each)) {
        bindings_[k] = binding::streamed;
      } else if (home == host_place && is_mailed(work, each) && !shares_start(k) && ++mailed <= 4) {
        bindings_[k] = binding::mailed;
      } else {
        buffers_[k] = stand_in(k, home);
      }
    }
    if (buffers_[k] != nullptr) pointers_[k] = buffers_[k]->reserve(place) + bytes_in_buffer(k, 0).begin;
  }
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    if (buffers_[k] != nullptr && operands_[k].needs_contents()) {
      buffers_[k]->fetch(place, bytes_in_buffer(k, operands_[k].use.extent));
    }
  }
}

placed_operands::~placed_operands() {
  for (std::size_t k = 0; !settled_ && k < operands_.size(); ++k) {
    if (buffers_[k] != nullptr && operands_[k].written()) {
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
    buffers_[k]->wrote(place_, range);
    if (each.where.owner == nullptr) buffers_[k]->fetch(each.home, range);
  }
}

bool placed_operands::same_start(std::size_t j, std::size_t k) const {
  return operands_[j].where.owner == nullptr && operands_[j].where.at == operands_[k].where.at;
}

bool placed_operands::shares_start(std::size_t k) const {
  for (std::size_t j = 0; j < operands_.size(); ++j) {
    if (j != k && same_start(j, k)) return true;
  }
  return false;
}

buffer* placed_operands::stand_in(std::size_t k, int home) {
  std::size_t bytes = 0;
  for (std::size_t j = 0; j < operands_.size(); ++j) {
    if (!same_start(j, k)) continue;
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

}  // namespace yoke::detail

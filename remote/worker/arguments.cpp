#include "worker/arguments.hpp"

#include <cstring>
#include <utility>

#include "api/protocol.hpp"
#include "worker/handles.hpp"
#include "worker/memory.hpp"

namespace yoke::remote {
namespace {

/// As a tensor map needs.
constexpr std::size_t result_alignment = 128;

bool is_result(role is) { return is == role::out || is == role::inout || is == role::created; }

class cursor {
 public:
  explicit cursor(std::span<std::byte> message) : left_(message) {}

  std::byte* take(std::size_t size) {
    if (round_up(size, 8) > left_.size()) throw protocol_error("a call's arguments are cut short");
    return std::exchange(left_, left_.subspan(round_up(size, 8))).data();
  }
  std::uint64_t number() { return *reinterpret_cast<const std::uint64_t*>(take(8)); }
  [[nodiscard]] bool at_end() const { return left_.empty(); }

 private:
  std::span<std::byte> left_;
};

}  // namespace

arguments::arguments(const signature& of, std::span<std::byte> message, std::uint64_t payload,
                     std::vector<std::byte>& room)
    : of_(of) {
  cursor next(message);
  for (std::size_t i = 0; i < of.parameters.size(); ++i) {
    const parameter& each = of.parameters[i];
    slot& mine = slots_[i];
    addresses_[i] = static_cast<void*>(&mine.elements);
    switch (each.is) {
      case role::sent:
      case role::fetched:
        mine.data.size = each.is == role::sent ? std::exchange(payload, 0) : next.number();
        addresses_[i] = &mine.data;
        break;
      case role::created:
        mine.id = next.number();
        mine.count = 1;
        break;
      case role::in:
      case role::out:
      case role::inout:
      case role::text:
        mine.count = next.number();
        if (mine.count == null_pointer) break;
        if (mine.count > most_message_bytes / each.size) throw protocol_error("an argument is too long");
        if (each.is != role::out) mine.elements = next.take(mine.count * each.size);
        if (each.is == role::text && (mine.count == 0 || mine.elements[mine.count - 1] != std::byte{0}))
          throw protocol_error("a text has no end");
        break;
      default:
        addresses_[i] = next.take(each.size);
        if (each.kind != handle_kind::none) mine.id = *static_cast<const std::uint64_t*>(addresses_[i]);
    }
    // CUDA checks for null itself; the worker's own functions take only arrays and texts as optional.
    if (mine.count == null_pointer && of.from == library::worker && each.count < 0 && each.is != role::text)
      throw protocol_error("an argument is null");
  }
  if (!next.at_end() || payload != 0) throw protocol_error("a call has more than its arguments");
  make_room(room);

  for (std::size_t i = 0; i < of.parameters.size(); ++i) {
    const parameter& each = of.parameters[i];
    if (slots_[i].elements == nullptr || each.is == role::text) continue;
    const auto counter = static_cast<std::uint8_t>(each.count);
    if (slots_[i].count != (each.count < 0 ? 1 : count_in(of.parameters[counter], addresses_[counter])))
      throw protocol_error("an argument's length is not as the call says");
  }
}

void arguments::make_room(std::vector<std::byte>& room) {
  const auto size_of = [&](std::size_t i) {
    const bool needed = is_result(of_.parameters[i].is) && slots_[i].count != null_pointer;
    return needed ? round_up(slots_[i].count * of_.parameters[i].size + 1, result_alignment) : 0;
  };
  std::size_t total = 0;
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) total += size_of(i);
  if (total == 0) return;
  if (total > most_message_bytes) throw protocol_error("a call's results are too long");

  room.assign(total + result_alignment, std::byte{0});
  auto* place =
      reinterpret_cast<std::byte*>(round_up(reinterpret_cast<std::size_t>(room.data()), result_alignment));
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) {
    if (size_of(i) == 0) continue;
    slot& mine = slots_[i];
    if (mine.elements != nullptr) std::memcpy(place, mine.elements, mine.count * of_.parameters[i].size);
    mine.elements = std::exchange(place, place + size_of(i));
  }
}

std::span<std::uint64_t> arguments::handles(std::size_t index) const {
  const parameter& each = of_.parameters[index];
  if (each.kind == handle_kind::none) return {};
  if (each.is == role::handle || each.is == role::destroyed)
    return {static_cast<std::uint64_t*>(addresses_[index]), 1};
  const slot& mine = slots_[index];
  return {reinterpret_cast<std::uint64_t*>(mine.elements), mine.elements == nullptr ? 0 : mine.count};
}

void arguments::bring_in() {
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) {
    for (std::uint64_t& handle : handles(i)) handle = real_handle(of_.parameters[i].kind, handle);
    if (of_.parameters[i].is == role::address)
      check_gpu_can_reach(*static_cast<std::uint64_t*>(addresses_[i]), 1);
  }
}

std::uint64_t arguments::owner_of(handle_kind kind, std::uint64_t current) const {
  using enum handle_kind;
  const handle_kind owner = kind == array ? mipmap : kind == function ? module : kind == node ? graph : none;
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) {
    if (of_.parameters[i].is == role::handle && of_.parameters[i].kind == owner) return slots_[i].id;
  }
  return kind == stream || kind == event || kind == array || kind == mipmap || kind == module ? current : 0;
}

void arguments::hand_out(std::uint64_t context) {
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) {
    const parameter& each = of_.parameters[i];
    if (each.is == role::destroyed) drop_handle(slots_[i].id);
    if (!is_result(each.is)) continue;
    for (std::uint64_t& handle : handles(i)) {
      const std::uint64_t owner = owner_of(each.kind, context);
      if (each.is == role::created) {
        bind_handle(each.kind, handle, slots_[i].id, owner);
        continue;
      }
      const std::shared_ptr<void> charge = of_.allocates ? charge_for_array(each.kind, handle) : nullptr;
      handle = handle_id(each.kind, handle, owner);
      if (charge) attach(handle, charge);
    }
  }
}

void arguments::encode(bool succeeded, std::vector<std::byte>& reply) const {
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) {
    const parameter& each = of_.parameters[i];
    const slot& mine = slots_[i];
    if (mine.elements != nullptr && comes_back(each, succeeded))
      reply.insert(reply.end(), mine.elements, mine.elements + mine.count * each.size);
  }
}

}  // namespace yoke::remote

#include "worker/arguments.hpp"

#include <cstring>
#include <utility>

#include "api/protocol.hpp"
#include "worker/handles.hpp"
#include "worker/libraries.hpp"
#include "worker/memory.hpp"

namespace yoke::remote {
namespace {

/// As a tensor map needs.
constexpr std::size_t result_alignment = 128;

bool is_result(role is) { return is == role::out || is == role::inout || is == role::created; }
bool is_scalar(role is) { return is == role::scalar || is == role::scalar_result; }
bool is_host_work(role is) { return is == role::generated || is == role::scratch; }

/// A scalar's count is of bytes.
std::size_t size_of(const parameter& each, std::uint64_t count) {
  return is_scalar(each.is) ? count : count * each.size;
}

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
    slot& mine = slots_[i] = {};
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
      case role::scalar:
      case role::scalar_result:
      case role::generated:
      case role::scratch:
        mine.count = next.number();
        mine.on_gpu = mine.count == in_gpu_memory;
        if (mine.on_gpu) mine.elements = std::bit_cast<std::byte*>(next.number());
        if (mine.on_gpu || mine.count == null_pointer || is_host_work(each.is)) break;
        if (mine.count > most_message_bytes) throw protocol_error("an argument is too long");
        mine.elements = next.take(mine.count);
        break;
      default:
        addresses_[i] = next.take(each.size);
        if (each.kind != handle_kind::none) mine.id = *static_cast<const std::uint64_t*>(addresses_[i]);
    }
    // CUDA checks for null itself; the worker's own functions take only arrays and texts as optional.
    const bool optional = each.count >= 0 || each.is == role::text || is_scalar(each.is);
    if (mine.count == null_pointer && of.from == library::worker && !optional)
      throw protocol_error("an argument is null");
  }
  if (!next.at_end() || payload != 0) throw protocol_error("a call has more than its arguments");
  make_room(room);

  for (std::size_t i = 0; i < of.parameters.size(); ++i) {
    const parameter& each = of.parameters[i];
    if (slots_[i].elements == nullptr || each.is == role::text || is_scalar(each.is) || is_host_work(each.is))
      continue;
    if (slots_[i].count != wanted(i)) throw protocol_error("an argument's length is not as the call says");
  }
}

/// The elements that the function will take there to be.
std::uint64_t arguments::wanted(std::size_t index) const {
  const std::int8_t counter = of_.parameters[index].count;
  const auto place = static_cast<std::uint8_t>(counter);
  return counter < 0 ? 1 : count_in(of_.parameters[place], addresses_[place]);
}

std::size_t arguments::room_for(std::size_t index) const {
  const parameter& each = of_.parameters[index];
  const slot& mine = slots_[index];
  if (mine.count == null_pointer || mine.on_gpu) return 0;
  if (is_result(each.is)) return round_up(mine.count * each.size + 1, result_alignment);
  if (!is_scalar(each.is)) return 0;
  // The client says how wide a void pointer's numbers are, so there is room for the widest.
  const std::size_t widest = each.size * (each.typed_by < 0 ? 1 : 2 * sizeof(double));
  const std::uint64_t most = std::min<std::uint64_t>(wanted(index), most_message_bytes) * widest;
  return round_up(std::max(mine.count, most) + 1, result_alignment);
}

void arguments::make_room(std::vector<std::byte>& room) {
  std::size_t total = 0;
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) total += room_for(i);
  if (total == 0) return;
  if (total > most_message_bytes) throw protocol_error("a call's results are too long");

  room.assign(total + result_alignment, std::byte{0});
  auto* place =
      reinterpret_cast<std::byte*>(round_up(reinterpret_cast<std::size_t>(room.data()), result_alignment));
  for (std::size_t i = 0; i < of_.parameters.size(); ++i) {
    if (room_for(i) == 0) continue;
    slot& mine = slots_[i];
    if (mine.elements != nullptr) std::memcpy(place, mine.elements, size_of(of_.parameters[i], mine.count));
    mine.elements = std::exchange(place, place + room_for(i));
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
    bring_in_for_library(i);
  }
}

void arguments::bring_in_for_library(std::size_t index) {
  const parameter& each = of_.parameters[index];
  slot& mine = slots_[index];
  const auto make_safe = [](void* addresses, std::size_t count) {
    for (std::uint64_t& address : std::span(static_cast<std::uint64_t*>(addresses), count))
      address = as_operand(address);
  };
  if (mine.on_gpu || (each.means == note::operand && each.is == role::value)) {
    make_safe(addresses_[index], 1);
  } else if (each.means == note::operand && mine.elements != nullptr) {
    make_safe(mine.elements, mine.count);
  } else if (is_host_work(each.is) && mine.count != null_pointer) {
    require(wanted(index) <= most_host_work_bytes / each.size, CUDA_ERROR_OUT_OF_MEMORY);
    const std::size_t size = wanted(index) * each.size;
    if (each.is == role::generated) generated_ = std::make_unique<std::byte[]>(generated_size_ = size);
    mine.elements = each.is == role::generated ? generated_.get() : host_workspace(slots_[0].id, size);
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
    if (mine.elements != nullptr && !mine.on_gpu && comes_back(each, succeeded))
      reply.insert(reply.end(), mine.elements, mine.elements + size_of(each, mine.count));
  }
}

}  // namespace yoke::remote

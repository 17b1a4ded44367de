// A request's arguments, checked against its signature.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "api/operations.hpp"
#include "api/signature.hpp"

namespace yoke::remote {

class arguments {
 public:
  /// Throws `protocol_error` unless `message` is just what `of` asks for. It must be aligned to 8 bytes and
  /// outlive this, as must `room`, where results go.
  arguments(const signature& of, std::span<std::byte> message, std::uint64_t payload,
            std::vector<std::byte>& room);
  arguments(const arguments&) = delete;
  arguments& operator=(const arguments&) = delete;

  /// Turns ids into handles, and checks addresses. Throws `status_error`.
  void bring_in();
  /// After the call: gives ids to the handles that it made in `context`, and drops those that it ended.
  void hand_out(std::uint64_t context);
  /// Appends the results that the client gets after this outcome.
  void encode(bool succeeded, std::vector<std::byte>& reply) const;

  /// What a generator made in host memory.
  [[nodiscard]] std::span<const std::byte> generated() const { return {generated_.get(), generated_size_}; }

  /// The address of each argument.
  [[nodiscard]] void* const* addresses() const { return addresses_.data(); }

 private:
  /// Only those that the call has are cleared.
  struct slot {
    std::byte* elements;
    std::uint64_t count;
    std::uint64_t id;  ///< As the client gave it.
    sent_bytes data;
    bool on_gpu;  ///< `elements` is an address there.
  };

  [[nodiscard]] std::span<std::uint64_t> handles(std::size_t index) const;
  [[nodiscard]] std::uint64_t owner_of(handle_kind kind, std::uint64_t current) const;
  [[nodiscard]] std::uint64_t wanted(std::size_t index) const;
  [[nodiscard]] std::size_t room_for(std::size_t index) const;
  void bring_in_for_library(std::size_t index);
  void make_room(std::vector<std::byte>& room);

  const signature& of_;
  std::array<slot, most_parameters> slots_;
  std::array<void*, most_parameters> addresses_;
  std::unique_ptr<std::byte[]> generated_;
  std::size_t generated_size_ = 0;
};

}  // namespace yoke::remote

// The numbers by which the client knows CUDA's objects. It never sees or sends a real handle.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>

#include "api/signature.hpp"

namespace yoke::remote {

/// Sets the server's number, which is part of the handles that the worker picks.
void number_handles_for(std::size_t server);

/// Throws unless `id` names a live object of this kind. Null, and the legacy stream, stay as they are.
std::uint64_t real_handle(handle_kind kind, std::uint64_t id);

/// The id of an object, which is given one if it has none. It is then dropped with `owner`.
std::uint64_t handle_id(handle_kind kind, std::uint64_t real, std::uint64_t owner = 0);

/// Gives a new object the id that the client picked.
void bind_handle(handle_kind kind, std::uint64_t real, std::uint64_t id, std::uint64_t owner);

/// Forgets an object, and all that it owns.
void drop_handle(std::uint64_t id);

/// Keeps something for as long as the handle lives.
void attach(std::uint64_t id, std::shared_ptr<void> extra);
/// Null if there is none.
std::shared_ptr<void> attached_to(std::uint64_t id);
/// Throws if there is none.
std::shared_ptr<void> attachment(handle_kind kind, std::uint64_t real);

template <class T, class Handle>
std::shared_ptr<T> attached(handle_kind kind, Handle real) {
  return std::static_pointer_cast<T>(attachment(kind, std::bit_cast<std::uint64_t>(real)));
}

template <class Handle>
void to_real(handle_kind kind, Handle& handle) {
  handle = std::bit_cast<Handle>(real_handle(kind, std::bit_cast<std::uint64_t>(handle)));
}

template <class Handle>
std::uint64_t id_of(handle_kind kind, Handle real, std::uint64_t owner = 0) {
  return handle_id(kind, std::bit_cast<std::uint64_t>(real), owner);
}

template <class Handle>
void to_id(handle_kind kind, Handle& handle) {
  handle = std::bit_cast<Handle>(id_of(kind, handle));
}

}  // namespace yoke::remote

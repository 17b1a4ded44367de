// What the table says of each function, in the form that both ends interpret.
#pragma once

#include <cstdint>
#include <span>

namespace yoke::remote {

enum class library : std::uint8_t { driver, runtime, nvml, worker };

enum class handle_kind : std::uint8_t {
  none,
  context,
  stream,
  event,
  array,
  mipmap,
  module,
  function,
  graph,
  node,
  executable,
  user_object,
  allocation,
  linker,
  monitored_gpu,
};

enum class role : std::uint8_t {
  value,
  handle,
  created,    ///< Points to a handle that the client picks.
  destroyed,  ///< A handle that the call ends.
  device,     ///< A device's number.
  address,    ///< In device memory.
  in,
  out,
  inout,  ///< Comes back even if the call fails.
  text,
  sent,     ///< `sent_bytes`
  fetched,  ///< `fetched_bytes`
};

struct parameter {
  role is;
  handle_kind kind;    ///< Of the value, or of the elements pointed to.
  std::uint32_t size;  ///< Likewise.
  std::int8_t count;   ///< The parameter that has, or points to, the number of elements; -1 for one element.
};

enum class treatment : std::uint8_t {
  local,    ///< Never sent.
  wait,     ///< One round trip.
  cached,   ///< Waits once for each set of arguments; the client then has the answer.
  learned,  ///< Waits until it has succeeded with these arguments; then goes one way.
  send,     ///< One way.
};

struct signature {
  const char* name;
  library from;
  treatment how;
  bool work;       ///< Queues work on its stream.
  bool sync;       ///< Tells the program that work is done, so what that work wrote comes with the reply.
  bool forgets;    ///< Changes what cached calls answer.
  bool allocates;  ///< Makes an array, which counts towards the client's memory.
  bool always;     ///< Runs even after a call has failed for good.
  std::span<const parameter> parameters;
};

inline constexpr std::size_t most_parameters = 32;

/// By function number.
extern const std::span<const signature> signatures;
/// Differs if the signatures do.
extern const std::uint64_t table_hash;

/// Whether a reply has this argument's elements. After a failure it has no handles, which have no ids then.
inline bool comes_back(const parameter& given, bool succeeded) {
  return given.is == role::inout ? succeeded || given.kind == handle_kind::none
                                 : given.is == role::out && succeeded;
}

/// The number that an argument is or points to; 0 for a null pointer.
inline std::uint64_t count_in(const parameter& counter, const void* argument) {
  const void* number = counter.is == role::value ? argument : *static_cast<const void* const*>(argument);
  if (number == nullptr) return 0;
  return counter.size == 4 ? *static_cast<const std::uint32_t*>(number)
                           : *static_cast<const std::uint64_t*>(number);
}

}  // namespace yoke::remote

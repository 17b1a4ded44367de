// What the table says of each function, in the form that both ends interpret.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace yoke::remote {

enum class library : std::uint8_t { driver, runtime, nvml, worker, maths };

enum class handle_kind : std::uint16_t {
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

/// From here on, a kind is a type of the maths libraries' objects.
inline constexpr std::uint16_t first_object_kind = 32;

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
  // These and the notes are as libraries/README.txt says.
  scalar,
  scalar_result,  ///< Read too, and comes back even if the call fails.
  generated,
  scratch,
};

enum class note : std::uint8_t {
  none,
  operand,
  changed,
  mode,
  slot,
  any,
  widened,
  resident,
  data_type,
  compute_type,
  tensor_type,
};

struct parameter {
  role is;
  handle_kind kind;    ///< Of the value, or of the elements pointed to.
  std::uint32_t size;  ///< Likewise.
  std::int8_t count;   ///< The parameter that has, or points to, the number of elements; -1 for one element.
  std::int8_t typed_by;
  note means;

  [[nodiscard]] bool is_object() const { return static_cast<std::uint16_t>(kind) >= first_object_kind; }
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
  bool starts;     ///< Needs a context.
  std::span<const parameter> parameters;
};

inline constexpr std::size_t most_parameters = 40;

/// By function number.
extern const std::span<const signature> signatures;
/// Differs if the signatures do.
extern const std::uint64_t table_hash;

/// A maths library has a table of its own, since either end may be built without it.
struct maths_library {
  const char* title;
  const char* file;
  std::span<const signature> calls;
  std::uint64_t hash;
  struct {
    int cannot_start, no_memory, invalid_value, invalid_handle, not_supported, failed;
  } statuses;
};

inline constexpr std::size_t most_maths_libraries = 7;
inline constexpr std::size_t functions_in_each_table = 2048;
/// Null for those that this build lacks.
extern const std::array<const maths_library*, most_maths_libraries> maths_libraries;

constexpr bool is_maths(std::size_t function) { return function >= functions_in_each_table; }
/// The place of a maths function's library.
constexpr std::size_t library_of(std::size_t function) { return function / functions_in_each_table - 1; }

/// Null if this build has no such function.
inline const signature* find_signature(std::size_t function) {
  std::span<const signature> table = signatures;
  if (is_maths(function)) {
    if (library_of(function) >= most_maths_libraries || maths_libraries[library_of(function)] == nullptr)
      return nullptr;
    table = maths_libraries[library_of(function)]->calls;
  }
  const std::size_t place = function % functions_in_each_table;
  return place < table.size() ? &table[place] : nullptr;
}

/// Whether a reply has this argument's elements. After a failure it has no handles, which have no ids then.
inline bool comes_back(const parameter& given, bool succeeded) {
  if (given.is == role::scalar_result) return true;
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

// What the client knows of the maths libraries' handles and descriptors.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "client/number_types.hpp"
#include "client/streams.hpp"

namespace yoke::remote {

struct library_object {
  /// Notes that `slot` now has what `value` is a hash of.
  void set(std::uint64_t slot, std::uint64_t value);

  std::uint64_t id = 0;
  gpu_server* host = nullptr;
  context* owner = nullptr;  ///< Null for a descriptor.

  CUstream given_stream = nullptr;
  std::shared_ptr<stream> works_in;  ///< Null for the legacy stream.
  bool scalars_on_gpu = false;
  number_type numbers;

  /// Equal for objects that are alike.
  std::uint64_t content = 0;
  /// Slots and values, the latest last, since one function may set part of what another does.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> settings;
};

/// By the program's handle.
struct library_objects : std::unordered_map<std::uint64_t, library_object> {
  /// Throws if there is none.
  library_object& named(std::uint64_t handle);
};

/// What the program last gave as this object's stream.
CUstream stream_of(const void* handle);

}  // namespace yoke::remote

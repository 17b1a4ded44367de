#include "client/library_objects.hpp"

#include "api/lasting.hpp"
#include "client/convert.hpp"

namespace yoke::remote {

void library_object::set(std::uint64_t slot, std::uint64_t value) {
  std::erase_if(settings, [&](const auto& each) { return each.first == slot; });
  settings.emplace_back(slot, value);
  content = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(settings.data()), std::span(settings).size_bytes()});
}

library_object& library_objects::named(std::uint64_t handle) {
  const auto found = find(handle);
  require(found != end(), CUDA_ERROR_INVALID_HANDLE);
  return found->second;
}

CUstream stream_of(const void* handle) {
  return locked<library_objects>()->named(number_of(handle)).given_stream;
}

}  // namespace yoke::remote

#include "client/kept_uploads.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <vector>

#include "api/lasting.hpp"
#include "client/forward.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

struct kept_upload {
  std::uint64_t address = 0;
  std::uint64_t last_use = 0;
  std::vector<std::byte> data;
};

/// Locked while sending, so that the server's copies change in the same order.
struct kept_by_server {
  std::mutex mutex;
  std::array<kept_upload, most_kept_uploads> places;
  std::uint64_t uses = 0;
};

}  // namespace

bool is_worth_keeping(std::size_t size) { return size >= 4096 && size < least_striped_bytes; }

void upload_and_keep(std::uint64_t address, std::span<const std::byte> data, const stream& in,
                     bool blocking) {
  kept_by_server& all = (*locked<std::map<gpu_server*, kept_by_server>>())[&in.host()];
  const std::lock_guard lock(all.mutex);
  auto* kept = std::ranges::find(all.places, address, &kept_upload::address);
  const bool repeated = kept != all.places.end() && kept->data.size() == data.size() &&
                        std::memcmp(kept->data.data(), data.data(), data.size()) == 0;
  if (kept == all.places.end()) kept = std::ranges::min_element(all.places, {}, &kept_upload::last_use);

  kept->address = 0;  // If the call fails, there is no telling what the server has.
  if (repeated) {
    in.host().pinned.on_upload(data);
  } else {
    kept->data.assign(data.begin(), data.end());
  }
  server::upload_kept(address, static_cast<std::uint32_t>(kept - all.places.begin()),
                      {kept->data.data(), repeated ? 0 : data.size()}, in.handle(), blocking ? 1 : 0);
  kept->address = address;
  kept->last_use = ++all.uses;
}

}  // namespace yoke::remote

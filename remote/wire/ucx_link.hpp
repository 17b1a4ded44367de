// A link whose large copies go over UCX.
//
// Each lane keeps its TLS stream. There the sender announces a piece, and the receiver says whether it
// arrived. Until then the sender keeps it, so if UCX fails, that piece and all later ones go over TLS, and
// nothing is lost.
#pragma once

#include <atomic>
#include <memory>

#include "wire/link.hpp"

namespace yoke::remote {

/// What became of a link's use of UCX. Any thread may read it.
struct ucx_use {
  std::atomic<std::uint64_t> bytes = 0;  ///< Sent and received.
  std::atomic<bool> failed = false;
  std::function<void(const std::string& cause)> on_failure{};  ///< Called once, if it is set.
  std::function<void(std::uint64_t bytes)> on_close{};
};

/// Both ends of the link must be wrapped, before any transfer. UCX is loaded at the first `write_copy`.
std::unique_ptr<link> with_ucx(std::shared_ptr<link> over, std::string interface,
                               std::shared_ptr<ucx_use> use);

}  // namespace yoke::remote

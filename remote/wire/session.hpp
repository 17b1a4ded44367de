// The implementation of a link, for either end.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "wire/link.hpp"
#include "wire/stream.hpp"

namespace yoke::remote {

/// Outlasts a cut of 60 s, with time to notice that it is over.
inline constexpr std::chrono::seconds default_patience{70};

/// A worker's end of a link.
class worker_link : public link {
 public:
  /// Gives one of the streams a new connection. Ignores a number that names none.
  virtual void offer(int stream, ticket next) = 0;
  /// Counts as a sign of life from the client.
  virtual void vouch() = 0;
  /// A descriptor that is readable once the link has ended.
  [[nodiscard]] virtual int ended_event() const = 0;
  /// Why it ended; empty until then.
  [[nodiscard]] virtual std::string cause() const = 0;
};

/// Returns once the stream of calls is connected. The link ends if `peer` is out of reach for `patience`.
std::unique_ptr<link> make_client_link(std::string peer, dialer dial, steady::duration patience);

std::unique_ptr<worker_link> make_worker_link(std::string peer, steady::duration patience);

}  // namespace yoke::remote

// Both ends of a link in one process, for tests.
#pragma once

#include <memory>

#include "wire/link.hpp"

namespace yoke::remote {

struct link_pair {
  std::unique_ptr<link> worker;
  std::unique_ptr<link> client;
};

/// Real links, over local sockets and with no server. Either end may be destroyed first.
link_pair connected_pair();

}  // namespace yoke::remote

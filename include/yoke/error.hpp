#pragma once

#include <stdexcept>

namespace yoke {

/// Every failure that Yoke reports. The message names the call and the cause.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace yoke

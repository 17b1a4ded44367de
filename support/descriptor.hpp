// An open file that closes itself.
#pragma once

#include <unistd.h>

#include <utility>

namespace yoke::support {

class descriptor {
 public:
  /// Takes over `number`, or holds nothing if it is negative.
  explicit descriptor(int number = -1) : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace yoke::support

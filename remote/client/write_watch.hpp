// Which pages the CPU has written, as Linux 6.7 and later can tell. The kernel handles the faults itself, so
// system calls work on the memory and the program gets no signal.
#pragma once

#include <vector>

#include "api/ranges.hpp"

namespace yoke::remote {

class write_watch {
 public:
  /// For private, anonymous memory. Where it cannot be watched, all of it always counts as written.
  explicit write_watch(address_range memory);
  write_watch(const write_watch&) = delete;
  write_watch& operator=(const write_watch&) = delete;
  ~write_watch();

  /// In order, all that may have been written since the last call. A write from now on shows in the next.
  [[nodiscard]] std::vector<address_range> take_written() const;

  [[nodiscard]] bool is_watching() const { return pages_.size != 0; }

 private:
  address_range memory_;
  address_range pages_;  ///< The whole pages in it, since the others may be a neighbour's too.
};

}  // namespace yoke::remote

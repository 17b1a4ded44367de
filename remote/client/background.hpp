// The client's own threads.
#pragma once

#include "wire/system.hpp"

namespace yoke::remote {

/// Runs `work` on a thread that takes none of the program's signals. A failure only ends the thread, since
/// the program's next call meets it too.
template <class F>
void in_background(F work) {
  background_thread("yoke client", [work] {
    try {
      work();
    } catch (const std::exception&) {
      return;
    }
  }).detach();
}

}  // namespace yoke::remote

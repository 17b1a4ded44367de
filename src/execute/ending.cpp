// What happens as the process ends.
#include "execute/planned.hpp"
#include "execute/startup.hpp"
#include "gpu.hpp"
#include "plan/machine.hpp"
#include "report/report.hpp"

namespace yoke::detail {
namespace {

/// The main thread's thread-local objects end before any exit handler runs, and so while CUDA still works.
struct before_exit_handlers {
  ~before_exit_handlers() {
    finish_starting();
    for (int place = 0; gpus_counted() && place < gpu_count(); ++place) {
      if (opened_gpu(place) != nullptr && gpu_usable(place) && has_reports()) collect_timings(place);
    }
  }
};

/// The library's globals end after those of the program that links it, whose destructors may make calls.
struct after_the_program {
  after_the_program() noexcept { [[maybe_unused]] thread_local const before_exit_handlers first; }
  ~after_the_program() {
    finish_starting();
    finish_reports();
    save_what_was_learned();
  }
};

const after_the_program last;

}  // namespace
}  // namespace yoke::detail

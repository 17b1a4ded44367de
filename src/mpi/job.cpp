// A job of one rank or several: its start and end, and its messages.
#include "yoke/mpi/job.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "mpi/transport.hpp"
#include "stopwatch.hpp"
#include "system/environment.hpp"
#include "system/text.hpp"

namespace yoke::detail {
namespace {

bool launched_with_others() {
  // mpirun's own come first, since inside a Slurm job the others describe its daemons.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto size = parse_number<int>(process_environment(name))) return *size > 1;
  }
  return false;
}

/// Deals with what stays on this rank, counts the rest, and passes it on.
class this_job final : public peers {
 public:
  std::unique_ptr<transport> others;
  bool running = false;
  mpi::traffic_counters sent;

  void start(const call_mark& call, std::span<const message> messages) override {
    const int self = others ? others->rank() : 0;
    std::vector<message> remote;
    auto source = messages.begin();
    for (const message& each : messages) {
      if (each.bytes == 0) continue;
      if (each.rank != self) {
        remote.push_back(each);
        sent.messages += each.incoming ? 0 : 1;
        sent.message_bytes += each.incoming ? 0 : each.bytes;
      } else if (each.incoming) {
        source = std::find_if(source, messages.end(), [self](const message& other) {
          return other.rank == self && !other.incoming && other.bytes != 0;
        });
        std::memcpy(each.data, source++->data, each.bytes);
      }
    }
    if (others) others->start(call, remote);
  }

  void finish() override {
    if (others) waiting([&] { others->finish(); });
  }

  void combine(void* numbers, std::size_t count, const element_type& type, merging how) override {
    if (!others) return;
    ++sent.reductions;
    waiting([&] { others->combine(numbers, count, type, how); });
  }

  template <class Call>
  void waiting(const Call& call) {
    const stopwatch watch;
    call();
    sent.seconds_waiting += watch.seconds();
  }
};

this_job& state() {
  static auto* const only = new this_job;
  return *only;
}

this_job& current() {
  if (!state().running && launched_with_others())
    throw error("yoke::mpi: this process is one of several ranks, so its calls belong inside yoke::mpi::run");
  return state();
}

/// Slurm, unless told otherwise, lets the other ranks wait for one that has called `exit`.
void leave_on_exit() {
  static const pid_t thread = gettid();
  const auto leave = [](int status, void* /*unused*/) {
    if (gettid() == thread && state().others) std::exchange(state().others, nullptr)->leave(status, "");
  };
  on_exit(leave, nullptr);
}

}  // namespace

void report_failure(const std::string& cause) {
  std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, cause.c_str());
}

peers& world() { return current(); }

void share_bytes(void* data, std::span<const std::size_t> starts) {
  this_job& job = current();
  if (!job.others) return;
  ++job.sent.gathers;
  job.sent.gather_bytes += starts.back();
  job.waiting([&] { job.others->share(data, starts); });
}

void broadcast_bytes(void* data, std::size_t bytes) {
  this_job& job = current();
  if (job.others) job.waiting([&] { job.others->broadcast(data, bytes); });
}

}  // namespace yoke::detail

namespace yoke::mpi {

int run(const std::function<int()>& program) {
  detail::this_job& job = detail::state();
  if (job.running) throw error("yoke::mpi::run: the job is already running");
  int status = 1;
  std::string cause;
  try {
    job.others = detail::join_job(detail::launched_with_others());
    if (job.others) detail::leave_on_exit();
    job.running = true;
    status = program();
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  } catch (const std::exception& failure) {
    cause = failure.what();
  } catch (...) {
    cause = "an exception that is no std::exception";
  }
  job.running = false;
  if (job.others) return std::exchange(job.others, nullptr)->leave(status, cause);
  if (!cause.empty()) detail::report_failure(cause);
  return status;
}

int rank() { return detail::current().others ? detail::state().others->rank() : 0; }
int ranks() { return detail::current().others ? detail::state().others->ranks() : 1; }
traffic_counters traffic() { return detail::state().sent; }

std::string broadcast(std::string text) {
  text.resize(broadcast(text.size()));
  detail::broadcast_bytes(text.data(), text.size());
  return text;
}

}  // namespace yoke::mpi

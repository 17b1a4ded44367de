#include "worker/asides.hpp"

#include <condition_variable>
#include <set>

#include "api/lasting.hpp"
#include "api/twin.hpp"
#include "worker/cuda.hpp"
#include "worker/mirror.hpp"
#include "worker/session.hpp"

namespace yoke::remote {
namespace {

struct progress {
  std::mutex mutex;
  std::condition_variable changed;
  std::uint64_t asides = 0;
  int failure = 0;
  std::uint64_t runs = 0;
  std::set<std::uint64_t> running;
};

void run_and_wait(std::uint64_t callback, int status) {
  progress& all = lasting<progress>();
  std::unique_lock lock(all.mutex);
  const std::uint64_t run = ++all.runs;
  all.running.insert(run);
  lock.unlock();
  or_end_session([&] {
    report_results(true);
    tell_now({notice::kind::callback, status, callback, run});
  });
  lock.lock();
  all.changed.wait(lock, [&] { return !all.running.contains(run); });
}

}  // namespace

void read_asides(channel& side) {
  progress& all = lasting<progress>();
  for (;;) {
    const auto next = read_as<aside>(side);
    if (next.is > aside::kind::resume) throw protocol_error("an unknown message on the side channel");
    const int status = status_of([&] {
      if (next.is == aside::kind::expose) expose(next.subject, next.size);
      if (next.is != aside::kind::patches) return;
      std::vector<patch> patches = room_for_patches(next.size);
      side.read(std::as_writable_bytes(std::span(patches)));
      apply_patches(patches);
    });
    const std::lock_guard lock(all.mutex);
    if (next.is == aside::kind::resume) all.running.erase(next.subject);
    if (status != 0) all.failure = status;
    ++all.asides;
    all.changed.notify_all();
  }
}

void run_on_client(void* callback) { run_and_wait(reinterpret_cast<std::uint64_t>(callback), 0); }

void operation::await_asides(std::uint64_t count) {
  progress& all = lasting<progress>();
  std::unique_lock lock(all.mutex);
  all.changed.wait(lock, [&] { return all.asides >= count; });
  check(all.failure);
}

void operation::call_back(std::uint64_t callback, int with_status, CUstream stream) {
  auto* const number = reinterpret_cast<void*>(callback);
  if (with_status == 0) return YOKE_CALL(cuLaunchHostFunc, stream, run_on_client, number);
  const auto run = [](CUstream, CUresult status, void* given) {
    run_and_wait(reinterpret_cast<std::uint64_t>(given), status);
  };
  YOKE_CALL(cuStreamAddCallback, stream, run, number, 0);
}

}  // namespace yoke::remote

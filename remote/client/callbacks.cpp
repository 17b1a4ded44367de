#include "client/callbacks.hpp"

#include <condition_variable>
#include <map>
#include <utility>

#include "api/lasting.hpp"
#include "client/background.hpp"
#include "client/capture.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

/// One server's host functions. Its thread reads the link only while some may run, since replies then come
/// through it.
class runner {
 public:
  explicit runner(gpu_server& host) : host_(host) {
    in_background([this] { run(); });
  }

  std::uint64_t add(std::function<void(int)> function, bool keep) {
    const std::lock_guard lock(mutex_);
    expected_.emplace(++serial_, callback{std::move(function), keep});
    ++host_.callbacks;
    added_.notify_one();
    return serial_;
  }

  void remove(std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    host_.callbacks -= static_cast<int>(expected_.erase(number));
  }

 private:
  struct callback {
    std::function<void(int)> function;
    bool keep;
  };

  void run() {
    try {
      for (;;) run_next();
    } catch (const std::exception&) {
      // A program may be waiting for one of these and for nothing else.
      const int status = host_.calls.failure();
      std::unique_lock lock(mutex_);
      const auto left = std::exchange(expected_, {});
      lock.unlock();
      for (const auto& [number, each] : left) {
        if (!each.keep && status != 0 && status != CUDA_ERROR_DEINITIALIZED) each.function(status);
      }
    }
  }

  void run_next() {
    std::unique_lock lock(mutex_);
    added_.wait(lock, [&] { return !expected_.empty(); });
    lock.unlock();
    const notice due = host_.calls.next_callback();
    lock.lock();
    const callback found = expected_.at(due.subject);
    lock.unlock();
    found.function(due.status);
    // Once this no longer counts, uploads read pinned memory at once, so its changes must be on their way.
    host_.pinned.send_changes(true);
    if (!found.keep) remove(due.subject);
    host_.pinned.resume(due.size);
  }

  gpu_server& host_;
  std::mutex mutex_;
  std::condition_variable added_;
  std::uint64_t serial_ = 0;
  std::map<std::uint64_t, callback> expected_;
};

runner& runner_of(gpu_server& host) {
  return locked<std::map<gpu_server*, runner>>()->try_emplace(&host, host).first->second;
}

void queue(CUstream where, std::function<void(int)> function, bool with_status) {
  const std::shared_ptr<stream> in = find_stream(where);
  const std::uint64_t number = expect_callback(in->host(), std::move(function), is_capturing(*in));
  if (const int status = status_of([&] { server::call_back(number, with_status ? 1 : 0, where); })) {
    runner_of(in->host()).remove(number);
    throw status_error(status);
  }
}

}  // namespace

std::uint64_t expect_callback(gpu_server& host, std::function<void(int)> function, bool keep) {
  return runner_of(host).add(std::move(function), keep);
}

void api::cuLaunchHostFunc(CUstream where, CUhostFn function, void* data) {
  require(function != nullptr);
  queue(
      where,
      [=](int status) {
        if (status == 0) function(data);
      },
      false);
}

void api::cuStreamAddCallback(CUstream where, CUstreamCallback function, void* data, unsigned flags) {
  require(function != nullptr && flags == 0);
  queue(where, [=](int status) { function(where, static_cast<CUresult>(status), data); }, true);
}

void api::cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned references,
                             unsigned flags) {
  require(destroy != nullptr);
  const auto run = [=](int status) {
    if (status == 0) destroy(data);
  };
  server::make_user_object(object, expect_callback(current_context().gpu.host, run, false), references,
                           flags);
}

}  // namespace yoke::remote

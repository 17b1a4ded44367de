#include "server/surveyor.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "wire/server.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

constexpr auto between_surveys = 250ms;
constexpr auto recent_for = 2s;
// For a survey to arrive, and for the next to be wanted.
constexpr auto longest_lull = 1min;

}  // namespace

surveyor::surveyor(std::string program, const worker_orders& orders)
    : program_(std::move(program)), orders_(orders) {
  orders_.does = job::surveys;
  orders_.ucx = {};
}

bool surveyor::is_recent() const { return steady::now() < arrived_ + recent_for; }

steady::time_point surveyor::deadline() const {
  return worker_.control ? asked_ + longest_lull : steady::time_point::max();
}

bool surveyor::ask_if_due() {
  if (under_way_ || steady::now() < arrived_ + (last_.count == 0 ? recent_for : between_surveys))
    return false;
  try {
    if (!worker_.control) worker_ = spawn_worker(program_, orders_);
  } catch (const link_error& failure) {
    fail(failure.what());
    return false;
  }
  send(socket(), "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  asked_ = steady::now();
  under_way_ = true;
  return true;
}

bool surveyor::tend() {
  if (!worker_.control) return false;
  gpu_survey got;
  const ssize_t size = recv(socket(), &got, sizeof got, MSG_DONTWAIT);
  if (size == sizeof got) {
    last_ = got;
    arrived_ = steady::now();
    under_way_ = false;
    if (got.count == 0) stop();  // CUDA tries to start only once in a process.
    return true;
  }
  const bool silent = size < 0 && errno == EAGAIN;
  if (silent && steady::now() < deadline()) return false;
  const bool failed = under_way_;
  stop();
  // A worker's last words lie where a survey's problem does.
  if (failed)
    fail(size > 0 ? printable(got.problem) : silent ? "the driver does not answer" : "its worker ended");
  return failed;
}

void surveyor::fail(const std::string& why) {
  last_ = {};
  ("the server cannot look at its GPUs: " + why).copy(last_.problem.data(), last_.problem.size());
  arrived_ = steady::now();
}

void surveyor::stop() {
  if (!worker_.control) return;
  kill(worker_.process, SIGKILL);
  stopped_.push_back(worker_.process);
  worker_ = {};
  under_way_ = false;
  reap();
}

void surveyor::reap() {
  std::erase_if(stopped_, [](pid_t process) { return waitpid(process, nullptr, WNOHANG) != 0; });
}

}  // namespace yoke::remote

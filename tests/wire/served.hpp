// A real `yoke serve` on loopback, whose workers do exercises.
#pragma once

#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <utility>
#include <vector>

#include "../program_support/helpers.hpp"
#include "wire/server.hpp"

namespace yoke::testing {

/// Waits for a condition that must come true, however loaded the machine is.
template <class Condition>
bool eventually(Condition holds) {
  for (int tries = 0; tries < 6000 && !holds(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

class served {
 public:
  explicit served(const std::string& options = "") {
    folder_.write("log", "");
    // The shell gives way to the server, so the process id is the server's.
    std::array<std::string, 6> words{
        "sh",
        "-c",
        R"(cd "$0" && A_SECRET=1 CUDA_SETTING=1 YOKE_WORKER="$1" exec "$2" serve --listen 127.0.0.1:0 )"
        "--key-file keys/key --code-cache cache " +
            options + " >>log 2>&1",
        folder_.path(),
        YOKE_TEST_WORKER,
        YOKE_TEST_COMMAND};
    std::array<char*, 7> arguments{};
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    if (posix_spawnp(&process_, "sh", nullptr, nullptr, arguments.data(), environ) != 0 ||
        !logs("-- PROGRAM")) {
      throw std::runtime_error("the server did not start: " + log());
    }
    port = std::stoi(log().substr(log().find(':', log().find("Listening")) + 1));
    key = remote::read_key(path("keys/key"));
  }

  ~served() {
    if (process_ == 0) return;
    signal(SIGINT);
    EXPECT_EQ(wait(), 0);
  }

  [[nodiscard]] std::shared_ptr<remote::server> at(int through = 0) const {
    return std::make_shared<remote::server>(
        remote::address{"127.0.0.1", static_cast<std::uint16_t>(through != 0 ? through : port)}, key);
  }

  /// A new client, connected directly or through the relay on that port.
  [[nodiscard]] std::unique_ptr<remote::link> open(int through = 0, int patience = 70,
                                                   const remote::session_terms& terms = {}) const {
    remote::session_id session;
    remote::randomise(session);
    return at(through)->open(remote::purpose::open, session, std::chrono::seconds(patience), terms);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] std::string log() const { return support::read_file(path("log"), 1 << 20); }
  [[nodiscard]] bool logs(const std::string& part) const {
    return eventually([&] { return log().find(part) != std::string::npos; });
  }
  [[nodiscard]] pid_t process() const { return process_; }
  void signal(int number) const { kill(process_, number); }

  /// Returns the wait status.
  int wait() {
    int status = -1;
    waitpid(std::exchange(process_, 0), &status, 0);
    return status;
  }

  int port = 0;
  remote::secret key{};

 private:
  test::scratch_folder folder_;
  pid_t process_ = 0;
};

}  // namespace yoke::testing

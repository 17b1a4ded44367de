#include "wire/pair.hpp"

#include <sys/socket.h>

#include "wire/session.hpp"

namespace yoke::remote {
namespace {

// Lets the client find out that the worker's end has been destroyed.
struct shared_worker final : link {
  std::shared_ptr<worker_link> end = make_worker_link("client", default_patience);

  ~shared_worker() override { end->close(); }
  channel& calls() override { return end->calls(); }
  channel& side() override { return end->side(); }
  void transfer(direction way, std::size_t size, const std::function<void(const stripe&)>& move) override {
    end->transfer(way, size, move);
  }
  [[nodiscard]] const std::string& peer() const override { return end->peer(); }
  void close() override { end->close(); }
  void abandon() noexcept override { end->abandon(); }
};

}  // namespace

link_pair connected_pair() {
  auto worker = std::make_unique<shared_worker>();
  const auto dial = [weak = std::weak_ptr(worker->end)](int stream, bool, const wait_limit&) {
    const auto end = weak.lock();
    if (!end || !end->cause().empty()) throw link_error("the server ended the session");
    auto [near, far] = socket_pair(SOCK_STREAM | SOCK_NONBLOCK);
    ticket mine{std::move(near)};
    randomise(mine.key);
    end->offer(stream, {std::move(far), mine.key});
    return mine;
  };
  return {std::move(worker), make_client_link("server", dial, default_patience)};
}

}  // namespace yoke::remote

#include "wire/ucx_link.hpp"

#include <algorithm>
#include <cstring>

#include "wire/protocol.hpp"
#include "wire/ucx_pipe.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

// As long as a TLS connection may be silent.
constexpr auto longest_piece = 10s;
constexpr std::uint64_t most_address_bytes = 64 << 10;

// UCX is polled. A peer may be seconds behind, so the pauses grow with the wait.
class pacer {
 public:
  void after(bool moved) {
    const auto now = steady::now();
    if (moved) {
      last_move_ = now;
    } else if (now - last_move_ < 200us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<steady::duration>((now - last_move_) / 8, 1ms));
    }
  }

 private:
  steady::time_point last_move_ = steady::now();
};

// One direction of one lane.
class lane final : public channel {
 public:
  void attach(channel& secure, const std::string& interface, ucx_use& use) {
    secure_ = &secure;
    interface_ = &interface;
    use_ = &use;
  }

  void write(std::span<const std::byte> bytes) override {
    secure_->write(bytes_of(lane_note{lane_note::kind::plain, bytes.size()}));
    secure_->write(bytes);
  }

  void write_copy(std::span<const std::byte> bytes) override {
    while (!bytes.empty()) {
      const auto piece = bytes.first(std::min(bytes.size(), stripe::most_bytes));
      if (use_->failed || !(pipe_ || meet()) || !send(piece)) write(piece);
      bytes = bytes.subspan(piece.size());
    }
  }

  void flush() override { secure_->flush(); }
  bool is_readable() override { return !landed_.empty() || secure_->is_readable(); }

  void read(std::span<std::byte> bytes) override {
    while (!bytes.empty()) {
      while (landed_.empty() && plain_left_ == 0) follow(hear());
      const std::size_t size = std::min(bytes.size(), landed_.size() + plain_left_);
      if (landed_.empty()) {
        secure_->read(bytes.first(size));
        plain_left_ -= size;
      } else {
        std::memcpy(bytes.data(), landed_.data(), size);
        landed_ = landed_.subspan(size);
      }
      bytes = bytes.subspan(size);
    }
  }

 private:
  void say(lane_note::kind is, std::uint64_t size = 0, std::span<const std::byte> bytes = {}) {
    secure_->write(bytes_of(lane_note{is, size}));
    secure_->write(bytes);
    secure_->flush();
  }

  lane_note hear() {
    lane_note next;
    secure_->read(writable_bytes_of(next));
    return next;
  }

  void require(bool holds) const {
    if (!holds) throw link_error("the peer broke the protocol of copies over " + *interface_);
  }

  bool give_up(const std::string& cause) {
    if (!use_->failed.exchange(true) && use_->on_failure) use_->on_failure(cause);
    return false;
  }

  template <class Step>
  bool works(Step step) {
    try {
      step();
      return true;
    } catch (const connection_error& failure) {
      return give_up(failure.what());
    }
  }

  // The receiver's answer: `hoped`, or that it has given up.
  bool agrees(const lane_note& answer, lane_note::kind hoped) {
    require(answer.is == hoped || answer.is == lane_note::kind::failed);
    return answer.is == hoped || give_up("it failed at the other end");
  }

  bool meet() {
    say(lane_note::kind::meet);
    const bool made = works([&] { pipe_ = std::make_unique<ucx_pipe>(*interface_); });
    const lane_note answer = hear();
    if (!agrees(answer, lane_note::kind::meet)) return false;
    require(answer.size != 0 && answer.size <= most_address_bytes);
    std::vector<std::byte> address(answer.size);
    secure_->read(address);
    if (made && works([&] { pipe_->connect(address); })) return true;
    say(lane_note::kind::failed);
    return false;
  }

  bool send(std::span<const std::byte> piece) {
    std::memcpy(pipe_->buffer().data(), piece.data(), piece.size());
    say(lane_note::kind::piece, piece.size());
    const bool sent = works([&] {
      pipe_->send(piece.size());
      for (pacer pace; !secure_->is_readable(); (void)pipe_->is_done()) pace.after(pipe_->progress());
    });
    if (!sent) say(lane_note::kind::failed);
    if (!agrees(hear(), lane_note::kind::piece)) return false;
    use_->bytes += piece.size();
    return true;
  }

  void follow(const lane_note& told) {
    switch (told.is) {
      case lane_note::kind::plain:
        plain_left_ = told.size;
        return;
      case lane_note::kind::meet: {
        require(!pipe_);
        std::vector<std::byte> address;
        if (!works([&] {
              pipe_ = std::make_unique<ucx_pipe>(*interface_);
              address = pipe_->address();
            }))
          return say(lane_note::kind::failed);
        return say(lane_note::kind::meet, address.size(), address);
      }
      case lane_note::kind::piece:
        require(pipe_ && told.size != 0 && told.size <= stripe::most_bytes);
        return say(!use_->failed && works([&] { receive(told.size); }) ? told.is : lane_note::kind::failed);
      case lane_note::kind::failed:
        give_up("it failed at the other end");
        return;
    }
    require(false);
  }

  void receive(std::size_t size) {
    pipe_->receive(size);
    const auto end = steady::now() + longest_piece;
    for (pacer pace; !pipe_->is_done();) {
      const bool moved = pipe_->progress();
      // Before it hears of this piece, the sender has only its failure to tell.
      if (!moved && secure_->is_readable()) throw connection_error("it failed at the other end");
      if (!moved && steady::now() > end) throw connection_error("no answer");
      pace.after(moved);
    }
    landed_ = pipe_->buffer().first(size);
    use_->bytes += size;
  }

  channel* secure_ = nullptr;
  const std::string* interface_ = nullptr;
  ucx_use* use_ = nullptr;
  std::unique_ptr<ucx_pipe> pipe_;
  std::span<const std::byte> landed_;  ///< One of these two is what is left to read of the present piece.
  std::size_t plain_left_ = 0;
};

class ucx_link final : public link {
 public:
  ucx_link(std::shared_ptr<link> over, std::string interface, std::shared_ptr<ucx_use> use)
      : over_(std::move(over)), interface_(std::move(interface)), use_(std::move(use)) {}

  void transfer(direction way, std::size_t size, const std::function<void(const stripe&)>& move) override {
    over_->transfer(way, size, [&](const stripe& part) {
      lane& through = lanes_.at(static_cast<std::size_t>(way)).at(static_cast<std::size_t>(part.lane));
      through.attach(part.through, interface_, *use_);
      move({through, part.lane, part.offset, part.size});
    });
  }

  void close() override {
    over_->close();
    if (use_->on_close) use_->on_close(use_->bytes);
  }

  channel& calls() override { return over_->calls(); }
  channel& side() override { return over_->side(); }
  [[nodiscard]] const std::string& peer() const override { return over_->peer(); }
  void abandon() noexcept override { over_->abandon(); }

 private:
  std::shared_ptr<link> over_;
  std::string interface_;
  std::shared_ptr<ucx_use> use_;
  std::array<std::array<lane, stripe::most_lanes>, 2> lanes_;
};

}  // namespace

std::unique_ptr<link> with_ucx(std::shared_ptr<link> over, std::string interface,
                               std::shared_ptr<ucx_use> use) {
  return std::make_unique<ucx_link>(std::move(over), std::move(interface), std::move(use));
}

}  // namespace yoke::remote

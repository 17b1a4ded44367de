#include "wire/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace yoke::remote {
namespace {

// Threads that run one job together. They start when first needed.
class crew {
 public:
  ~crew() {
    for (const auto& each : members_) {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      each->called.notify_one();
    }
    for (const auto& each : members_) each->thread.join();
  }

  // Calls job(0) here and the others up to `count` on the crew. The job must not throw.
  void run(int count, const std::function<void(int)>& job) {
    const auto helpers = static_cast<std::size_t>(count - 1);
    while (members_.size() < helpers) {
      auto added = std::make_unique<member>();
      added->thread = background_thread(
          "yoke-lane", [this, self = added.get(), index = members_.size() + 1] { work(*self, index); });
      members_.push_back(std::move(added));
    }
    std::unique_lock lock(mutex_);
    busy_ = helpers;
    for (std::size_t i = 0; i < helpers; ++i) members_[i]->job = &job;
    lock.unlock();
    for (std::size_t i = 0; i < helpers; ++i) members_[i]->called.notify_one();
    job(0);
    lock.lock();
    done_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  struct member {
    std::condition_variable called;
    const std::function<void(int)>* job = nullptr;
    std::thread thread;
  };

  void work(member& self, std::size_t index) {
    std::unique_lock lock(mutex_);
    while (true) {
      self.called.wait(lock, [&] { return stopping_ || self.job != nullptr; });
      if (stopping_) return;
      lock.unlock();
      (*self.job)(static_cast<int>(index));
      lock.lock();
      self.job = nullptr;
      if (--busy_ == 0) done_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable done_;
  std::vector<std::unique_ptr<member>> members_;
  std::size_t busy_ = 0;
  bool stopping_ = false;
};

// Everything that a forked child must leave alone.
class session final : public stream_owner {
 public:
  session(std::string peer, dialer dial_with, steady::duration wait_for) : peer_(std::move(peer)) {
    dial = std::move(dial_with);
    patience = wait_for;
  }

  ~session() override {
    close();
    for (auto& each : owned_) each.reset();
  }

  stream& at(int number) {
    const auto index = static_cast<std::size_t>(number);
    if (stream* ready = streams_[index].load(std::memory_order_acquire)) return *ready;
    const std::lock_guard lock(mutex_);
    if (!owned_[index]) {
      owned_[index] = std::make_unique<stream>(*this, number);
      streams_[index] = owned_[index].get();
    }
    return *owned_[index];
  }

  void end(const std::string& cause) noexcept override {
    const std::lock_guard lock(mutex_);
    if (ended) return;
    cause_ = cause;
    ended = true;
    for (const auto& each : owned_) {
      if (each) each->wake();
    }
    ended_bell_.ring();
  }

  void close() {
    if (stream* calls = streams_[calls_stream]; calls && !ended) calls->say_goodbye(std::chrono::seconds(1));
    end("the link was closed");
  }

  // The stripes depend on the size alone, so the two ends agree on them without a word.
  void transfer(direction way, std::size_t size, const std::function<void(const stripe&)>& move) {
    if (ended) throw why_ended();
    constexpr std::size_t worth_a_thread = 128 << 10;
    constexpr std::size_t grain = 64 << 10;
    const std::size_t lanes = std::clamp<std::size_t>(size / worth_a_thread, 1, stripe::most_lanes);
    const std::size_t step =
        std::min((size + lanes * grain - 1) / (lanes * grain) * grain, stripe::most_bytes);
    const bool sending = way == direction::sending;
    const int first = sending == static_cast<bool>(dial) ? first_upload_stream : first_download_stream;

    std::exception_ptr failure;
    std::atomic_flag failed;
    const auto guarded = [&](const auto& part) {
      try {
        part();
      } catch (...) {
        if (!failed.test_and_set()) failure = std::current_exception();
        end("a transfer failed half way");
      }
    };
    const auto run_lane = [&](int lane) {
      for (std::size_t offset = static_cast<std::size_t>(lane) * step; offset < size;
           offset += lanes * step) {
        stream& through = at(first + lane);
        move({through, lane, offset, std::min(step, size - offset)});
        if (sending) through.flush();
      }
    };
    guarded([&] {
      crews_[sending].run(static_cast<int>(lanes), [&](int lane) { guarded([&] { run_lane(lane); }); });
    });
    if (failure) std::rethrow_exception(failure);
  }

  [[nodiscard]] link_error why_ended() const override { return link_error{peer_ + ": " + cause_}; }
  [[nodiscard]] std::string cause() const { return ended ? cause_ : ""; }
  [[nodiscard]] const std::string& peer() const { return peer_; }
  [[nodiscard]] int ended_event() const { return ended_bell_.get(); }

 private:
  std::string peer_;
  std::string cause_;
  bell ended_bell_;
  std::mutex mutex_;
  std::array<std::atomic<stream*>, stream_count> streams_{};
  std::array<std::unique_ptr<stream>, stream_count> owned_;
  std::array<crew, 2> crews_;
};

class session_link final : public worker_link {
 public:
  session_link(std::string peer, dialer dial, steady::duration patience)
      : session_(std::make_unique<session>(std::move(peer), std::move(dial), patience)),
        calls_(session_->at(calls_stream)) {}

  ~session_link() override {
    // In a forked child the threads are gone, and their locks may be held for ever.
    if (getpid() != process_) [[maybe_unused]]
      const session* leaked = session_.release();
  }

  stream& calls() override { return calls_; }
  channel& side() override { return session_->at(side_stream); }
  void transfer(direction way, std::size_t size, const std::function<void(const stripe&)>& move) override {
    session_->transfer(way, size, move);
  }
  [[nodiscard]] const std::string& peer() const override { return session_->peer(); }
  void close() override {
    if (getpid() == process_) session_->close();
  }
  void abandon() noexcept override { descriptor::close_inherited(); }

  void offer(int number, ticket next) override {
    if (number >= 0 && number < stream_count) session_->at(number).offer(std::move(next));
  }
  void vouch() override { calls_.vouch(); }
  [[nodiscard]] int ended_event() const override { return session_->ended_event(); }
  [[nodiscard]] std::string cause() const override { return session_->cause(); }

 private:
  pid_t process_ = getpid();
  std::unique_ptr<session> session_;
  stream& calls_;
};

}  // namespace

std::unique_ptr<link> make_client_link(std::string peer, dialer dial, steady::duration patience) {
  auto made = std::make_unique<session_link>(std::move(peer), std::move(dial), patience);
  made->calls().await_connection();
  return made;
}

std::unique_ptr<worker_link> make_worker_link(std::string peer, steady::duration patience) {
  return std::make_unique<session_link>(std::move(peer), nullptr, patience);
}

}  // namespace yoke::remote

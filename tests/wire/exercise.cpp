#include "exercise.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <random>
#include <vector>

#include "wire/system.hpp"

namespace yoke::testing {
namespace {

using remote::bytes_of;
using remote::channel;
using remote::direction;
using remote::writable_bytes_of;

struct header {
  task what{};
  std::uint64_t size = 0;
  std::uint64_t number = 0;
};

void require(bool holds, const char* broken) {
  if (!holds) throw std::logic_error(broken);
}

// Calls `use` with the pieces, of every size, of an order's bytes from `offset` on. The period is prime, so
// that no slip by a ring's or a frame's length goes unseen.
template <class Use>
void for_pieces(std::uint64_t number, std::uint64_t offset, std::uint64_t size, Use use) {
  constexpr std::size_t period = 1'000'003;
  static const std::vector<std::byte> noise = [] {
    std::vector<std::byte> made(period);
    std::minstd_rand random(1);
    for (std::byte& each : made) each = static_cast<std::byte>(random() >> 8);
    return made;
  }();
  thread_local std::minstd_rand random(static_cast<unsigned>(number + 1));
  while (size != 0) {
    const std::size_t place = (number * 7919 + offset) % period;
    const std::uint64_t longest = std::uint64_t{1} << random() % 21;
    const auto piece = std::min<std::uint64_t>({size, period - place, 1 + random() % longest});
    use(std::span(noise).subspan(place, piece));
    offset += piece;
    size -= piece;
  }
}

void put(channel& to, std::uint64_t number, std::uint64_t offset, std::uint64_t size) {
  for_pieces(number, offset, size, [&](std::span<const std::byte> piece) {
    piece.size() % 4 == 0 ? to.write(piece) : to.write_copy(piece);
  });
}

void get(channel& from, std::uint64_t number, std::uint64_t offset, std::uint64_t size) {
  thread_local std::vector<std::byte> got(1 << 20);
  for_pieces(number, offset, size, [&](std::span<const std::byte> piece) {
    from.read({got.data(), piece.size()});
    require(std::memcmp(got.data(), piece.data(), piece.size()) == 0, "bytes were changed");
  });
}

void transfer(remote::link& peer, direction way, const header& order) {
  std::atomic<std::uint64_t> moved = 0;
  peer.transfer(way, order.size, [&](const remote::stripe& part) {
    require(part.size <= remote::stripe::most_bytes && part.offset + part.size <= order.size, "wrong stripe");
    (way == direction::sending ? put : get)(part.through, order.number, part.offset, part.size);
    moved += part.size;
  });
  require(moved == order.size, "the stripes do not add up");
}

void transfer_both_ways(remote::link& peer, const header& order) {
  auto sending = std::async(std::launch::async, [&] { transfer(peer, direction::sending, order); });
  transfer(peer, direction::receiving, order);
  sending.get();
}

bool has_access(channel& calls, const header& order) {
  std::string name(order.size, ' ');
  calls.read(std::as_writable_bytes(std::span(name)));
  if (order.what == task::variable) return std::getenv(name.c_str()) != nullptr;
  const int flags = order.what == task::read_file ? O_RDONLY : O_WRONLY | O_CREAT;
  return bool(remote::descriptor(open(name.c_str(), flags, 0600)));
}

}  // namespace

std::uint64_t exercise::order(task what, std::uint64_t size) {
  link_.calls().write(bytes_of(header{what, size, orders_}));
  return orders_++;
}

std::uint64_t exercise::answer() {
  std::uint64_t value = 0;
  link_.calls().flush();
  link_.calls().read(writable_bytes_of(value));
  return value;
}

// Only `answer` flushes, so the other tasks also show that bytes go out by themselves.
std::uint64_t exercise::run(task what, std::uint64_t size) {
  const header sent{what, size, order(what, size)};
  if (what == task::post) put(link_.calls(), sent.number, 0, size);
  if (what == task::fetch) get(link_.calls(), sent.number, 0, size);
  if (what == task::upload) transfer(link_, direction::sending, sent);
  if (what == task::download) transfer(link_, direction::receiving, sent);
  if (what == task::both_ways) transfer_both_ways(link_, sent);
  if (what == task::side) {
    put(link_.side(), sent.number, 0, size);
    get(link_.side(), sent.number, 0, size);
  }
  return what == task::count || what == task::process || what == task::gpu_memory ? answer() : 0;
}

bool exercise::ask(task what, const std::string& name) {
  order(what, name.size());
  link_.calls().write(std::as_bytes(std::span(name)));
  return answer() != 0;
}

void serve_exercise(remote::link& client, const remote::worker_settings& settings) {
  channel& calls = client.calls();
  const auto answer = [&](std::uint64_t value) {
    calls.write(bytes_of(value));
    calls.flush();
  };
  for (std::uint64_t number = 0;; ++number) {
    header order;
    calls.read(writable_bytes_of(order));
    require(order.number == number && order.what <= task::variable, "an order was lost, repeated or garbled");
    if (order.what == task::count) answer(number);
    if (order.what == task::post) get(calls, number, 0, order.size);
    if (order.what == task::fetch) put(calls, number, 0, order.size);
    if (order.what == task::upload) transfer(client, direction::receiving, order);
    if (order.what == task::download) transfer(client, direction::sending, order);
    if (order.what == task::both_ways) transfer_both_ways(client, order);
    if (order.what == task::side) {
      get(client.side(), number, 0, order.size);
      put(client.side(), number, 0, order.size);
    }
    while (order.what == task::hang) pause();
    if (order.what == task::crash) raise(SIGKILL);
    if (order.what == task::process) answer(static_cast<std::uint64_t>(getpid()));
    if (order.what == task::gpu_memory) answer(settings.gpu_memory);
    if (order.what >= task::read_file) answer(has_access(calls, order));
  }
}

}  // namespace yoke::testing

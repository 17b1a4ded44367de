#include "server/inspect.hpp"

#include <algorithm>

#include "server/gpus.hpp"
#include "wire/server.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_probe_bytes = 256 << 20;

// The worker takes in `upload` bytes, sends `download` bytes, and returns the probe.
struct probe {
  std::uint64_t upload = 0;
  std::uint64_t download = 0;
};

void move_filler(link& peer, direction way, std::uint64_t size) {
  static const pages filler(stripe::most_lanes * stripe::most_bytes);
  peer.transfer(way, size, [&](const stripe& part) {
    const std::span bytes(filler.data() + static_cast<std::size_t>(part.lane) * stripe::most_bytes,
                          part.size);
    way == direction::sending ? part.through.write_copy(bytes) : part.through.read(bytes);
  });
}

double seconds_for(link& worker, probe asked) {
  const auto start = steady::now();
  worker.calls().write(bytes_of(asked));
  worker.calls().flush();
  if (asked.upload != 0) move_filler(worker, direction::sending, asked.upload);
  if (asked.download != 0) move_filler(worker, direction::receiving, asked.download);
  worker.calls().read(writable_bytes_of(asked));
  return std::chrono::duration<double>(steady::now() - start).count();
}

// Grows the probe until it is long enough to tell, so that a slow link is not kept busy for minutes.
double rate(link& worker, std::uint64_t probe::* way) {
  double best = 0;
  for (std::uint64_t size = 64 << 10; size <= most_probe_bytes; size *= 4) {
    probe asked;
    asked.*way = size;
    const double seconds = seconds_for(worker, asked);
    best = std::max(best, static_cast<double>(size) / seconds);
    if (seconds > (size > stripe::most_bytes ? 0.1 : 1)) break;
  }
  return best;
}

}  // namespace

inspection inspect(link& worker) {
  gpu_survey told;
  worker.calls().read(writable_bytes_of(told));
  inspection found{.gpus{}, .problem = printable(told.problem)};
  for (const gpu_record& gpu : told.gpus()) {
    found.gpus.push_back({printable(gpu.name), gpu.memory, gpu.free_memory});
  }
  std::vector<double> trips;
  for (const auto end = steady::now() + 100ms;
       trips.size() < 3 || (trips.size() < 501 && steady::now() < end);) {
    trips.push_back(seconds_for(worker, {}));
  }
  std::ranges::sort(trips);
  found.round_trip = trips[trips.size() / 2];
  found.upload_rate = rate(worker, &probe::upload);
  found.download_rate = rate(worker, &probe::download);
  return found;
}

void answer_inspection(link& client) {
  client.calls().write(bytes_of(survey_gpus()));
  for (probe asked;;) {
    client.calls().flush();
    client.calls().read(writable_bytes_of(asked));
    if (std::max(asked.upload, asked.download) > most_probe_bytes)
      throw std::runtime_error("oversized probe");
    if (asked.upload != 0) move_filler(client, direction::receiving, asked.upload);
    if (asked.download != 0) move_filler(client, direction::sending, asked.download);
    client.calls().write(bytes_of(asked));
  }
}

}  // namespace yoke::remote

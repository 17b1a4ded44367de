#include "server/metrics.hpp"

#include <sys/socket.h>

#include "wire/address.hpp"
#include "wire/server.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_scrapes = 64;
constexpr std::size_t most_request_bytes = 16 << 10;
constexpr auto wait_for_survey = 5s;
constexpr auto longest_scrape = 8s;  // Prometheus gives up after 10.

std::string label_value(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string family(const std::string& name, const char* help) {
  return "# HELP " + name + ' ' + help + "\n# TYPE " + name +
         (name.ends_with("_total") ? " counter\n" : " gauge\n");
}

std::string response(const char* status, const std::string& body) {
  return std::string("HTTP/1.1 ") + status +
         "\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nX-Content-Type-Options: nosniff"
         "\r\nConnection: close\r\nContent-Length: " +
         std::to_string(body.size()) + "\r\n\r\n" + body;
}

}  // namespace

std::string metrics_text(const workers& all, std::uint64_t refusals) {
  const pool& leases = all.leases();
  const auto gpus = all.surveys().is_recent() ? all.surveys().last().gpus() : std::span<const gpu_record>();
  std::string text;
  const auto add = [&](const std::string& name, const char* help, std::uint64_t value) {
    text += family(name, help) + name + ' ' + std::to_string(value) + '\n';
  };
  add("yoke_clients", "Processes being served.", all.clients());
  add("yoke_max_clients", "The most processes that may be served at once.", all.rules().most_clients);
  add("yoke_leases", "Programs that hold GPUs of the pool.", leases.held());
  add("yoke_waiting", "Programs in line for GPUs.", leases.waiting());
  add("yoke_draining", "1 once the server is shutting down.", all.is_draining());
  add("yoke_gpus", "GPUs that the driver shows.", gpus.size());
  add("yoke_clients_started_total", "Processes served.", all.totals().clients);
  add("yoke_leases_granted_total", "Leases granted.", leases.leases_granted());
  add("yoke_refusals_total", "Connections and requests refused.", refusals);
  add("yoke_worker_crashes_total", "Workers that ended without giving a cause.", all.totals().crashes);

  const auto add_each = [&](const std::string& name, const char* help, const auto& value_of) {
    text += family(name, help);
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      text += name + "{gpu=" + label_value(std::to_string(i)) +
              ",name=" + label_value(printable(gpus[i].name)) + "} " + std::to_string(value_of(i)) + '\n';
    }
  };
  add_each("yoke_gpu_memory_bytes", "All of a GPU's memory.", [&](std::size_t i) { return gpus[i].memory; });
  add_each("yoke_gpu_free_bytes", "Memory that nobody uses.",
           [&](std::size_t i) { return gpus[i].free_memory; });
  add_each("yoke_gpu_reserved_bytes", "Memory that leases hold, used or not.",
           [&](std::size_t i) { return leases.gpus()[i].reserved; });
  add_each("yoke_gpu_busy_ratio", "The share of recent time in which a kernel ran.",
           [&](std::size_t i) { return gpus[i].busy_percent / 100.0; });
  return text;
}

bool scrapes::scrape::has_asked() const {
  return asked.find("\r\n\r\n") != std::string::npos || asked.find("\n\n") != std::string::npos;
}

steady::time_point scrapes::watch(std::vector<pollfd>& events) const {
  const auto now = steady::now();
  auto due = now < accept_again_ ? accept_again_ : steady::time_point::max();
  if (now >= accept_again_) events.push_back({listener_.get(), POLLIN, 0});
  for (const scrape& each : open_) {
    const bool awaits_survey = each.unsent.empty() && each.has_asked();
    due = std::min(due, each.start + (awaits_survey ? wait_for_survey : longest_scrape));
    if (awaits_survey) continue;
    events.push_back({each.socket.get(), static_cast<short>(each.unsent.empty() ? POLLIN : POLLOUT), 0});
  }
  return due;
}

void scrapes::serve(workers& all, std::uint64_t refusals) {
  if (!listener_) return;
  for (int taken = 0; taken < 8; ++taken) {
    endpoint peer;
    descriptor socket = accept_from(listener_, peer);
    if (!socket) {
      if (errno != EAGAIN && errno != ECONNABORTED) accept_again_ = steady::now() + 50ms;
      break;
    }
    if (open_.size() == most_scrapes) open_.pop_front();
    open_.push_back({std::move(socket)});
  }
  open_.remove_if([&](scrape& each) {
    return advance(each, all, refusals) || steady::now() >= each.start + longest_scrape;
  });
}

// True when it is over.
bool scrapes::advance(scrape& from, workers& all, std::uint64_t refusals) {
  if (!from.has_asked()) {
    std::array<char, 4096> piece{};
    const ssize_t got = recv(from.socket.get(), piece.data(), piece.size(), 0);
    if (got <= 0) return got == 0 || errno != EAGAIN;
    from.asked.append(piece.data(), static_cast<std::size_t>(got));
    if (!from.has_asked()) return from.asked.size() > most_request_bytes;
  }
  if (from.unsent.empty()) {
    const bool known = from.asked.starts_with("GET /metrics ") || from.asked.starts_with("GET /metrics?");
    if (known && !all.is_surveyed() && steady::now() < from.start + wait_for_survey) return false;
    from.unsent = known ? response("200 OK", metrics_text(all, refusals))
                        : response("404 Not Found", "There is only GET /metrics here.\n");
  }
  const ssize_t sent = send(from.socket.get(), from.unsent.data(), from.unsent.size(), MSG_NOSIGNAL);
  if (sent < 0) return errno != EAGAIN;
  return from.unsent.erase(0, static_cast<std::size_t>(sent)).empty();
}

}  // namespace yoke::remote

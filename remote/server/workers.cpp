#include "server/workers.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "wire/server.hpp"

namespace yoke::remote {
namespace {

constexpr std::uint32_t most_inspections = 4;
constexpr std::size_t causes_kept = 1024;
constexpr const char* shutting_down = "the server is shutting down";
constexpr const char* senseless = "the request makes no sense";

}  // namespace

void log_line(const std::string& text) { std::fprintf(stderr, "yoke: %s\n", text.c_str()); }

workers::workers(std::string program, const worker_orders& orders, const admission& rules)
    : program_(std::move(program)),
      orders_(orders),
      rules_(rules),
      surveyor_(program_, orders),
      pool_(orders.gpu_memory, std::chrono::seconds(orders.grace_seconds)) {
  randomise({reinterpret_cast<unsigned char*>(&identity_), sizeof identity_});
  is_surveyed();
}

workers::~workers() {
  for (const worker& each : running_) kill(each.process, SIGKILL);
  for (worker& each : running_) {
    int status = 0;
    waitpid(each.process, &status, 0);
    if (each.killed_because.empty()) each.killed_because = "the server stopped";
    bury(each, status);
  }
}

workers::worker* workers::find(const session_id& session) {
  // Takes as long for a near miss as for any other.
  const auto found = std::ranges::find_if(running_, [&](const worker& each) {
    unsigned differences = 0;
    for (std::size_t i = 0; i < session.size(); ++i) differences |= session[i] ^ each.session[i];
    return differences == 0;
  });
  return found == running_.end() ? nullptr : &*found;
}

std::uint32_t workers::count(purpose kind) const {
  return static_cast<std::uint32_t>(std::ranges::count_if(
      running_, [&](const worker& each) { return each.kind == kind && each.killed_because.empty(); }));
}

// A lease keeps a seat for its first process.
std::uint32_t workers::free_seats() const {
  return rules_.most_clients - std::min(rules_.most_clients, clients() + pool_.unused_leases());
}

std::string workers::why_no_room(purpose kind, const lease_id& lease) const {
  if (lease != lease_id{}) {
    const pool::lease* held = pool_.find_held(lease);
    if (held == nullptr) return "the server no longer keeps GPUs for this program";
    if (held->workers == 0) return "";
  } else if (draining_) {
    return shutting_down;
  } else if (kind == purpose::inspect) {
    return count(kind) < most_inspections ? "" : "the server is busy; try again";
  } else if (rules_.pool_only) {
    return "the server takes only programs that ask for their GPUs: add --gpus N";
  }
  if (free_seats() > 0) return "";
  const std::string most = std::to_string(rules_.most_clients);
  return "the server is full: it has " + most + " of " + most + " clients";
}

bool workers::is_surveyed() {
  if (surveyor_.ask_if_due()) pool_.survey_begins();
  return surveyor_.is_recent();
}

void workers::tend() {
  if (surveyor_.tend() && surveyor_.last().count != 0) pool_.update(surveyor_.last().gpus());
  if (!checked_ && surveyor_.is_recent()) report_first_survey();
  pool_.expire(steady::now());
}

// The server goes on without GPUs, since each client's worker looks for them anew.
void workers::report_first_survey() {
  checked_ = true;
  surveyor_.stop();
  if (surveyor_.last().count != 0) return;
  log_line("programs will find no GPU on this server: " + printable(surveyor_.last().problem) +
           ". Install NVIDIA's driver, and see that nvidia-smi lists a GPU for the workers' user (--user) "
           "and that CUDA_VISIBLE_DEVICES does not hide it");
}

steady::time_point workers::next_tending() const {
  return std::min(surveyor_.deadline(), pool_.next_expiry());
}

reply workers::answer(const request& asked, const std::string& peer) {
  reply made;
  const std::string why = refusal(asked, peer, made.offer);
  why.copy(made.text.data(), made.text.size());
  made.accepted = why.empty();
  made.clients = clients();
  made.most_clients = rules_.most_clients;
  made.ucx = orders_.ucx[0] != 0;
  made.waiting = pool_.waiting();
  std::ranges::transform(pool_.gpus(), made.reserved.begin(), &pool::gpu::reserved);
  return made;
}

std::string workers::answer_wish(const request& asked, gpu_offer& offer) {
  if (asked.lease == lease_id{} || asked.wish.count == 0) return senseless;
  if (draining_) {
    pool_.release(asked.lease);
    return shutting_down;
  }
  if (is_surveyed()) {
    if (surveyor_.last().count == 0) return printable(surveyor_.last().problem);
    const std::optional<gpu_offer> made = pool_.wish(asked.lease, asked.wish, free_seats(), steady::now());
    if (!made) return "the server's line is full: " + std::to_string(pool::most_waiting) + " are waiting";
    offer = *made;
  }
  offer.server = identity_;
  return "";
}

std::string workers::refusal(const request& asked, const std::string& peer, gpu_offer& offer) {
  if (asked.version != protocol_version()) {
    return "the server speaks another protocol version; use the same release of Yoke on both machines";
  }
  if (asked.wanted > purpose::release || asked.stream >= stream_count) return senseless;
  if (asked.wanted == purpose::check) return why_no_room(purpose::open, {});
  if (asked.wanted == purpose::lease) return answer_wish(asked, offer);
  if (asked.wanted == purpose::renew) pool_.renew(asked.lease, steady::now());
  if (asked.wanted == purpose::release) pool_.release(asked.lease);
  if (asked.wanted == purpose::count || asked.wanted > purpose::lease) return "";

  worker* known = find(asked.session);
  if (asked.wanted == purpose::end) {
    if (known != nullptr) {
      known->killed_because = "the program ended";
      kill(known->process, SIGKILL);
    }
    return "";
  }
  if (asked.wanted == purpose::keep) {
    if (known != nullptr) send_handover(known->control, {});
    return "";
  }
  if (known != nullptr) return "";
  const auto ended = std::ranges::find(causes_, asked.session, &decltype(causes_)::value_type::first);
  // A session that is still being opened has run nothing, so one that a cut outlasted may start afresh.
  if (ended != causes_.end() &&
      (asked.wanted == purpose::join || !ended->second.starts_with("out of reach"))) {
    return "the server ended the session: " + ended->second;
  }
  if (asked.wanted == purpose::join) return "the server no longer has the session; was it restarted?";
  if (std::string why = why_no_room(asked.wanted, asked.lease); !why.empty()) return why;
  try {
    start(asked, peer);
  } catch (const link_error& failure) {
    return std::string("the server cannot start a worker: ") + failure.what();
  }
  return "";
}

std::shared_ptr<const descriptor> workers::ledger_of(const lease_id& lease) const {
  const auto other = std::ranges::find(running_, lease, &worker::lease);
  return other != running_.end() ? other->ledger : std::make_shared<const descriptor>(make_ledger());
}

void workers::start(const request& asked, const std::string& peer) {
  worker_orders orders = orders_;
  orders.does = asked.wanted == purpose::inspect ? job::inspection : job::calls;
  peer.copy(orders.peer.data(), orders.peer.size() - 1);
  if (asked.ucx == 0) orders.ucx = {};
  const pool::lease* held = pool_.find_held(asked.lease);
  if (held != nullptr && held->wish.memory != 0) orders.gpu_memory = held->wish.memory;
  orders.has_ledger = held != nullptr && orders.gpu_memory != 0;
  const auto ledger = orders.has_ledger ? ledger_of(asked.lease) : nullptr;
  spawned made = spawn_worker(program_, orders, held ? std::span(held->gpus) : std::span<const std::size_t>(),
                              ledger.get());
  running_.push_back({asked.session, asked.lease, asked.wanted, peer, made.process, std::move(made.control),
                      steady::now(), "", ledger});
  pool_.count_worker(asked.lease, 1);
  totals_.clients += asked.wanted == purpose::open;
}

void workers::hand_over(const request& asked, ticket connection) {
  if (asked.wanted < purpose::open || asked.wanted > purpose::join) return;
  if (const worker* known = find(asked.session))
    send_handover(known->control, {asked.stream, std::move(connection)});
}

void workers::reap() {
  surveyor_.reap();
  running_.remove_if([&](const worker& each) {
    int status = 0;
    if (waitpid(each.process, &status, WNOHANG) == 0) return false;
    bury(each, status);
    return true;
  });
}

void workers::bury(const worker& dead, int status) {
  std::array<char, 200> words{};
  // The first try reports only that the worker left handovers unread, if it did.
  for (int tries = 0; tries < 2; ++tries) {
    if (recv(dead.control.get(), words.data(), words.size(), MSG_DONTWAIT) >= 0) break;
  }
  std::string cause = words[0] != 0 ? printable(words) : dead.killed_because;
  pool_.count_worker(dead.lease, -1);
  if (cause.empty()) {
    ++totals_.crashes;
    cause = WIFSIGNALED(status) ? std::string("its worker crashed (") + strsignal(WTERMSIG(status)) + ')'
                                : "its worker exited with status " + std::to_string(WEXITSTATUS(status));
  }
  std::array<char, 32> seconds{};
  std::snprintf(seconds.data(), seconds.size(), "%.1f",
                std::chrono::duration<double>(steady::now() - dead.start).count());
  log_line((dead.kind == purpose::inspect ? "inspection from " : "client ") + dead.peer + ", worker " +
           std::to_string(dead.process) + ", " + seconds.data() + " s: " + cause);
  causes_.emplace_front(dead.session, cause);
  if (causes_.size() > causes_kept) causes_.pop_back();
}

}  // namespace yoke::remote

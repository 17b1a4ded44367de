// Whole sessions with a worker on the double, from a client that has the key and sends nonsense. The worker
// must answer each call or end the session, and must leave its own memory alone whatever the addresses say.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "api/twin.hpp"
#include "calls.hpp"
#include "wire/pair.hpp"
#include "worker/serve_calls.hpp"

// The double has its own version of this kernel.
extern "C" const char yoke_patch_kernel[] = ".entry yoke_apply_patches";

namespace yoke::remote::fuzz {
namespace {

constexpr std::uint64_t block = 2 * mebibyte;
constexpr std::uint64_t legacy_stream = 1;
constexpr std::string_view secret = "the worker's own memory";

/// Shared with the children.
struct outcomes {
  int succeeded, failed, ended_for_protocol;
  char last_call[64];
};

class client {
 public:
  client(link& worker, inventor& invent, outcomes& counts)
      : worker_(worker), invent_(invent), counts_(counts) {
    std::thread([this] { listen(); }).detach();
  }

  std::uint64_t context = 0;

  /// Sends the call, and returns its status. Keeps the handles that it makes.
  int make(call made) {
    const auto parameters = made.of().parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].is != role::created) continue;
      made.given[i] = invent_.handles[parameters[i].kind].emplace_back(invent_.new_handle());
    }
    send(made, encode(made));
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return answered_ == ticket_ || gone_; });
    if (answered_ != ticket_) throw link_error("the session has ended");
    ++(status_ == 0 ? counts_.succeeded : counts_.failed);

    std::size_t at = 0;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (made.given[i].null || !comes_back(parameters[i], status_ == 0)) continue;
      if (parameters[i].kind != handle_kind::none && !made.given[i].data.empty()) {
        invent_.handles[parameters[i].kind].push_back(result(at));
      }
      at += made.given[i].data.size();
    }
    check::require(EXPECT_EQ(reply_.size(), at));
    return status_;
  }

  /// Makes a call that must succeed, and returns the first word of its results.
  std::uint64_t need(const call& made) {
    check::require(EXPECT_EQ(make(made), 0));
    return reply_.size() < 8 ? 0 : result(0);
  }

  void send(const call& made, const encoded& parts) {
    std::strncpy(counts_.last_call, made.of().name, sizeof counts_.last_call - 1);
    const auto function = static_cast<std::uint16_t>(made.function);
    const auto size = static_cast<std::uint32_t>(parts.message.size());
    worker_.calls().write(
        bytes_of(call_header{size, function, function, ++ticket_, 1, context, parts.payload.size()}));
    worker_.calls().write(parts.message);
    send_payload(worker_, parts.payload);
    worker_.calls().flush();
  }

  void tell(const aside& head, std::span<const std::byte> rest = {}) {
    const std::scoped_lock lock(telling_);
    worker_.side().write(bytes_of(head));
    worker_.side().write(rest);
    worker_.side().flush();
  }

 private:
  [[nodiscard]] std::uint64_t result(std::size_t at) const {
    std::uint64_t word = 0;
    std::memcpy(&word, &reply_.at(at + 7) - 7, 8);
    return word;
  }

  void take(const notice& next) {
    if (next.is == notice::kind::callback) return tell({aside::kind::resume, next.size, 0});
    blob data(next.size);
    next.is == notice::kind::reply ? worker_.calls().read(data) : receive_payload(worker_, data);
    check::require(
        EXPECT(data.empty() || memmem(data.data(), data.size(), secret.data(), secret.size()) == nullptr));
    if (next.is != notice::kind::reply) return;
    const std::scoped_lock lock(mutex_);
    reply_ = std::move(data);
    status_ = next.status;
    answered_ = next.subject;
    changed_.notify_all();
  }

  void listen() {
    try {
      for (;;) take(read_as<notice>(worker_.calls()));
    } catch (const link_error&) {
      const std::scoped_lock lock(mutex_);
      gone_ = true;
      changed_.notify_all();
    }
  }

  link& worker_;
  inventor& invent_;
  outcomes& counts_;
  std::mutex mutex_, telling_;
  std::condition_variable changed_;
  std::uint32_t ticket_ = 0;
  std::uint64_t answered_ = 0;
  int status_ = 0;
  blob reply_;
  bool gone_ = false;
};

/// Sets up what a program would, and returns calls that succeed in this order.
std::vector<call> start(client& to, inventor& invent) {
  const std::uint64_t none = 0;
  to.need(call_to("greet", {table_hash, 0}));
  to.need(call_to("start", {server_facts{}, 0}));
  to.context = to.need(call_to("open_context", {0, 1, 0, none}));
  const std::uint64_t device = to.need(call_to("reserve", {0, none, 8 * block}));
  const std::uint64_t host = to.need(call_to("reserve", {1, none, 8 * block}));
  for (const std::uint64_t base : {device, host}) {
    for (const std::uint64_t offset : {none, block / 2, block, 2 * block, 8 * block})
      invent.addresses.push_back(base + offset);
  }
  to.need(call_to("back", {device, block, 0}));
  to.need(call_to("pin", {host, block}));
  to.need(call_to("pin", {host + 2 * block, std::uint64_t{8192}}));
  to.tell({aside::kind::expose, host + 2 * block, 8192});
  to.need(call_to("await_asides", {std::uint64_t{1}}));
  const call load = call_to("load_code", {none, code_hash{}, ".entry fault", jit_options{}, jit_logs{}, 1,
                                          blob{}, blob{}, 0, blob{}, 0});
  const std::uint64_t module = to.need(load);
  const call find = call_to("find_functions", {none, found_function{}, 1, module, "fault", 6});
  const std::uint64_t kernel = to.need(find);
  to.need(call_to("cuStreamCreateWithPriority", {none, 0, 0}));
  const std::uint64_t stream = invent.handles[handle_kind::stream].back();
  invent.handles[handle_kind::stream].push_back(legacy_stream);

  const box_end line{.address = device};
  const box_end rows{.address = device + 4096, .pitch = 512, .rows = 8};
  const box_end mirror{.address = host, .pitch = 100, .rows = 5};
  const box_size box{100, 5, 3};
  constexpr std::uint64_t striped = least_striped_bytes + 1;
  return {
      load,
      find,
      call_to("cuModuleGetGlobal_v2", {none, none, module, "tally"}),
      call_to("back", {device + block, block, 0}),
      call_to("manage", {device + block, std::uint64_t{5000}, 1}),
      call_to("pin", {host + block, std::uint64_t{4096}}),
      call_to("write_mirror", {host, blob(1500)}),
      call_to("upload", {line, box_size{1000}, blob(1000), stream, 0}),
      call_to("upload", {line, box_size{striped}, blob(striped), stream, 1}),
      call_to("upload_kept", {line.address, 3, blob(5000), stream, 1}),
      call_to("upload_kept", {line.address, 3, blob(), stream, 0}),
      call_to("upload", {rows, box, blob(box.bytes()), stream, 1}),
      call_to("download", {std::uint64_t{1000}, line, box_size{1000}, stream}),
      call_to("download", {striped, line, box_size{striped}, stream}),
      call_to("download", {box.bytes(), rows, box, stream}),
      call_to("copy", {box_copy{mirror, rows, box}, stream}),
      call_to("copy", {box_copy{line, mirror, {1000}}, stream}),
      call_to("land_later", {std::uint64_t{1}, host, std::uint64_t{1500}, stream}),
      call_to("set", {rows, box_size{100, 5}, 7, 4, stream}),
      call_to("set", {box_end{.address = device + block}, box_size{300}, 7, 1, stream}),
      call_to("launch",
              {kernel, launch_shape{{1, 1, 1}, {1, 1, 1}, 0}, CUlaunchAttribute{}, 1, false, 1, stream}),
      call_to("call_back", {std::uint64_t{5}, 1, stream}),
      call_to("cuEventCreate", {none, 0}),
      call_to("cuStreamSynchronize", {stream}),
      call_to("release_mirror", {device + block}),
      call_to("release_mirror", {host + block}),
      call_to("unback", {device + block, block}),
  };
}

/// Keeps out what is allowed, but takes as long as the client likes.
void keep_short(call& made) {
  if (made.is("await_asides")) made.given[0] = std::uint64_t{1};
  if (made.is("launch")) made.given[1] = launch_shape{{1, 1, 1}, {1, 1, 1}, 0};
}

void send_nonsense(link& worker, inventor& invent, outcomes& counts) {
  client& to = *new client(worker, invent, counts);
  const std::vector<call> script = start(to, invent);
  for (const call& each : script) to.need(each);
  for (int step = 0; step < 300; ++step) {
    call made = invent.one_in(3) ? invent.any_call() : invent.one_of(script);
    for (unsigned turns = invent.below(3); turns > 0; --turns) invent.disturb(made);
    keep_short(made);
    to.make(made);
    if (invent.one_in(100)) to.tell({aside::kind::expose, invent.number(), invent.number()});
    if (step > 200 && invent.one_in(30)) {
      const patch given{invent.number(), {invent.number(), 0, 0, invent.number()}, {}};
      to.tell({aside::kind::patches, 0, sizeof given}, bytes_of(given));
    }
  }
  const call last = invent.one_of(script);
  encoded parts = encode(last);
  invent.damage(parts.message);
  if (!last.is("launch")) to.send(last, parts);
  to.make(call_to("settle"));
}

// A worker serves one client in its life.
[[noreturn]] void run_session(unsigned seed, outcomes& counts) {
  alarm(60);
  std::string own;
  while (own.size() < 8192) own += secret;
  const std::string as_it_was = own;
  inventor invent(seed);
  invent.addresses.push_back(reinterpret_cast<std::uint64_t>(own.data()) + 1024);

  const link_pair ends = connected_pair();
  std::thread([&] {
    try {
      send_nonsense(*ends.client, invent, counts);
    } catch (const link_error&) {  // NOLINT(bugprone-empty-catch): the worker ended it.
    }
    ends.client->close();
  }).detach();
  try {
    serve_calls(*ends.worker, {.gpu_memory = seed % 2 * 4 * block, .code_cache = {}});
  } catch (const protocol_error&) {
    ++counts.ended_for_protocol;
  }
  std::_Exit(EXPECT(own == as_it_was) ? 0 : 1);
}

}  // namespace

// NUMBER is the first of the seeds.
CASE(worker_survives_any_calls, anywhere) {
  constexpr int sessions = 25;
  auto& counts = *static_cast<outcomes*>(
      mmap(nullptr, sizeof(outcomes), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for (int seed = number; seed < number + sessions; ++seed) {
    const pid_t child = fork();
    if (child == 0) run_session(seed, counts);
    int status = -1;
    waitpid(child, &status, 0);
    if (!EXPECT_EQ(status, 0)) std::printf("with seed %d, at %s\n", seed, counts.last_call);
  }
  std::printf("%d calls succeeded, %d failed, and %d sessions broke the protocol\n", counts.succeeded,
              counts.failed, counts.ended_for_protocol);
  EXPECT(counts.succeeded > 60 * sessions && counts.failed > 60 * sessions && counts.ended_for_protocol > 0);
}

}  // namespace yoke::remote::fuzz

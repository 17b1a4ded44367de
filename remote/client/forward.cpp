#include "client/forward.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "api/lasting.hpp"
#include "client/capture.hpp"
#include "client/code.hpp"
#include "client/convert.hpp"
#include "client/devices.hpp"
#include "client/entry.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

thread_local aimed::target aim;
thread_local bool must_wait = false;

/// Replies, by the whole request that got them.
struct answers : std::unordered_map<std::string, std::string> {
  void keep(std::string key, std::string reply) {
    constexpr std::size_t most_bytes = std::size_t{16} << 20;
    constexpr std::size_t overhead = 100;
    bytes += key.size() + reply.size() + overhead;
    if (bytes > most_bytes) forget();
    emplace(std::move(key), std::move(reply));
  }
  void forget() {
    clear();
    bytes = 0;
  }

  std::size_t bytes = 0;
};

template <class T>
const T& as(const void* argument) {
  return *static_cast<const T*>(argument);
}

class outgoing_call {
 public:
  outgoing_call(std::uint16_t function, const void* const* arguments, std::string key)
      : function_(function), called_(*find_signature(function)), arguments_(arguments), key_(std::move(key)) {
    route();
    bytes_.reserve(256);
    for (std::size_t i = 0; i < called_.parameters.size(); ++i) encode(called_.parameters[i], arguments[i]);
    require(bytes_.size() <= most_message_bytes);
  }

  void run() {
    const bool remembers = called_.how == treatment::cached || called_.how == treatment::learned;
    if (remembers && key_.empty())
      key_ =
          key_of(function_, number_of(server_), context_ == nullptr ? 0 : context_->id(), settings_) + bytes_;
    const bool known = remembers && recall();
    if (known && called_.how == treatment::cached && !must_wait) {
      decode(true);
      if (std::ranges::count(called_.parameters, note::changed, &parameter::means) == 0) return;
    }
    if (called_.from != library::nvml && !called_.always) check(server_->calls.failure());
    // Textures, tensor maps and waits for a value can name pinned memory too.
    if (called_.from != library::worker || is_maths(function_))
      server_->pinned.look_for_pointers(std::as_bytes(std::span(bytes_)), 8);
    if (called_.work || called_.sync) server_->pinned.push();

    call_.head.function = function_;
    call_.head.origin = entered().function;
    call_.head.threads = cuda_threads();
    call_.head.context = context_ == nullptr ? 0 : context_->id();
    call_.arguments = bytes_;
    // In a capture, calls fail for reasons that only the server knows, and the program may go on.
    if ((called_.how == treatment::send || known) && !must_wait && !any_capture()) {
      server_->calls.send(call_);
    } else {
      server_->calls.ask(call_);
      if (call_.status != 0) doubt_captures();
      decode(call_.status == 0);
      check(call_.status);
    }
    if (called_.work && stream_ != nullptr) stream_->note_work();
    if (called_.forgets) locked<answers>()->forget();
    if (remembers && !known) locked<answers>()->keep(std::move(key_), std::move(call_.reply));
  }

 private:
  void route() {
    server_ = aim.server;
    context_ = aim.in;
    bool needs_context = called_.from != library::nvml && server_ == nullptr;
    for (std::size_t i = 0; i < called_.parameters.size(); ++i) {
      const parameter& each = called_.parameters[i];
      if (each.is == role::device) {
        server_ = &device_at(as<int>(arguments_[i])).host;
        needs_context = false;
      }
      if (each.is != role::handle && each.is != role::destroyed) continue;
      if (each.kind == handle_kind::stream && stream_ == nullptr) {
        const auto& handle = as<CUstream>(arguments_[i]);
        const bool known = aim.known != nullptr && aim.known->handle() == handle;
        stream_ = known ? aim.known : (found_stream_ = find_stream(handle)).get();
        context_ = &stream_->owner;
      } else if (each.kind == handle_kind::context && as<CUcontext>(arguments_[i]) != nullptr) {
        server_ = &find_context(as<CUcontext>(arguments_[i])).gpu.host;
      } else if (each.kind != handle_kind::function && each.kind != handle_kind::stream &&
                 server_ == nullptr && as<std::uint64_t>(arguments_[i]) != 0) {
        server_ = &server_of(as<std::uint64_t>(arguments_[i]));
      }
    }
    if (context_ == nullptr && needs_context) context_ = current_context_if_any();
    if (context_ != nullptr && (server_ == nullptr || stream_ != nullptr)) server_ = &context_->gpu.host;
    if (server_ == nullptr) server_ = &servers().front();
    if (context_ != nullptr && &context_->gpu.host != server_) context_ = nullptr;
  }

  void append(const void* bytes, std::size_t size) {
    bytes_.append(static_cast<const char*>(bytes), size);
    bytes_.resize(round_up(bytes_.size(), 8));
  }
  void append(std::uint64_t number) { append(&number, sizeof number); }

  [[nodiscard]] std::uint64_t id_of(handle_kind kind, std::uint64_t handle) {
    if (kind == handle_kind::stream)
      return handle == stream_->id ? handle : find_stream(std::bit_cast<CUstream>(handle), context_)->id;
    if (handle == 0) return 0;
    if (kind == handle_kind::context) return find_context(std::bit_cast<CUcontext>(handle)).id();
    // The client gives the worker's own functions a kernel's id, unless the answer is to be kept.
    if (kind != handle_kind::function ||
        (called_.from == library::worker && called_.how != treatment::cached))
      return handle;
    const std::shared_ptr<const function> found = find_function(std::bit_cast<const void*>(handle), context_);
    settings_ = found->settings;
    return number_of(found->handle);
  }

  [[nodiscard]] std::uint64_t elements(const parameter& each) const {
    const auto counter = static_cast<std::uint8_t>(each.count);
    return each.count < 0 ? 1 : count_in(called_.parameters[counter], arguments_[counter]);
  }

  void encode(const parameter& each, const void* argument) {
    switch (each.is) {
      case role::value:
      case role::address:
        return append(argument, each.size);
      case role::handle:
      case role::destroyed:
        return append(id_of(each.kind, as<std::uint64_t>(argument)));
      case role::created:
        return append(*as<std::uint64_t*>(argument));
      case role::device:
        return append(device_at(as<int>(argument)).number_on_host);
      case role::sent:
        call_.payload = {static_cast<const std::byte*>(as<sent_bytes>(argument).data),
                         as<sent_bytes>(argument).size};
        call_.is_copy = as<sent_bytes>(argument).is_copy;
        return;
      case role::fetched:
        call_.sink = {static_cast<std::byte*>(as<fetched_bytes>(argument).data),
                      as<fetched_bytes>(argument).size};
        return append(call_.sink.size());
      case role::scalar:
      case role::scalar_result:
      case role::generated:
        return encode(each, as<bytes_somewhere>(argument));
      case role::scratch:
        return append(as<void*>(argument) == nullptr ? null_pointer : elements(each));
      default:
        break;
    }
    char* const pointer = as<char*>(argument);
    if (pointer == nullptr) {
      require(called_.from != library::worker || each.count >= 0 || each.is == role::text);
      return append(null_pointer);
    }
    const std::uint64_t count = each.is == role::text ? std::strlen(pointer) + 1 : elements(each);
    require(count <= most_message_bytes / 8 / each.size);
    append(count);
    if (each.is != role::out) append(pointer, count * each.size);
    if (each.is == role::out || each.is == role::inout)
      results_[result_count_++] = {&each, pointer, count * each.size};
  }

  void encode(const parameter& each, const bytes_somewhere& given) {
    if (given.pointer == nullptr) return append(null_pointer);
    append(given.on_gpu ? in_gpu_memory : given.size);
    if (given.on_gpu) return append(number_of(given.pointer));
    auto* const place = static_cast<char*>(const_cast<void*>(given.pointer));
    if (each.is == role::generated) {
      call_.sink = std::as_writable_bytes(std::span(place, given.size));
      return;
    }
    append(place, given.size);
    if (each.is == role::scalar_result) results_[result_count_++] = {&each, place, given.size};
  }

  bool recall() {
    const locked<answers> all;
    const auto found = all->find(key_);
    if (found != all->end()) call_.reply = found->second;
    return found != all->end();
  }

  /// Counts first, since they say how much of each array the function wrote.
  void decode(bool succeeded) const {
    for (const bool arrays : {false, true}) {
      std::string_view left = call_.reply;
      for (const auto& [each, place, room] : std::span(results_, result_count_)) {
        if (!comes_back(*each, succeeded)) continue;
        if (left.size() < room) throw protocol_error("a reply is cut short");
        if ((each->count >= 0) == arrays)
          std::memcpy(place, left.data(), arrays ? std::min(room, elements(*each) * each->size) : room);
        left.remove_prefix(room);
      }
    }
  }

  struct result_place {
    const parameter* described;
    char* place;
    std::uint64_t room;  ///< In bytes.
  };

  std::uint16_t function_;
  const signature& called_;
  const void* const* arguments_;
  std::string key_;
  gpu_server* server_ = nullptr;
  context* context_ = nullptr;
  stream* stream_ = nullptr;
  std::shared_ptr<stream> found_stream_;
  std::uint64_t settings_ = 0;  ///< Of the kernel that it names.
  std::string bytes_;
  exchange call_;
  result_place results_[most_parameters];
  std::size_t result_count_ = 0;
};

}  // namespace

void forward(std::uint16_t function, const void* const* arguments, std::string key) {
  outgoing_call(function, arguments, std::move(key)).run();
}

aimed::aimed(gpu_server& at) : before_(std::exchange(aim, {&at, nullptr})) {}
aimed::aimed(context& at) : before_(std::exchange(aim, {&at.gpu.host, &at})) {}
aimed::aimed(stream& at) : before_(std::exchange(aim, {&at.host(), &at.owner, &at})) {}
aimed::~aimed() { aim = before_; }
context* aimed::at_context() { return aim.in; }

insisting::insisting(bool wanted) : before_(std::exchange(must_wait, must_wait || wanted)) {}
insisting::~insisting() { must_wait = before_; }

bool is_accepted(const std::string& key) { return locked<answers>()->contains(key); }
void note_accepted(std::string key) { locked<answers>()->keep(std::move(key), {}); }

}  // namespace yoke::remote

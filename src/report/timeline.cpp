#include "report/timeline.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <system_error>

#include "plan/profile.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

/// Whatever the locale.
std::string decimal(double value) {
  std::array<char, 400> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, 3).ptr};
}
std::string microseconds(double seconds) { return decimal(seconds * 1e6); }

std::string member(const char* name, const std::string& value) {
  return std::string(",\"") + name + "\":" + value;
}

[[noreturn]] void refuse(const std::string& path, int cause) {
  throw error("YOKE_TRACE: cannot write " + path + ": " + std::generic_category().message(cause));
}

}  // namespace

std::string trace_path(const std::string& pattern, int process, bool one_of_several) {
  std::filesystem::path path(pattern);
  std::string name = path.filename();
  if (one_of_several && name.find("%p") == std::string::npos)
    name.insert(name.size() - path.extension().string().size(), ".%p");
  if (const std::size_t at = name.rfind("%p"); at != std::string::npos)
    name.replace(at, 2, std::to_string(process));
  return path.replace_filename(name);
}

timeline::timeline(std::string path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)),
      head_("{\"pid\":" + std::to_string(getpid())) {
  if (file_ < 0) refuse(path_, errno);
  pending_ = "[" + head_ + R"(,"ph":"M","name":"process_name","args":{"name":"yoke"}})";
  head_.insert(0, ",\n");
}

timeline::~timeline() { close(file_); }

int timeline::track(const std::string& name) {
  const auto [found, added] = tracks_.try_emplace(name, static_cast<int>(tracks_.size()) + 1);
  if (added) {
    pending_ += head_ + member("tid", std::to_string(found->second)) +
                R"(,"ph":"M","name":"thread_name","args":{"name":)" + json_quoted(name) + "}}";
  }
  return found->second;
}

void timeline::add_span(int track, const std::string& name, double began, double seconds,
                        const std::string& details) {
  pending_ += head_ + member("tid", std::to_string(track)) + R"(,"ph":"X")" +
              member("name", json_quoted(name)) + member("ts", microseconds(began)) +
              member("dur", microseconds(seconds)) + member("args", "{" + details + "}") + "}";
}

void timeline::add(const account& call) {
  constexpr std::size_t buffered_bytes = std::size_t{64} << 10;
  if (++calls_ > most_calls) return;
  std::string details =
      "\"site\":" + json_quoted(std::string(call.from.file) + ":" + std::to_string(call.from.line)) +
      member("size", std::to_string(call.size)) +
      member("route", json_quoted(route_names[static_cast<std::size_t>(call.how)])) +
      member("queued", call.queued ? "true" : "false") + member("uploaded", std::to_string(call.uploaded)) +
      member("downloaded", std::to_string(call.downloaded)) + member("passed_over", json_quoted(call.why));
  if (call.predicted != 0) details += member("predicted_us", microseconds(call.predicted));
  // Spans on one track must nest, so each calling thread has its own track for each device.
  const std::string thread = "thread " + std::to_string(gettid());
  add_span(track(thread), call.from.name, call.began, call.seconds, details);
  if (call.moving != 0 && call.uploaded + call.downloaded != 0)
    add_span(track(thread), "move data", call.began, call.moving, "");
  for (const account::part& part : call.parts) {
    add_span(track(thread + ": " + part.device), call.from.name + std::string(call.queued ? " (queued)" : ""),
             call.began + part.began, part.seconds, "\"share\":" + decimal(part.share));
  }
  if (pending_.size() > buffered_bytes) flush();
}

void timeline::flush() {
  for (std::size_t done = 0; done < pending_.size() && failure_ == 0;) {
    const ssize_t written = write(file_, pending_.data() + done, pending_.size() - done);
    if (written < 0 && errno != EINTR) failure_ = errno;
    if (written > 0) done += static_cast<std::size_t>(written);
  }
  pending_.clear();
}

void timeline::finish() {
  pending_ += "]\n";
  flush();
  if (failure_ != 0) refuse(path_, failure_);
  if (calls_ > most_calls) {
    throw error("YOKE_TRACE: " + path_ + " has the first " + std::to_string(most_calls) + " of " +
                std::to_string(calls_) + " calls");
  }
}

}  // namespace yoke::detail

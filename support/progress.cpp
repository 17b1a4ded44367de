#include "support/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/format.hpp"

namespace yoke::support {
namespace {

bool on_terminal() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

progress_bar::progress_bar(std::string label, bool wanted)
    : label_(std::move(label)), enabled_(wanted && on_terminal()) {}

progress_bar::~progress_bar() { clear(); }

void progress_bar::update(double fraction, std::string_view note) {
  if (!enabled_) return;
  const std::scoped_lock held(lock_);
  const clock::time_point now = clock::now();
  if (visible_ && now - drawn_ < std::chrono::milliseconds(100)) return;
  visible_ = true;
  drawn_ = now;

  constexpr int cells = 24;
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  const std::string filled(static_cast<std::size_t>(done * cells), '#');
  std::string line = fmt::format("{} [{:.<{}}] {:3}%", label_, filled, cells, static_cast<int>(100 * done));
  const double elapsed = std::chrono::duration<double>(now - started_).count();
  if (done > 0 && elapsed > 1) {
    const double left = elapsed * (1 - done) / done;
    line += fmt::format("  {} left", left < 100 ? fmt::format("{:.0f} s", left) : format_seconds(left));
  }
  line.append("  ").append(note);
  // A line that wraps cannot be drawn over.
  std::fputs(fmt::format("\r{:.{}}\033[K", printable(line), terminal_width() - 1).c_str(), stderr);
}

void progress_bar::clear() {
  const std::scoped_lock held(lock_);
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

}  // namespace yoke::support

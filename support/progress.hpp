// A progress bar.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace yoke::support {

/// One line on standard error, drawn only if that is a terminal, and wiped when the bar is destroyed.
class progress_bar {
 public:
  explicit progress_bar(std::string label, bool wanted = true);
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar();

  /// Shows `fraction` (0 to 1), the time left and `note`. Any thread may call it, and often: it draws when
  /// 0.1 s have passed.
  void update(double fraction, std::string_view note = {});

  /// Wipes the line, so that something else can be printed. The next update draws it again.
  void clear();

 private:
  using clock = std::chrono::steady_clock;

  std::string label_;
  bool enabled_;
  bool visible_ = false;
  clock::time_point started_ = clock::now();
  clock::time_point drawn_;
  std::mutex lock_;
};

}  // namespace yoke::support

// YOKE_TRACE's timeline, in the Trace Event format that Perfetto and Chrome open.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "report/report.hpp"

namespace yoke::detail {

/// `pattern` with the process's number for "%p" in the file's own name. One of several ranks that has no "%p"
/// gets that before its suffix.
std::string trace_path(const std::string& pattern, int process, bool one_of_several);

/// Written as it grows, so a program that is killed leaves all but its last calls.
class timeline {
 public:
  static constexpr std::size_t most_calls = 1'000'000;

  /// Throws if the file cannot be made.
  explicit timeline(std::string path);
  timeline(const timeline&) = delete;
  timeline& operator=(const timeline&) = delete;
  ~timeline();

  void add(const account& call);
  /// Throws if some of it could not be written.
  void finish();

 private:
  int track(const std::string& name);
  void add_span(int track, const std::string& name, double began, double seconds, const std::string& details);
  void flush();

  std::string path_;
  int file_;
  int failure_ = 0;
  std::string head_;  ///< How each event starts.
  std::string pending_;
  std::size_t calls_ = 0;
  std::map<std::string, int> tracks_;
};

}  // namespace yoke::detail

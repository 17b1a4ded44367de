// YOKE_EXPLAIN's table: a row for each call site.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "report/report.hpp"

namespace yoke::detail {

/// "35.0 µs", "1.50 s".
std::string seconds_text(double seconds);
/// "512 B", "1.50 GB".
std::string bytes_text(double bytes);

class explanation {
 public:
  void add(const account& call);
  void add_kernels(const site* timings, double seconds);

  /// The rows that took longest come first.
  [[nodiscard]] std::string text() const;

 private:
  struct mean {
    double total = 0;
    double count = 0;

    void add(double value) {
      total += value;
      ++count;
    }
    [[nodiscard]] std::string text() const { return count == 0 ? "-" : seconds_text(total / count); }
  };
  struct row {
    std::uint64_t calls = 0;
    std::uint64_t splits = 0;
    double seconds = 0;
    std::map<std::string, double> shares;
    mean predicted;
    mean measured;
    double uploaded = 0;
    double downloaded = 0;
    std::string why;
  };

  std::map<std::tuple<std::string, int, std::string>, row> rows_;
  std::map<const site*, row*> latest_;
};

}  // namespace yoke::detail

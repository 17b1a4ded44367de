// The reports and traces of `yoke meter`.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include <yoke/meter.hpp>

namespace yoke::cli {

struct metered_runs {
  std::vector<std::string> command;
  std::vector<std::string> servers;
  std::optional<measurement> idle;
  std::vector<measurement> runs;  ///< At least one.
  int status = 0;                 ///< Of the last run.
  std::vector<std::string> notes;
};

std::string meter_text(const metered_runs& all);
std::string meter_json(const metered_runs& all);

using trace_writer = std::string (*)(const metered_runs&);

/// Chosen by the file's suffix. Throws if it has none that is known.
trace_writer trace_writer_for(const std::string& path);

}  // namespace yoke::cli

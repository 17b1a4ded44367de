#include "tune/tune.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "plan/machine_key.hpp"
#include "plan/profile_file.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/progress.hpp"
#include "tune/findings.hpp"

namespace yoke::tune {
namespace {

constexpr std::chrono::seconds patience{10};

/// What was measured earlier stays where nothing replaces it, as when a GPU was hidden this time.
void merge(const detail::machine_profile& fresh, detail::machine_profile& into) {
  std::erase_if(into.tuned, [&](const detail::calibration& old) {
    return old.gpu.empty() || std::ranges::count(fresh.tuned, old.gpu, &detail::calibration::gpu) != 0;
  });
  into.tuned.insert(fresh.tuned.front().gpu.empty() ? into.tuned.end() : into.tuned.begin(),
                    fresh.tuned.begin(), fresh.tuned.end());
  if (fresh.cuda_start != 0) into.cuda_start = fresh.cuda_start;
  for (const detail::power_name& each : detail::power_names) {
    if (fresh.watts.*each.member) into.watts.*each.member = fresh.watts.*each.member;
  }
  into.sites.clear();
}

results stored_results(const std::string& path) {
  if (path.empty())
    throw std::runtime_error("there is no profile: YOKE_PROFILE is none, or there is no home folder");
  const detail::parsed_profile stored = detail::inspect_profile(path);
  const detail::machine_profile* found = stored.content.find(detail::machine_key());
  if (found == nullptr || found->tuned.empty() || found->tuned.front().curves.empty()) {
    throw std::runtime_error(path + " has no measurements of this machine" +
                             (stored.problem.empty() ? "" : " (" + support::printable(stored.problem) + ")") +
                             "; run `yoke tune` without --show");
  }
  return {*found};
}

results fresh_results(const request& asked, const std::string& path) {
  if (!path.empty()) detail::update_profile(path, patience, [](detail::profile&) {});
  support::progress_bar bar("Tuning");
  results found =
      measure_machine({asked.quick, asked.seconds.value_or(asked.quick ? 3.5 : 45),
                       [&](double fraction, std::string_view doing) { bar.update(fraction, doing); }});
  if (path.empty()) {
    found.notes.emplace_back("Nothing was stored: YOKE_PROFILE is none, or there is no home folder.");
    return found;
  }
  detail::update_profile(path, patience, [&](detail::profile& content) {
    merge(found.machine, content.use(found.machine.key));
  });
  return found;
}

}  // namespace

std::string run(const request& asked) {
  const std::string path = detail::profile_path();
  if (!asked.page.empty()) {
    support::check_writable(asked.page);
    if (!path.empty() && std::filesystem::weakly_canonical(std::filesystem::absolute(asked.page)) ==
                             std::filesystem::weakly_canonical(path)) {
      throw std::runtime_error("--html names the profile itself, " + path);
    }
  }
  const results found = asked.show ? stored_results(path) : fresh_results(asked, path);
  if (!asked.page.empty()) support::write_file(asked.page, findings_page(found));
  if (asked.json) return findings_json(found);
  return findings_text(found) + (path.empty() ? "" : "\nThe profile is " + support::printable(path) + "\n");
}

}  // namespace yoke::tune

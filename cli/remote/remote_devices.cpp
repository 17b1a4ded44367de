#include "remote/remote_devices.hpp"

#include <cstdlib>

#include "remote/servers.hpp"
#include "remote/settings.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/table.hpp"
#include "wire/ucx_pipe.hpp"

namespace yoke::cli {

std::vector<server_report> inspect_servers(const remote_options& given) {
  const remote_options options = with_settings(given);
  const named_servers servers(options);
  for (const auto& [name, value] : remote::ucx_environment) setenv(name, value, 0);
  std::vector<server_report> reports(servers.all.size());
  servers.for_each([&](std::size_t index) {
    remote::server& there = *servers.all[index];
    reports[index].address = there.name();
    try {
      reports[index].counts = there.ask({.wanted = remote::purpose::count}, first_answer_within);
    } catch (const remote::link_error& failure) {
      if (!given.servers.empty() || reports.size() == 1) throw;
      reports[index].found.problem = std::string(failure.what()).substr(there.name().size() + 2);
    }
  });
  // One at a time, or they would share this machine's link.
  for (std::size_t index = 0; index < reports.size(); ++index) {
    if (reports[index].counts.accepted == 0) continue;
    remote::session_id session;
    remote::randomise(session);
    const remote::session_terms terms{.ucx = options.ucx};
    reports[index].found = remote::inspect(
        *servers.all[index]->open(remote::purpose::inspect, session, 3 * first_answer_within, terms));
    reports[index].over_ucx = terms.use->bytes != 0 && !terms.use->failed;
    reports[index].ucx_failed = terms.use->failed;
  }
  return reports;
}

std::string servers_table(const std::vector<server_report>& all) {
  constexpr auto right = support::align::right;
  support::table_rows rows;
  std::string notes;
  int number = 0;
  for (const server_report& server : all) {
    const auto note = [&](const std::string& text) { notes += server.address + ": " + text + '\n'; };
    const auto add_row = [&](const std::string& id, const std::string& name, const std::string& free,
                             const std::string& reserved, const std::string& memory) {
      rows.push_back(
          {id, server.address, name,
           std::to_string(server.counts.clients) + " of " + std::to_string(server.counts.most_clients), free,
           reserved, memory, support::format_seconds(server.found.round_trip),
           support::format_quantity(server.found.upload_rate, "B/s"),
           support::format_quantity(server.found.download_rate, "B/s")});
    };
    for (std::size_t place = 0; const remote::remote_gpu& gpu : server.found.gpus) {
      add_row("gpu" + std::to_string(number++), gpu.name, support::format_bytes(gpu.free_memory),
              support::format_bytes(server.counts.reserved.at(place++)), support::format_bytes(gpu.memory));
    }
    if (server.found.gpus.empty()) {
      if (server.counts.accepted != 0) add_row("-", "-", "-", "-", "-");
      note(server.found.problem);
    }
    if (server.counts.waiting != 0) note(std::to_string(server.counts.waiting) + " waiting in line");
    if (server.over_ucx) note("the rates are those of UCX");
    if (server.ucx_failed) note("UCX failed, so the rates are those of TLS");
  }
  const std::vector<support::column> columns{
      {"Device"},        {"Server"},          {"Name"},          {"Clients", right},
      {"Free", right},   {"Reserved", right}, {"Memory", right}, {"Round trip", right},
      {"Upload", right}, {"Download", right}};
  return support::format_table(columns, rows) + (notes.empty() ? "" : '\n' + notes);
}

std::string servers_json(const std::vector<server_report>& all) {
  using support::json;
  json servers = json::array();
  int number = 0;
  for (const server_report& server : all) {
    json gpus = json::array();
    for (std::size_t place = 0; const remote::remote_gpu& gpu : server.found.gpus) {
      gpus.push(json::object({{"id", "gpu" + std::to_string(number++)},
                              {"name", gpu.name},
                              {"memory", gpu.memory},
                              {"free_memory", gpu.free_memory},
                              {"reserved_memory", server.counts.reserved.at(place++)}}));
    }
    servers.push(
        json::object({{"address", server.address},
                      {"clients", server.counts.clients},
                      {"max_clients", server.counts.most_clients},
                      {"waiting", server.counts.waiting},
                      {"copies_over", server.over_ucx ? "ucx" : "tls"},
                      {"round_trip", server.found.round_trip},
                      {"upload_rate", server.found.upload_rate},
                      {"download_rate", server.found.download_rate},
                      {"devices", gpus},
                      {"problem", server.found.problem.empty() ? json() : json(server.found.problem)}}));
  }
  return json::object({{"servers", servers}}).text();
}

}  // namespace yoke::cli

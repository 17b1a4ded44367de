#include "remote/remote_devices.hpp"

#include "remote/servers.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace yoke::cli {

std::vector<server_report> inspect_servers(const remote_options& options) {
  const named_servers servers(options);
  std::vector<server_report> reports(servers.all.size());
  servers.for_each([&](std::size_t index) {
    remote::server& there = *servers.all[index];
    const remote::reply answer = there.ask({.wanted = remote::purpose::count}, first_answer_within);
    reports[index] = {there.name(), answer.clients, answer.most_clients, {}};
  });
  // One at a time, or they would share this machine's link.
  for (std::size_t index = 0; index < reports.size(); ++index) {
    remote::session_id session;
    remote::randomise(session);
    reports[index].found = remote::inspect(
        *servers.all[index]->open(remote::purpose::inspect, session, 3 * first_answer_within));
  }
  return reports;
}

std::string servers_table(const std::vector<server_report>& all) {
  constexpr auto right = support::align::right;
  support::table_rows rows;
  std::string problems;
  int number = 0;
  for (const server_report& server : all) {
    const auto add_row = [&](const std::string& id, const std::string& name, const std::string& free,
                             const std::string& memory) {
      rows.push_back({id, server.address, name,
                      std::to_string(server.clients) + " of " + std::to_string(server.most_clients), free,
                      memory, support::format_seconds(server.found.round_trip),
                      support::format_quantity(server.found.upload_rate, "B/s"),
                      support::format_quantity(server.found.download_rate, "B/s")});
    };
    for (const remote::remote_gpu& gpu : server.found.gpus) {
      add_row("gpu" + std::to_string(number++), gpu.name, support::format_bytes(gpu.free_memory),
              support::format_bytes(gpu.memory));
    }
    if (server.found.gpus.empty()) {
      add_row("-", "-", "-", "-");
      problems += server.address + ": " + server.found.problem + '\n';
    }
  }
  const std::vector<support::column> columns{{"Device"},
                                             {"Server"},
                                             {"Name"},
                                             {"Clients", right},
                                             {"Free", right},
                                             {"Memory", right},
                                             {"Round trip", right},
                                             {"Upload", right},
                                             {"Download", right}};
  return support::format_table(columns, rows) + (problems.empty() ? "" : '\n' + problems);
}

std::string servers_json(const std::vector<server_report>& all) {
  using support::json;
  json servers = json::array();
  int number = 0;
  for (const server_report& server : all) {
    json gpus = json::array();
    for (const remote::remote_gpu& gpu : server.found.gpus) {
      gpus.push(json::object({{"id", "gpu" + std::to_string(number++)},
                              {"name", gpu.name},
                              {"memory", gpu.memory},
                              {"free_memory", gpu.free_memory}}));
    }
    servers.push(
        json::object({{"address", server.address},
                      {"clients", server.clients},
                      {"max_clients", server.most_clients},
                      {"round_trip", server.found.round_trip},
                      {"upload_rate", server.found.upload_rate},
                      {"download_rate", server.found.download_rate},
                      {"devices", gpus},
                      {"problem", server.found.problem.empty() ? json() : json(server.found.problem)}}));
  }
  return json::object({{"servers", servers}}).text();
}

}  // namespace yoke::cli

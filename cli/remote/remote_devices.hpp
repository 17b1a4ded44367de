// What `yoke devices --server` prints.
#pragma once

#include <string>
#include <vector>

#include "remote/remote_run.hpp"
#include "server/inspect.hpp"
#include "wire/protocol.hpp"

namespace yoke::cli {

struct server_report {
  std::string address;
  remote::reply counts;
  remote::inspection found{};
  bool over_ucx = false;
  bool ucx_failed = false;
};

/// Throws, naming the address and the cause, if a server cannot be asked. One of several from the settings
/// only has that as its problem.
std::vector<server_report> inspect_servers(const remote_options& given);

/// A row for each GPU, numbered as a program would see it, then notes on the servers.
std::string servers_table(const std::vector<server_report>& all);

/// `{"servers": [...]}`, in bytes, seconds and bytes a second.
std::string servers_json(const std::vector<server_report>& all);

}  // namespace yoke::cli

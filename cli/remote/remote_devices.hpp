// What `yoke devices --server` prints.
#pragma once

#include <string>
#include <vector>

#include "remote/remote_run.hpp"
#include "server/inspect.hpp"

namespace yoke::cli {

struct server_report {
  std::string address;
  unsigned clients = 0;
  unsigned most_clients = 0;
  remote::inspection found;
};

/// Throws, naming the address and the cause, if a server cannot be asked.
std::vector<server_report> inspect_servers(const remote_options& options);

/// A row for each GPU, numbered as a program would see it, then a line for each server that has none.
std::string servers_table(const std::vector<server_report>& all);

/// `{"servers": [...]}`, in bytes, seconds and bytes a second.
std::string servers_json(const std::vector<server_report>& all);

}  // namespace yoke::cli

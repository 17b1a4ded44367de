#include "worker/handles.hpp"

#include <cuda.h>

#include <map>
#include <set>
#include <unordered_map>

#include "api/lasting.hpp"
#include "api/protocol.hpp"
#include "api/status.hpp"

namespace yoke::remote {
namespace {

constexpr std::uint64_t legacy_stream = 1;

struct table {
  struct entry {
    handle_kind kind;
    std::uint64_t real;
    std::uint64_t owner;
    std::shared_ptr<void> extra;
  };

  std::size_t server = 0;
  std::uint64_t serial = 0;
  std::unordered_map<std::uint64_t, entry> entries;
  std::map<std::pair<handle_kind, std::uint64_t>, std::uint64_t> ids;
  std::set<std::pair<std::uint64_t, std::uint64_t>> owned;

  void add(handle_kind kind, std::uint64_t real, std::uint64_t id, std::uint64_t owner) {
    if (!entries.try_emplace(id, entry{kind, real, owner, nullptr}).second)
      throw protocol_error("a new handle is already in use");
    ids[{kind, real}] = id;
    if (owner != 0) owned.emplace(owner, id);
  }

  void drop(std::uint64_t id) {
    const auto gone = entries.extract(id);
    if (gone.empty()) return;
    const entry& was = gone.mapped();
    // Another thread may already have made an object at the same address.
    if (const auto named = ids.find({was.kind, was.real}); named != ids.end() && named->second == id)
      ids.erase(named);
    owned.erase({was.owner, id});
    for (auto next = owned.lower_bound({id, 0}); next != owned.end() && next->first == id;
         next = owned.lower_bound({id, 0}))
      drop(next->second);
  }
};

bool is_fixed(handle_kind kind, std::uint64_t handle) {
  return handle == 0 || (kind == handle_kind::stream && handle == legacy_stream);
}

}  // namespace

void number_handles_for(std::size_t server) { locked<table>()->server = server; }

std::uint64_t real_handle(handle_kind kind, std::uint64_t id) {
  if (is_fixed(kind, id)) return id;
  const locked<table> all;
  const auto found = all->entries.find(id);
  if (found != all->entries.end() && found->second.kind == kind) return found->second.real;
  constexpr int nvml_invalid_argument = 2;
  require(kind != handle_kind::monitored_gpu, nvml_invalid_argument);
  throw status_error(kind == handle_kind::context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_HANDLE);
}

std::uint64_t handle_id(handle_kind kind, std::uint64_t real, std::uint64_t owner) {
  if (is_fixed(kind, real)) return real;
  const locked<table> all;
  if (const auto found = all->ids.find({kind, real}); found != all->ids.end()) return found->second;
  const std::uint64_t id = make_handle(all->server, ++all->serial, false);
  all->add(kind, real, id, owner);
  return id;
}

void bind_handle(handle_kind kind, std::uint64_t real, std::uint64_t id, std::uint64_t owner) {
  if (is_fixed(kind, id)) throw protocol_error("a new handle is null");
  locked<table>()->add(kind, real, id, owner);
}

void drop_handle(std::uint64_t id) { locked<table>()->drop(id); }

void attach(std::uint64_t id, std::shared_ptr<void> extra) {
  const locked<table> all;
  if (const auto found = all->entries.find(id); found != all->entries.end())
    found->second.extra = std::move(extra);
}

std::shared_ptr<void> attached_to(std::uint64_t id) {
  const locked<table> all;
  const auto found = all->entries.find(id);
  return found == all->entries.end() ? nullptr : found->second.extra;
}

std::shared_ptr<void> attachment(handle_kind kind, std::uint64_t real) {
  const locked<table> all;
  const auto found = all->ids.find({kind, real});
  require(found != all->ids.end() && all->entries.at(found->second).extra, CUDA_ERROR_INVALID_HANDLE);
  return all->entries.at(found->second).extra;
}

}  // namespace yoke::remote

#include "execute/split_slices.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/threads.hpp"
#include "execute/operands.hpp"
#include "execute/split_tallies.hpp"
#include "yoke/cpu/primitives.hpp"

namespace yoke::detail {
namespace {

std::unique_ptr<buffer> indeterminate(std::size_t bytes) {
  auto made = std::make_unique<buffer>();
  made->resize(bytes, nullptr, 1);
  return made;
}

address host_address(const void* memory) { return {nullptr, reinterpret_cast<std::uintptr_t>(memory)}; }

operand elements_of(operand each, std::size_t first, std::size_t count) {
  each.where.at += first * each.type->size;
  each.use.extent = count;
  return each;
}

operand section_of(const operand& each, std::span<const section> sections) {
  const section& needed = sections[each.use.section - 1];
  return elements_of(each, needed.first, needed.count);
}

outcome run_slice(job work, std::span<operand> operands, const slice& part, int place, team_options options) {
  work.size.n = work.size.cost_follows = part.count;
  if (work.size.joins == joining::guided) work.size.grain = 1;  // It has been checked, so it can stream.
  work.operands = operands;
  work.part = options.part = &part;
  if (place != host_place) return run_on_gpu(work, place, false);
  team workers(options);
  return run_on_cpu(work, workers);
}

/// Copies `to.bytes()` from the start of `from`. A vector gets them on the GPU that they are on.
void copy_into(const operand& to, buffer& from) {
  if (to.bytes() == 0) return;
  const interval all{0, to.bytes()};
  buffer* const vector = to.where.owner;
  if (vector == nullptr) return copy_bytes(memory_of(to), from.reserve(host_place), all.size());
  if (const int place = from.gpu_with(all); place != host_place) {
    try {
      open_gpu(place).copy(vector->reserve(place) + to.where.at, from.reserve(place), all.size());
      return vector->wrote(place, range_of(to));
    } catch (const gpu_refusal&) {  // NOLINT(bugprone-empty-catch): the host takes them
    }
  }
  copy_bytes(vector->reserve(host_place) + to.where.at, from.fetch(host_place, all), all.size());
  vector->wrote(host_place, range_of(to));
}

}  // namespace

role role_of(const job& work, const operand& each) {
  if (each.use.per_index != 0 || work.size.joins == joining::buckets) return role::cut;
  if (each.use.section != 0) return role::section;
  if (!each.written() || each.bytes() == 0) return role::whole;
  if (each.use.mode == access::append) return role::appended;
  if (each.use.merge != merging::never) return role::tally;
  return work.size.joins == joining::partials ? role::result : role::shared;
}

operand footprint(const job& work, const operand& each, const interval& indices) {
  const std::size_t per_index = std::max<std::size_t>(each.use.per_index, 1);
  const std::size_t halo = slice_halo(work, each.use);
  const std::size_t own = indices.begin * per_index;
  const std::size_t first = own - std::min(own, halo);
  const std::size_t end =
      std::min(indices.end * per_index + std::min(halo, each.use.extent), each.use.extent);
  return elements_of(each, first, end - std::min(first, end));
}

sliced_job::sliced_job(const job& work, std::vector<int> places)
    : work_(work), places_(std::move(places)), held_(places_.size()) {
  for (buffers& each : held_) each.resize(work.operands.size());
  if (work.size.joins == joining::guided) {
    guide_ = std::make_unique<host_step>(work, [](const operand& each) { return !each.written(); });
    team_for_bytes(work.size.n * sizeof(int))
        .for_ranges(work.size.n, widest_lanes,
                    [&](std::size_t begin, std::size_t end, int /*worker*/) { (*guide_)({begin, end}); });
  }
  if (work.size.joins != joining::partials) return;
  const std::size_t bytes = divide_up(work.size.n, work.size.grain) * work.size.partial_bytes;
  partials_.reset(std::memset(allocate_host(bytes), 0, bytes));
}

buffer& sliced_job::tally_of(std::size_t lane, std::size_t k) {
  std::unique_ptr<buffer>& own = held_[lane][k];
  if (!own) own = empty_tally_for(work_.operands[k]);
  return *own;
}

operand sliced_job::slice_operand(std::size_t lane, std::size_t k, finished& record, bool in_place) {
  operand each = work_.operands[k];
  const bool on_cpu = places_[lane] == host_place;
  switch (role_of(work_, each)) {
    case role::cut:
      // A guided job keeps its output only in case the check fails.
      if (guide_ && each.written()) each.use.mode = access::overwrite;
      return footprint(work_, each, record.indices);
    case role::section:
      return section_of(each, record.sections);
    case role::shared:
      return each;
    case role::appended:
      each.use.extent = record.indices.size();
      if (in_place) return elements_of(each, direct_appended_, each.use.extent);
      record.outputs[k] = indeterminate(each.bytes());
      each.where = each.where.owner != nullptr ? address{record.outputs[k].get()}
                                               : host_address(record.outputs[k]->reserve(host_place));
      return each;
    case role::tally:
      if (!each.needs_contents()) {
        record.outputs[k] = indeterminate(each.bytes());
        each.where = host_address(record.outputs[k]->reserve(host_place));
      } else if (!on_cpu) {
        each.where = {&tally_of(lane, k)};
      }
      return each;
    case role::whole:
      // As a vector it goes to a GPU once, and not with each slice.
      if (on_cpu || !in_host_memory(each)) return each;
      if (!held_[lane][k])
        held_[lane][k] = std::make_unique<buffer>(host_place, memory_of(each), each.bytes());
      each.where = {held_[lane][k].get()};
      return each;
    default:
      return elements_of(each, 0, 0);
  }
}

outcome sliced_job::run(std::size_t lane, const interval& indices, const team_options& options) {
  return guide_ ? run_within_room(lane, indices, options) : run_part(lane, indices, {}, options);
}

/// A slice's sections go to a GPU whole, so it is halved until it fits.
// NOLINTNEXTLINE(misc-no-recursion): at most 64 deep
outcome sliced_job::run_within_room(std::size_t lane, const interval& indices, const team_options& options) {
  constexpr std::size_t least_worth_halving = std::size_t{256} << 10;
  section_list sections;
  (*guide_)({indices.begin, indices.end, sections.data()});
  std::size_t bytes = 0;
  for (const operand& each : work_.operands) {
    if (each.use.section != 0) bytes += section_of(each, sections).bytes();
    if (each.use.per_index != 0) bytes += footprint(work_, each, indices).bytes();
  }
  if (places_[lane] == host_place || !has_sections(work_) || indices.size() < 2 ||
      bytes < least_worth_halving || bytes < open_gpu(places_[lane]).room() / 2) {
    return run_part(lane, indices, sections, options);
  }
  const std::size_t middle = indices.begin + indices.size() / 2;
  run_within_room(lane, {indices.begin, middle}, options);
  run_within_room(lane, {middle, indices.end}, options);
  return {};
}

outcome sliced_job::run_part(std::size_t lane, const interval& indices, const section_list& sections,
                             const team_options& options) {
  finished record{.indices = indices, .sections = sections, .outputs = buffers(work_.operands.size())};
  // A kernel checks its count against the whole output's size, so that must hold any count.
  const bool in_place = places_[lane] == host_place && indices.begin == direct_end_ &&
                        std::all_of(work_.operands.begin(), work_.operands.end(), [&](const operand& each) {
                          return each.use.mode != access::append || each.use.extent == work_.size.n;
                        });
  std::vector<operand> operands;
  operands.reserve(work_.operands.size());
  for (std::size_t k = 0; k < work_.operands.size(); ++k)
    operands.push_back(slice_operand(lane, k, record, in_place));

  slice part{.first = indices.begin, .count = indices.size(), .sections = guide_ ? sections.data() : nullptr};
  if (work_.size.joins == joining::partials) {
    part.partials = static_cast<std::byte*>(partials_.get()) +
                    indices.begin / work_.size.grain * work_.size.partial_bytes;
  } else if (work_.size.joins == joining::carries) {
    record.total.reset(part.partials = allocate_host(work_.size.partial_bytes));
  }
  const outcome done = run_slice(work_, operands, part, places_[lane], options);

  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (!record.outputs[k] || operands[k].use.merge == merging::never) continue;
    merge_tally(operands[k], tally_of(lane, k).fetch(host_place, {0, operands[k].bytes()}),
                memory_of(operands[k]));
    record.outputs[k].reset();
  }
  record.appended = done.appended;
  if (in_place) {
    direct_end_ = indices.end;
    direct_appended_ += done.appended;
  }
  const std::scoped_lock lock(mutex_);
  finished_.push_back(std::move(record));
  return done;
}

void sliced_job::close(std::size_t lane) {
  for (std::size_t k = 0; k < work_.operands.size(); ++k) {
    const operand& each = work_.operands[k];
    if (held_[lane][k] && role_of(work_, each) == role::tally)
      held_[lane][k]->fetch(host_place, {0, each.bytes()});
  }
}

void sliced_job::join_tally(std::size_t k) {
  const operand& each = work_.operands[k];
  job alone = work_;
  alone.operands = work_.operands.subspan(k, 1);
  placed_operands target(alone, host_place);
  bool has_contents = each.needs_contents();
  for (const buffers& own : held_) {
    if (!own[k]) continue;
    const std::byte* const part = own[k]->fetch(host_place, {0, each.bytes()});
    if (std::exchange(has_contents, true)) {
      merge_tally(each, target.pointers()[0], part);
    } else {
      copy_bytes(target.pointers()[0], part, each.bytes());
    }
  }
  target.commit(0);
}

void sliced_job::join_appended(std::size_t k) {
  std::size_t at = 0;
  for (const finished& each : finished_) {
    if (each.outputs[k]) copy_into(elements_of(work_.operands[k], at, each.appended), *each.outputs[k]);
    at += each.appended;
  }
}

void sliced_job::join_partials() {
  host_step step(work_, [&](const operand& each) { return role_of(work_, each) != role::cut; });
  step({.end = work_.size.n, .data = partials_.get()});
  step.commit();
}

void sliced_job::join_carries(team_options options) {
  const std::size_t size = work_.size.partial_bytes;
  const host_memory totals(allocate_host(finished_.size() * size), std::free);
  auto* const carries = static_cast<std::byte*>(totals.get());
  for (std::size_t s = 0; s < finished_.size(); ++s)
    std::memcpy(carries + s * size, finished_[s].total.get(), size);
  host_step(work_, [](const operand& /*each*/) { return false; })({.end = finished_.size(), .data = carries});

  for (std::size_t s = 1; s < finished_.size(); ++s) {
    const interval indices = finished_[s].indices;
    std::vector<operand> operands;
    int place = host_place;
    for (const operand& each : work_.operands) {
      operand& made =
          operands.emplace_back(each.written() ? footprint(work_, each, indices) : elements_of(each, 0, 0));
      if (!each.written()) continue;
      made.use.mode = access::update;
      if (made.where.owner != nullptr) place = made.where.owner->gpu_with(range_of(made));
    }
    const slice part{.first = indices.begin, .count = indices.size(), .carry = carries + (s - 1) * size};
    try {
      run_slice(work_, operands, part, place, options);
    } catch (const gpu_refusal&) {
      run_slice(work_, operands, part, host_place, options);
    }
  }
}

std::size_t sliced_job::join(const team_options& options) {
  std::sort(finished_.begin(), finished_.end(),
            [](const finished& a, const finished& b) { return a.indices.begin < b.indices.begin; });
  std::size_t appended = 0;
  for (const finished& each : finished_) appended += each.appended;
  for (const operand& each : work_.operands) {
    if (each.use.mode == access::append) require_output(each.use.extent, appended);
  }
  for (std::size_t k = 0; k < work_.operands.size(); ++k) {
    if (role_of(work_, work_.operands[k]) == role::tally) join_tally(k);
    if (role_of(work_, work_.operands[k]) == role::appended) join_appended(k);
  }
  if (work_.size.joins == joining::partials) join_partials();
  if (work_.size.joins == joining::carries) join_carries(options);
  return appended;
}

}  // namespace yoke::detail

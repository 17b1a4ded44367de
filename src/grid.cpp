// The parts of grids that have no element type: layouts, plans for halos, and traffic between ranks.
#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

#include "execute/operands.hpp"
#include "memory/buffer.hpp"
#include "yoke/detail/grid_arrays.hpp"
#include "yoke/detail/peers.hpp"

namespace yoke::detail {
namespace {

/// Leaves room for any halo, padding and element to be multiplied in without overflow.
constexpr coordinate most_cells = coordinate{1} << 48;

coordinate product(coordinate a, coordinate b) {
  if (b != 0 && a > most_cells / b) throw error("yoke::extents: there are over 2^48 cells");
  return a * b;
}

std::string spelled(std::span<const coordinate> cell) {
  std::string text;
  for (const coordinate at : cell) text += (text.empty() ? "(" : ", ") + std::to_string(at);
  return text + ")";
}

/// Where a tally's elements are on the host. Its old contents are fetched only if `needed`.
std::byte* on_host(const operand& each, bool needed) {
  if (each.where.on_gpu) fail("over several ranks, an array that is combined into cannot be a device_span");
  buffer* const owner = each.where.owner;
  if (owner == nullptr) return static_cast<std::byte*>(memory_of(each));
  owner->check_access(range_of(each), true);
  owner->await_readers(host_place);
  std::byte* const data = needed ? owner->fetch(host_place, range_of(each)) : owner->reserve(host_place);
  owner->wrote(host_place, range_of(each));
  return data + each.where.at;
}

}  // namespace

void check_extents(std::span<const coordinate> sizes) {
  coordinate count = 1;
  for (const coordinate size : sizes) {
    if (size < 0) throw error("yoke::extents: a size is negative: " + spelled(sizes));
    count = product(count, std::max<coordinate>(size, 1));
  }
}

std::shared_ptr<const division> divide_cuts(const division& whole, coordinate divisor) {
  auto made = std::make_shared<division>(whole);
  for (coordinate& cut : made->cuts) {
    if (divisor < 1 || cut % divisor != 0) {
      throw error("yoke::extents: a rank starts at row " + std::to_string(cut) +
                  ", which is no multiple of " + std::to_string(divisor));
    }
    cut /= divisor;
  }
  return made;
}

void check_cell(const box& allowed, std::span<const coordinate> cell) {
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    if (cell[axis] >= allowed.low[axis] && cell[axis] < allowed.high[axis]) continue;
    throw failure("YOKE_CHECK: cell " + spelled(cell) +
                  " is touched by a row that may only touch those from " +
                  spelled({+allowed.low, cell.size()}) + " up to " + spelled({+allowed.high, cell.size()}));
  }
}

grid_layout::grid_layout(const box& cells, std::size_t axis_count, coordinate halo_width, std::size_t element)
    : own(cells), halo(halo_width), axes(axis_count) {
  constexpr coordinate widest_halo = 1024;
  constexpr std::size_t cache_line = 128;  // A GPU's.
  constexpr coordinate cache_way = 4096;
  constexpr coordinate shortest_aligned = 64;
  if (halo < 0 || halo > widest_halo) throw error("yoke::grid: a halo is from 0 to 1024 cells wide");
  if (axes == 1) return;
  const coordinate width = own.length(axes - 1);
  const std::size_t unit = width >= shortest_aligned && cache_line % element == 0 ? cache_line / element : 1;
  inset = static_cast<coordinate>(round_up(static_cast<std::size_t>(halo), unit));
  row = static_cast<coordinate>(round_up(static_cast<std::size_t>(inset + width + halo), unit));
  // Such lines would all compete for the same few places in a cache.
  if (row * static_cast<coordinate>(element) % cache_way == 0 && unit > 1)
    row += static_cast<coordinate>(unit);
  if (axes == 3) {
    line = row;
    inset += halo * line;
    row = product(line, own.length(1) + 2 * halo);
  }
  product(row, own.length(0) + 2 * halo);
}

box grid_layout::widened(coordinate reach) const {
  box wide = own;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    wide.low[axis] -= reach;
    wide.high[axis] += reach;
  }
  return wide;
}

void grid_layout::require_cover(const box& cells, coordinate rows_each) const {
  bool inside = cells.low[0] * rows_each >= own.low[0] && cells.high[0] <= own.high[0] / rows_each;
  for (std::size_t axis = 1; axis < axes; ++axis) inside &= cells.high[axis] <= own.high[axis];
  if (inside) return;
  throw failure("a grid with the cells from " + spelled({+own.low, axes}) + " up to " +
                spelled({+own.high, axes}) + " does not cover those from " + spelled({+cells.low, axes}) +
                " up to " + spelled({+cells.high, axes}) +
                (rows_each == 1 ? "" : ", at " + std::to_string(rows_each) + " rows for each"));
}

std::vector<row_move> plan_halo_rows(coordinate rows, coordinate halo, boundary_kind low, boundary_kind high,
                                     const division* ranks) {
  using kind = row_move::kind;
  const int self = ranks != nullptr ? ranks->rank : 0;
  std::vector<coordinate> cuts = ranks != nullptr ? ranks->cuts : std::vector<coordinate>{0};
  cuts.push_back(rows);
  std::vector<row_move> moves;
  const auto fill = [&](int rank, coordinate to) {
    const boundary_kind end = to < 0 ? low : high;
    if ((to < 0 || to >= rows) && end == boundary_kind::fixed) {
      if (rank == self) moves.push_back({to < 0 ? kind::fix_low : kind::fix_high, 0, to});
      return;
    }
    const coordinate from = repeated_cell(to, rows, end);
    const auto owner =
        static_cast<int>(std::upper_bound(cuts.begin(), cuts.end() - 1, from) - cuts.begin() - 1);
    if (rank == self) {
      moves.push_back({owner == self ? kind::copy : kind::receive, from, to, owner});
    } else if (owner == self) {
      moves.push_back({kind::send, from, to, rank});
    }
  };
  for (std::size_t rank = 0; rank + 1 < cuts.size(); ++rank) {
    const coordinate end = std::min(cuts[rank + 1], rows);
    for (coordinate k = 0; k < halo && cuts[rank] < end; ++k) {
      fill(static_cast<int>(rank), cuts[rank] - 1 - k);
      fill(static_cast<int>(rank), end + k);
    }
  }
  return moves;
}

halo_exchange::~halo_exchange() {
  try {
    finish();
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): the call is already failing with its own cause
  }
}

void halo_exchange::join(const division& ranks, std::initializer_list<coordinate> shape) {
  link_ = ranks.link;
  mark_ = mark_.with_all(shape).with_all(ranks.cuts);
}

void halo_exchange::add(const row_move& move, const address& row, std::size_t bytes) {
  const bool incoming = move.what == row_move::kind::receive;
  const interval range{row.at, row.at + bytes};
  row.owner->check_access(range, incoming);
  std::byte* const data = incoming ? row.owner->reserve(host_place) : row.owner->fetch(host_place, range);
  messages_.push_back({move.rank, incoming, data + row.at, bytes});
  rows_.push_back(row);
}

bool halo_exchange::start() {
  if (link_ != nullptr) link_->start(mark_, messages_);
  started_ = link_ != nullptr;
  return !messages_.empty();
}

void halo_exchange::finish() {
  if (!std::exchange(started_, false)) return;
  link_->finish();
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (messages_[k].incoming)
      rows_[k].owner->wrote(host_place, {rows_[k].at, rows_[k].at + messages_[k].bytes});
  }
}

void open_tallies(const division& ranks, std::span<const operand> operands) {
  for (const operand& each : operands) {
    if (ranks.rank != 0 && each.use.merge == merging::sum && each.bytes() != 0)
      std::memset(on_host(each, false), 0, each.bytes());
  }
}

void close_tallies(const division& ranks, std::span<const operand> operands) {
  std::vector<operand> left;
  std::copy_if(operands.begin(), operands.end(), std::back_inserter(left),
               [](const operand& each) { return each.use.merge != merging::never && each.bytes() != 0; });
  // Those of one type and operator share a message, since its latency is all that it costs.
  while (!left.empty()) {
    const operand like = left.back();
    const auto group = std::stable_partition(left.begin(), left.end(), [&](const operand& each) {
      return each.type != like.type || each.use.merge != like.use.merge;
    });
    std::vector<std::byte> packed;
    for (auto each = group; each != left.end(); ++each) {
      const std::byte* const data = on_host(*each, true);
      packed.insert(packed.end(), data, data + each->bytes());
    }
    ranks.link->combine(packed.data(), packed.size() / like.type->size, *like.type, like.use.merge);
    const std::byte* next = packed.data();
    for (auto each = group; each != left.end(); next += each++->bytes())
      std::memcpy(on_host(*each, false), next, each->bytes());
    left.erase(group, left.end());
  }
}

}  // namespace yoke::detail

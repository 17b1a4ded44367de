// A header, and then u as little-endian doubles.
#include "results/checkpoint.hpp"

#include <fmt/core.h>

#include <bit>
#include <cerrno>
#include <fstream>
#include <span>
#include <stdexcept>
#include <system_error>

#include "support/files.hpp"

namespace heat {
namespace {

static_assert(std::endian::native == std::endian::little);

struct header {
  std::array<char, 16> magic{'y', 'o', 'k', 'e', '-', 'h', 'e', 'a', 't', ' ', 's', 't', 'a', 't', 'e', '\n'};
  std::uint64_t version = 1;
  std::array<std::int64_t, 2> cells{};
  std::uint64_t problem = 0;
  progress done;
  std::uint64_t contents = 0;
};

/// Against accidents only.
std::uint64_t digest(std::span<const double> values, std::uint64_t hash = 0xCBF29CE484222325) {
  for (const double value : values)
    hash = std::rotl((hash ^ std::bit_cast<std::uint64_t>(value)) * 0x100000001B3, 29);
  return hash;
}

/// Of all that the answer follows from, but for the number of steps, so that a run can be made longer.
std::uint64_t digest_of(const problem& posed) {
  std::uint64_t hash =
      digest(std::array{posed.origin[0], posed.origin[1], posed.size[0], posed.size[1], posed.time_step,
                        posed.residual_wanted(), posed.conducts_by_density ? 1.0 : 0.0,
                        posed.background.density, posed.background.energy});
  for (const region& each : posed.regions) {
    hash = digest(std::array{each.fill.density, each.fill.energy, each.low[0], each.low[1], each.high[0],
                             each.high[1], each.radius.value_or(0)},
                  hash);
  }
  return hash;
}

std::uint64_t digest_of(const checkpoint& state) {
  return digest(state.u, digest(std::array{std::bit_cast<double>(state.done.steps),
                                           std::bit_cast<double>(state.done.iterations)}));
}

}  // namespace

void write_checkpoint(const std::string& path, const problem& posed, const checkpoint& state) {
  const header head{
      .cells = posed.cells, .problem = digest_of(posed), .done = state.done, .contents = digest_of(state)};
  yoke::support::write_file(
      path, {{reinterpret_cast<const char*>(&head), sizeof head},
             {reinterpret_cast<const char*>(state.u.data()), state.u.size() * sizeof(double)}});
}

std::optional<checkpoint> read_checkpoint(const std::string& path, const problem& posed) {
  std::ifstream file(path, std::ios::binary);
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  const auto refuse = [&](const std::string& cause) {
    throw std::runtime_error(
        fmt::format("{} {}; remove it or name another file to start afresh", path, cause));
  };
  header head{.magic = {}, .done = {}};
  file.read(reinterpret_cast<char*>(&head), sizeof head);
  if (file.gcount() == 0 && file.eof()) return std::nullopt;
  if (head.magic != header().magic) refuse("is not a checkpoint of yoke-heat");
  if (!file) refuse("is cut short");
  if (head.version != header().version) refuse("is from a later release of yoke-heat");
  if (head.cells != posed.cells)
    refuse(fmt::format("is a checkpoint of {} x {} cells", head.cells[0], head.cells[1]));
  if (head.problem != digest_of(posed)) refuse("is a checkpoint of another problem");

  checkpoint state{head.done, std::vector<double>(static_cast<std::size_t>(posed.cells[0] * posed.cells[1]))};
  file.read(reinterpret_cast<char*>(state.u.data()),
            static_cast<std::streamsize>(state.u.size() * sizeof(double)));
  if (!file) refuse("is cut short");
  if (head.contents != digest_of(state)) refuse("is damaged");
  if (head.done.steps > posed.steps)
    refuse(fmt::format("is at step {}, past the last of {}", head.done.steps, posed.steps));
  return state;
}

}  // namespace heat

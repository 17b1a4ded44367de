// The parts of both ends that stand alone: decoders on damaged input, and the rest against simple models.
// A case's NUMBER is its seed.
#include <elf.h>
#include <unistd.h>

#include <fstream>

#include "api/code_hash.hpp"
#include "api/image.hpp"
#include "api/ranges.hpp"
#include "api/twin.hpp"
#include "calls.hpp"
#include "client/free_list.hpp"
#include "client/visible.hpp"
#include "worker/arguments.hpp"
#include "worker/code_cache.hpp"

namespace yoke::remote::fuzz {
namespace {

bool accepted(const auto& attempt) {
  try {
    attempt();
    return true;
  } catch (const protocol_error&) {
    return false;
  }
}

blob random_blob(std::size_t size, unsigned seed) {
  blob result(size);
  std::ranges::transform(random_bytes(size, seed), result.begin(), [](auto byte) { return std::byte{byte}; });
  return result;
}

/// Touches all that a function may, going only by its arguments, so that the sanitizer sees any overrun.
void act_as(const signature& of, const arguments& given, const blob& room) {
  for (std::size_t i = 0; i < of.parameters.size(); ++i) {
    const parameter& each = of.parameters[i];
    if (!is_pointer(each.is) && !is_scalar(each.is)) continue;
    char* const elements = *static_cast<char* const*>(given.addresses()[i]);
    const bool in_room = address_range{reinterpret_cast<std::uint64_t>(room.data()), room.size()}.holds(
        reinterpret_cast<std::uint64_t>(elements));
    if (elements == nullptr || (is_scalar(each.is) && !in_room)) continue;
    const std::size_t widest = each.typed_by >= 0 && is_scalar(each.is) ? 2 * sizeof(double) : 1;
    const auto counter = static_cast<std::uint8_t>(each.count);
    const std::size_t count = each.is == role::text ? std::strlen(elements)
                              : each.count < 0      ? 1
                                               : count_in(of.parameters[counter], given.addresses()[counter]);
    const std::string copy(elements, count * each.size * widest);
    copy.copy(elements, copy.size());
  }
}

blob small_elf() {
  struct {
    Elf64_Ehdr file;
    char code[64];
    Elf64_Shdr sections[3];
  } image{};
  std::memcpy(image.file.e_ident, ELFMAG, SELFMAG);
  image.file.e_shoff = 128;
  image.file.e_shnum = 3;
  image.sections[1].sh_type = SHT_PROGBITS;
  image.sections[1].sh_offset = image.sections[1].sh_size = 64;
  image.sections[2].sh_type = SHT_NOBITS;
  image.sections[2].sh_size = mebibyte;
  return argument(image).data;
}

}  // namespace

CASE(arguments_are_checked, anywhere) {
  inventor invent(number, 1 + most_maths_libraries);
  int refused = 0;
  for (int round = 0; round < 10'000; ++round) {
    const call made = invent.any_call();
    const encoded whole = encode(made);
    const auto decodes = [&](blob message) {
      blob room;
      blob reply;
      return accepted([&] {
        const arguments given(made.of(), message, whole.payload.size(), room);
        act_as(made.of(), given, room);
        given.encode(true, reply);
      });
    };
    check::require(EXPECT(decodes(whole.message)));
    if (!whole.message.empty()) EXPECT(!decodes({whole.message.begin(), whole.message.end() - 1}));
    blob damaged = whole.message;
    invent.damage(damaged);
    refused += decodes(damaged) ? 0 : 1;
  }
  EXPECT(refused > 1000 && refused < 9000);
}

CASE(images_are_measured_within_their_bytes, anywhere) {
  inventor invent(number);
  const std::uint64_t fat_binary[6] = {0x0010'0001'ba55ed50, 32};
  for (const blob& image : {small_elf(), argument(fat_binary).data, argument(".version 7.0").data}) {
    EXPECT_EQ(image_size(image.data()), image.size());
    for (std::size_t size = 1; size < image.size(); ++size) {
      const blob start(image.begin(), image.begin() + static_cast<std::ptrdiff_t>(size));
      EXPECT(image_size(start.data(), size) > size);
    }
    int whole = 0;
    for (int round = 0; round < 10'000; ++round) {
      blob damaged = image;
      for (unsigned turns = invent.below(4); turns > 0; --turns) invent.damage(damaged);
      const blob exact = damaged;
      if (!exact.empty()) whole += image_size(exact.data(), exact.size()) <= exact.size() ? 1 : 0;
    }
    EXPECT(whole > 100 && whole < 9900);
  }
}

CASE(patches_stay_inside_their_memory, anywhere) {
  inventor invent(number);
  int applied = 0;
  for (int round = 0; round < 5000; ++round) {
    constexpr std::uint64_t start = 1 << 20;
    const std::size_t size = invent.below(700) + 1;
    invent.addresses = {start, start + size};
    patch given{invent.number(), {}, {}};
    for (auto& word : given.changed) word = invent.one_in(2) ? 0 : invent.number();
    std::ranges::fill(given.data, std::byte{1});
    blob expected(size);
    bool inside = given.address - start < size;
    for (unsigned byte = 0; inside && byte < patch::bytes; ++byte) {
      if (!given.changes(byte)) continue;
      inside = given.address - start + byte < size;
      if (inside) expected[given.address - start + byte] = std::byte{1};
    }
    twin agreed(start, size);
    blob memory(size);
    EXPECT_EQ(accepted([&] { agreed.apply(given, memory.data()); }), inside);
    EXPECT(memory == (inside ? expected : blob(size)) && std::ranges::equal(agreed.bytes(), memory));
    applied += inside ? 1 : 0;
  }
  EXPECT(applied > 100);
  EXPECT(!accepted([] { room_for_patches(sizeof(patch) + 1); }));
  EXPECT(!accepted([] { room_for_patches((most_patches + 1) * sizeof(patch)); }));
}

// Both ends write, each to bytes of its own, before either hears from the other.
CASE(twins_merge_both_ends_writes, anywhere) {
  random_numbers random{static_cast<unsigned>(number)};
  for (int round = 0; round < 60; ++round) {
    const std::uint64_t start = 4096 + random.below(64);
    const std::size_t size = random.below(10'000) + 1;
    const bytes owner = random_bytes(size, round);
    twin twins[] = {{start, size}, {start, size}};
    blob memory[] = {blob(size), blob(size)};
    blob model(size);
    for (int exchange = 0; exchange < 4; ++exchange) {
      std::vector<patch> sent[2];
      for (int end = 0; end < 2; ++end) {
        const std::size_t first = random.below(size);
        const std::size_t last = first + random.below(size - first + 1);
        for (std::size_t at = first; at < last; ++at) {
          const bool mine = (round % 2 == 0 ? owner[at] : at / 1000) % 2 == static_cast<unsigned>(end);
          if (mine) model[at] = memory[end][at] = static_cast<std::byte>(random.below(256));
        }
        const std::size_t cut = random.below(size);
        twins[end].compare(0, std::span(memory[end]).first(cut), sent[end]);
        twins[end].compare(cut, std::span(memory[end]).subspan(cut), sent[end]);
      }
      for (int end = 0; end < 2; ++end) {
        for (const patch& each : sent[1 - end]) twins[end].apply(each, memory[end].data());
        EXPECT(memory[end] == model);
        std::vector<patch> echo;
        twins[end].compare(0, memory[end], echo);
        EXPECT(echo.empty());
      }
    }

    std::vector<patch> all;
    append_whole(start, model, all);
    blob other = random_blob(size, round);
    for (const patch& each : all) twins[0].apply(each, other.data());
    EXPECT(other == model);
  }
}

CASE(free_list_fits_best_and_joins, anywhere) {
  constexpr std::uint64_t start = 1000, size = 400;
  random_numbers random{static_cast<unsigned>(number)};
  free_list list;
  list.give({start, size});
  std::vector<char> is_free(size, 1);
  std::vector<address_range> taken;
  const auto mark = [&](address_range range, char value) {
    std::fill_n(&is_free[range.start - start], range.size, value);
  };
  for (int step = 0; step < 3000; ++step) {
    std::vector<address_range> runs;
    for (std::uint64_t at = 0; at < size; ++at) {
      if (is_free[at] == 0) continue;
      if (at == 0 || is_free[at - 1] == 0) runs.push_back({start + at, 0});
      ++runs.back().size;
    }
    check::require(EXPECT(std::ranges::equal(list.ranges(), runs, [](const auto& kept, address_range run) {
      return kept.first == run.start && kept.second.start == run.start && kept.second.size == run.size;
    })));

    if (!taken.empty() && random.below(5) < 2) {
      std::swap(taken[random.below(taken.size())], taken.back());
      list.give(taken.back());
      mark(taken.back(), 1);
      taken.pop_back();
      continue;
    }
    address_range wanted{start - 5 + random.below(size + 10), random.below(40) + 1};
    bool got = false;
    if (random.below(3) == 0) {
      got = list.take_at(wanted);
      EXPECT_EQ(got,
                std::ranges::any_of(runs, [&](auto run) { return run.holds(wanted.start, wanted.size); }));
    } else {
      const std::uint64_t alignment = std::uint64_t{1} << random.below(5);
      std::ranges::stable_sort(runs, {}, &address_range::size);
      const auto best = std::ranges::find_if(
          runs, [&](auto run) { return run.holds(round_up(run.start, alignment), wanted.size); });
      got = best != runs.end();
      wanted.start = got ? round_up(best->start, alignment) : 0;
      EXPECT_EQ(list.take(wanted.size, alignment).value_or(0), wanted.start);
    }
    if (got) mark(taken.emplace_back(wanted), 0);
  }
}

CASE(visible_devices_follow_cudas_rules, anywhere) {
  using places = std::vector<std::size_t>;
  const std::string uuids[] = {"GPU-aa11", "GPU-aa22", "GPU-bb33"};
  EXPECT(visible_devices("2,0", uuids) == places{2, 0});
  EXPECT(visible_devices("0, 1,", uuids) == places{0, 1});
  EXPECT(visible_devices("GPU-b,GPU-aa22,0", uuids) == places{2, 1, 0});
  EXPECT(visible_devices("0,2,-1,1", uuids) == places{0, 2});
  EXPECT(visible_devices("1,3,0", uuids) == places{1});
  EXPECT(visible_devices("2,GPU-aa,0", uuids) == places{2});
  for (const char* none : {"", "-1", "none", ",0", "0,0", "2,GPU-bb", "99999999999999999999999"}) {
    EXPECT(visible_devices(none, uuids).empty());
  }

  inventor invent(number);
  const char* pieces[] = {"0", "1", "2", "3", ",", ",", ",", " ", "-", "GPU-", "aa", "b", "22", "\xff"};
  for (int round = 0; round < 5000; ++round) {
    std::string list;
    for (unsigned left = invent.below(9); left > 0; --left) list += invent.one_of(pieces);
    const places chosen = visible_devices(list, uuids);
    for (const std::size_t place : chosen) EXPECT(place < 3 && std::ranges::count(chosen, place) == 1);
  }
}

CASE(code_cache_gives_only_what_was_asked_for, anywhere) {
  namespace fs = std::filesystem;
  std::string name = fs::temp_directory_path() / "yoke-code.XXXXXX";
  check::require(EXPECT(mkdtemp(name.data()) != nullptr));
  const fs::path folder = name;
  const auto has = [&](const blob& image) { return find_code(folder, hash_of(image)) == image; };
  const auto age_all = [&] {
    for (const auto& file : fs::directory_iterator(folder)) {
      fs::last_write_time(file, file.last_write_time() - std::chrono::hours(1));
    }
  };
  const blob images[] = {random_blob(least_cached_code, 1), random_blob(least_cached_code, 2),
                         random_blob(least_cached_code, 3)};
  EXPECT(!has(images[0]));
  for (int i = 0; i < 2; ++i) {
    keep_code(folder, images[i], 2 * least_cached_code);
    age_all();
  }
  // Using the older one makes the other the first to go.
  EXPECT(has(images[0]));
  std::ofstream(folder / "notes.txt") << "not the cache's";
  keep_code(folder, images[2], 2 * least_cached_code);
  EXPECT(has(images[0]) && !has(images[1]) && has(images[2]) && fs::exists(folder / "notes.txt"));

  // Another client's worker may have written anything there.
  for (const auto& file : fs::directory_iterator(folder)) std::fstream(file.path()) << "forged";
  EXPECT(find_code(folder, hash_of(images[0])).empty());
  keep_code(folder, images[0]);
  EXPECT(has(images[0]));

  fs::remove_all(folder);
  keep_code(folder, images[0]);
  EXPECT(!has(images[0]) && find_code({}, hash_of(images[0])).empty());
}

}  // namespace yoke::remote::fuzz

int main(int argc, char** argv) { return check::run(argc, argv); }

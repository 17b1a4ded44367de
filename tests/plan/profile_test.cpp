// The profile's text and its file.
#include "plan/profile.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "../program_support/helpers.hpp"
#include "plan/profile_file.hpp"
#include "system/environment.hpp"

namespace yoke::detail {
namespace {

using state = parsed_profile::state;
using test::contains;
using test::failure_of;

constexpr std::chrono::minutes patience{2};

machine_profile example(const std::string& key) {
  machine_profile made{key, 0.4};
  made.watts.gpu = 300;
  const sample at{1000, 8000, {4000, 4000, 0, true}, 1e-6, {{1e-6, 3e-6, 0, 4e-6, 2e-5, 0}}, 0.25};
  made.tuned = {{"A \"GPU\" \xC2\xAE",
                 {},
                 machine_constants::priors(4),
                 {{"copy", "transform", 1, false, true, {at}}}}};
  made.sites = {{~std::uint64_t{0}, 30, 0.5, 4, {{{route::gpu_staged, 1, 7}, 1e-9, {0.25, 1}}}}};
  return made;
}

const std::string whole_text = print_profile({{example("one"), example("two")}});

std::string read(const std::string& path) { return support::read_file(path, profile::most_bytes); }
void add_machine(const std::string& path) {
  update_profile(path, patience, [](profile& content) { content.use("new"); });
}

TEST(profile, reads_back_as_it_was_written) {
  const parsed_profile parsed = parse_profile(whole_text);
  ASSERT_EQ(parsed.found, state::whole);
  EXPECT_EQ(print_profile(parsed.content), whole_text);
  const machine_profile& two = *parsed.content.find("two");
  EXPECT_EQ(two.sites.at(0).site, ~std::uint64_t{0});
  EXPECT_EQ(two.sites.at(0).timings.at(0).of, (lane{route::gpu_staged, 1, 7}));
  EXPECT_DOUBLE_EQ(two.tuned.at(0).curves.at(0).samples.at(0).seconds[route::gpu_staged], 2e-5);
  EXPECT_EQ(two.watts.gpu, 300);
  EXPECT_FALSE(two.watts.cpu);
}

TEST(profile, reads_the_same_as_an_editor_saves_it) {
  std::string edited = "\xEF\xBB\xBF";
  for (const char next : whole_text) edited += next == '{' ? "{\r\n\t" : std::string(1, next);
  EXPECT_EQ(print_profile(parse_profile(edited).content), whole_text);
}

TEST(profile, cut_anywhere_is_damaged_and_not_foreign) {
  for (std::size_t length = 0; length + 1 < whole_text.size(); ++length) {
    const parsed_profile parsed = parse_profile(whole_text.substr(0, length));
    ASSERT_EQ(parsed.found, state::damaged) << length;
    ASSERT_TRUE(parsed.content.machines.empty());
  }
}

TEST(profile, with_random_damage_gives_finite_predictions_or_nothing) {
  const std::array<std::string, 12> pieces{"-1", "0",  "1e999", "1e17", "1e-17", "null",
                                           "[",  "{}", "\"\"",  ",",    "\xFF",  "9"};
  std::mt19937 bits(3);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = whole_text;
    for (auto edits = bits() % 2 + 1; edits != 0; --edits) {
      const std::size_t at = bits() % text.size();
      const std::size_t number = std::min(text.find_first_not_of("0123456789.e-", at), text.size()) - at;
      text.replace(at, std::max<std::size_t>(number, bits() % 2), pieces[bits() % pieces.size()]);
    }
    const profile content = parse_profile(text).content;
    ASSERT_EQ(parse_profile(print_profile(content)).found, state::whole) << text;
    for (const machine_profile& machine : content.machines) {
      for (const calibration& each : machine.tuned) {
        const double seconds =
            cost_model(each).predict(route::gpu_staged, {"transform", 1e3, 8e3}, {route::together, 1e-5},
                                     {4e3, 4e3, 0, true}, each.link);
        ASSERT_TRUE(std::isfinite(seconds) && seconds > 0) << text;
        ++accepted;
      }
    }
  }
  EXPECT_GT(accepted, 200);
  EXPECT_EQ(parse_profile(std::string(1'000'000, '[')).found, state::foreign);
}

TEST(profile, is_bounded_and_drops_the_oldest) {
  machine_profile full = example("");
  full.sites[0].timings.resize(100, {{route::gpu_staged, 63, 100}, 1.0 / 3e9, {1.0 / 3e9, 2}});
  full.sites.resize(profile::most_sites + 10, full.sites[0]);
  std::vector<sample>& samples = full.tuned[0].curves[0].samples;
  samples.resize(profile::most_samples + 10, samples[0]);
  full.tuned.resize(10, full.tuned[0]);
  EXPECT_LT(print_profile({{full}}).size(), profile::most_bytes / profile::most_machines);

  profile many;
  for (int key = 0; key < 20; ++key) many.use(std::to_string(key));
  many.use("0");
  const profile kept = parse_profile(print_profile(many)).content;
  EXPECT_EQ(kept.machines.size(), profile::most_machines);
  EXPECT_TRUE(kept.find("0") != nullptr && kept.find("19") != nullptr && kept.find("1") == nullptr);
}

TEST(profile_file, loses_no_update_and_is_never_torn_with_64_writers) {
  constexpr std::uint64_t writers = 64;
  const test::scratch_folder folder;
  const std::string path = folder.write("profile.json", whole_text);
  for (std::uint64_t writer = 0; writer < writers; ++writer) {
    if (fork() != 0) continue;
    update_profile(path, patience,
                   [&](profile& content) { content.use("shared").sites.push_back({writer}); });
    _exit(read_profile(path).find("two") != nullptr ? 0 : 1);
  }
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  EXPECT_EQ(read_profile(path).use("shared").sites.size(), writers);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(profile_file, that_is_not_ours_to_replace_is_left_alone) {
  const test::scratch_folder folder;
  const std::string newer = R"({"format":"yoke profile","version":2})";
  for (const auto& [content, cause] : {std::pair<std::string, std::string>{"my notes", "not a profile"},
                                       {R"({"name":"app"})", "not a profile"},
                                       {newer, "later release"},
                                       {whole_text, "read-only"}}) {
    const std::string path = folder.write(cause + std::to_string(content.size()), content);
    if (content == whole_text) chmod(path.c_str(), 0444);
    const bool denied = content == whole_text && geteuid() != 0;
    EXPECT_TRUE(contains(failure_of([&] { add_machine(path); }), denied ? "denied" : cause));
    EXPECT_EQ(read(path), content);
    EXPECT_EQ(read_profile(path).machines.empty(), content != whole_text);
  }
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  for (const std::string& path : {folder / "pipe", folder.path(), folder / "no/folder"}) {
    EXPECT_TRUE(read_profile(path).machines.empty());
    EXPECT_TRUE(contains(failure_of([&] { add_machine(path); }), path));
  }
}

TEST(profile_file, that_is_cut_is_replaced_through_its_link_and_keeps_its_mode) {
  const test::scratch_folder folder;
  const std::string path = folder.write("real.json", whole_text.substr(0, 200));
  chmod(path.c_str(), 0640);
  std::filesystem::create_symlink(path, folder / "link.json");
  add_machine(folder / "link.json");
  EXPECT_NE(read_profile(path).find("new"), nullptr);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0640});
}

settings with(std::string_view name, std::string_view value) {
  return read_settings([&](const char* asked) { return asked == name ? value : ""; });
}

TEST(settings, take_watts_as_people_type_them) {
  for (const char* typed :
       {"cpu=150,gpu_idle=62.5", " CPU = 150 W, gpu_idle: 62.5W\r\n", "gpu_idle=62.5;cpu=1.5e2"}) {
    const power_draw watts = with("YOKE_WATTS", typed).watts;
    EXPECT_TRUE(watts.cpu == 150 && watts.gpu_idle == 62.5 && !watts.gpu) << typed;
  }
  for (const char* typed : {"150", "cpu", "cpu=-1", "cpu=0", "cpu=nan", "cpu=62,5", "cpu=1kW", "tpu=5",
                            "cpu=1,cpu=2", "cpu=10,cpu_idle=20"}) {
    EXPECT_TRUE(contains(failure_of([&] { with("YOKE_WATTS", typed); }), "YOKE_WATTS")) << typed;
  }
}

TEST(settings, keep_the_case_of_a_file_and_know_none) {
  EXPECT_EQ(with("YOKE_PROFILE", "/A b.json").profile, "/A b.json");
  EXPECT_EQ(with("YOKE_TRACE", "T.json").trace, std::filesystem::current_path() / "T.json");
  EXPECT_TRUE(with("YOKE_PROFILE", "").use_profile);
  EXPECT_FALSE(with("YOKE_PROFILE", "None").use_profile);
  EXPECT_TRUE(contains(failure_of([] { with("YOKE_TRACE", "1"); }), "a file's name"));
}

}  // namespace
}  // namespace yoke::detail

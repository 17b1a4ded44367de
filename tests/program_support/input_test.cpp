// Files, TOML and other programs.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "helpers.hpp"
#include "support/descriptor.hpp"
#include "support/process.hpp"
#include "support/toml.hpp"

namespace yoke::support {
namespace {

using test::contains;
using test::failure_of;

TEST(files, a_write_keeps_the_mode_and_links_and_leaves_nothing_else) {
  const test::scratch_folder folder;
  const std::string file = folder.write("file", "old");
  ::chmod(file.c_str(), 0640);
  std::filesystem::create_symlink("file", folder / "link");
  check_writable(folder / "link");
  write_file(folder / "link", {"n", "ew"});
  EXPECT_EQ(read_file(file, 3), "new");
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms(0640));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(files, a_kill_in_mid_write_leaves_only_the_old_file) {
  const test::scratch_folder folder;
  const std::string file = folder.write("file", "old");
  if (!descriptor(::open((folder / ".").c_str(), O_WRONLY | O_TMPFILE, 0600)))
    GTEST_SKIP() << "this file system has no unnamed files";
  const auto write_past_a_limit = [&] {
    const rlimit none{};
    ::setrlimit(RLIMIT_CORE, &none);
    ::setrlimit(RLIMIT_FSIZE, &none);
    std::signal(SIGXFSZ, SIG_DFL);
    write_file(file, "new");
  };
  EXPECT_EXIT(write_past_a_limit(), testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(read_file(file, 3), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(files, failures_name_the_file_and_the_cause) {
  EXPECT_EQ(failure_of([] { check_writable("/no/such"); }),
            "cannot write /no/such: No such file or directory");
  EXPECT_EQ(failure_of([] { write_file("/dev/full", "x"); }),
            "cannot write /dev/full: No space left on device");
  EXPECT_EQ(failure_of([] { read_file("/dev/zero", 1 << 20); }), "/dev/zero is over the limit of 1.0 MiB");
  EXPECT_EQ(failure_of([] { read_file("/", 1 << 20); }), "cannot read /: Is a directory");
}

toml_value scene(const std::string& text) { return parse_toml(text, "in/s.toml"); }

TEST(toml, reads_values_as_people_write_them) {
  const toml_value top =
      scene("\xEF\xBB\xBFn = 1e6\r\nkind = 'Fog'\nfile = 'g.npy'\n[layer]\ndepth = inf\nx = [1, 2.5]");
  EXPECT_EQ(top["n"].integer(), 1000000);
  EXPECT_EQ(top["kind"].choice({"rain", "fog"}), 1U);
  EXPECT_EQ(top["file"].path(), "in/g.npy");
  EXPECT_EQ(top["layer"].tables().at(0)["depth"].number({.min = 0, .max = infinity}), infinity);
  EXPECT_EQ(top["layer"]["x"].items(2)[0].number(), 1);
  EXPECT_EQ(top["no"]["such"].number_or(7), 7);
  EXPECT_EQ(top.keys(), (std::vector<std::string>{"n", "kind", "file", "layer"}));
}

TEST(toml, mistakes_have_a_file_a_line_and_a_cause) {
  const toml_value top = scene("version = 2\n[[layer]]\nalbdeo = 1.5\nn = 2.5\nd = nan\ns = '3'");
  const toml_value layer = top["layer"].tables().at(0);
  EXPECT_EQ(failure_of([&] { layer.allow_only({"albedo", "n"}); }),
            "in/s.toml:3: layer.albdeo is an unknown key; did you mean albedo?");
  EXPECT_EQ(failure_of([&] { layer["albdeo"].number({.min = 0, .max = 1}); }),
            "in/s.toml:3: layer.albdeo must be from 0 to 1, not 1.5");
  EXPECT_EQ(failure_of([&] { layer["n"].integer(); }),
            "in/s.toml:4: layer.n must be a whole number, not 2.5");
  EXPECT_TRUE(contains(failure_of([&] { layer["d"].number(positive); }), "a finite number above 0, not nan"));
  EXPECT_TRUE(contains(failure_of([&] { layer["s"].number(); }), "must be a number, not the text \"3\""));
  EXPECT_EQ(failure_of([&] { layer["g"].number(); }), "in/s.toml:2: layer.g is missing; it must be a number");
  EXPECT_TRUE(contains(failure_of([&] { top.check_version(1); }), "needs a newer Yoke"));
  EXPECT_TRUE(contains(failure_of([] { scene("a = 1\nb = "); }), "in/s.toml:2:"));
}

TEST(toml, what_is_not_toml_comes_with_what_to_type) {
  for (const char* text : {"a = beam", "a = flat", "a = ice", "a = top", "a = “beam”"})
    EXPECT_TRUE(contains(failure_of([&] { scene(text); }), "straight quotes"));
  for (const char* text : {"a = .5", "a = 1.", "a = 1,000", "a = 10 km", "a = 10km", "a = 010"})
    EXPECT_TRUE(contains(failure_of([&] { scene(text); }), "a number is written like"));
  for (const char* text : {R"(a = "took \S+")", R"(a = "C:\Users")"})
    EXPECT_TRUE(contains(failure_of([&] { scene(text); }), "single quotes"));
  EXPECT_TRUE(contains(failure_of([] { scene("[a]\n[a]"); }), "[[like_this]]"));
  EXPECT_TRUE(contains(failure_of([] { scene("# 5 \xB5m"); }), "saved as UTF-8"));
}

TEST(toml, deep_nesting_is_refused) {
  std::string key;
  for (int i = 0; i < 500000; ++i) key += "a.";
  EXPECT_TRUE(contains(failure_of([&] { scene(key + "a = 1"); }), "at most"));
  EXPECT_TRUE(contains(failure_of([&] { scene("a = " + std::string(500000, '[')); }), "depth"));
}

TEST(toml, damaged_files_are_read_or_refused_by_name) {
  const std::string clean = "n = 10_000\n[[layer]] # note\nx = [0.5, 1e-3]\ns = \"a\\n\"\nt = {a = true}\n";
  const std::string bytes = "[]{}=.,'\"#\\\n\r 0e-_+:x\xC3\xFF";
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = clean;
    for (int edit = 0; edit <= trial % 3; ++edit)
      text[random() % text.size()] = bytes[random() % bytes.size()];
    const std::string failure = failure_of([&] { scene(text)["layer"].tables(); });
    ASSERT_TRUE(failure == "nothing was thrown" || failure.starts_with("in/s.toml:")) << failure;
  }
}

program shell(const std::string& script) { return {{"sh", "-c", script}}; }

TEST(process, captures_streams_and_status_in_an_altered_environment) {
  program child = shell("echo $A-$HOME-$(pwd); cat; echo bad >&2; exit 3");
  child.environment = {{"A", "b"}, {"HOME", std::nullopt}};
  child.folder = "/";
  const outcome result = run_captured(child);
  EXPECT_EQ(result.output, "b--/\n");
  EXPECT_EQ(result.errors, "bad\n");
  EXPECT_EQ(result.status, 3);
}

TEST(process, says_why_a_program_cannot_start) {
  EXPECT_EQ(failure_of([] { run_through({{"no-such-program"}}); }),
            "cannot run no-such-program: it is not in PATH");
  EXPECT_EQ(failure_of([] { run_through({{"/dev/null"}}); }), "cannot run /dev/null: Permission denied");
}

TEST(process, limits_stop_the_whole_group) {
  EXPECT_TRUE(run_captured(shell("sleep 900 & sleep 900"), {.seconds = 0.1}).timed_out);
  EXPECT_TRUE(run_captured({{"yes"}}, {.output_bytes = 1000}).too_much_output);
  EXPECT_EQ(run_captured(shell("sleep 900 & echo done")).output, "done\n");
  EXPECT_EQ(run_captured(shell("head -c 1000000 /dev/zero")).output.size(), 1000000U);
}

TEST(process, a_signal_goes_on_to_the_program) {
  const program child{.arguments = {"sleep", "900"}, .on_started = [](int) { ::kill(::getpid(), SIGTERM); }};
  for (const outcome& result : {run_through(child), run_captured(child)}) {
    EXPECT_EQ(result.status, 128 + SIGTERM);
    EXPECT_EQ(result.interrupted_by, SIGTERM);
  }
}

TEST(process, shell_words_come_back_as_they_were) {
  const std::string line = shell_words({"printf", "[%s]", "it's $HOME", "", "a\nb"});
  EXPECT_EQ(run_captured(shell(line)).output, "[it's $HOME][][a\nb]");
}

}  // namespace
}  // namespace yoke::support

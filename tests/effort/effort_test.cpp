#include <sys/stat.h>

#include <random>

#include "effort/report.hpp"
#include "samples.hpp"
#include "tests/program_support/helpers.hpp"

namespace yoke::effort {
namespace {

using test::contains;
using test::failure_of;

constexpr std::size_t margin = 13;

const std::vector<std::pair<std::string_view, syntax>> all_samples{
    {samples::comments_and_strings, syntax::c},
    {samples::directives, syntax::c},
    {samples::cuda, syntax::c},
    {samples::opencl, syntax::c},
    {samples::libraries, syntax::c},
    {samples::free_fortran, syntax::free_fortran},
    {samples::fixed_fortran, syntax::fixed_fortran}};

const rules& built_in() {
  static const rules known;
  return known;
}

/// A sample without its margin, each line ended by `ending`.
std::string source_of(std::string_view sample, std::string_view ending = "\n") {
  std::string source;
  for_each_line(sample.substr(1), [&](std::string_view line, bool broken) {
    if (broken) source.append(line.substr(margin)).append(ending);
  });
  return source;
}

/// The sample, with the margin that `source` gets.
std::string annotated(std::string_view sample, const std::string& source, syntax kind) {
  const std::vector<source_line> lines = classify(source, {"", kind}, built_in());
  std::string result = "\n";
  std::size_t number = 0;
  for_each_line(sample.substr(1), [&](std::string_view line, bool broken) {
    if (!broken) return;
    std::string label = label_of(lines.at(number++), built_in().frameworks());
    label.resize(margin - 1, ' ');
    result.append(label).append(line.substr(margin - 1)) += '\n';
  });
  return result;
}

TEST(effort, each_line_counts_as_its_margin_says_however_the_file_was_saved) {
  for (const auto& [sample, kind] : all_samples) {
    const std::string expected(sample), clean = source_of(sample);
    ASSERT_EQ(annotated(sample, clean, kind), expected);
    for (const char* ending : {"\r\n", "\r", " \t\n", "\r\r\n"}) {
      EXPECT_EQ(annotated(sample, source_of(sample, ending), kind), expected);
    }
    EXPECT_EQ(annotated(sample, "\xEF\xBB\xBF" + clean.substr(0, clean.size() - 1), kind), expected);
  }
}

TEST(effort, damaged_sources_keep_their_lines) {
  const std::vector<std::string> pieces{
      "\"",          "'",   "/*", "*/", "//", "\\\n", "\n",   "\r",          "R\"(",      ")\"",
      "(",           ")",   "{",  "}",  "<",  "<<<",  ">>>(", "\n#if\n",     "\n#else\n", "\n#endif\n",
      "\n#include ", "\n#", "::", "&",  "!$", "\xE9", ";",    "__device__ ", "_Pragma(",  "yoke::"};
  const char* wanted = std::getenv("YOKE_FUZZ_ROUNDS");
  std::mt19937 random(1);
  for (long round = 0; round < (wanted != nullptr ? std::atol(wanted) : 20000); ++round) {
    const auto& [sample, kind] = all_samples[random() % all_samples.size()];
    std::string text = source_of(sample);
    for (std::size_t edits = random() % 12; edits > 0; --edits) {
      text.replace(random() % (text.size() + 1), random() % 4, pieces[random() % pieces.size()]);
    }
    text = text.substr(random() % 2 * random() % text.size(), random() % 2000);
    const std::vector<source_line> lines = classify(text, {"", kind}, built_in());
    std::size_t number = 0;
    for_each_line(text, [&](std::string_view line, bool) {
      const source_line& found = lines.at(number++);
      ASSERT_TRUE(found.code == 0 || !line.empty()) << text;
      ASSERT_TRUE(found.code != 0 || found.frameworks == 0) << text;
    });
    ASSERT_EQ(lines.size(), number) << text;
  }
}

TEST(effort, deep_nesting_is_counted) {
  std::string text;
  for (int i = 0; i < 200000; ++i) text += "cudaF(\n";
  text += "x\n" + std::string(200000, ')');
  EXPECT_NE(classify(text, {}, built_in()).at(200000).frameworks, 0U);
}

TEST(effort, a_folder_gives_each_source_once_and_says_what_it_passed_over) {
  const test::scratch_folder folder;
  folder.write("a.C", "// caf\xE9\nint a;\n#pragma omp for\n");
  folder.write("in/k.cl", "void f() {\n}\n");
  folder.write("in/b.c", std::string("\x7F"
                                     "ELF\0\n",
                                     6));
  for (const char* name : {".git/x.c", "notes.txt", "third/y.c"}) folder.write(name, "int x;\n");
  ::mkfifo((folder / "pipe.c").c_str(), 0600);
  std::filesystem::create_symlink("..", folder / "in/up");
  std::filesystem::create_symlink("self.c", folder / "self.c");
  std::filesystem::create_symlink("a.C", folder / "same.c");

  const census counted = count_sources({{folder.path(), folder / "a.C"}, {"third/"}}, built_in());
  EXPECT_EQ(counted.files.size(), 2U);
  EXPECT_EQ(counted.skipped.size(), 2U);
  EXPECT_EQ(effort_table(counted, false),
            "File               Code lines  OpenMP  OpenCL\n"
            "Total, 2 files              4       1       2\n"
            "Share of the code               25.0%   50.0%\n");
  EXPECT_TRUE(
      contains(effort_json(counted), "\"openmp\": {\n      \"lines\": 1,\n      \"percent\": 25.0\n"));
  EXPECT_TRUE(contains(failure_of([&] { count_sources({{folder / "absent.c"}}, built_in()); }),
                       "absent.c: No such file"));
}

TEST(effort, users_add_frameworks_and_exceptions) {
  const test::scratch_folder folder;
  const rules known({folder.write(
      "r.toml", "[framework.Kokkos]\nnamespaces = 'Kokkos'\n[framework.cuda]\nexcept = ['cudaMine']")});
  const census counted =
      count_sources({{folder.write("a.cpp", "Kokkos::f(\n);\ncudaMine();\ncudaFree(p);")}}, known, true);
  EXPECT_TRUE(
      contains(effort_listing(counted), "2 kokkos       | );\n    3 code         | cudaMine();\n    4 cuda"));
  const std::string wrong = folder.write("wrong.toml", "[framework.x]\npragma = ['x']");
  EXPECT_TRUE(contains(failure_of([&] { const rules refused({wrong}); }),
                       ":2: framework.x.pragma is an unknown key; did you mean pragmas?"));
}

TEST(effort, added_lines_ignore_order_spacing_and_comments) {
  const test::scratch_folder folder;
  const census base = count_sources({{folder.write("a.c", "int a;\nf(a);\n}\ng();\n")}}, built_in(), true);
  const census next =
      count_sources({{folder.write("b.c", "  f( a ); // why\nint a;\n}\n}\nh();\n")}}, built_in(), true);
  EXPECT_EQ(lines_added(base, next), 2U);
  EXPECT_EQ(lines_added(next, base), 1U);
}

}  // namespace
}  // namespace yoke::effort

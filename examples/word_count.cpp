// Counts a file's lines, words and bytes, and finds its longest line.
//
//   word_count FILE
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <vector>
#include <yoke/yoke.hpp>

namespace {

namespace views = yoke::views;

YOKE_HOST_DEVICE bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// `text` starts and ends with a newline, so that every word follows a blank and every line lies between two.
void describe(const yoke::vector<char>& text, std::size_t bytes) {
  const std::size_t words =
      yoke::count_if(text | views::pairwise, YOKE_FN((char a, char b) { return is_blank(a) && !is_blank(b); }));

  const auto newlines =
      text | views::enumerate | views::filter(YOKE_FN((std::size_t, char c) { return c == '\n'; }));
  yoke::vector<std::size_t> ends(yoke::count_if(text, YOKE_FN((char c) { return c == '\n'; })));
  yoke::transform(newlines, ends, YOKE_FN((std::size_t i, char) { return i; }));
  const auto lengths =
      ends | views::pairwise | views::transform(YOKE_FN((std::size_t a, std::size_t b) { return b - a - 1; }));

  std::printf("%zu lines, %zu words, %zu bytes\n", lengths.size(), words, bytes);
  if (lengths.size() != 0) std::printf("Line %zu is the longest\n", yoke::max_element(lengths) + 1);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return 2;
  }
  std::ifstream file(argv[1], std::ios::binary);
  if (!file) {
    std::fprintf(stderr, "cannot read %s: %s\n", argv[1], std::strerror(errno));
    return 1;
  }
  std::vector<char> text{'\n'};
  text.insert(text.end(), std::istreambuf_iterator<char>(file), {});
  const std::size_t bytes = text.size() - 1;
  if (text.back() != '\n') text.push_back('\n');
  describe(yoke::vector(text), bytes);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

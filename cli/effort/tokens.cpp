#include "effort/tokens.hpp"

#include <cstring>

namespace yoke::effort {
namespace {

/// Moves from the opening of a raw string to its end.
void skip_raw_string(std::string_view opening, const char*& cursor) {
  const std::string_view delimiter = opening.substr(opening.find('"') + 1);
  const std::string closing = std::string(")").append(delimiter, 0, delimiter.size() - 1) + '"';
  const char* found = std::strstr(cursor, closing.c_str());
  cursor = found != nullptr ? found + closing.size() : cursor + std::strlen(cursor);
}

class fortran_lexer {
 public:
  fortran_lexer(const std::string& text, bool fixed_form)
      : file_(text), cursor_(text.c_str()), fixed_(fixed_form) {
    if (text.starts_with("\xEF\xBB\xBF")) cursor_ += 3;
  }

  token_list run() && {
    while (*cursor_ != 0) take_line();
    file_.add(lexeme::stop, {cursor_, cursor_});
    file_.finish();
    return std::move(file_);
  }

 private:
  void take_line() {
    const char* start = cursor_;
    const lexeme margin = fixed_ ? scan_fixed_margin(cursor_) : scan_free_margin(cursor_);
    const std::string_view mark(start, cursor_);
    if (margin == lexeme::comment || margin == lexeme::sentinel) skip_line(cursor_);
    if (margin == lexeme::sentinel) {
      const std::string_view rest(mark.end(), cursor_);
      file_.add(lexeme::sentinel, mark.substr(mark.find_first_of("$@")));
      file_.add(lexeme::comment, rest.substr(0, rest.find('!')));
    }
    bool has_code = margin == lexeme::continuation;
    if (has_code) file_.add_code(mark);
    if (has_code) resume_string();

    for (;;) {
      start = cursor_;
      const lexeme kind = scan_fortran(cursor_);
      const std::string_view text(start, cursor_);
      if (kind == lexeme::newline) file_.skip(text);
      if (kind == lexeme::newline || kind == lexeme::end) return;
      if (kind == lexeme::blank || kind == lexeme::comment) continue;
      if (!has_code) {
        has_code = true;
        if (!continued_) {
          file_.add(lexeme::stop, {start, start});
          open_quote_ = 0;
        } else if (open_quote_ != 0) {
          cursor_ = start;
          resume_string();
          continue;
        }
      }
      take(kind, text);
    }
  }

  void take(lexeme kind, std::string_view text) {
    file_.add_code(text);
    continued_ = kind == lexeme::continuation || (kind == lexeme::open_string && ends_with_mark(text));
    if (kind == lexeme::open_string) open_quote_ = text[0];
    if (kind != lexeme::continuation) file_.add(text == ";" ? lexeme::stop : kind, text);
  }

  /// Takes the rest of a string that the line before left open.
  void resume_string() {
    if (open_quote_ == 0) return;
    const char* start = cursor_;
    skip_line(cursor_);
    const std::size_t quote = std::string_view(start, cursor_).find(open_quote_);
    if (quote != std::string_view::npos) {
      cursor_ = start + quote + 1;
      open_quote_ = 0;
    }
    file_.add_code({start, cursor_});
    file_.add(lexeme::string, {start, cursor_});
    continued_ = ends_with_mark({start, cursor_});
  }

  static bool ends_with_mark(std::string_view text) {
    return text.substr(0, text.find_last_not_of(" \t") + 1).ends_with('&');
  }

  token_list file_;
  const char* cursor_;
  bool fixed_;
  bool continued_ = false;
  char open_quote_ = 0;
};

}  // namespace

std::uint64_t hash_code(std::uint64_t so_far, std::string_view text) {
  for (const unsigned char c : text) {
    if (c > ' ') so_far = ((so_far ^ c) * 0x9E3779B97F4A7C15 + (so_far >> 29)) | 1ULL << 63;
  }
  return so_far;
}

token_list::token_list(const std::string& text)
    : tokens{{.kind = lexeme::stop}}, lines(1), start_(text.data()) {
  tokens.reserve(text.size() / 4);
}

std::string_view token_list::text(std::size_t first, std::size_t last) const {
  return {text(first).begin(), text(last).end()};
}

std::uint32_t token_list::last_line(std::size_t index) const {
  std::uint32_t line = tokens[index].line;
  for_each_line(text(index), [&line](std::string_view, bool broken) { line += broken ? 1 : 0; });
  return line;
}

void token_list::add(lexeme kind, std::string_view text) {
  tokens.push_back(
      {kind, kind == lexeme::symbol ? text[0] : '\0', static_cast<std::uint32_t>(lines.size() - 1),
       static_cast<std::uint32_t>(text.data() - start_), static_cast<std::uint32_t>(text.size())});
}

void token_list::add_code(std::string_view text) {
  for_each_line(text, [this](std::string_view line, bool broken) {
    lines.back().code = hash_code(lines.back().code, line);
    if (broken) lines.emplace_back();
  });
}

void token_list::skip(std::string_view text) {
  for_each_line(text, [this](std::string_view, bool broken) {
    if (broken) lines.emplace_back();
  });
}

void token_list::finish() {
  const token last = tokens.back();
  tokens.insert(tokens.end(), 6, {.line = last.line, .offset = last.offset + last.size});
}

token_list lex_c(const std::string& text) {
  token_list file(text);
  bool line_is_empty = true, in_directive = false;
  for (const char* cursor = text.c_str();;) {
    const char* start = cursor;
    lexeme kind = scan_c(cursor);
    if (kind == lexeme::blank) continue;
    if (kind == lexeme::open_string) skip_raw_string({start, cursor}, cursor);
    const std::string_view found(start, cursor);
    if (kind == lexeme::newline || kind == lexeme::end) {
      if (in_directive) file.add(lexeme::stop, {start, start});
      if (kind == lexeme::end) break;
      file.lines.emplace_back();
      line_is_empty = true;
      in_directive = false;
    } else if (kind == lexeme::comment) {
      file.skip(found);
    } else {
      if (kind == lexeme::hash && !line_is_empty) kind = lexeme::symbol;
      if (kind != lexeme::continuation) {
        file.add(kind == lexeme::open_string ? lexeme::string : kind, found);
        line_is_empty = false;
      }
      in_directive = in_directive || kind == lexeme::hash;
      file.add_code(found);
    }
  }
  file.finish();
  return file;
}

token_list lex_fortran(const std::string& text, bool fixed_form) {
  return fortran_lexer(text, fixed_form).run();
}

}  // namespace yoke::effort

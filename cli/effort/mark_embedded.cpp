// Kernels written in strings, for OpenCL's or NVRTC's compiler.
#include <algorithm>

#include "effort/marks.hpp"

namespace yoke::effort {
namespace {

bool is_raw(std::string_view literal) { return literal.substr(0, literal.find('"')).ends_with('R'); }

void append_value(std::string& source, std::string_view literal) {
  const std::string_view content = string_content(literal);
  if (is_raw(literal)) {
    source += content;
    return;
  }
  for (std::size_t at = 0; at < content.size(); ++at) {
    const bool escape = content[at] == '\\' && ++at < content.size();
    if (at < content.size()) source += !escape ? content[at] : content[at] == 'n' ? '\n' : ' ';
  }
}

/// The frameworks of which `source` defines a kernel: KEYWORD void NAME(...) {. A mere mention is not enough.
framework_set kernels_in(const std::string& source, const rules& known) {
  if (source.find('{') == source.npos || source.find("void") == source.npos) return 0;
  token_list code = lex_c(source);
  pair_brackets(code);
  const auto past_attributes = [&code](std::size_t at) {
    for (int n = 0; n < 8 && code.text(at).starts_with("__") && code[at + 1].partner > at + 1; ++n) {
      at = code[at + 1].partner + 1;
    }
    return at;
  };
  framework_set owners = 0;
  for (std::size_t at = 1; code[at].kind != lexeme::end; ++at) {
    const framework_set keyword = known.match(role::embedded, code.text(at));
    if (keyword == 0) continue;
    const std::size_t type = past_attributes(at + 1), name = past_attributes(type + 1);
    const token& parameters = code[name + 1];
    if (code.text(type) == "void" && parameters.symbol == '(' && code[parameters.partner + 1].symbol == '{') {
      owners |= keyword;
    }
  }
  return owners;
}

/// Inside a kernel's raw string, comments are comments.
void drop_comments(token_list& file, std::size_t at) {
  const std::string content(string_content(file.text(at)));
  const token_list code = lex_c(content);
  for (std::size_t line = 1; line + 1 < code.lines.size(); ++line) {
    file.lines[file[at].line + line].code = code.lines[line].code;
  }
}

}  // namespace

std::string_view string_content(std::string_view literal) {
  const std::size_t quote = literal.find('"');
  // A raw string closes with as many characters as open it.
  const std::size_t opening = is_raw(literal) ? literal.find('(') + 1 - quote : 1;
  literal.remove_prefix(quote + opening);
  if (literal.ends_with('"')) literal.remove_suffix(std::min(opening, literal.size()));
  return literal;
}

void mark_embedded(token_list& file, const rules& known, std::vector<mark>& marks) {
  std::string source;
  for (std::size_t first = 1; file[first].kind != lexeme::end; ++first) {
    if (file[first].kind != lexeme::string) continue;
    // clCreateProgramWithSource also takes an array of lines.
    const bool array = file[first - 1].symbol == '{';
    std::size_t last = first;
    source.clear();
    for (std::size_t at = first; file[at].kind == lexeme::string;) {
      append_value(source, file.text(at));
      last = at++;
      if (array && file[at].symbol == ',') ++at;
    }
    if (const framework_set owners = kernels_in(source, known)) {
      marks.push_back({owners, file[first].line, file.last_line(last)});
      for (std::size_t at = first; at <= last; ++at) {
        if (file[at].kind == lexeme::string && is_raw(file.text(at))) drop_comments(file, at);
      }
    }
    first = last;
  }
}

}  // namespace yoke::effort

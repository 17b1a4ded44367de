// A framework's lines in Fortran. A statement belongs to a framework as a whole.
#include <strings.h>

#include "effort/marks.hpp"

namespace yoke::effort {
namespace {

using index = std::size_t;

class fortran_marker {
 public:
  fortran_marker(token_list& file, const rules& known) : file_(file), rules_(known) {}

  std::vector<mark> run() && {
    for (index at = 1; file_[at].kind != lexeme::end; ++at) {
      if (file_[at].kind == lexeme::sentinel) {
        directive(at++);
      } else if (file_[at].kind != lexeme::stop) {
        words_.push_back(at);
      } else if (!words_.empty()) {
        statement();
        words_.clear();
      }
    }
    return std::move(marks_);
  }

 private:
  // These take a position in the statement, which may be past either end.
  const token& word(index w) const { return file_[w < words_.size() ? words_[w] : 0]; }
  std::string_view text(index w) const { return file_.text(w < words_.size() ? words_[w] : 0); }
  bool is(index w, std::string_view wanted) const {
    return text(w).size() == wanted.size() &&
           ::strncasecmp(text(w).data(), wanted.data(), wanted.size()) == 0;
  }
  framework_set match(role where, index w) const { return rules_.match(where, text(w), letter_case::any); }

  void directive(index at) {
    const framework_set owners = rules_.match(role::sentinels, file_.text(at), letter_case::any);
    const std::uint64_t code = hash_code(0, file_.text(at, at + 1));
    if (owners == 0 || code == hash_code(0, "$")) return;
    file_.lines[file_[at].line].code = code;
    marks_.push_back({owners, file_[at].line, file_[at].line});
  }

  framework_set owners_of_word(index w) const {
    if (word(w).kind == lexeme::launch) return rules_.match(role::launches, "<<<");
    if (is(w, "include") && word(w + 1).symbol == '<') {
      const std::string_view path = file_.text(words_[w + 1], words_.back());
      return w == 1 && path.size() > 2 ? rules_.match(role::headers, path.substr(1, path.size() - 2)) : 0;
    }
    if (word(w).kind == lexeme::string && is(w - 1, "include") && text(w).size() > 2) {
      return rules_.match(role::headers, text(w).substr(1, text(w).size() - 2));
    }
    if (word(w).kind != lexeme::name || word(w - 1).symbol == '%') return 0;
    if (is(0, "use") && (w == 1 || word(w - 1).kind == lexeme::scope)) return match(role::modules, w);
    // Case means nothing here, so mpi_rank could be anybody's variable.
    const bool called = word(w + 1).symbol == '(' || is(w - 1, "call");
    return rules_.match(role::names, text(w), called ? letter_case::any : letter_case::any_if_spelled_out);
  }

  void statement() {
    framework_set owners = 0, attributes = 0;
    bool in_attributes = false, declaration = false, procedure = false;
    std::ptrdiff_t depth = 0;
    for (index w = 0; w < words_.size(); ++w) {
      owners |= owners_of_word(w);
      depth += word(w).symbol == '(' ? 1 : word(w).symbol == ')' ? -1 : 0;
      in_attributes = is(w, "attributes") || (in_attributes && depth > 0);
      // attributes(global) subroutine k, or real, device :: a
      if (!declaration && (in_attributes || (depth == 0 && word(w - 1).symbol == ','))) {
        attributes |= match(role::attributes, w);
      }
      declaration = declaration || (depth == 0 && word(w).kind == lexeme::scope);
      procedure =
          procedure || ((is(w, "subroutine") || is(w, "function")) && word(w + 1).kind == lexeme::name);
    }
    if (declaration || procedure) owners |= attributes;
    if (procedure) kernel_ |= attributes;
    owners |= kernel_;
    if (owners != 0) marks_.push_back({owners, word(0).line, file_[words_.back()].line});
    if (ends_procedure()) kernel_ = 0;
  }

  bool ends_procedure() const {
    const index w = word(0).kind == lexeme::number ? 1 : 0;
    if (is(w, "end")) return words_.size() == w + 1 || is(w + 1, "subroutine") || is(w + 1, "function");
    return is(w, "endsubroutine") || is(w, "endfunction");
  }

  token_list& file_;
  const rules& rules_;
  std::vector<index> words_;  // The statement's tokens.
  std::vector<mark> marks_;
  framework_set kernel_ = 0;
};

}  // namespace

std::vector<mark> mark_fortran(token_list& file, const rules& known) {
  return fortran_marker(file, known).run();
}

}  // namespace yoke::effort

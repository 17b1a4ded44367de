// A framework's lines in C, C++, CUDA and OpenCL C.
#include <algorithm>
#include <unordered_map>

#include "effort/marks.hpp"

namespace yoke::effort {
namespace {

using index = std::size_t;

/// Names that one file has given to a framework's things.
class local_names {
 public:
  void add(std::string_view name, framework_set owners) { known_[name] |= owners; }

  framework_set operator[](std::string_view name) const {
    if (known_.empty()) return 0;
    const auto found = known_.find(name);
    return found == known_.end() ? 0 : found->second;
  }

 private:
  std::unordered_map<std::string_view, framework_set> known_;
};

class c_marker {
 public:
  c_marker(const token_list& file, const rules& known) : file_(file), rules_(known) {}

  std::vector<mark> run() && {
    for (index at = 1; file_[at].kind != lexeme::end; ++at) {
      const token& here = file_[at];
      if (here.kind == lexeme::name) name(at);
      if (here.kind == lexeme::launch) launch(at);
      if (here.kind == lexeme::hash) at = directive(at);
      const bool boundary = here.kind == lexeme::stop || here.kind == lexeme::hash ||
                            std::string_view(";{}:").find(here.symbol) != std::string_view::npos;
      if (boundary) statement_ = at + 1;
    }
    return std::move(marks_);
  }

 private:
  bool is(index at, char symbol) const { return file_[at].symbol == symbol; }
  bool is(index at, lexeme kind) const { return file_[at].kind == kind; }
  bool is(index at, std::string_view text) const { return file_.text(at) == text; }

  /// The last token of the bracket that opens at `at`, or else `at`.
  index closing(index at) const { return std::max<index>(at, file_[at].partner); }

  void claim(framework_set owners, index first, index last) {
    if (owners != 0) marks_.push_back({owners, file_[first].line, file_[last].line});
  }

  /// Returns the last token that needs no further look.
  index directive(index hash) {
    const index stop = closing(hash), word = hash + 1, argument = hash + 2;
    if (argument >= stop) return hash;
    if (is(word, "pragma")) {
      claim(rules_.match(role::pragmas, file_.text(argument)), hash, stop);
    } else if (is(word, "include") || is(word, "include_next") || is(word, "import")) {
      const std::string_view path = file_.text(argument, stop - 1);
      if (path.size() > 2) claim(rules_.match(role::headers, path.substr(1, path.size() - 2)), hash, stop);
      return stop;
    } else if (is(word, "error") || is(word, "warning")) {
      return stop;
    } else if (is(word, "define") && !is(argument + 1, '(')) {
      for (index at = argument + 1; at < stop; ++at) {
        if (const framework_set owners = rules_.match(role::functions, file_.text(at))) {
          function_macros_.add(file_.text(argument), owners);
        }
      }
    }
    return hash;
  }

  void launch(index at) {
    const index arguments = closing(at) + 1;
    if (arguments == at + 1) return;
    const index opening = file_[at - 1].partner;
    claim(rules_.match(role::launches, "<<<"), opening != 0 && opening < at ? opening - 1 : at - 1,
          closing(arguments));
  }

  void name(index at) {
    const std::string_view text = file_.text(at);
    if (is(at - 1, '.') || is(at - 1, lexeme::arrow)) {
      const framework_set object = is(at + 1, '(') || is(at + 1, '<') ? objects_[file_.text(at - 2)] : 0;
      if (object != 0) claim(object & rules_.match(role::methods, text), at - 2, end_of_call(at));
      // After an arrow may come a return type.
      if (!is(at + 1, lexeme::scope)) return;
    }
    const bool qualified = is(at - 1, lexeme::scope) && is(at - 2, lexeme::name) && !is(at - 2, "return");
    if (qualified) return;
    if (text == "_Pragma" && is(at + 2, lexeme::string)) return pragma_operator(at);
    if (const framework_set owners = rules_.match(role::functions, text) | function_macros_[text])
      function(owners, at);

    framework_set owners = imported_[text];
    if (opened_ != 0 &&
        (is(at + 1, '(') || is(at + 1, '<') || is(at + 1, lexeme::name) || is(at + 1, lexeme::scope))) {
      owners |= opened_ & rules_.match(role::members, text);
    }
    if (is(at + 1, lexeme::scope) || is(at - 1, "namespace") || is_alias(at)) owners |= in_namespace(at);
    if (owners != 0) declare_objects(owners, end_of_name(at) + 1);
    owners |= rules_.match(role::names, text);
    if (owners != 0) claim(owners, at, end_of_call(at));
  }

  void pragma_operator(index at) {
    std::string_view words = string_content(file_.text(at + 2));
    words.remove_prefix(std::min(words.find_first_not_of(" \t"), words.size()));
    claim(rules_.match(role::pragmas, words.substr(0, words.find_first_of(" \t"))), at, closing(at + 1));
  }

  /// Whether `at` is the B of "namespace A = B".
  bool is_alias(index at) const { return at > 3 && is(at - 1, '=') && is(at - 3, "namespace"); }

  /// The frameworks of a namespace. It notes what a using or an alias brings in.
  framework_set in_namespace(index at) {
    framework_set owners = rules_.match(role::namespaces, file_.text(at)) | aliases_[file_.text(at)];
    if (owners == 0) return 0;
    if (is(at + 1, lexeme::scope)) owners &= ~rules_.match(role::except, file_.text(at, at + 2));
    if (is_alias(at)) aliases_.add(file_.text(at - 2), owners);
    if (is(at - 1, "using")) imported_.add(file_.text(end_of_name(at)), owners);
    if (is(at - 1, "namespace")) {
      // A program may have a namespace of its own by that name.
      if (!is(at - 2, "using")) return 0;
      if (is(at + 1, ';')) opened_ |= owners;
    }
    return owners;
  }

  /// The last token of a::b<c>::d.
  index end_of_name(index at) const {
    for (int parts = 0; parts < 16; ++parts) {
      if (is(at + 1, '<') && closing(at + 1) > at + 1) at = closing(at + 1);
      if (!is(at + 1, lexeme::scope) || !is(at + 2, lexeme::name)) break;
      at += 2;
    }
    return at;
  }

  /// The last token of a name with its arguments, or of a variable of that type with its constructor's.
  index end_of_call(index at) const {
    at = end_of_name(at);
    if (is(at + 1, '(')) return closing(at + 1);
    if (is(at + 1, lexeme::name) && (is(at + 2, '(') || is(at + 2, '{'))) {
      const index last = closing(at + 2);
      if (is(last + 1, ';') || is(last + 1, ',')) return last;
    }
    return at;
  }

  /// Notes the variables declared after a framework's type.
  void declare_objects(framework_set owners, index at) {
    while (is(at, '&') || is(at, '*') || is(at, "const")) ++at;
    while (is(at, lexeme::name)) {
      const index next = is(at + 1, '(') || is(at + 1, '{') ? closing(at + 1) + 1 : at + 1;
      if (is(next, lexeme::name) || is(next, lexeme::scope) || at <= declared_) return;
      objects_.add(file_.text(at), owners);
      declared_ = at;
      if (!is(next, ',')) return;
      at = next + 1;
    }
  }

  /// Claims the declaration that holds `at`, with its body.
  void function(framework_set owners, index at) {
    const bool lambda = is(at - 1, ']') || (at > 2 && is(at - 2, ']') && is(at - 1, lexeme::name));
    // Several such words may stand before one body.
    if (at > head_end_) {
      head_end_ = at;
      for (; !is(head_end_, '{') && !ends_declaration(head_end_); ++head_end_) {
        const bool initialiser = is(head_end_, lexeme::name) && is(head_end_ + 1, '{') &&
                                 (is(head_end_ - 1, ':') || is(head_end_ - 1, ','));
        head_end_ = closing(initialiser ? head_end_ + 1 : head_end_);
      }
    }
    claim(owners, lambda ? at : std::min(statement_, at), closing(head_end_));
  }

  bool ends_declaration(index at) const {
    return is(at, ';') || is(at, ')') || is(at, '}') || is(at, lexeme::stop) || is(at, lexeme::end);
  }

  const token_list& file_;
  const rules& rules_;
  std::vector<mark> marks_;
  index statement_ = 1;  // Where the current one began.
  index head_end_ = 0;
  index declared_ = 0;
  framework_set opened_ = 0;  // By using namespace.
  local_names aliases_, imported_, objects_, function_macros_;
};

}  // namespace

std::vector<mark> mark_c(token_list& file, const rules& known) {
  pair_brackets(file);
  std::vector<mark> marks = c_marker(file, known).run();
  mark_embedded(file, known, marks);
  return marks;
}

}  // namespace yoke::effort

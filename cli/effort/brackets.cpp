// Pairs brackets in code that has not been preprocessed, and may not even compile.
#include <algorithm>
#include <utility>

#include "effort/tokens.hpp"

namespace yoke::effort {
namespace {

class pairing {
 public:
  explicit pairing(token_list& file) : file_(file) {}

  void run() {
    for (std::uint32_t at = 1; file_[at].kind != lexeme::end; ++at) take(at);
    for (const auto& [opener, twin] : twins_) file_.tokens[opener].partner = file_[twin].partner;
  }

 private:
  void take(std::uint32_t at) {
    const token& here = file_[at];
    if (here.kind == lexeme::hash) return begin_directive(at);
    if (here.kind == lexeme::stop) return end_directive(at);
    if (here.kind == lexeme::launch && file_.text(at - 1) != "operator") return open_.push_back(at);
    switch (here.symbol) {
      case '<':
        if (file_[at - 1].kind == lexeme::name && file_[at + 1].symbol != '<' &&
            file_[at + 1].symbol != '=') {
          open_.push_back(at);
        }
        return;
      case '>':
        if (top() == '<' || (in_launch() && file_[at - 1].symbol == '>' && file_[at + 1].symbol == '('))
          close(at);
        return;
      case ';':
        return drop_angles();
      case '{':
        drop_angles();
        [[fallthrough]];
      case '(':
      case '[':
        return open_.push_back(at);
      case ')':
      case ']':
        drop_angles();
        if (top() == (here.symbol == ')' ? '(' : '[')) close(at);
        return;
      case '}':
        while (open_.size() > floor() && top() != '{') open_.pop_back();
        if (top() == '{') close(at);
        return;
      default:
        return;
    }
  }

  std::size_t floor() const { return floors_.back(); }
  char top() const { return open_.size() > floor() ? file_[open_.back()].symbol : '\0'; }
  bool in_launch() const { return open_.size() > floor() && file_[open_.back()].kind == lexeme::launch; }

  void close(std::uint32_t at) {
    file_.tokens[at].partner = open_.back();
    file_.tokens[open_.back()].partner = at;
    open_.pop_back();
  }

  /// Those still open were comparisons.
  void drop_angles() {
    while (top() == '<' || in_launch()) open_.pop_back();
  }

  void begin_directive(std::uint32_t at) {
    const std::string_view word = file_.text(at + 1);
    if (word.starts_with("if")) {
      in_later_branch_.push_back(false);
    } else if (!in_later_branch_.empty() && (word.starts_with("el") || word == "endif")) {
      if (in_later_branch_.back()) end_later_branch();
      in_later_branch_.back() = true;
      word == "endif" ? in_later_branch_.pop_back() : floors_.push_back(open_.size());
    }
    directive_ = at;
    floors_.push_back(open_.size());
  }

  void end_directive(std::uint32_t at) {
    open_.resize(floor());
    floors_.pop_back();
    open_.push_back(directive_);
    close(at);
  }

  /// What an #else leaves open closes where the first branch's does.
  void end_later_branch() {
    const std::size_t base = floor(), left = open_.size() - base;
    for (std::size_t k = 1; k <= std::min(left, base); ++k)
      twins_.emplace_back(open_[base + left - k], open_[base - k]);
    open_.resize(base);
    floors_.pop_back();
  }

  token_list& file_;
  std::vector<std::uint32_t> open_;
  std::vector<std::size_t> floors_{0};  // A directive or an #else cannot close what was opened before it.
  std::vector<bool> in_later_branch_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> twins_;
  std::uint32_t directive_ = 0;
};

}  // namespace

void pair_brackets(token_list& file) { pairing(file).run(); }

}  // namespace yoke::effort

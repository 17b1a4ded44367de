// Regular expressions, in Perl's syntax.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::compare {

class pattern {
 public:
  /// Throws if `expression` is not valid, or has fewer than `groups` groups.
  explicit pattern(const std::string& expression, unsigned groups = 0);

  /// The first match in `line`, then each group; one that took no part is empty. Not for several threads.
  std::optional<std::vector<std::string_view>> find(std::string_view line) const;

  const std::string& expression() const { return expression_; }

 private:
  struct compiled;
  std::string expression_;
  std::shared_ptr<compiled> compiled_;
};

}  // namespace yoke::compare

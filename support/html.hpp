// A report as one HTML page that needs no other file and runs no script.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/chart.hpp"
#include "support/table.hpp"

namespace yoke::support {

/// `text` as it must be written in HTML or SVG, in an element or a quoted attribute.
std::string escape_markup(std::string_view text);

/// Parts appear in the order in which they are added. All their text is escaped.
class html_page {
 public:
  explicit html_page(std::string_view title);

  html_page& heading(std::string_view text);
  html_page& paragraph(std::string_view text);
  html_page& warning(std::string_view text);
  html_page& list(const std::vector<std::string>& items);
  html_page& code(std::string_view text);
  html_page& table(const std::vector<column>& columns, const table_rows& rows);

  /// Charts that follow each other stand side by side where there is room.
  html_page& chart(const line_chart& drawn);
  html_page& chart(const bar_chart& drawn);

  std::string text() const;

 private:
  html_page& element(std::string_view tag, std::string_view text, std::string_view attributes = {});

  std::string title_;
  std::string body_;
};

}  // namespace yoke::support

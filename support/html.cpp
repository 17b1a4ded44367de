#include "support/html.hpp"

#include <fmt/core.h>

namespace yoke::support {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; margin: 0 auto;
  max-width: 1160px; padding: 24px 20px 48px; overflow-wrap: break-word }
h1 { font-size: 28px; margin: 8px 0 }
h2 { font-size: 20px; margin: 36px 0 8px; padding-bottom: 4px; border-bottom: 1px solid #d9dee4 }
p, ul { color: #3e4c59 }
.warning { color: #8a1c1c; background: #fdf0f0; border-left: 4px solid #d64545; padding: 8px 12px }
pre { background: #f5f7fa; padding: 12px; border-radius: 6px; overflow-x: auto; font-size: 13px }
.scroll { overflow-x: auto; margin: 12px 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: 5px 10px; text-align: left; border-bottom: 1px solid #e4e7eb }
th { border-bottom: 2px solid #9aa5b1; font-weight: 600 }
tbody tr:hover { background: #f5f7fa }
.number { text-align: right; white-space: nowrap }
svg { max-width: 100%; height: auto; margin: 12px 12px 0 0; vertical-align: top }
@media (min-width: 900px) { svg { max-width: calc(50% - 18px) } }
)";

void append_row(std::string& html, std::string_view tag, const std::vector<column>& columns,
                const std::vector<std::string>& cells) {
  html += "<tr>";
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const char* kind = columns[c].side == align::right ? R"( class="number")" : "";
    html += fmt::format("<{0}{1}>{2}</{0}>", tag, kind, escape_markup(cells.at(c)));
  }
  html += "</tr>\n";
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      // XML has no way to write the other control characters.
      escaped += static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' ? ' ' : c;
    }
  }
  return escaped;
}

html_page::html_page(std::string_view title) : title_(title) { element("h1", title); }

html_page& html_page::element(std::string_view tag, std::string_view text, std::string_view attributes) {
  body_ += fmt::format("<{0}{1}>{2}</{0}>\n", tag, attributes, escape_markup(text));
  return *this;
}

html_page& html_page::heading(std::string_view text) { return element("h2", text); }
html_page& html_page::paragraph(std::string_view text) { return element("p", text); }
html_page& html_page::warning(std::string_view text) { return element("p", text, R"( class="warning")"); }
html_page& html_page::code(std::string_view text) { return element("pre", text); }

html_page& html_page::list(const std::vector<std::string>& items) {
  body_ += "<ul>\n";
  for (const std::string& item : items) element("li", item);
  body_ += "</ul>\n";
  return *this;
}

html_page& html_page::table(const std::vector<column>& columns, const table_rows& rows) {
  std::vector<std::string> headings;
  headings.reserve(columns.size());
  for (const column& each : columns) headings.push_back(each.heading);
  body_ += "<div class=\"scroll\"><table>\n<thead>";
  append_row(body_, "th", columns, headings);
  body_ += "</thead><tbody>\n";
  for (const auto& row : rows) append_row(body_, "td", columns, row);
  body_ += "</tbody></table></div>\n";
  return *this;
}

html_page& html_page::chart(const line_chart& drawn) {
  body_ += to_svg(drawn);
  return *this;
}

html_page& html_page::chart(const bar_chart& drawn) {
  body_ += to_svg(drawn);
  return *this;
}

std::string html_page::text() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}</body>
</html>
)",
                     escape_markup(title_), style, body_);
}

}  // namespace yoke::support

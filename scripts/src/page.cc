// The timeline as one web page, with no script and nothing to fetch.

#include "terminal.h"
#include "timeline.h"

namespace kata::cli {
namespace {

constexpr char kStyle[] = R"(
:root { color-scheme: light dark; --rule: #8885; --own: #8882; --check: #1a7fd422; --bad: #d32f2f; }
body { font: 15px/1.4 system-ui, sans-serif; margin: 1.5rem; }
h1 { font-size: 1.2rem; margin: 0 0 .8rem; }
pre, code { font: 13px/1.4 ui-monospace, "DejaVu Sans Mono", monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
pre { border-left: 4px solid var(--bad); padding: .2rem 1rem; }
table { border-collapse: collapse; table-layout: fixed; width: 100%; }
th { background: Canvas; border-bottom: 2px solid var(--rule); position: sticky; text-align: left; top: 0; }
th, td { border-right: 1px solid var(--rule); padding: 2px 6px; vertical-align: top; }
th { width: 12rem; } th:first-child { width: 5.5rem; }
tr.later td { border-top: 1px solid var(--rule); }
td div { background: var(--own); border-radius: 4px; padding: 1px 6px; }
td div.check { background: var(--check); }
td div.remark { background: none; font-style: italic; text-align: center; }
td div#failure { background: var(--bad); color: white; font-style: normal; font-weight: bold; }
small { opacity: .65; } b { color: #c26a00; font-size: 13px; }
)";

std::string Escaped(const std::string& text) {
  std::string escaped;
  for (const char c : Harmless(text)) {
    escaped += c == '&'   ? "&amp;"
               : c == '<' ? "&lt;"
               : c == '>' ? "&gt;"
               : c == '"' ? "&quot;"
                          : std::string(1, c);
  }
  return escaped;
}

std::string Cell(const Row& row) {
  if (!row.place.empty()) {
    return "<div><small>" + Escaped(row.place) + "</small> <code>" + Escaped(row.code) + "</code>" +
           (row.effect.empty() ? "" : " <b>→ " + Escaped(row.effect) + "</b>") + "</div>";
  }
  return std::string("<div class=\"") + (row.thread < 0 ? "remark" : "check") + "\"" +
         (row.failing ? " id=\"failure\">✗ " : ">") + Escaped(row.effect) + "</div>";
}

}  // namespace

std::string AsPage(const Timeline& timeline, const std::string& title,
                   const std::string& explanation) {
  const std::vector<int> lanes = timeline.Lanes();
  std::string page =
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n<title>" +
      Escaped(title) + "</title>\n<style>" + kStyle + "</style>\n<h1>" + Escaped(title) +
      "</h1>\n<pre>" + Escaped(explanation) + "</pre>\n<table>\n<tr><th>time</th>";
  for (const int lane : lanes) page += "<th>" + Escaped(timeline.threads[lane]) + "</th>";
  page += "</tr>\n";
  std::int64_t time = -1;
  for (const Row& row : timeline.rows) {
    page += row.time == time ? "<tr><td></td>"
                             : "<tr class=\"later\"><td>" + Moment(row.time) + "</td>";
    time = row.time;
    if (row.thread < 0)
      page += "<td colspan=\"" + std::to_string(lanes.size()) + "\">" + Cell(row) + "</td>";
    for (std::size_t i = 0; i < lanes.size() && row.thread >= 0; ++i) {
      page += "<td>" + (lanes[i] == row.thread ? Cell(row) : "") + "</td>";
    }
    page += "</tr>\n";
  }
  return page + "</table>\n</html>\n";
}

}  // namespace kata::cli

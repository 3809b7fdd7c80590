#include "markdown.h"

#include <algorithm>
#include <vector>

#include "support/files.h"
#include "terminal.h"

namespace kata::cli {
namespace {

// The width of the "- " or "1. " that begins a list item, with its indent; otherwise zero.
std::size_t BulletWidth(const std::string& line) {
  const std::size_t begin = std::min(line.find_first_not_of(' '), line.size());
  const std::size_t dot = std::min(line.find_first_not_of("0123456789", begin), line.size());
  return line.compare(dot, 2, dot == begin ? "- " : ". ") == 0 ? dot + 2 : 0;
}

bool IsProse(const std::string& line) {
  const std::string text = Trim(line);
  return !text.empty() && !text.starts_with('#') && !text.starts_with('|') &&
         !text.starts_with("```") && !text.starts_with("<!--");
}

// Wrapped text with `label` in its first line's margin.
std::string Hanging(const std::string& label, std::size_t margin, const std::string& text) {
  return label + Wrap(text, std::string(margin, ' ')).substr(margin);
}

}  // namespace

std::string Readable(const std::string& markdown, const std::string& indent) {
  constexpr std::size_t kRuleMargin = 14;
  const std::vector<std::string> lines = Lines(markdown);
  std::string text;
  bool in_code = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string line = lines[i];
    if (Trim(line).starts_with("```")) in_code = !in_code;
    const std::size_t tier = std::min(line.find(" | required | "), line.find(" | senior | "));
    if (in_code) {
      text += Indent(line + "\n", indent);
    } else if (IsProse(line)) {
      const std::size_t margin = std::max(BulletWidth(line), line.find_first_not_of(' '));
      while (i + 1 < lines.size() && IsProse(lines[i + 1]) && BulletWidth(lines[i + 1]) == 0) {
        line += " " + lines[++i];
      }
      text += Hanging(indent + line.substr(0, margin), indent.size() + margin, line.substr(margin));
    } else if (line.starts_with("| ") && tier != std::string::npos) {
      const std::size_t wording = line.find('|', tier + 2) + 1;
      const std::string label =
          Pad(line.substr(2, tier - 2), 4) + Trim(line.substr(tier + 2, wording - tier - 3));
      text += Hanging(indent + Paint(Ink::kBold, Pad(label, kRuleMargin)),
                      indent.size() + kRuleMargin, line.substr(wording, line.rfind('|') - wording));
    } else if (!Contains(line, "| tier |") && !line.starts_with("<!--") &&
               !(line.starts_with("|-") && !text.ends_with("|\n"))) {
      text += Indent((line.starts_with('#') ? Paint(Ink::kBold, line) : line) + "\n", indent);
    }
  }
  return text;
}

}  // namespace kata::cli

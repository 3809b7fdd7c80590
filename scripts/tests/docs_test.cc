// Holds the Markdown files to what they quote and link to. docs/development.md has the markers.

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "user.h"

namespace kata::cli {
namespace {

namespace fs = std::filesystem;

struct Page {
  fs::path path;
  Words lines = Lines(ReadFile(path).value_or(""));
};

// The fenced block after `<!-- KIND: PATH -->`.
struct Block {
  fs::path source;
  Words options;  // What follows the path.
  std::size_t begin;
  std::size_t end;
};

std::vector<Page> Pages() {
  std::vector<Page> pages = {{RootFolder() + "/README.md"}};
  for (const char* folder : {"/docs", "/katas", "/solutions"}) {
    for (const auto& entry : fs::recursive_directory_iterator(RootFolder() + folder)) {
      if (entry.path().extension() == ".md") pages.push_back({entry.path()});
    }
  }
  return pages;
}

// The last first, so that a block may be rewritten without moving those still to come.
std::vector<Block> Blocks(const Page& page, const std::string& kind) {
  const std::string open = "<!-- " + kind + ": ";
  std::vector<Block> blocks;
  for (std::size_t i = page.lines.size(); i-- > 0;) {
    const std::string& line = page.lines[i];
    if (!line.starts_with(open)) continue;
    std::istringstream words(line.substr(open.size(), line.find(" -->") - open.size()));
    std::string name;
    words >> name;
    std::size_t end = i + 2;
    while (page.lines.at(end) != "```") ++end;
    blocks.push_back({(page.path.parent_path() / name).lexically_normal(),
                      {std::istream_iterator<std::string>(words), {}},
                      i + 2,
                      end});
  }
  return blocks;
}

std::string Joined(const Words& lines, std::size_t begin, std::size_t end) {
  std::string text;
  for (std::size_t i = begin; i < end; ++i) text += lines[i] + "\n";
  return text;
}

// The lines outside fenced blocks.
Words Prose(const Page& page) {
  Words prose;
  bool fenced = false;
  for (const std::string& line : page.lines) {
    if (Trim(line).starts_with("```")) fenced = !fenced;
    if (!fenced) prose.push_back(line);
  }
  return prose;
}

bool HasAnchor(const Page& page, const std::string& anchor) {
  const Words prose = Prose(page);
  return std::any_of(prose.begin(), prose.end(), [&](const std::string& line) {
    if (!line.starts_with('#')) return false;
    std::string slug;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (std::isalnum(c) != 0 || c == '_') slug += static_cast<char>(std::tolower(c));
      if (c == ' ' || c == '-') slug += '-';
    }
    return slug == anchor;
  });
}

TEST(Docs, RelativeLinksLeadSomewhere) {
  int links = 0;
  for (const Page& page : Pages()) {
    for (const std::string& line : Prose(page)) {
      for (std::size_t at = 0; (at = line.find("](", at)) != std::string::npos; at += 2) {
        const std::string link = line.substr(at + 2, line.find(')', at) - at - 2);
        const bool in_code = std::count(line.c_str(), line.c_str() + at, '`') % 2 == 1;
        if (in_code || Contains(link, "://")) continue;
        ++links;
        const std::size_t hash = link.find('#');
        const fs::path file =
            hash == 0 ? page.path : page.path.parent_path() / link.substr(0, hash);
        EXPECT_TRUE(fs::exists(file) &&
                    (hash == std::string::npos || HasAnchor({file}, link.substr(hash + 1))))
            << page.path << " links to " << link;
      }
    }
  }
  EXPECT_GT(links, 0);
}

TEST(Docs, QuotedCodeIsInItsSource) {
  int quotes = 0;
  for (const Page& page : Pages()) {
    for (const Block& block : Blocks(page, "quote")) {
      ++quotes;
      std::string source = "\n";
      for (const std::string& line : Page{block.source}.lines) source += Trim(line) + "\n";
      Words pieces = {"\n"};
      for (std::size_t i = block.begin; i < block.end; ++i) {
        const std::string line = Trim(page.lines[i]);
        if (line == "// ...") {
          pieces.emplace_back("\n");
        } else {
          pieces.back() += line + "\n";
        }
      }
      std::size_t at = 0;
      for (const std::string& piece : pieces) {
        at = source.find(piece, at);
        EXPECT_NE(at, std::string::npos) << page.path << " quotes, from " << block.source << piece;
      }
    }
  }
  EXPECT_GT(quotes, 0);
}

// Schedules depend on the standard library, so these hold for the toolchain of CI's first run.
class Traces : public User {
 protected:
  void Check(const std::string& kind, const std::string& verb, const std::string& first_line) {
    environment_.emplace_back("COLUMNS=100");
    int traces = 0;
    for (Page page : Pages()) {
      for (const Block& block : Blocks(page, kind)) {
        ++traces;
        const std::string kata = block.source.parent_path().parent_path().filename();
        Words call = {verb, kata, block.source};
        call.insert(call.end(), block.options.begin(), block.options.end());
        const std::string output = Kata(call).output;
        const std::size_t begin = output.find("\n" + first_line);
        ASSERT_NE(begin, std::string::npos) << output;
        const std::string printed = Trim(output.substr(begin, output.find("\nNext: ") - begin));
        if (std::getenv("KATA_UPDATE_DOCS") != nullptr) {
          WriteFile(page.path, Joined(page.lines, 0, block.begin) + printed + "\n" +
                                   Joined(page.lines, block.end, page.lines.size()));
          page = {page.path};
        } else {
          EXPECT_EQ(Joined(page.lines, block.begin, block.end), printed + "\n")
              << page.path << " is out of date; run this test with KATA_UPDATE_DOCS=1";
        }
      }
    }
    EXPECT_GT(traces, 0);
  }
};

TEST_F(Traces, AreWhatTheCommandPrints) {
  Check("trace", "replay", "time ");
  Check("report", "grade", "Rule ");
}

}  // namespace
}  // namespace kata::cli

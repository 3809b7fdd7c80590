#include "wrong.h"

#include <cctype>
#include <filesystem>
#include <map>

#include "context.h"
#include "scratch.h"
#include "support/files.h"
#include "support/process.h"

namespace kata::cli {
namespace {

bool InWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// The length of the quoted literal that begins there, or else 1.
std::size_t LiteralOrCharacter(const std::string& line, std::size_t at) {
  const char quote = line[at];
  const bool separates_digits = quote == '\'' && at > 0 && InWord(line[at - 1]);
  if ((quote != '"' && quote != '\'') || separates_digits) return 1;
  std::size_t end = at + 1;
  while (end < line.size() && line[end] != quote) end += line[end] == '\\' ? 2 : 1;
  return end + 1 - at;
}

}  // namespace

WrongSolution ReadWrongSolution(const std::string& path) {
  std::map<std::string, std::string> fields;
  std::string last;
  for (const std::string& line : Lines(ReadFile(path).value_or(""))) {
    if (line.empty()) break;
    if (line.starts_with(' ')) {
      fields[last] += " " + Trim(line);
    } else {
      last = line.substr(0, line.find(':'));
      fields[last] = Trim(line.substr(line.find(':') + 1));
    }
  }
  for (const char* field : {"Rule", "Base", "Needs", "Why"}) {
    if (fields[field].empty()) {
      throw Refusal(path + " has no '" + field +
                    ":' line, so it is not a wrong solution; grade a C++ header");
    }
  }
  return {path,
          std::filesystem::path(path).stem(),
          fields["Rule"],
          fields["Base"],
          fields["Needs"],
          fields["Why"]};
}

std::string WrongSolution::Id() const { return Digest(name); }

std::string WrongSolution::Code() const {
  const Scratch scratch;
  const Finished patch = RunCommand(
      {{"patch", "--force", "--fuzz=0", "--reject-file=-", "--output=" + scratch.Path("code"),
        "--input=" + path, RootFolder() + "/" + base}});
  if (patch.status != 0) throw Refusal(path + " does not apply to " + base + ":\n" + patch.output);
  return ReadFile(scratch.Path("code")).value_or("");
}

std::vector<WrongSolution> WrongSolutions(const Kata& kata) {
  std::vector<WrongSolution> all;
  for (const std::string& path :
       FilesIn(RootFolder() + "/graders/" + kata.name + "/wrong", ".patch")) {
    all.push_back(ReadWrongSolution(path));
  }
  return all;
}

std::vector<WrongSolution> BugsToHunt(const Kata& kata) {
  const std::string statement = ReadFile(kata.Statement()).value_or("");
  std::vector<WrongSolution> bugs = WrongSolutions(kata);
  std::erase_if(bugs, [&](const WrongSolution& bug) {
    return !Contains(statement, "| " + bug.rule + " | required |");
  });
  return bugs;
}

std::string WithoutComments(const std::string& code) {
  std::string bare;
  bool in_block = false;
  for (const std::string& whole : Lines(code)) {
    std::string line;
    for (std::size_t at = 0; at < whole.size();) {
      if (in_block) {
        const std::size_t end = whole.find("*/", at);
        in_block = end == std::string::npos;
        at = in_block ? whole.size() : end + 2;
        if (!line.empty() && InWord(line.back()) && InWord(whole[at])) line += ' ';
      } else if (whole.compare(at, 2, "/*") == 0) {
        in_block = true;
        at += 2;
      } else if (whole.compare(at, 2, "//") == 0) {
        break;
      } else {
        const std::size_t length = LiteralOrCharacter(whole, at);
        line += whole.substr(at, length);
        at += length;
      }
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (line.empty() && (!whole.empty() || bare.empty() || bare.ends_with("\n\n"))) continue;
    bare += line + "\n";
  }
  return bare;
}

std::string Disguised(const Kata& kata, const std::string& code) {
  std::string bare = WithoutComments(code);
  const std::vector<std::string> lines = Lines(bare);
  if (lines.size() < 2 || !lines[0].starts_with("#ifndef ")) return bare;
  if (lines[1] != "#define " + lines[0].substr(8)) return bare;
  std::string guard = "KATA_" + kata.name + "_H_\n";
  for (char& c : guard) c = static_cast<char>(std::toupper(c));
  return "#ifndef " + guard + "#define " + guard + bare.substr(2 * (lines[0].size() + 1));
}

}  // namespace kata::cli

#include "catalog.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <filesystem>

#include "context.h"
#include "support/files.h"

namespace kata::cli {
namespace {

std::string Folded(const std::string& name) {
  std::string folded;
  for (const unsigned char c : name) {
    if (c != '-' && c != '_' && c != ' ') folded += static_cast<char>(std::tolower(c));
  }
  return folded;
}

}  // namespace

std::string Kata::Statement() const { return RootFolder() + "/katas/" + name + "/README.md"; }
std::string Kata::Skeleton() const { return RootFolder() + "/katas/" + name + "/" + name + ".h"; }
std::string Kata::Reference() const {
  return RootFolder() + "/solutions/" + name + "/" + name + ".h";
}
std::string Kata::Walkthrough() const { return RootFolder() + "/solutions/" + name + "/README.md"; }
std::string Kata::Attempt() const { return WorkFolder() + "/" + name + ".h"; }

std::string Kata::ClassName() const {
  std::string camel;
  char before = '_';
  for (const char c : name) {
    if (c != '_') camel += before == '_' ? static_cast<char>(std::toupper(c)) : c;
    before = c;
  }
  return camel;
}

std::vector<std::string> Kata::Hints() const {
  std::vector<std::string> hints;
  bool inside = false;
  for (const std::string& line :
       Lines(ReadFile(RootFolder() + "/katas/" + name + "/hints.md").value_or(""))) {
    if (Contains(line, "</summary>")) {
      hints.emplace_back();
      inside = true;
    } else if (Contains(line, "</details>")) {
      if (inside) hints.back() = Trim(hints.back());
      inside = false;
    } else if (inside) {
      hints.back() += line + "\n";
    }
  }
  return hints;
}

std::string Kata::FollowUps() const {
  std::string questions;
  bool inside = false;
  for (const std::string& line : Lines(ReadFile(Statement()).value_or(""))) {
    if (line.starts_with("## ")) {
      inside = line == "## Follow-up questions";
    } else if (inside) {
      questions += line + "\n";
    }
  }
  return Trim(questions);
}

std::vector<std::string> FilesIn(const std::string& folder, const std::string& suffix) {
  std::vector<std::string> files;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    if (entry.path().string().ends_with(suffix)) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<Kata> AllKatas() {
  std::vector<Kata> katas;
  for (const std::string& folder : FilesIn(RootFolder() + "/katas", "")) {
    Kata kata = {.name = folder.substr(folder.rfind('/') + 1)};
    const std::vector<std::string> lines = Lines(ReadFile(kata.Statement()).value_or(""));
    if (lines.empty()) continue;
    char difficulty[16] = "";
    if (lines.size() < 5 ||
        std::sscanf(lines[4].c_str(), "Difficulty: %15[a-z]. Interview time: %d", difficulty,
                    &kata.minutes) != 2) {
      throw Refusal("line 5 of " + kata.Statement() +
                    " should read like 'Difficulty: easy. Interview time: 25 minutes.'");
    }
    kata.summary = lines[2];
    kata.difficulty = difficulty;
    const auto shorter = [&](const Kata& other) { return other.minutes <= kata.minutes; };
    katas.insert(std::find_if_not(katas.begin(), katas.end(), shorter), kata);
  }
  return katas;
}

Kata FindKata(const std::string& name) {
  std::string names;
  for (const Kata& kata : AllKatas()) {
    if (Folded(kata.name) == Folded(name)) return kata;
    names += (names.empty() ? "" : ", ") + kata.name;
  }
  std::string cause = name.empty() ? "name a kata" : "there is no kata '" + name + "'";
  if (name.find_first_of("./") != std::string::npos) cause += "; name the kata before the file";
  throw Refusal(cause + ". The katas are: " + names);
}

}  // namespace kata::cli

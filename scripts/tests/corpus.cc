#include "corpus.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "context.h"
#include "support/files.h"

namespace kata::cli {
namespace {

Solution ReadSolution(const Kata& kata, const std::string& path) {
  const std::string marker = "// Breaks:";
  Solution solution = {kata, path, std::filesystem::path(path).stem()};
  for (const std::string& line : Lines(ReadFile(path).value_or(""))) {
    if (!line.starts_with(marker)) continue;
    std::istringstream words(line.substr(marker.size()));
    solution.breaks.insert(std::istream_iterator<std::string>(words), {});
  }
  return solution;
}

}  // namespace

std::vector<Solution> WholeSolutions(const Kata& kata) {
  std::vector<Solution> solutions = {ReadSolution(kata, kata.Reference())};
  for (const std::string& folder :
       {"/solutions/" + kata.name + "/alternatives", "/graders/" + kata.name + "/right"}) {
    for (const std::string& path : FilesIn(RootFolder() + folder, ".h")) {
      solutions.push_back(ReadSolution(kata, path));
    }
  }
  return solutions;
}

std::vector<Solution> LibrarySolutions(const Kata& kata) {
  std::vector<Solution> solutions;
  for (const std::string& path :
       FilesIn(RootFolder() + "/graders/" + kata.name + "/libraries", ".h")) {
    solutions.push_back(ReadSolution(kata, path));
  }
  return solutions;
}

std::vector<Solution> RightSolutions(const Kata& kata) {
  const Rules senior = RulesOf(kata, "senior");
  std::vector<Solution> solutions = WholeSolutions(kata);
  std::erase_if(solutions, [&](const Solution& solution) {
    return !std::includes(senior.begin(), senior.end(), solution.breaks.begin(),
                          solution.breaks.end());
  });
  return solutions;
}

Rules RulesOf(const Kata& kata, const std::string& tier) {
  Rules rules;
  for (const std::string& line : Lines(ReadFile(kata.Statement()).value_or(""))) {
    const std::size_t end = line.find(" | " + tier + " | ");
    if (line.starts_with("| ") && end != std::string::npos) rules.insert(line.substr(2, end - 2));
  }
  return rules;
}

Rules FailedRules(const Json::Value& grade) {
  Rules rules;
  for (const Json::Value& check : grade["checks"]) {
    if (check["result"] == "fail") rules.insert(check["rule"].asString());
  }
  return rules;
}

}  // namespace kata::cli

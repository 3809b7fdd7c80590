// The solutions that the graders are proved on, for the tests and the benchmark.

#ifndef SCRIPTS_TESTS_CORPUS_H_
#define SCRIPTS_TESTS_CORPUS_H_

#include <json/value.h>

#include <set>
#include <string>
#include <vector>

#include "catalog.h"

namespace kata::cli {

using Rules = std::set<std::string>;

struct Solution {
  Kata kata;
  std::string path;
  std::string name;
  Rules breaks;  // From its `// Breaks: C5 W13` line.
};

// The reference, then its alternatives and the rest of the grader's own.
std::vector<Solution> WholeSolutions(const Kata& kata);

// Other people's libraries, behind thin adapters.
std::vector<Solution> LibrarySolutions(const Kata& kata);

// Those that keep every required rule.
std::vector<Solution> RightSolutions(const Kata& kata);

// From the kata's statement. `tier` is "required" or "senior".
Rules RulesOf(const Kata& kata, const std::string& tier);

Rules FailedRules(const Json::Value& grade);

}  // namespace kata::cli

#endif  // SCRIPTS_TESTS_CORPUS_H_

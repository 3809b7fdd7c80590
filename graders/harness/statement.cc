#include "harness/statement.h"

#include <algorithm>
#include <stdexcept>

#include "support/files.h"

namespace kata::grader {

const char* NameOf(Tier tier) { return tier == Tier::kRequired ? "required" : "senior"; }

std::vector<Rule> ReadRules(const std::string& statement, const std::vector<Check>& checks) {
  std::vector<Rule> rules;
  for (const std::string& line : Lines(ReadFile(statement).value_or(""))) {
    for (const Tier tier : {Tier::kRequired, Tier::kSenior}) {
      const std::string cell = std::string("| ") + NameOf(tier) + " |";
      const std::size_t at = line.find(cell);
      if (!line.starts_with("| ") || at == std::string::npos || at == 0) continue;
      const std::size_t text = at + cell.size();
      rules.push_back(
          {Trim(line.substr(1, at - 1)), tier, Trim(line.substr(text, line.rfind('|') - text))});
    }
  }
  const auto match = [](const Rule& rule, const Check& check) {
    return rule.id == check.rule && rule.tier == check.tier;
  };
  for (const Check& check : checks) {
    if (std::none_of(rules.begin(), rules.end(),
                     [&](const Rule& rule) { return match(rule, check); })) {
      throw std::runtime_error(statement + " has no " + NameOf(check.tier) + " rule " + check.rule +
                               ", which the check " + check.name + " declares; mend one of them");
    }
  }
  for (const Rule& rule : rules) {
    if (std::none_of(checks.begin(), checks.end(),
                     [&](const Check& check) { return match(rule, check); })) {
      throw std::runtime_error("rule " + rule.id + " of " + statement + " has no check; add one");
    }
  }
  return rules;
}

}  // namespace kata::grader

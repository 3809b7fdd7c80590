// A kata's rules. Their wording has one source: the table in the kata's statement.

#ifndef GRADERS_HARNESS_STATEMENT_H_
#define GRADERS_HARNESS_STATEMENT_H_

#include <string>
#include <vector>

#include "harness/registry.h"

namespace kata::grader {

struct Rule {
  std::string id;
  Tier tier;
  std::string text;
};

// Reads the rows `| W5 | required | wording |`. Throws unless every rule has a check, and every
// check has a rule of its own tier.
std::vector<Rule> ReadRules(const std::string& statement, const std::vector<Check>& checks);

const char* NameOf(Tier tier);

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_STATEMENT_H_

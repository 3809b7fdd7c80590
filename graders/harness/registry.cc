#include "harness/registry.h"

namespace kata::grader {
namespace {

std::vector<Check>& MutableChecks() {
  static std::vector<Check> checks;
  return checks;
}

}  // namespace

bool Register(const Check& check) {
  MutableChecks().push_back(check);
  return true;
}

const std::vector<Check>& Checks() { return MutableChecks(); }

}  // namespace kata::grader

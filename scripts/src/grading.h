// One grade, from a file to the object that --json prints. docs/command.md describes its fields.

#ifndef SCRIPTS_SRC_GRADING_H_
#define SCRIPTS_SRC_GRADING_H_

#include <json/value.h>

#include <cstdint>

#include "target.h"

namespace kata::cli {

struct GradeOptions {
  bool senior = false;
  bool real = false;
  bool thorough = false;
  bool full = false;
  std::uint64_t seed = 1;
};

inline constexpr std::uint64_t kMaxSeed = 1'000'000'000'000'000;

Json::Value Grade(const Target& target, const GradeOptions& options);

// The failure to explain: the first that counts, or else the first senior one; null if there is
// none. Where several checks come upon the same kind of fault, it is the one with the shortest
// schedule.
Json::Value FirstFailure(const Json::Value& grade);

// A rule that was skipped is not known to be kept.
bool KeepsSeniorRules(const Json::Value& grade);

// The rule that a failure is best explained by: a race, crash or deadlock breaks C1, whichever
// check comes upon it.
std::string BrokenRule(const Json::Value& check);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_GRADING_H_

// From what is left of a check's process to a verdict and an explanation.

#ifndef GRADERS_HARNESS_OUTCOME_H_
#define GRADERS_HARNESS_OUTCOME_H_

#include <cstdint>
#include <string>
#include <vector>

#include "harness/supervisor.h"

namespace kata::grader {

enum class Result { kPass, kFail, kSkipped };

struct Outcome {
  const Check* check = nullptr;
  Result result = Result::kPass;
  bool cut_short = false;  // It is skipped because the solution is too slow for it.
  int schedules = 0;       // Up to and including the one that failed.
  sim::Nanos cpu = 0;      // If it passed.
  std::uint64_t seed = 0;
  std::int64_t steps = 0;  // The length of that schedule.
  std::string kind;
  std::string
      message;  // A headline, then the places in the candidate's files. The same on every run.
  std::string details;  // The assertion, or the sanitizer's whole report.
  std::string output;   // What the solution printed in that schedule.
};

// `full` asks for a sanitizer's whole report in `details`, which takes time.
std::vector<Outcome> Judge(const std::vector<Remains>& remains, bool full);

// Equal for two runs that fail in the same way, and empty for one that passes. Quick.
std::string Fingerprint(const Remains& remains);

std::string ThreadName(const sim::Record& record, int id);

// The file that holds the solution's code.
std::string ModuleOf(const Job& job);

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_OUTCOME_H_

// The list of a grader's checks.

#ifndef GRADERS_HARNESS_REGISTRY_H_
#define GRADERS_HARNESS_REGISTRY_H_

#include <vector>

namespace kata::grader {

enum class Tier { kRequired, kSenior };

// How a check is run.
struct Search {
  int schedules = 1;  // In a default grade.

  // Threads run until they block, and no wake-up is spurious. For long scenarios whose subject is
  // size, where a thread switch at every step would cost much and find nothing.
  bool calm = false;

  // It can take a large part of a grade's time, so it is started first.
  bool large = false;

  // A loop gets its full two million steps before time moves, also in schedules that pass. For the
  // one check of a call that must never give up: it costs a spinning solution a second.
  bool patient = false;

  // Skipped with --real: it needs the exact clock, a long time or the simulator's counts.
  bool simulated_only = false;

  // What std::thread::hardware_concurrency() returns under simulation.
  int cores = 3;
};

struct Check {
  const char* rule;
  Tier tier;
  const char* name;
  Search search;
  void (*body)();
  const char* file;
  int line;
};

bool Register(const Check& check);

// In the order of their registration.
const std::vector<Check>& Checks();

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_REGISTRY_H_

// Grades a lambda as if it were a check and its solution in one. Each grade runs in a process of
// its own, where the first failed EXPECT in the lambda ends it as an "assertion".

#ifndef GRADERS_TESTS_GRADING_H_
#define GRADERS_TESTS_GRADING_H_

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "harness/outcome.h"
#include "harness/scenario.h"
#include "sim/sim.h"
#include "support/files.h"

namespace kata::grader {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

using Body = void (*)();

struct Trial {
  int schedules = 30;
  std::uint64_t first_seed = 1;
  bool real = false;
  bool explained = false;  // With a sanitizer's whole report, which is slow.

  // The caller's place, for a failure's message.
  const char* file = __builtin_FILE();
  int line = __builtin_LINE();
};

inline Outcome Grade(Body body, const Trial& trial = {}) {
  const Check check = {.search = {.schedules = trial.schedules}, .body = body};
  const Job job = {.check = &check,
                   .first_seed = trial.first_seed,
                   .schedules = trial.real ? 1 : trial.schedules,
                   .real = trial.real};
  const std::vector<Remains> runs = RunJobs({job});
  Outcome outcome = Judge(runs, trial.explained).front();
  if (outcome.result == Result::kPass && runs.front().slot->isolated) {
    ADD_FAILURE_AT(trial.file, trial.line) << "it passes only with a process for each schedule";
  }
  outcome.check = nullptr;
  return outcome;
}

// On the simulator alone, unless `trial.real`.
inline void ExpectPass(Body body, Trial trial = {}) {
  trial.explained = true;
  const Outcome outcome = Grade(body, trial);
  if (outcome.result != Result::kFail) return;  // A busy machine may have it skipped.
  ADD_FAILURE_AT(trial.file, trial.line)
      << "right code did not pass " << (trial.real ? "on real threads" : "under simulation")
      << ", on seed " << outcome.seed << "\n"
      << outcome.kind << ": " << outcome.message << "\n"
      << outcome.details;
}

// On the simulator, and once on real threads. The body must hold however long a thread is delayed.
inline void ExpectPassBothWays(Body body, Trial trial = {}) {
  ExpectPass(body, trial);
  trial.real = true;
  ExpectPass(body, trial);
}

// Returns the message, which must contain `part`.
inline std::string ExpectCaught(const std::string& kind, const std::string& part, Body body,
                                const Trial& trial = {.schedules = 200}) {
  const Outcome outcome = Grade(body, trial);
  if (outcome.result != Result::kFail || outcome.kind != kind || !Contains(outcome.message, part)) {
    ADD_FAILURE_AT(trial.file, trial.line)
        << "expected " << kind << ": ..." << part << "...\nbut got "
        << (outcome.result == Result::kPass ? "a pass" : outcome.kind + ": " + outcome.message);
  }
  return outcome.message;
}

// Skips the test in a build without ThreadSanitizer.
extern "C" __attribute__((weak)) void __tsan_init();  // NOLINT(bugprone-reserved-identifier)
#define KATA_NEEDS_RACE_DETECTOR() \
  if (&::kata::grader::__tsan_init == nullptr) GTEST_SKIP() << "only ThreadSanitizer sees races"

// Runs `work(0)` to `work(count - 1)`, each on a new thread, and joins them.
template <typename Work>
void OnThreads(int count, const Work& work) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back([&work, i] { work(i); });
}

}  // namespace kata::grader

#endif  // GRADERS_TESTS_GRADING_H_

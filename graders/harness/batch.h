// Jobs that run one after another in one process, for as long as they pass. A new process pays some
// ten milliseconds for its first threads under ThreadSanitizer, which is more than most checks
// take.
//
// What earlier schedules left in a process must not decide a verdict. So a failure counts only once
// it has happened in the first schedule of a new process, which is also how a replay runs it.

#ifndef GRADERS_HARNESS_BATCH_H_
#define GRADERS_HARNESS_BATCH_H_

#include <memory>
#include <vector>

#include "harness/supervisor.h"

namespace kata::grader {

struct Batch {
  struct Shared {
    int core;           // Zero until the batch may start; then the core to use, plus one.
    int current;        // Within `jobs`.
    int worker;         // The process that runs it.
    bool patient;       // Which wait loops it uses.
    bool passed_limit;  // A required check has, so the verdict is known.
    bool done;          // Every job has its result.
  };

  std::vector<Remains*> jobs;
  std::vector<int> outputs;  // A file for each.
  std::shared_ptr<Shared> shared = Share<Shared>();
  std::shared_ptr<sim::WaitLoops> quick_loops = Share<sim::WaitLoops>();
  std::shared_ptr<sim::WaitLoops> patient_loops;
};

// The life of the process that leads a batch: it waits for a core, and then starts one worker
// process after another. It leaves the batch unfinished if the simulator cannot go on.
[[noreturn]] void LeadBatch(const Batch& batch, int parent, int input);

// Past the sanitizers' exit handlers, which would complain of the threads that are left.
[[noreturn]] void ExitQuietly();

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_BATCH_H_

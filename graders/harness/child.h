// The process in which one check runs its schedules.

#ifndef GRADERS_HARNESS_CHILD_H_
#define GRADERS_HARNESS_CHILD_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "harness/registry.h"
#include "sim/record.h"

namespace kata::grader {

// Schedules of one check, with the seeds first_seed, first_seed + 1, and so on.
struct Job {
  const Check* check = nullptr;
  const char* module = nullptr;  // The compiled solution. Null if it is part of this program.
  std::uint64_t first_seed = 1;
  int schedules = 1;
  bool real = false;
  bool traced = false;
  bool scripted = false;
  std::vector<sim::Departure> script;

  // If set, it is judged patiently from the start, and shares what is found with other such jobs.
  std::shared_ptr<sim::WaitLoops> loops;
};

// Why the watchdog stopped a job.
struct Limit {
  enum Kind : int {
    kNone,
    kExceeded,
    kHang,        // A wait without end, on real threads.
    kKernelWait,  // Under simulation.
    kTooSlow,     // Its schedules pass, but there is no time for them all.
  };
  Kind kind;
  sim::Text<128> reason;
};

// What the child tells its parent, in shared memory.
struct Slot {
  std::uint64_t seed;
  int finished;           // Schedules.
  bool first_in_process;  // The schedule under way is.
  bool isolated;          // Each schedule is to have a process of its own.
  bool paused;            // The process ended for that reason.
  bool passed;  // The only evidence of a pass: an exit status could come from the solution.
  int status;   // As from waitpid, if the process ended in this job.
  Limit limit;
  bool unloadable;
  bool show_threads;
  sim::Nanos slack;
  sim::Nanos cpu;            // Of a job that passed.
  sim::Text<512> assertion;  // Where the failed one is, and how GoogleTest puts it.
  sim::Record record;
};

// Runs the schedules that are not finished, and returns if they all pass. A failure or a pause
// calls `end`, which must not return.
void RunJob(const Job& job, Slot& slot, sim::WaitLoops& loops, void (*end)());

// An exception from `body` reaches std::terminate with its stack whole, which noexcept does not
// promise.
void CallUncaught(void (*body)());

Slot& CurrentSlot();

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_CHILD_H_

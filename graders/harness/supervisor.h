// Runs jobs in other processes, one per core at a time, so that a hang or a crash costs one check.

#ifndef GRADERS_HARNESS_SUPERVISOR_H_
#define GRADERS_HARNESS_SUPERVISOR_H_

#include <memory>
#include <string>
#include <vector>

#include "harness/child.h"

namespace kata::grader {

// What is left of a job's process.
struct Remains {
  Job job;
  std::shared_ptr<Slot> slot;
  std::string limit;     // Why it was stopped, if it was.
  bool hung = false;     // That limit was a wait without end, on real threads.
  std::string output;    // The end of what its last schedule printed.
  sim::Nanos delay = 0;  // On real threads, how far the machine may have held it up.
};

std::vector<Remains> RunJobs(const std::vector<Job>& jobs);

// Under a debugger: runs the job in this process, and stops in the debugger at a failure.
bool BeingDebugged();
void RunJobHere(const Job& job);

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_SUPERVISOR_H_

// Runs jobs in other processes, one per core at a time, so that a hang or a crash costs one check.

#ifndef GRADERS_HARNESS_SUPERVISOR_H_
#define GRADERS_HARNESS_SUPERVISOR_H_

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/child.h"

namespace kata::grader {

// What is left of a job's process.
struct Remains {
  Job job;
  std::shared_ptr<Slot> slot;
  std::string output;    // The end of what its last schedule printed.
  sim::Nanos delay = 0;  // On real threads, how far the machine may have held it up.
};

// The solution does what only real threads can. what() reads like "uses timerfd_create".
class NeedsRealThreads : public std::runtime_error {
  using runtime_error::runtime_error;
};

// Throws that, or a std::runtime_error with the remedy if the system refuses a process or a thread.
std::vector<Remains> RunJobs(const std::vector<Job>& jobs);

// Zeroed memory that later children share.
std::shared_ptr<void> ShareBytes(std::size_t size);
template <typename T>
std::shared_ptr<T> Share() {
  return std::static_pointer_cast<T>(ShareBytes(sizeof(T)));
}

// For Job::loops.
std::shared_ptr<sim::WaitLoops> PatientLoops();

// Under a debugger: runs the job in this process, and stops in the debugger at a failure.
bool BeingDebugged();
void RunJobHere(const Job& job);

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_SUPERVISOR_H_

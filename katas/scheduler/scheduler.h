// The job scheduler kata. `scripts/kata show scheduler` prints the task and its rules.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  // At most `threads` jobs are in `processor` at once.
  Scheduler([[maybe_unused]] Processor& processor, [[maybe_unused]] int threads) {}

  // Accepts a job without waiting for it, and returns its id.
  JobId Enqueue([[maybe_unused]] std::string payload) { return "TODO"; }

  // Says how far the job has got, without waiting for it.
  absl::StatusOr<JobStatus> Status([[maybe_unused]] const JobId& id) const {
    return absl::UnimplementedError("TODO");
  }

  // Returns when every accepted job has finished.
  void Close() {}
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

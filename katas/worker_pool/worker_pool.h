// A fixed pool with a hard and a graceful stop. `scripts/kata show worker_pool` prints the rules.

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <chrono>

#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool([[maybe_unused]] int workers) {}

  // Queues the task and returns without waiting for it.
  absl::Status Submit([[maybe_unused]] Task task) { return absl::UnimplementedError("Submit"); }

  // Queues the task and returns its status when it has run.
  absl::Status SubmitWait([[maybe_unused]] Task task) {
    return absl::UnimplementedError("SubmitWait");
  }

  // Drops the queued tasks and waits for the running ones.
  absl::Status Stop() { return absl::UnimplementedError("Stop"); }

  // Waits until every accepted task has run.
  absl::Status StopWait() { return absl::UnimplementedError("StopWait"); }

  // Senior, and may be left out: StopWait that gives up at the timeout.
  absl::Status StopWaitFor([[maybe_unused]] std::chrono::nanoseconds timeout) {
    return absl::UnimplementedError("StopWaitFor");
  }
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

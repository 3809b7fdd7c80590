// The solution as the checks see it.

#ifndef GRADERS_WORKER_POOL_INTERFACE_H_
#define GRADERS_WORKER_POOL_INTERFACE_H_

#include <chrono>
#include <future>

#include "kata/pool_errors.h"

// The usual reply slot takes longer to compile than the rest of a solution, so the grader has it.
extern template class std::promise<absl::Status>;
extern template class std::future<absl::Status>;

namespace kata::grader {

class Pool {
 public:
  using Factory = Pool*(int workers);
  using Task = absl::AnyInvocable<absl::Status()>;

  virtual ~Pool() = default;
  virtual absl::Status Submit(Task task) = 0;
  virtual absl::Status SubmitWait(Task task) = 0;
  virtual absl::Status Stop() = 0;
  virtual absl::Status StopWait() = 0;
  virtual bool HasStopWaitFor() const = 0;
  virtual absl::Status StopWaitFor(std::chrono::nanoseconds timeout) = 0;
};

}  // namespace kata::grader

#endif  // GRADERS_WORKER_POOL_INTERFACE_H_

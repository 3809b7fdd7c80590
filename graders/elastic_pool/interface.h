// The solution as the checks see it.

#ifndef GRADERS_ELASTIC_POOL_INTERFACE_H_
#define GRADERS_ELASTIC_POOL_INTERFACE_H_

#include <chrono>

#include "kata/channel.h"

// The grader holds the one copy, so that an edit to the solution does not compile it again.
extern template class kata::Channel<absl::AnyInvocable<void()>>;

namespace kata::grader {

class Pool {
 public:
  using Task = absl::AnyInvocable<void()>;
  using Factory = Pool*(int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout,
                        Channel<Task>& tasks);

  virtual ~Pool() = default;
  virtual void Start() = 0;
  virtual void Stop() = 0;
  virtual int Peak() const = 0;
  virtual int Active() const = 0;
};

}  // namespace kata::grader

#endif  // GRADERS_ELASTIC_POOL_INTERFACE_H_

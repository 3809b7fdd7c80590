// The solution as the checks see it.

#ifndef GRADERS_SCHEDULER_INTERFACE_H_
#define GRADERS_SCHEDULER_INTERFACE_H_

#include <string>

#include "kata/job.h"

namespace kata::grader {

class JobScheduler {
 public:
  using Factory = JobScheduler*(Processor& processor, int threads);

  virtual ~JobScheduler() = default;
  virtual JobId Enqueue(std::string payload) = 0;
  virtual absl::StatusOr<JobStatus> Status(const JobId& id) const = 0;
  virtual void Close() = 0;
};

}  // namespace kata::grader

#endif  // GRADERS_SCHEDULER_INTERFACE_H_

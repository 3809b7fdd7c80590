// What the scheduler kata is given: the processor that does the work, and a job's status.

#ifndef KATA_JOB_H_
#define KATA_JOB_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace kata {

class Processor {
 public:
  virtual ~Processor() = default;

  // Does one job. May take any time, and may be called from several threads at once.
  virtual absl::StatusOr<std::string> Process(std::string_view payload) = 0;
};

using JobId = std::string;

enum class JobState { kQueued, kRunning, kDone, kFailed };

struct JobStatus {
  JobState state = JobState::kQueued;
  std::string result;  // Set only for kDone.
  absl::Status error;  // Set only for kFailed.
};

}  // namespace kata

#endif  // KATA_JOB_H_

// What the libraries lack of a scheduler: ids, statuses, and the call of the processor.

#ifndef GRADERS_SCHEDULER_LIBRARIES_COMMON_JOB_TABLE_H_
#define GRADERS_SCHEDULER_LIBRARIES_COMMON_JOB_TABLE_H_

#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include "kata/job.h"

namespace kata {

class JobTable {
 public:
  explicit JobTable(Processor& processor) : processor_(processor) {}

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    const auto found = statuses_.find(id);
    if (found == statuses_.end()) return absl::NotFoundError("unknown job");
    return found->second;
  }

 protected:
  JobId NewJob() {
    const std::lock_guard lock(mu_);
    JobId id = std::to_string(statuses_.size());
    statuses_[id] = JobStatus();
    return id;
  }

  void Run(const JobId& id, const std::string& payload) {
    Record(id, {JobState::kRunning, "", absl::OkStatus()});
    Record(id, Outcome(payload));
  }

 private:
  JobStatus Outcome(const std::string& payload) {
    try {
      absl::StatusOr<std::string> result = processor_.Process(payload);
      if (!result.ok()) return {JobState::kFailed, "", result.status()};
      return {JobState::kDone, *std::move(result), absl::OkStatus()};
    } catch (...) {
      return {JobState::kFailed, "", absl::InternalError("Process threw an exception")};
    }
  }

  void Record(const JobId& id, JobStatus status) {
    const std::lock_guard lock(mu_);
    statuses_[id] = std::move(status);
  }

  Processor& processor_;
  mutable std::mutex mu_;  // Guards statuses_ only, so that calls into the library do overlap.
  std::unordered_map<JobId, JobStatus> statuses_;
};

}  // namespace kata

#endif  // GRADERS_SCHEDULER_LIBRARIES_COMMON_JOB_TABLE_H_

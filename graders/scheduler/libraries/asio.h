// Boost.Asio's thread_pool queues, wakes and joins. The adapter adds the table of statuses.
//
// Breaks:

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), pool_(std::max(threads, 1)) {}

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    JobId id = NewJob();
    boost::asio::post(pool_, [this, id, payload = std::move(payload)] { Run(id, payload); });
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    const auto found = statuses_.find(id);
    if (found == statuses_.end()) return absl::NotFoundError("unknown job");
    return found->second;
  }

  void Close() { pool_.join(); }  // Runs the backlog first, and does nothing a second time.

 private:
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
  boost::asio::thread_pool pool_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

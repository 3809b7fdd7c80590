// A job scheduler: a fixed set of workers, a queue of work and a table of statuses.
//
// Invariants:
//  - Only workers call Process, one job at a time, so their number is the limit (S3, S4, S12).
//  - Whenever mu_ is free, every accepted job has a complete status, and it is kQueued exactly if
//    the job is in queue_ (S6, S7).
//  - mu_ is never held across Process or a join, so nobody waits long for it (S1, S5).
//  - A worker leaves only when the scheduler is closed and the queue is empty (S9).

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <cstdint>
#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads) : processor_(processor) {
    for (int i = 0; i < std::max(threads, 1); ++i) workers_.emplace_back([this] { Work(); });
  }

  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Destroying a joinable thread would end the program (C4).
  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) ABSL_LOCKS_EXCLUDED(mu_) {
    // One critical section, or two callers could draw one id (S2), and a late kQueued could
    // overwrite a quick worker's kDone (S6).
    absl::MutexLock lock(&mu_);
    JobId id = std::to_string(next_id_++);
    statuses_[id].state = JobState::kQueued;
    queue_.push_back({id, std::move(payload)});
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const ABSL_LOCKS_EXCLUDED(mu_) {
    absl::MutexLock lock(&mu_);
    const auto found = statuses_.find(id);  // operator[] would invent a queued job (S8).
    if (found == statuses_.end()) return absl::NotFoundError("no job has the id '" + id + "'");
    return found->second;
  }

  void Close() ABSL_LOCKS_EXCLUDED(mu_) {
    {
      absl::MutexLock lock(&mu_);
      closed_ = true;
    }
    // Unlocked: the workers need mu_ to finish (C1), and Status needs it meanwhile (S5).
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();  // Or the destructor would join them a second time (C3).
  }

 private:
  struct Job {
    JobId id;
    std::string payload;
  };

  void Work() ABSL_LOCKS_EXCLUDED(mu_) {
    while (const std::optional<Job> job = Take()) Finish(job->id, Process(job->payload));
  }

  std::optional<Job> Take() ABSL_LOCKS_EXCLUDED(mu_) {
    // absl::Mutex tests the condition at each unlock, so there is no wake-up to forget (S4, C1).
    absl::MutexLock lock(&mu_, absl::Condition(this, &Scheduler::HasJobOrIsClosed));
    if (queue_.empty()) return std::nullopt;  // Leaving on closed_ would drop the backlog (S9).
    Job job = std::move(queue_.front());
    queue_.pop_front();
    statuses_[job.id].state = JobState::kRunning;
    return job;
  }

  absl::StatusOr<std::string> Process(const std::string& payload) ABSL_LOCKS_EXCLUDED(mu_) {
    // An exception that leaves a thread ends the program (S11).
    try {
      return processor_.Process(payload);
    } catch (const std::exception& exception) {
      return absl::InternalError(exception.what());
    } catch (...) {
      return absl::InternalError("Process threw an exception");
    }
  }

  void Finish(const JobId& id, absl::StatusOr<std::string> outcome) ABSL_LOCKS_EXCLUDED(mu_) {
    // State and outcome change together, or a reader could see kDone with no result (S7).
    absl::MutexLock lock(&mu_);
    JobStatus& status = statuses_[id];
    if (outcome.ok()) {
      status.state = JobState::kDone;
      status.result = *std::move(outcome);
    } else {
      status.state = JobState::kFailed;
      status.error = outcome.status();
    }
  }

  bool HasJobOrIsClosed() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !queue_.empty() || closed_;
  }

  Processor& processor_;
  mutable absl::Mutex mu_;
  std::deque<Job> queue_ ABSL_GUARDED_BY(mu_);
  std::unordered_map<JobId, JobStatus> statuses_ ABSL_GUARDED_BY(mu_);
  std::uint64_t next_id_ ABSL_GUARDED_BY(mu_) = 1;
  bool closed_ ABSL_GUARDED_BY(mu_) = false;
  std::vector<std::thread> workers_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

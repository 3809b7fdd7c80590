// A semaphore and no pool: each job has its own thread, which waits for one of `threads` permits.
//
// This is the usual answer in Go, where a waiting goroutine is cheap. It keeps every required rule.
// But the backlog is now a crowd of threads, and a semaphore admits them in no particular order.
//
// Breaks: S10 S12

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <map>
#include <mutex>
#include <semaphore>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), permits_(std::max(threads, 1)) {}

  JobId Enqueue(std::string payload) {
    const std::lock_guard lock(mu_);
    JobId id = std::to_string(statuses_.size() + 1);
    statuses_.emplace(id, JobStatus());
    threads_.emplace_back(&Scheduler::Run, this, id, std::move(payload));
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    if (const auto it = statuses_.find(id); it != statuses_.end()) return it->second;
    return absl::NotFoundError("no such job");
  }

  // Joins each thread. No lock is needed, since every Enqueue has returned.
  void Close() { threads_.clear(); }

 private:
  void Run(const JobId& id, const std::string& payload) {
    permits_.acquire();  // Here and not in Enqueue, which must not wait (S1).
    // Only now: a job that waits for a permit is still queued (S6).
    Publish(id, {JobState::kRunning, "", {}});
    absl::StatusOr<std::string> outcome;
    try {
      outcome = processor_.Process(payload);
    } catch (...) {
      outcome = absl::InternalError("Process threw an exception");
    }
    const JobState state = outcome.ok() ? JobState::kDone : JobState::kFailed;
    Publish(id, {state, outcome.value_or(""), outcome.status()});
    permits_.release();  // On every path, or each failure would lower the limit for good (S7).
  }

  void Publish(const JobId& id, JobStatus status) {
    const std::lock_guard lock(mu_);
    statuses_[id] = std::move(status);
  }

  Processor& processor_;
  std::counting_semaphore<> permits_;

  mutable std::mutex mu_;  // Guards the members below.
  std::map<JobId, JobStatus> statuses_;
  // Last, so that the destructor joins the threads before it destroys what they use (C4).
  std::vector<std::jthread> threads_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

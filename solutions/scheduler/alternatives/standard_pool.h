// The reference's design on standard primitives: fixed workers, a mutex and a condition variable.
//
// What absl::Mutex does unasked has to be written out here. Each change that can end a worker's
// wait is made under mu_ and followed by a notification, and each wait re-tests its condition.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <queue>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), workers_(std::max(threads, 1)) {
    for (std::thread& worker : workers_) worker = std::thread(&Scheduler::Work, this);
  }

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    const std::lock_guard lock(mu_);
    JobId id = "job-" + std::to_string(++accepted_);
    statuses_[id] = JobStatus();
    queue_.emplace(id, std::move(payload));
    // For every job: notifying only when the queue was empty leaves a burst to one worker (S4).
    wake_.notify_one();
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    if (!statuses_.contains(id)) return absl::NotFoundError("unknown job");
    return statuses_.at(id);
  }

  void Close() {
    {
      // Even an atomic flag needs the lock, or it can change between a test and a wait (C1).
      const std::lock_guard lock(mu_);
      closed_ = true;
    }
    wake_.notify_all();  // notify_one would leave the other idle workers asleep for good (C1).
    for (std::thread& worker : workers_) {
      if (worker.joinable()) worker.join();
    }
  }

 private:
  void Work() {
    std::unique_lock lock(mu_);
    while (true) {
      // With a predicate: a wake-up may be spurious, or another worker may have the job (C1).
      wake_.wait(lock, [this] { return !queue_.empty() || closed_; });
      if (queue_.empty()) return;
      const auto [id, payload] = std::move(queue_.front());
      queue_.pop();
      statuses_[id].state = JobState::kRunning;
      lock.unlock();
      JobStatus last = Run(payload);
      lock.lock();
      statuses_[id] = std::move(last);
    }
  }

  JobStatus Run(const std::string& payload) {
    try {
      absl::StatusOr<std::string> outcome = processor_.Process(payload);
      if (!outcome.ok()) return {JobState::kFailed, "", outcome.status()};
      return {JobState::kDone, *std::move(outcome), absl::OkStatus()};
    } catch (...) {
      return {JobState::kFailed, "", absl::InternalError("Process threw an exception")};
    }
  }

  Processor& processor_;
  std::vector<std::thread> workers_;

  mutable std::mutex mu_;  // Guards the members below.
  std::condition_variable wake_;
  std::queue<std::pair<JobId, std::string>> queue_;
  std::unordered_map<JobId, JobStatus> statuses_;
  std::uint64_t accepted_ = 0;
  bool closed_ = false;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

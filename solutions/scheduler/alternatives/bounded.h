// A scheduler whose memory has a bound: a full queue makes Enqueue wait, and results expire.
//
// The table holds at most kMaxQueued + threads + kMaxResults jobs. The price is two of the kata's
// promises: Enqueue can now wait for processing, and an old id becomes an unknown one.
//
// Breaks: S1 S6

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  static constexpr std::size_t kMaxQueued = 1000;
  static constexpr std::size_t kMaxResults = 1000;
  static constexpr std::chrono::minutes kResultLifetime{10};

  Scheduler(Processor& processor, int threads) : processor_(processor) {
    std::generate_n(std::back_inserter(workers_), std::max(threads, 1), [this] {
      return std::jthread([this](const std::stop_token& stop) { Work(stop); });
    });
  }

  // Waits while the queue is full, which slows the clients to the processor's pace.
  JobId Enqueue(std::string payload) {
    std::unique_lock lock(mu_);
    has_room_.wait(lock, [this] { return queue_.size() < kMaxQueued; });
    // A counter, since the table's size repeats once entries leave it (S2).
    JobId id = std::to_string(++last_id_);
    jobs_[id].payload = std::move(payload);
    queue_.push_back(id);
    has_job_.notify_one();
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    const auto it = jobs_.find(id);
    // The time is tested here too, so that the answer does not depend on when the last sweep was.
    if (it == jobs_.end() || it->second.expiry <= Clock::now()) {
      return absl::NotFoundError("the job is unknown, or its result has expired");
    }
    return it->second.status;
  }

  // Asks each worker to stop, and joins it. A worker drains the queue first.
  void Close() { workers_.clear(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Job {
    std::string payload;
    JobStatus status;
    Clock::time_point expiry = Clock::time_point::max();  // An unfinished job never expires.
  };

  void Work(const std::stop_token& stop) {
    std::unique_lock lock(mu_);
    while (has_job_.wait(lock, stop, [this] { return !queue_.empty(); })) {
      const JobId id = std::move(queue_.front());
      queue_.pop_front();
      has_room_.notify_one();
      Job& job = jobs_.at(id);  // Stays valid: unordered_map never moves an element.
      job.status.state = JobState::kRunning;
      lock.unlock();
      const absl::StatusOr<std::string> outcome = Process(std::exchange(job.payload, {}));
      lock.lock();
      job.status = {outcome.ok() ? JobState::kDone : JobState::kFailed, outcome.value_or(""),
                    outcome.status()};
      job.expiry = Clock::now() + kResultLifetime;
      finished_.push_back(id);
      DropOldResults();
    }
  }

  absl::StatusOr<std::string> Process(const std::string& payload) try {
    return processor_.Process(payload);
  } catch (...) {
    return absl::InternalError("Process threw an exception");
  }

  // Runs whenever a result is added, so no thread has to wake for it (C5). Requires mu_.
  void DropOldResults() {
    while (!finished_.empty() &&
           (finished_.size() > kMaxResults || jobs_.at(finished_.front()).expiry <= Clock::now())) {
      jobs_.erase(finished_.front());
      finished_.pop_front();
    }
  }

  Processor& processor_;

  mutable std::mutex mu_;
  std::condition_variable_any has_job_;
  std::condition_variable has_room_;
  std::unordered_map<JobId, Job> jobs_;
  std::deque<JobId> queue_;
  std::deque<JobId> finished_;  // Oldest first, which is also the order of expiry.
  std::uint64_t last_id_ = 0;

  std::vector<std::jthread> workers_;  // Last, so that they are joined first (C4).
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

// moodycamel's BlockingConcurrentQueue queues and wakes. It has no threads, so the adapter adds the
// workers as well as the table of statuses. An idle worker tries the semaphore 10,000 times and
// then sleeps, which C5 allows.
//
// Breaks: S10
//   S10: Each enqueuing thread has a queue of its own, and try_dequeue picks among them by length
//        and not by age, so only jobs from the same thread keep their order.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include <concurrentqueue/blockingconcurrentqueue.h>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), workers_(std::max(threads, 1)) {
    for (std::thread& worker : workers_) worker = std::thread([this] { Work(); });
  }

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    JobId id = NewJob();
    queue_.enqueue([this, id, payload = std::move(payload)] { Run(id, payload); });
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    const auto found = statuses_.find(id);
    if (found == statuses_.end()) return absl::NotFoundError("unknown job");
    return found->second;
  }

  void Close() {
    if (workers_.empty()) return;
    queue_.enqueue(nullptr);
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();
  }

 private:
  // An empty job means that Close was called. It may overtake other threads' jobs, so a worker
  // empties the queue before it leaves, and only then passes the message on.
  void Work() {
    std::function<void()> job;
    for (queue_.wait_dequeue(job); job; queue_.wait_dequeue(job)) job();
    while (queue_.try_dequeue(job)) job();
    queue_.enqueue(nullptr);
  }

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
  moodycamel::BlockingConcurrentQueue<std::function<void()>> queue_;
  std::vector<std::thread> workers_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

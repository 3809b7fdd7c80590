// A dispatcher looks every 250 ms and starts a short-lived helper for each free place. Helpers take
// the newest job first. Ids count down from "-1". Written from the statement alone.
//
// Breaks: S10 C5

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor),
        limit_(std::max(threads, 1)),
        dispatcher_([this](const std::stop_token& stop) { Dispatch(stop); }) {}

  JobId Enqueue(std::string payload) {
    const std::lock_guard lock(mu_);
    JobId id = std::to_string(next_--);
    statuses_[id] = {};
    waiting_.emplace_back(id, std::move(payload));
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    const auto found = statuses_.find(id);
    if (found == statuses_.end()) return absl::NotFoundError(id);
    return found->second;
  }

  void Close() {
    dispatcher_.request_stop();
    dispatcher_.join();
  }

 private:
  void Dispatch(const std::stop_token& stop) {
    std::vector<std::jthread> helpers;
    while (true) {
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      const std::lock_guard lock(mu_);
      if (stop.stop_requested() && waiting_.empty() && busy_ == 0) return;
      for (auto n = waiting_.size(); n > 0 && busy_ < limit_; --n, ++busy_) {
        helpers.emplace_back([this] { Help(); });
      }
    }
  }

  void Help() {
    std::unique_lock lock(mu_);
    while (!waiting_.empty()) {
      const auto [id, payload] = std::move(waiting_.back());
      waiting_.pop_back();
      statuses_[id].state = JobState::kRunning;
      lock.unlock();
      const absl::StatusOr<std::string> result = Process(payload);
      lock.lock();
      statuses_[id] = {result.ok() ? JobState::kDone : JobState::kFailed, result.value_or(""),
                       result.status()};
    }
    --busy_;
  }

  absl::StatusOr<std::string> Process(const std::string& payload) {
    try {
      return processor_.Process(payload);
    } catch (...) {
      return absl::UnknownError("the processor threw");
    }
  }

  Processor& processor_;
  const int limit_;
  mutable std::mutex mu_;
  std::map<JobId, JobStatus> statuses_;
  std::vector<std::pair<JobId, std::string>> waiting_;
  int next_ = -1;
  int busy_ = 0;
  std::jthread dispatcher_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

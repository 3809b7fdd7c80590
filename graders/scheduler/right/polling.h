// Workers that look for a job every 20 ms, in a vector that is slow to take from the front of.
//
// Breaks: S11 C4 C5

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads) : processor_(processor) {
    do {
      pollers_.emplace_back([this] { Poll(); });
    } while (static_cast<int>(pollers_.size()) < threads);
  }

  JobId Enqueue(std::string payload) {
    JobId id = "#" + std::to_string(serial_++);
    const std::scoped_lock lock(mu_);
    table_.insert({id, {}});
    waiting_.push_back({id, std::move(payload)});
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::scoped_lock lock(mu_);
    if (table_.count(id) == 0) return absl::NotFoundError(id);
    return table_.at(id);
  }

  void Close() {
    closing_ = true;
    for (std::thread& poller : pollers_) poller.join();
  }

 private:
  struct Item {
    JobId id;
    std::string payload;
  };

  void Poll() {
    while (true) {
      // Read before the queue: a job could arrive between an empty queue and a later look at this.
      const bool closing = closing_;
      if (const std::optional<Item> item = TryTake()) {
        Record(item->id, processor_.Process(item->payload));
      } else if (closing) {
        return;
      } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    }
  }

  std::optional<Item> TryTake() {
    const std::scoped_lock lock(mu_);
    if (waiting_.empty()) return std::nullopt;
    Item item = waiting_.front();
    waiting_.erase(waiting_.begin());
    table_[item.id].state = JobState::kRunning;
    return item;
  }

  void Record(const JobId& id, const absl::StatusOr<std::string>& answer) {
    const std::scoped_lock lock(mu_);
    table_[id] = answer.ok() ? JobStatus{JobState::kDone, *answer, {}}
                             : JobStatus{JobState::kFailed, {}, answer.status()};
  }

  Processor& processor_;
  std::atomic<std::size_t> serial_ = 0;
  std::atomic<bool> closing_ = false;
  mutable std::mutex mu_;
  std::vector<Item> waiting_;
  std::map<JobId, JobStatus> table_;
  std::vector<std::thread> pollers_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

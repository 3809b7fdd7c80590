// A dispatcher thread waits for a job and a free slot, and then starts that job with std::async.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), free_slots_(std::max(1, threads)) {}

  ~Scheduler() {
    if (dispatcher_.joinable()) Close();
  }

  JobId Enqueue(std::string payload) {
    const std::lock_guard guard(mutex_);
    JobId id = "j" + std::to_string(records_.size());
    Record& record = records_[id];
    record.payload = std::move(payload);
    pending_.push_back(&record);
    changed_.notify_one();
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard guard(mutex_);
    const auto record = records_.find(id);
    if (record == records_.end()) return absl::NotFoundError("never enqueued: " + id);
    return record->second.status;
  }

  void Close() {
    std::unique_lock guard(mutex_);
    closing_ = true;
    guard.unlock();
    changed_.notify_one();
    dispatcher_.join();
  }

 private:
  struct Record {
    std::string payload;
    JobStatus status;
  };

  void Dispatch() {
    std::list<std::future<void>> launched;  // Each one's destructor waits for its job.
    std::unique_lock guard(mutex_);
    while (!closing_ || !pending_.empty()) {
      if (pending_.empty() || free_slots_ == 0) {
        changed_.wait(guard);
        continue;
      }
      --free_slots_;
      Record* record = pending_.front();
      pending_.pop_front();
      record->status.state = JobState::kRunning;
      launched.push_back(std::async(std::launch::async, [this, record] { Execute(*record); }));
      launched.remove_if([](const std::future<void>& job) {
        return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
    }
  }

  void Execute(Record& record) {
    absl::StatusOr<std::string> answer;
    try {
      answer = processor_.Process(record.payload);
    } catch (...) {
      answer = absl::UnknownError("the processor threw");
    }
    const std::lock_guard guard(mutex_);
    record.status.state = answer.ok() ? JobState::kDone : JobState::kFailed;
    record.status.result = answer.value_or("");
    record.status.error = answer.status();
    ++free_slots_;
    changed_.notify_one();
  }

  Processor& processor_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<JobId, Record> records_;
  std::deque<Record*> pending_;
  int free_slots_;
  bool closing_ = false;
  std::thread dispatcher_{[this] { Dispatch(); }};
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

// Detached workers that are started when needed and leave after 50 ms without a job. Close waits
// for their number to fall to zero.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), limit_(threads < 1 ? 1 : threads) {}

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    const std::lock_guard lock(mu_);
    const auto job = jobs_.try_emplace(std::to_string(1000 + jobs_.size())).first;
    backlog_.push_back({&job->second, std::move(payload)});
    // An idle worker may be spoken for already, by a job that it has yet to wake up for.
    if (static_cast<int>(backlog_.size()) > idle_ && alive_ < limit_) {
      ++alive_;
      std::thread([this] { Serve(); }).detach();
    }
    work_.notify_one();
    return job->first;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const std::lock_guard lock(mu_);
    const auto job = jobs_.find(id);
    if (job != jobs_.end()) return job->second;
    return absl::NotFoundError("no job " + id);
  }

  void Close() {
    std::unique_lock lock(mu_);
    closed_ = true;
    work_.notify_all();
    gone_.wait(lock, [this] { return alive_ == 0; });
  }

 private:
  struct Entry {
    JobStatus* status;
    std::string payload;
  };

  static constexpr std::chrono::milliseconds kIdleTimeout{50};

  void Serve() {
    std::unique_lock lock(mu_);
    while (AwaitJob(lock)) {
      const Entry entry = std::move(backlog_.front());
      backlog_.pop_front();
      entry.status->state = JobState::kRunning;
      lock.unlock();
      const JobStatus end = Attempt(entry.payload);
      lock.lock();
      *entry.status = end;
    }
    --alive_;
    gone_.notify_all();  // Under the lock: after it, Close may return and gone_ be destroyed.
  }

  bool AwaitJob(std::unique_lock<std::mutex>& lock) {
    ++idle_;
    work_.wait_for(lock, kIdleTimeout, [this] { return closed_ || !backlog_.empty(); });
    --idle_;
    return !backlog_.empty();
  }

  JobStatus Attempt(const std::string& payload) {
    JobStatus end{JobState::kFailed, "", absl::OkStatus()};
    try {
      const absl::StatusOr<std::string> reply = processor_.Process(payload);
      end.error = reply.status();
      if (reply.ok()) end = {JobState::kDone, *reply, absl::OkStatus()};
    } catch (...) {
      end.error = absl::AbortedError("exception");
    }
    return end;
  }

  Processor& processor_;
  const int limit_;
  mutable std::mutex mu_;
  std::condition_variable work_;
  std::condition_variable gone_;
  std::map<JobId, JobStatus> jobs_;
  std::list<Entry> backlog_;
  int alive_ = 0;
  int idle_ = 0;
  bool closed_ = false;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

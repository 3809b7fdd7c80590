// Detached workers are started on demand and leave after 30 idle seconds. Abseil conditions do all
// the waking. The first job's id is "0". Written from the statement alone.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), limit_(std::max(threads, 1)) {}
  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    const absl::MutexLock lock(&mu_);
    jobs_.push_back({std::move(payload), {}});
    if (alive_ < limit_) {
      ++alive_;
      std::thread([this] { Work(); }).detach();
    }
    return std::to_string(jobs_.size() - 1);
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    const absl::ReaderMutexLock lock(&mu_);
    std::size_t i = 0;
    if (!absl::SimpleAtoi(id, &i) || i >= jobs_.size() || std::to_string(i) != id) {
      return absl::NotFoundError(id);
    }
    return jobs_[i].status;
  }

  void Close() {
    const absl::MutexLock lock(&mu_);
    closed_ = true;
    mu_.Await(absl::Condition(this, &Scheduler::Deserted));
  }

 private:
  struct Job {
    std::string payload;
    JobStatus status;
  };

  bool Deserted() const { return alive_ == 0; }
  bool Wanted() const { return closed_ || next_ < jobs_.size(); }

  void Work() {
    const absl::MutexLock lock(&mu_);
    while (mu_.AwaitWithTimeout(absl::Condition(this, &Scheduler::Wanted), absl::Seconds(30)) &&
           next_ < jobs_.size()) {
      Job& job = jobs_[next_++];
      job.status.state = JobState::kRunning;
      mu_.Unlock();
      absl::StatusOr<std::string> result;
      try {
        result = processor_.Process(job.payload);
      } catch (...) {
        result = absl::UnknownError("the processor threw");
      }
      mu_.Lock();
      job.status = {result.ok() ? JobState::kDone : JobState::kFailed, result.value_or(""),
                    result.status()};
    }
    --alive_;
  }

  Processor& processor_;
  const int limit_;
  mutable absl::Mutex mu_;
  std::deque<Job> jobs_;
  std::size_t next_ = 0;
  int alive_ = 0;
  bool closed_ = false;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

// A detached thread for each job. Numbered tickets admit the threads in order, on an absl::CondVar,
// and a job may go ahead when few enough of the earlier ones are unfinished.
//
// Breaks: S11 S12

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), limit_(std::max(threads, 1)) {}

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    const std::int64_t ticket = DrawTicket();
    std::thread(&Scheduler::Live, this, ticket, std::move(payload)).detach();
    return IdOf(ticket);
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    absl::ReaderMutexLock lock(&mu_);
    const auto entry = board_.find(id);
    if (entry == board_.end()) return absl::NotFoundError("no such ticket");
    return entry->second;
  }

  void Close() {
    absl::MutexLock lock(&mu_);
    while (served_ < issued_) progress_.Wait(&mu_);
  }

 private:
  static JobId IdOf(std::int64_t ticket) {
    return absl::StrCat(absl::Hex(ticket, absl::kZeroPad8));
  }

  std::int64_t DrawTicket() {
    absl::MutexLock lock(&mu_);
    board_[IdOf(issued_)] = {};
    return issued_++;
  }

  void Admit(std::int64_t ticket) {
    absl::MutexLock lock(&mu_);
    while (ticket >= served_ + limit_) progress_.Wait(&mu_);
    board_[IdOf(ticket)].state = JobState::kRunning;
  }

  void Live(std::int64_t ticket, const std::string& payload) {
    Admit(ticket);
    const absl::StatusOr<std::string> product = processor_.Process(payload);
    absl::MutexLock lock(&mu_);
    JobStatus& status = board_[IdOf(ticket)];
    status.error = product.status();
    status.result = product.value_or("");
    status.state = product.ok() ? JobState::kDone : JobState::kFailed;
    ++served_;
    progress_.SignalAll();
  }

  Processor& processor_;
  const int limit_;
  mutable absl::Mutex mu_;
  absl::CondVar progress_;
  absl::flat_hash_map<JobId, JobStatus> board_ ABSL_GUARDED_BY(mu_);
  std::int64_t issued_ ABSL_GUARDED_BY(mu_) = 0;
  std::int64_t served_ ABSL_GUARDED_BY(mu_) = 0;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

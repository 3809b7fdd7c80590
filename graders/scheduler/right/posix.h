// POSIX calls only. Jobs sit in an array under a read-write lock, an id is an index into it, and a
// semaphore counts the jobs that wait. Close posts it once more for each worker.
//
// Breaks: S11 C4

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <pthread.h>
#include <semaphore.h>

#include <charconv>
#include <cstddef>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads)
      : processor_(processor), workers_(threads > 0 ? threads : 1) {
    sem_init(&tokens_, 0, 0);
    for (pthread_t& worker : workers_) pthread_create(&worker, nullptr, &Main, this);
  }

  ~Scheduler() {
    sem_destroy(&tokens_);
    pthread_rwlock_destroy(&lock_);
  }

  JobId Enqueue(std::string payload) {
    pthread_rwlock_wrlock(&lock_);
    const std::size_t index = slots_.size();
    slots_.push_back({std::move(payload), {}});
    pthread_rwlock_unlock(&lock_);
    sem_post(&tokens_);
    return std::to_string(index);
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    absl::StatusOr<JobStatus> answer = absl::NotFoundError("bad index");
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), index);
    if (error != std::errc() || end != id.data() + id.size()) return answer;
    pthread_rwlock_rdlock(&lock_);
    if (index < slots_.size()) answer = slots_[index].status;
    pthread_rwlock_unlock(&lock_);
    return answer;
  }

  void Close() {
    for (std::size_t i = 0; i < workers_.size(); ++i) sem_post(&tokens_);
    for (const pthread_t worker : workers_) pthread_join(worker, nullptr);
  }

 private:
  struct Slot {
    std::string payload;
    JobStatus status;
  };

  static void* Main(void* self) {
    while (static_cast<Scheduler*>(self)->RunOne()) {
    }
    return nullptr;
  }

  bool RunOne() {
    while (sem_wait(&tokens_) != 0) {
    }
    pthread_rwlock_wrlock(&lock_);
    if (next_ == slots_.size()) {
      pthread_rwlock_unlock(&lock_);
      return false;
    }
    const std::size_t index = next_++;
    const std::string payload = std::move(slots_[index].payload);
    slots_[index].status.state = JobState::kRunning;
    pthread_rwlock_unlock(&lock_);

    const absl::StatusOr<std::string> value = processor_.Process(payload);

    pthread_rwlock_wrlock(&lock_);
    slots_[index].status = {value.ok() ? JobState::kDone : JobState::kFailed, value.value_or(""),
                            value.status()};
    pthread_rwlock_unlock(&lock_);
    return true;
  }

  Processor& processor_;
  std::vector<pthread_t> workers_;
  sem_t tokens_{};
  mutable pthread_rwlock_t lock_ = PTHREAD_RWLOCK_INITIALIZER;
  std::vector<Slot> slots_;
  std::size_t next_ = 0;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

// The reference's design on absl::Mutex. It keeps every rule.
//
// A waiter names its condition, and the mutex tests it at each unlock. With no signal to send, none
// can be forgotten or go to the wrong thread. A caller of SubmitWait waits on the same mutex for a
// slot on its own stack, and clang's -Wthread-safety checks the locking.

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <chrono>
#include <deque>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    for (int i = 0; i < workers; ++i) workers_.emplace_back([this] { Work(); });
  }

  ~WorkerPool() {
    StopWait().IgnoreError();
    for (std::thread& worker : workers_) worker.join();
  }

  absl::Status Submit(Task task) {
    const absl::MutexLock lock(&mu_);
    return Enqueue(task, nullptr);
  }

  absl::Status SubmitWait(Task task) {
    Reply reply;
    const absl::MutexLock lock(&mu_);
    if (absl::Status accepted = Enqueue(task, &reply); !accepted.ok()) return accepted;
    mu_.Await(absl::Condition(&reply.ready));
    return reply.status;
  }

  absl::Status Stop() {
    const absl::MutexLock lock(&mu_);
    if (state_ != State::kRunning) return Refusal();
    state_ = State::kStopping;
    std::deque<Job> dropped = std::exchange(queue_, {});
    mu_.Unlock();  // A task's destructor is other people's code (W14).
    for (Job& job : dropped) job.task = nullptr;
    mu_.Lock();
    for (const Job& job : dropped) Answer(job.reply, ErrPoolStopping());
    return Drain(absl::InfiniteDuration());
  }

  absl::Status StopWait() { return StopWithin(absl::InfiniteDuration()); }
  absl::Status StopWaitFor(std::chrono::nanoseconds timeout) {
    return StopWithin(absl::FromChrono(timeout));
  }

 private:
  enum class State { kRunning, kStopping, kStopped };
  struct Reply {
    absl::Status status;
    bool ready = false;
  };
  struct Job {
    Task task;
    Reply* reply;
  };

  absl::Status Enqueue(Task& task, Reply* reply) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (state_ != State::kRunning) return Refusal();
    if (!task) return ErrTaskRejected();
    queue_.push_back({std::move(task), reply});
    return absl::OkStatus();
  }

  // Under mu_, so the caller cannot return and destroy the slot while it is being filled (C1).
  void Answer(Reply* reply, absl::Status status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (reply != nullptr) *reply = {std::move(status), true};
  }

  void Work() {
    const absl::MutexLock lock(&mu_);
    while (true) {
      mu_.Await(absl::Condition(this, &WorkerPool::WorkerIsNeeded));
      if (queue_.empty()) return;
      Job job = std::move(queue_.front());
      queue_.pop_front();
      ++running_;
      mu_.Unlock();
      absl::Status status = Run(std::move(job.task));
      mu_.Lock();
      --running_;
      Answer(job.reply, std::move(status));
    }
  }

  static absl::Status Run(Task task) {
    try {
      return task();
    } catch (const std::exception& exception) {
      return absl::InternalError(exception.what());
    } catch (...) {
      return absl::InternalError("the task threw an exception");
    }
  }

  absl::Status StopWithin(absl::Duration timeout) {
    const absl::MutexLock lock(&mu_);
    return state_ == State::kRunning ? Drain(timeout) : Refusal();
  }

  absl::Status Drain(absl::Duration timeout) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    state_ = State::kStopping;
    if (!mu_.AwaitWithTimeout(absl::Condition(this, &WorkerPool::Drained), timeout)) {
      return absl::DeadlineExceededError("tasks are still running");
    }
    state_ = State::kStopped;
    return absl::OkStatus();
  }

  bool WorkerIsNeeded() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !queue_.empty() || state_ != State::kRunning;
  }
  bool Drained() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return queue_.empty() && running_ == 0; }
  absl::Status Refusal() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return state_ == State::kStopped ? ErrPoolStopped() : ErrPoolStopping();
  }

  absl::Mutex mu_;
  State state_ ABSL_GUARDED_BY(mu_) = State::kRunning;
  std::deque<Job> queue_ ABSL_GUARDED_BY(mu_);
  int running_ ABSL_GUARDED_BY(mu_) = 0;
  std::vector<std::thread> workers_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

// Boost.Asio's thread_pool queues, wakes, drops and joins. The adapter adds the states, the reply
// to SubmitWait, and a count for StopWaitFor, since Asio has no timed join.
//
// Breaks: W2
//   W2: In a pool of one thread, post_immediate_completion keeps what a task submits in a private
//       queue until that task ends, so a later Submit from another thread overtakes it.

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers)
      : pool_(std::in_place,
              workers > 0 ? workers : std::max(1U, std::thread::hardware_concurrency())) {}

  ~WorkerPool() {
    StopWait().IgnoreError();
    if (pool_) Join().IgnoreError();  // StopWaitFor gave up.
  }

  absl::Status Submit(Task task) { return Post(std::make_shared<Job>(std::move(task))); }

  absl::Status SubmitWait(Task task) {
    const auto job = std::make_shared<Job>(std::move(task));
    if (absl::Status accepted = Post(job); !accepted.ok()) return accepted;
    {
      std::unique_lock lock(mu_);
      changed_.wait(lock, [&] { return job->started ? job->result.has_value() : dropping_; });
      if (job->started) return *job->result;
    }
    job->task = nullptr;  // Asio holds a dropped job until the running ones have ended.
    return ErrPoolStopping();
  }

  absl::Status Stop() {
    if (absl::Status first = BeginStop(/*drop=*/true); !first.ok()) return first;
    pool_->stop();
    return Join();
  }

  absl::Status StopWait() {
    if (absl::Status first = BeginStop(/*drop=*/false); !first.ok()) return first;
    return Join();
  }

  absl::Status StopWaitFor(std::chrono::nanoseconds timeout) {
    if (absl::Status first = BeginStop(/*drop=*/false); !first.ok()) return first;
    {
      std::unique_lock lock(mu_);
      timeout = std::min(timeout, kForever);  // The deadline must not overflow.
      if (!changed_.wait_for(lock, timeout, [this] { return unfinished_ == 0; })) {
        return absl::DeadlineExceededError("tasks are still running");
      }
    }
    return Join();
  }

 private:
  enum class State { kRunning, kStopping, kStopped };
  static constexpr std::chrono::nanoseconds kForever = std::chrono::years(100);

  struct Job {
    explicit Job(Task task) : task(std::move(task)) {}
    Task task;  // Never moved or destroyed under mu_: its captures may call Submit as they go.
    bool started = false;
    std::optional<absl::Status> result;
  };

  absl::Status Post(const std::shared_ptr<Job>& job) {
    const std::lock_guard lock(mu_);
    if (state_ != State::kRunning) return Refusal();
    if (!job->task) return ErrTaskRejected();
    ++unfinished_;
    boost::asio::post(*pool_, [this, job] { Run(*job); });
    return absl::OkStatus();
  }

  void Run(Job& job) {
    {
      const std::lock_guard lock(mu_);
      if (dropping_) return;  // Its caller may have been told so already.
      job.started = true;
    }
    absl::Status result;
    try {
      result = job.task();
    } catch (...) {
      result = absl::InternalError("the task threw an exception");
    }
    job.task = nullptr;
    const std::lock_guard lock(mu_);
    job.result = std::move(result);
    --unfinished_;
    changed_.notify_all();
  }

  absl::Status BeginStop(bool drop) {
    const std::lock_guard lock(mu_);
    if (state_ != State::kRunning) return Refusal();
    state_ = State::kStopping;
    dropping_ = drop;
    changed_.notify_all();
    return absl::OkStatus();
  }

  absl::Status Join() {
    pool_->join();
    pool_.reset();  // Destroys the jobs that stop() left in the queue.
    const std::lock_guard lock(mu_);
    state_ = State::kStopped;
    return absl::OkStatus();
  }

  // Requires mu_.
  absl::Status Refusal() const {
    return state_ == State::kStopped ? ErrPoolStopped() : ErrPoolStopping();
  }

  std::mutex mu_;  // Guards the three values below, and each job's `started` and `result`.
  State state_ = State::kRunning;
  bool dropping_ = false;
  int unfinished_ = 0;
  std::condition_variable changed_;  // Only callers wait here, never workers.
  std::optional<boost::asio::thread_pool> pool_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

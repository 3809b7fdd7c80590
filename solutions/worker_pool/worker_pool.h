// A fixed pool with a hard and a graceful stop.
//
// Invariants, all under mu_:
//   - The state only moves forward, and jobs join the queue only in kRunning.
//   - An accepted job is in the queue, or counted in running_, or done with. Whoever takes it out
//     of the queue, a worker or Stop, answers it exactly once.
//   - A worker leaves only when the queue is empty and can no longer grow.
//
// One state serves for both stopping and finishing: Stop is StopWait on a queue that it emptied.

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    // hardware_concurrency() may be 0, and a pool of no workers runs nothing (W1).
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    for (int i = 0; i < workers; ++i) workers_.emplace_back([this] { Work(); });
  }

  ~WorkerPool() {
    StopWait().IgnoreError();
    // Even after a stop: a worker on its way out still uses mu_ (C3), and one that outlasted
    // StopWaitFor still has jobs to run (W12).
    for (std::thread& worker : workers_) worker.join();
  }

  absl::Status Submit(Task task) { return Enqueue({std::move(task), std::nullopt}); }

  absl::Status SubmitWait(Task task) {
    std::promise<absl::Status> reply;
    std::future<absl::Status> result = reply.get_future();
    const absl::Status accepted = Enqueue({std::move(task), std::move(reply)});
    return accepted.ok() ? result.get() : accepted;
  }

  absl::Status Stop() { return Shutdown(Backlog::kDrop, kForever); }
  absl::Status StopWait() { return Shutdown(Backlog::kRun, kForever); }
  absl::Status StopWaitFor(std::chrono::nanoseconds timeout) {
    return Shutdown(Backlog::kRun, timeout);
  }

 private:
  enum class State { kRunning, kStopping, kStopped };
  enum class Backlog { kDrop, kRun };
  static constexpr std::chrono::years kForever{100};

  struct Job {
    void Answer(absl::Status status) {
      task = nullptr;  // First, or its captures could outlive what the caller lent them (W14).
      if (reply) reply->set_value(std::move(status));
    }
    Task task;
    std::optional<std::promise<absl::Status>> reply;
  };

  absl::Status Enqueue(Job job) {
    // One critical section: a stop between the test and the push would strand the job (W10).
    const std::lock_guard lock(mu_);
    if (state_ != State::kRunning) return Refusal();
    if (!job.task) return ErrTaskRejected();
    queue_.push_back(std::move(job));
    work_.notify_one();  // For every job: one signal for a whole burst wakes one worker (W1).
    return absl::OkStatus();
  }

  void Work() {
    std::unique_lock lock(mu_);
    while (true) {
      work_.wait(lock, [this] { return !queue_.empty() || state_ != State::kRunning; });
      if (queue_.empty()) return;  // Leaving on the state alone would abandon the backlog (W6).
      Job job = std::move(queue_.front());
      queue_.pop_front();
      ++running_;     // With the pop, or a stop could see the job in neither place (W5, W6).
      lock.unlock();  // The task may call Submit (W3).
      Run(std::move(job));
      lock.lock();
      --running_;
      if (Drained()) drained_.notify_one();
    }
  }

  static void Run(Job job) {
    try {
      job.Answer(job.task());
    } catch (const std::exception& exception) {
      job.Answer(absl::InternalError(exception.what()));
    } catch (...) {  // An exception that leaves a thread ends the process (W11).
      job.Answer(absl::InternalError("the task threw an exception"));
    }
  }

  absl::Status Shutdown(Backlog backlog, std::chrono::nanoseconds timeout) {
    std::deque<Job> dropped;
    {
      // One critical section, so that exactly one stop call goes on (W8). It also keeps the change
      // from landing between a worker's test and its sleep, where the wake-up would be lost (C1).
      const std::lock_guard lock(mu_);
      if (state_ != State::kRunning) return Refusal();
      state_ = State::kStopping;
      if (backlog == Backlog::kDrop) dropped.swap(queue_);
      work_.notify_all();  // A worker left asleep would never leave (C2).
    }
    // Before the wait: these callers must not be held up by the running tasks (W5).
    for (; !dropped.empty(); dropped.pop_front()) dropped.front().Answer(ErrPoolStopping());

    std::unique_lock lock(mu_);
    const auto drained = [this] { return Drained(); };
    if (timeout >= kForever) {  // now + nanoseconds::max() would overflow into the past (W12).
      drained_.wait(lock, drained);
    } else if (!drained_.wait_for(lock, timeout, drained)) {
      return absl::DeadlineExceededError("tasks are still running");
    }
    state_ = State::kStopped;
    return absl::OkStatus();
  }

  // Both require mu_.
  bool Drained() const { return queue_.empty() && running_ == 0; }
  absl::Status Refusal() const {
    return state_ == State::kStopped ? ErrPoolStopped() : ErrPoolStopping();
  }

  std::mutex mu_;
  std::condition_variable work_;     // Workers wait here.
  std::condition_variable drained_;  // The first stop call waits here.
  State state_ = State::kRunning;
  std::deque<Job> queue_;
  int running_ = 0;
  std::vector<std::thread> workers_;  // Only the constructor and the destructor touch it.
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

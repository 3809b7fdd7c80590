// The first answer that most people give, straight from Go: a slice behind a mutex, and a channel
// whose only purpose is to wake a worker. It keeps every required rule.
//
// A condition variable forgets a signal that nobody was waiting for. The channel remembers it, so a
// worker can let go of the mutex before it goes to sleep. A wake-up means "look at the queue", and
// not "there is a task for you".
//
// It stops where a first answer stops: exceptions are not caught, there is no StopWaitFor, and
// taking the front of a vector moves all the rest.
//
// Breaks: W11 W12 W13 W14

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kata/channel.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) : wake_ups_(Size(workers)) {
    for (int i = Size(workers); i > 0; --i) workers_.emplace_back([this] { Work(); });
  }

  ~WorkerPool() { StopWait().IgnoreError(); }

  absl::Status Submit(Task task) { return Enqueue({std::move(task), nullptr}); }

  absl::Status SubmitWait(Task task) {
    // Room for one, so that the answer can be left before this caller has begun to receive (W4).
    const auto reply = std::make_shared<Channel<absl::Status>>(1);
    const absl::Status accepted = Enqueue({std::move(task), reply});
    return accepted.ok() ? *reply->Receive() : accepted;
  }

  absl::Status Stop() { return Shutdown(State::kStopping); }
  absl::Status StopWait() { return Shutdown(State::kFinishing); }

 private:
  enum class State { kRunning, kStopping, kFinishing, kStopped };
  struct WakeUp {};
  struct Job {
    void Answer(absl::Status status) const {
      if (reply != nullptr) reply->TrySend(std::move(status)).IgnoreError();
    }
    Task task;
    std::shared_ptr<Channel<absl::Status>> reply;
  };

  static int Size(int workers) {
    if (workers > 0) return workers;
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  }

  absl::Status Enqueue(Job job) {
    const std::lock_guard lock(mu_);
    if (state_ != State::kRunning) return Refusal();
    if (!job.task) return ErrTaskRejected();
    queue_.push_back(std::move(job));
    // The channel has room for a wake-up per worker. If it is full, every worker is sure to look
    // at the queue again, so this one can be thrown away (W1) and need not be waited for (W3).
    wake_ups_.TrySend({}).IgnoreError();
    return absl::OkStatus();
  }

  std::optional<Job> Take() {
    const std::lock_guard lock(mu_);
    if (queue_.empty()) return std::nullopt;
    Job job = std::move(queue_.front());
    queue_.erase(queue_.begin());
    return job;
  }

  // A closed channel still hands out its buffer, so the last wake-ups drain the queue (W6).
  void Work() {
    while (wake_ups_.Receive().ok()) {
      while (std::optional<Job> job = Take()) job->Answer(job->task());
    }
  }

  absl::Status Shutdown(State next) {
    std::vector<Job> dropped;
    {
      const std::lock_guard lock(mu_);
      if (state_ != State::kRunning) return Refusal();
      state_ = next;
      if (next == State::kStopping) dropped.swap(queue_);
    }
    for (const Job& job : dropped) job.Answer(ErrPoolStopping());
    wake_ups_.Close();
    for (std::thread& worker : workers_) worker.join();
    const std::lock_guard lock(mu_);
    state_ = State::kStopped;
    return absl::OkStatus();
  }

  // Requires mu_.
  absl::Status Refusal() const {
    return state_ == State::kStopped ? ErrPoolStopped() : ErrPoolStopping();
  }

  std::mutex mu_;  // Guards state_ and queue_.
  State state_ = State::kRunning;
  std::vector<Job> queue_;
  Channel<WakeUp> wake_ups_;
  std::vector<std::thread> workers_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

// The pool with a channel as its queue. It needs no mutex, and it cannot keep W3: a channel has a
// capacity, and when that is reached Submit must either wait, as here, or refuse. A task that
// submits to a full channel can even wait for its own worker.
//
// Closing a channel lets its buffer drain, which is the graceful stop. The hard stop has to call
// the workers off the channel first, and then empty it. Nothing here attempts W11 or W12.
//
// Breaks: W3 W11 W12 W14

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <optional>
#include <stop_token>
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

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    for (int i = 0; i < workers; ++i) workers_.emplace_back([this] { Work(); });
  }

  ~WorkerPool() { StopWait().IgnoreError(); }

  absl::Status Submit(Task task) { return Enqueue({std::move(task), std::nullopt}); }

  absl::Status SubmitWait(Task task) {
    std::promise<absl::Status> reply;
    std::future<absl::Status> result = reply.get_future();
    const absl::Status accepted = Enqueue({std::move(task), std::move(reply)});
    return accepted.ok() ? result.get() : accepted;
  }

  absl::Status Stop() {
    if (stop_called_.exchange(true)) return Refusal();
    abandon_.request_stop();  // Close alone would let the workers run the buffer (W5).
    jobs_.Close();            // Before emptying it, or a job could get in afterwards (W10).
    for (absl::StatusOr<Job> job = jobs_.TryReceive(); job.ok(); job = jobs_.TryReceive()) {
      if (job->reply) job->reply->set_value(ErrPoolStopping());
    }
    return JoinWorkers();
  }

  absl::Status StopWait() {
    if (stop_called_.exchange(true)) return Refusal();
    jobs_.Close();
    return JoinWorkers();
  }

 private:
  static constexpr std::size_t kCapacity = 4096;

  struct Job {
    Task task;
    std::optional<std::promise<absl::Status>> reply;
  };

  absl::Status Enqueue(Job job) {
    if (!job.task) return ErrTaskRejected();
    // The send itself decides: a test of the state beforehand could be overtaken by Close (W10).
    return jobs_.Send(std::move(job)).ok() ? absl::OkStatus() : Refusal();
  }

  void Work() {
    while (true) {
      absl::StatusOr<Job> job = jobs_.Receive(abandon_.get_token());
      if (!job.ok()) return;
      absl::Status status = job->task();
      if (job->reply) job->reply->set_value(std::move(status));
    }
  }

  absl::Status JoinWorkers() {
    for (std::thread& worker : workers_) worker.join();
    stopped_ = true;
    return absl::OkStatus();
  }

  absl::Status Refusal() const { return stopped_ ? ErrPoolStopped() : ErrPoolStopping(); }

  Channel<Job> jobs_{kCapacity};
  std::stop_source abandon_;
  std::atomic<bool> stop_called_ = false;
  std::atomic<bool> stopped_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

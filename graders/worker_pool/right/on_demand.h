// Detached workers, started when a task finds none free, that leave after 50 ms without work. A
// stop waits for their number to reach zero.
//
// Breaks: W14

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers)
      : limit_(workers > 0 ? workers : std::max(1U, std::thread::hardware_concurrency())) {}

  ~WorkerPool() {
    StopWait().IgnoreError();
    std::unique_lock lock(mu_);
    all_gone_.wait(lock, [this] { return alive_ == 0; });
  }

  absl::Status Submit(Task task) { return Admit(std::move(task), nullptr); }

  absl::Status SubmitWait(Task task) {
    Waiter waiter;
    if (absl::Status status = Admit(std::move(task), &waiter); !status.ok()) return status;
    std::unique_lock lock(waiter.mu);
    waiter.cv.wait(lock, [&] { return waiter.status.has_value(); });
    return *waiter.status;
  }

  absl::Status Stop() { return Quiesce(/*drop=*/true, std::nullopt); }
  absl::Status StopWait() { return Quiesce(/*drop=*/false, std::nullopt); }
  absl::Status StopWaitFor(std::chrono::nanoseconds timeout) {
    return Quiesce(/*drop=*/false, timeout);
  }

 private:
  static constexpr std::chrono::milliseconds kLinger{50};

  struct Waiter {
    std::mutex mu;
    std::condition_variable cv;
    std::optional<absl::Status> status;
  };
  struct Request {
    Task task;
    Waiter* waiter;
  };

  static void Wake(Waiter* waiter, absl::Status status) {
    if (waiter == nullptr) return;
    const std::lock_guard lock(waiter->mu);
    waiter->status = std::move(status);
    waiter->cv.notify_one();
  }

  static void Serve(Request request) {
    absl::Status status;
    try {
      status = request.task();
    } catch (...) {
      status = absl::InternalError("uncaught exception");
    }
    Wake(request.waiter, std::move(status));
  }

  absl::Status Admit(Task task, Waiter* waiter) {
    const std::lock_guard lock(mu_);
    if (!accepting_) return stopped_ ? ErrPoolStopped() : ErrPoolStopping();
    if (!task) return ErrTaskRejected();
    requests_.push_back({std::move(task), waiter});
    if (requests_.size() > idle_ && alive_ < limit_) {
      ++alive_;
      std::thread([this] { Loop(); }).detach();
    }
    arrived_.notify_one();
    return absl::OkStatus();
  }

  void Loop() {
    std::unique_lock lock(mu_);
    while (true) {
      ++idle_;
      arrived_.wait_for(lock, kLinger, [this] { return !requests_.empty() || !accepting_; });
      --idle_;
      if (requests_.empty()) break;
      Request request = std::move(requests_.front());
      requests_.pop_front();
      lock.unlock();
      Serve(std::move(request));
      lock.lock();
    }
    if (--alive_ == 0) all_gone_.notify_all();
  }

  absl::Status Quiesce(bool drop, std::optional<std::chrono::nanoseconds> timeout) {
    std::unique_lock lock(mu_);
    if (!accepting_) return stopped_ ? ErrPoolStopped() : ErrPoolStopping();
    accepting_ = false;
    arrived_.notify_all();
    if (drop) {
      for (const Request& request : requests_) Wake(request.waiter, ErrPoolStopping());
      requests_.clear();
    }
    const auto gone = [this] { return alive_ == 0; };
    if (timeout && !all_gone_.wait_for(lock, *timeout, gone)) {
      return absl::DeadlineExceededError("workers are still busy");
    }
    all_gone_.wait(lock, gone);
    stopped_ = true;
    return absl::OkStatus();
  }

  const std::size_t limit_;
  std::mutex mu_;
  std::condition_variable arrived_;
  std::condition_variable all_gone_;
  std::deque<Request> requests_;
  std::size_t alive_ = 0;
  std::size_t idle_ = 0;
  bool accepting_ = true;
  bool stopped_ = false;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

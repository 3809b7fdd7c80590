// Everything polls, slowly: workers and SubmitWait look every 200 ms. Written from the statement
// alone, with a spin lock that yielded. It now naps between tries, so a call can be asleep before
// it has had any effect.
//
// Breaks: W11 W12 W14 C4 C5

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { Work(); });
  }

  absl::Status Submit(Task task) { return Add(std::move(task), std::make_shared<Result>()); }

  absl::Status SubmitWait(Task task) {
    const auto result = std::make_shared<Result>();
    if (absl::Status status = Add(std::move(task), result); !status.ok()) return status;
    while (!result->ready) Nap();
    return result->status;
  }

  absl::Status Stop() { return End(true); }
  absl::Status StopWait() { return End(false); }

 private:
  struct SpinLock {
    void lock() {
      while (held.test_and_set(std::memory_order_acquire))
        std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    void unlock() { held.clear(std::memory_order_release); }
    std::atomic_flag held;
  };
  struct Result {
    void Set(absl::Status value) {
      status = std::move(value);
      ready = true;
    }
    absl::Status status;
    std::atomic<bool> ready = false;
  };
  struct Item {
    Task task;
    std::shared_ptr<Result> result;
  };

  static void Nap() { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }
  absl::Status Refusal() const { return stopped_ ? ErrPoolStopped() : ErrPoolStopping(); }

  absl::Status Add(Task task, std::shared_ptr<Result> result) {
    const std::lock_guard lock(mu_);
    if (closed_) return Refusal();
    if (!task) return ErrTaskRejected();
    queue_.push_back({std::move(task), std::move(result)});
    return absl::OkStatus();
  }

  absl::Status End(bool drop) {
    {
      const std::lock_guard lock(mu_);
      if (std::exchange(closed_, true)) return Refusal();
      for (; drop && !queue_.empty(); queue_.pop_front()) {
        queue_.front().result->Set(ErrPoolStopping());
      }
    }
    for (std::thread& thread : threads_) thread.join();
    Nap();
    stopped_ = true;
    return absl::OkStatus();
  }

  void Work() {
    while (true) {
      std::unique_lock lock(mu_);
      if (queue_.empty()) {
        if (closed_) return;
        lock.unlock();
        Nap();
        continue;
      }
      Item item = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      item.result->Set(item.task());
    }
  }

  SpinLock mu_;
  std::list<Item> queue_;
  bool closed_ = false;
  std::atomic<bool> stopped_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

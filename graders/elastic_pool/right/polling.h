// Nobody blocks. Workers try the channel every 2 ms and watch the clock for their idle timeout. A
// supervisor looks every 25 ms: if all are busy, it tries the channel itself and starts a worker
// for the task that it finds.
//
// Breaks: E15 C5

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "kata/channel.h"

namespace kata {

class ElasticPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  ElasticPool(int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout,
              Channel<Task>& tasks)
      : min_(min_workers),
        max_(std::max(min_workers, max_workers)),
        idle_timeout_(idle_timeout),
        tasks_(tasks) {}
  ~ElasticPool() {
    if (supervisor_.joinable()) Stop();
  }

  void Start() {
    const std::lock_guard lock(mu_);
    for (int i = 0; i < min_; ++i) AddWorker(nullptr);
    supervisor_ = std::thread([this] { Supervise(); });
  }

  void Stop() {
    stopping_ = true;
    supervisor_.join();
    for (std::thread& worker : workers_) worker.join();
  }

  int Peak() const {
    const std::lock_guard lock(mu_);
    return peak_;
  }

  int Active() const {
    const std::lock_guard lock(mu_);
    return active_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kWorkerPeriod{2};
  static constexpr std::chrono::milliseconds kSupervisorPeriod{25};

  void Supervise() {
    for (; !stopping_; std::this_thread::sleep_for(kSupervisorPeriod)) {
      const std::lock_guard lock(mu_);
      while (busy_ == active_ && active_ < max_) {
        Task task = Poll();
        if (task == nullptr) break;
        AddWorker(std::move(task));
      }
    }
  }

  // Requires mu_. A task that it returns is counted as running.
  Task Poll() {
    absl::StatusOr<Task> task = tasks_.TryReceive();
    if (!task.ok()) return nullptr;
    ++busy_;
    return *std::move(task);
  }

  // Requires mu_.
  void AddWorker(Task first) {
    peak_ = std::max(peak_, ++active_);
    workers_.emplace_back([this, first = std::move(first)]() mutable { Work(std::move(first)); });
  }

  void Work(Task task) {
    Clock::time_point idle_since = Clock::now();
    while (true) {
      const bool had_task = task != nullptr;
      if (had_task) {
        std::exchange(task, nullptr)();
        idle_since = Clock::now();
      }
      std::unique_lock lock(mu_);
      if (had_task) --busy_;
      if (!stopping_) task = Poll();
      if (task != nullptr) continue;
      if (stopping_ || (active_ > min_ && Clock::now() - idle_since >= idle_timeout_)) {
        --active_;
        return;
      }
      lock.unlock();
      std::this_thread::sleep_for(kWorkerPeriod);
    }
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  std::atomic<bool> stopping_ = false;

  mutable std::mutex mu_;  // Guards the counts.
  int active_ = 0;
  int busy_ = 0;
  int peak_ = 0;
  std::vector<std::thread> workers_;  // The supervisor's, from Start until it is joined.
  std::thread supervisor_;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_

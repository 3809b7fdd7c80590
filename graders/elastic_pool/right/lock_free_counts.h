// No mutex: the three counts share one atomic, and every decision is a compare-and-swap on it.
// Workers receive for themselves and keep one spare listening. They are detached, and Stop spins
// until the last has gone.
//
// Breaks: E12 E13 C5

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <stop_token>
#include <thread>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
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
  ~ElasticPool() { Stop(); }

  void Start() {
    counts_ = Counts{.active = min_, .busy = 0, .peak = min_};
    for (int i = 0; i < min_; ++i) Spawn();
  }

  void Stop() {
    stop_.request_stop();
    while (Active() > 0) std::this_thread::yield();
  }

  int Peak() const { return static_cast<int>(counts_.load().peak); }
  int Active() const { return static_cast<int>(counts_.load().active); }

 private:
  struct Counts {
    std::int64_t active : 21;
    std::int64_t busy : 21;
    std::int64_t peak : 22;
  };

  // Applies `change` in one step, and returns its answer.
  template <typename Change>
  bool Update(Change change) {
    Counts before = counts_;
    while (true) {
      Counts after = before;
      const bool answer = change(after);
      if (counts_.compare_exchange_weak(before, after)) return answer;
    }
  }

  void Spawn() {
    std::thread([this] { Work(); }).detach();
  }

  void Work() {
    while (true) {
      absl::StatusOr<Task> task = tasks_.ReceiveFor(idle_timeout_, stop_.get_token());
      if (task.ok()) {
        if (BeginTask()) Spawn();
        (*task)();
        Update([](Counts& counts) { return --counts.busy == 0; });
      } else if (TryLeave(absl::IsDeadlineExceeded(task.status()))) {
        return;
      }
    }
  }

  // Returns whether it has counted a spare, which the caller must start.
  bool BeginTask() {
    return Update([this](Counts& counts) {
      if (++counts.busy < counts.active || counts.active == max_) return false;
      if (++counts.active > counts.peak) counts.peak = counts.active;
      return true;
    });
  }

  bool TryLeave(bool timed_out) {
    return Update([this, timed_out](Counts& counts) {
      if (timed_out && (counts.active <= min_ || counts.active - counts.busy == 1)) return false;
      --counts.active;
      return true;
    });
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  std::stop_source stop_;
  std::atomic<Counts> counts_{};
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_

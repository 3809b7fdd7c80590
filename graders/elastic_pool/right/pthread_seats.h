// Raw pthreads, detached, with one condition variable for everything. The dispatcher receives only
// once a worker is free or may be added, so it holds no task back while the pool is full. Workers
// keep their idle timer running at the minimum too, and nothing stops a pool that is destroyed.
//
// Breaks: C4 C5

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <stop_token>
#include <utility>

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

  void Start() {
    pthread_mutex_lock(&mu_);
    while (active_ < min_) AddWorker();
    dispatching_ = true;
    Spawn<&ElasticPool::Dispatch>();
    pthread_mutex_unlock(&mu_);
  }

  void Stop() {
    stop_.request_stop();
    pthread_mutex_lock(&mu_);
    while (dispatching_) pthread_cond_wait(&changed_, &mu_);
    stopping_ = true;
    pthread_cond_broadcast(&changed_);
    while (active_ > 0) pthread_cond_wait(&changed_, &mu_);
    pthread_mutex_unlock(&mu_);
  }

  int Peak() const { return Read(peak_); }
  int Active() const { return Read(active_); }

 private:
  int Read(const int& count) const {
    pthread_mutex_lock(&mu_);
    const int value = count;
    pthread_mutex_unlock(&mu_);
    return value;
  }

  // The thread's body runs with mu_ held, and its end is announced.
  template <void (ElasticPool::*kBody)()>
  void Spawn() {
    const auto run = [](void* self) -> void* {
      auto* pool = static_cast<ElasticPool*>(self);
      pthread_mutex_lock(&pool->mu_);
      (pool->*kBody)();
      pthread_cond_broadcast(&pool->changed_);
      pthread_mutex_unlock(&pool->mu_);
      return nullptr;
    };
    pthread_t thread;
    if (pthread_create(&thread, nullptr, run, this) != 0) std::abort();
    pthread_detach(thread);
  }

  void AddWorker() {
    peak_ = std::max(peak_, ++active_);
    Spawn<&ElasticPool::Work>();
  }

  void Dispatch() {
    while (true) {
      while (unfinished_ == max_) pthread_cond_wait(&changed_, &mu_);
      pthread_mutex_unlock(&mu_);
      absl::StatusOr<Task> task = tasks_.Receive(stop_.get_token());
      pthread_mutex_lock(&mu_);
      if (!task.ok()) break;
      queue_.push_back(*std::move(task));
      if (++unfinished_ > active_) AddWorker();
      pthread_cond_broadcast(&changed_);
    }
    dispatching_ = false;
  }

  timespec Deadline() const {
    const std::chrono::nanoseconds when =
        std::chrono::system_clock::now().time_since_epoch() + idle_timeout_;
    return {.tv_sec = when.count() / 1'000'000'000, .tv_nsec = when.count() % 1'000'000'000};
  }

  void Work() {
    timespec deadline = Deadline();
    while (!queue_.empty() || !stopping_) {
      if (!queue_.empty()) {
        RunNext();
        deadline = Deadline();
      } else if (pthread_cond_timedwait(&changed_, &mu_, &deadline) == ETIMEDOUT) {
        if (queue_.empty() && active_ > min_) break;
        deadline = Deadline();
      }
    }
    --active_;
  }

  void RunNext() {
    Task task = std::move(queue_.front());
    queue_.pop_front();
    pthread_mutex_unlock(&mu_);
    std::exchange(task, nullptr)();
    pthread_mutex_lock(&mu_);
    --unfinished_;
    pthread_cond_broadcast(&changed_);
  }

  const int min_;
  const int max_;
  const std::chrono::nanoseconds idle_timeout_;
  Channel<Task>& tasks_;
  std::stop_source stop_;

  mutable pthread_mutex_t mu_ = PTHREAD_MUTEX_INITIALIZER;  // Guards the members below.
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
  std::deque<Task> queue_;
  int unfinished_ = 0;  // Queued or running.
  int active_ = 0;
  int peak_ = 0;
  bool dispatching_ = false;
  bool stopping_ = false;
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_

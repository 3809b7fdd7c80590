// Raw pthreads and a ring buffer that doubles. One condition variable serves the workers, and a
// second is shared by everyone who waits for a status. A second stop call waits for the first.
//
// Breaks: W11 W12 W14

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    threads_.resize(workers);
    for (pthread_t& thread : threads_) pthread_create(&thread, nullptr, &Main, this);
  }

  ~WorkerPool() {
    StopWait().IgnoreError();
    pthread_cond_destroy(&answered_);
    pthread_cond_destroy(&not_empty_);
    pthread_mutex_destroy(&mu_);
  }

  absl::Status Submit(Task task) { return Post(std::move(task), nullptr); }

  absl::Status SubmitWait(Task task) {
    Answer answer;
    if (absl::Status status = Post(std::move(task), &answer); !status.ok()) return status;
    pthread_mutex_lock(&mu_);
    while (!answer.given) pthread_cond_wait(&answered_, &mu_);
    pthread_mutex_unlock(&mu_);
    return answer.status;
  }

  absl::Status Stop() { return Close(/*discard=*/true); }
  absl::Status StopWait() { return Close(/*discard=*/false); }

 private:
  struct Answer {
    bool given = false;
    absl::Status status;
  };
  struct Item {
    Task task;
    Answer* answer = nullptr;
  };

  void Push(Item item) {
    if (size_ == ring_.size()) {
      std::vector<Item> larger(2 * size_);
      for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move(ring_[(head_ + i) % size_]);
      ring_.swap(larger);
      head_ = 0;
    }
    ring_[(head_ + size_++) % ring_.size()] = std::move(item);
  }

  Item Pop() {
    --size_;
    return std::move(ring_[std::exchange(head_, (head_ + 1) % ring_.size())]);
  }

  void Give(Answer* answer, absl::Status status) {
    if (answer == nullptr) return;
    *answer = {true, std::move(status)};
    pthread_cond_broadcast(&answered_);
  }

  absl::Status Post(Task task, Answer* answer) {
    absl::Status status;
    pthread_mutex_lock(&mu_);
    if (closing_) {
      status = closed_ ? ErrPoolStopped() : ErrPoolStopping();
    } else if (!task) {
      status = ErrTaskRejected();
    } else {
      Push({std::move(task), answer});
    }
    pthread_mutex_unlock(&mu_);
    if (status.ok()) pthread_cond_signal(&not_empty_);
    return status;
  }

  static void* Main(void* pool) {
    static_cast<WorkerPool*>(pool)->Serve();
    return nullptr;
  }

  void Serve() {
    pthread_mutex_lock(&mu_);
    while (true) {
      while (size_ == 0 && !closing_) pthread_cond_wait(&not_empty_, &mu_);
      if (size_ == 0) break;
      Item item = Pop();
      pthread_mutex_unlock(&mu_);
      absl::Status status = std::exchange(item.task, nullptr)();
      pthread_mutex_lock(&mu_);
      Give(item.answer, std::move(status));
    }
    pthread_mutex_unlock(&mu_);
  }

  absl::Status Close(bool discard) {
    pthread_mutex_lock(&mu_);
    if (std::exchange(closing_, true)) {
      while (!closed_) pthread_cond_wait(&answered_, &mu_);
      pthread_mutex_unlock(&mu_);
      return ErrPoolStopped();
    }
    while (discard && size_ > 0) Give(Pop().answer, ErrPoolStopping());
    pthread_mutex_unlock(&mu_);
    pthread_cond_broadcast(&not_empty_);
    for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
    pthread_mutex_lock(&mu_);
    closed_ = true;
    pthread_cond_broadcast(&answered_);
    pthread_mutex_unlock(&mu_);
    return absl::OkStatus();
  }

  pthread_mutex_t mu_ = PTHREAD_MUTEX_INITIALIZER;  // Guards all but threads_.
  pthread_cond_t not_empty_ = PTHREAD_COND_INITIALIZER;
  pthread_cond_t answered_ = PTHREAD_COND_INITIALIZER;
  std::vector<Item> ring_ = std::vector<Item>(16);
  std::size_t head_ = 0;
  std::size_t size_ = 0;
  bool closing_ = false;
  bool closed_ = false;
  std::vector<pthread_t> threads_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

// Raw POSIX. A thread answers each request with a permit, and then sleeps out the interval in
// slices, looking for a stop between them. A permit goes to any caller that waits.
//
// Breaks: L7 C5

#ifndef GRADERS_LEAKY_BUCKET_RIGHT_POSIX_SEMAPHORES_H_
#define GRADERS_LEAKY_BUCKET_RIGHT_POSIX_SEMAPHORES_H_

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace kata {

class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval.count()) {
    sem_init(&requests_, 0, 0);
    sem_init(&permits_, 0, 0);
    pthread_create(&thread_, nullptr, &Main, this);
  }

  ~LeakyBucket() {
    Stop();
    sem_destroy(&requests_);
    sem_destroy(&permits_);
  }

  void Acquire() {
    sem_post(&requests_);
    Wait(permits_);
  }

  void Stop() {
    if (stopped_.exchange(true)) return;
    sem_post(&requests_);
    pthread_join(thread_, nullptr);
  }

 private:
  static constexpr std::int64_t kSlice = 50'000'000;

  static void Wait(sem_t& semaphore) {
    while (sem_wait(&semaphore) != 0) continue;
  }

  static void* Main(void* bucket) {
    static_cast<LeakyBucket*>(bucket)->Serve();
    return nullptr;
  }

  void Serve() {
    for (Wait(requests_); !stopped_; Wait(requests_)) {
      sem_post(&permits_);
      for (std::int64_t left = interval_; left > 0 && !stopped_; left -= kSlice) {
        const timespec slice = {0, std::min(left, kSlice)};
        nanosleep(&slice, nullptr);
      }
    }
  }

  const std::int64_t interval_;
  sem_t requests_{};
  sem_t permits_{};
  std::atomic<bool> stopped_ = false;
  pthread_t thread_{};
};

}  // namespace kata

#endif  // GRADERS_LEAKY_BUCKET_RIGHT_POSIX_SEMAPHORES_H_

// The leaky_bucket kata. `scripts/kata show leaky_bucket` prints the task and its rules.

#ifndef KATA_LEAKY_BUCKET_H_
#define KATA_LEAKY_BUCKET_H_

#include <chrono>

namespace kata {

class LeakyBucket {
 public:
  // `interval` is positive.
  explicit LeakyBucket([[maybe_unused]] std::chrono::nanoseconds interval) {
    // TODO: set the bucket up.
  }

  LeakyBucket(const LeakyBucket&) = delete;
  LeakyBucket& operator=(const LeakyBucket&) = delete;

  // Blocks until the caller may go ahead. Callers pass one per interval.
  void Acquire() {
    // TODO: make the caller wait.
  }

  // Called at most once, after the last Acquire has returned. Does not block.
  void Stop() {
    // TODO: end whatever the bucket has started.
  }
};

}  // namespace kata

#endif  // KATA_LEAKY_BUCKET_H_

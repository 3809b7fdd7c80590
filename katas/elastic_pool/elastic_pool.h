// The elastic_pool kata. For the task and its rules: scripts/kata show elastic_pool

#ifndef KATA_ELASTIC_POOL_H_
#define KATA_ELASTIC_POOL_H_

#include <chrono>

#include "absl/functional/any_invocable.h"
#include "kata/channel.h"

namespace kata {

class ElasticPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  ElasticPool(int /*min_workers*/, int /*max_workers*/, std::chrono::nanoseconds /*idle_timeout*/,
              Channel<Task>& /*tasks*/) {}

  // Starts min_workers workers. From now on the pool runs the tasks that arrive on the channel.
  void Start() {}

  // Takes no more tasks, waits for the running ones and ends every thread.
  void Stop() {}

  // The most workers that were ever alive at once.
  int Peak() const { return 0; }

  // The workers that are alive now.
  int Active() const { return 0; }
};

}  // namespace kata

#endif  // KATA_ELASTIC_POOL_H_

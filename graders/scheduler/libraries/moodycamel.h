// moodycamel's BlockingConcurrentQueue queues and wakes. It has no threads, so the adapter adds the
// workers as well as the table of statuses. An idle worker tries the semaphore 10,000 times and
// then sleeps, which C5 allows.
//
// Breaks: S10
//   S10: Each enqueuing thread has a queue of its own, and try_dequeue picks among them by length
//        and not by age, so only jobs from the same thread keep their order.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <concurrentqueue/blockingconcurrentqueue.h>

#include "common/job_table.h"

namespace kata {

class Scheduler : public JobTable {
 public:
  Scheduler(Processor& processor, int threads)
      : JobTable(processor), workers_(std::max(threads, 1)) {
    for (std::thread& worker : workers_) worker = std::thread([this] { Work(); });
  }

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    JobId id = NewJob();
    queue_.enqueue([this, id, payload = std::move(payload)] { Run(id, payload); });
    return id;
  }

  void Close() {
    if (workers_.empty()) return;
    queue_.enqueue(nullptr);
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();
  }

 private:
  // An empty job means that Close was called. It may overtake other threads' jobs, so a worker
  // empties the queue before it leaves, and only then passes the message on.
  void Work() {
    std::function<void()> job;
    for (queue_.wait_dequeue(job); job; queue_.wait_dequeue(job)) job();
    while (queue_.try_dequeue(job)) job();
    queue_.enqueue(nullptr);
  }

  moodycamel::BlockingConcurrentQueue<std::function<void()>> queue_;
  std::vector<std::thread> workers_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

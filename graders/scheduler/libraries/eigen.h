// Eigen's work-stealing ThreadPool queues, wakes and joins. The adapter adds the table of statuses.
// An idle worker tries about 5,000 queues and then sleeps, which C5 allows.
//
// Breaks: S1 S3 S10
//   S1: A worker's queue has 1,024 slots, and when it is full Schedule runs the job in the caller.
//   S3: That caller is then inside Process beside all the workers.
//   S10: That job overtakes the backlog, and WaitForWork takes the newest job, with PopBack, even
//        in a pool of one thread.

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <eigen3/unsupported/Eigen/CXX11/ThreadPool>

#include "common/job_table.h"

namespace kata {

class Scheduler : public JobTable {
 public:
  Scheduler(Processor& processor, int threads)
      : JobTable(processor), pool_(std::in_place, std::max(threads, 1)) {}

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    JobId id = NewJob();
    pool_->Schedule([this, id, payload = std::move(payload)] { Run(id, payload); });
    return id;
  }

  void Close() { pool_.reset(); }  // The pool's destructor runs the backlog, and is its only join.

 private:
  std::optional<Eigen::ThreadPool> pool_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

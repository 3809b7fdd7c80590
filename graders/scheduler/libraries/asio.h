// Boost.Asio's thread_pool queues, wakes and joins. The adapter adds the table of statuses.
//
// Breaks:

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <string>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "common/job_table.h"

namespace kata {

class Scheduler : public JobTable {
 public:
  Scheduler(Processor& processor, int threads) : JobTable(processor), pool_(std::max(threads, 1)) {}

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    JobId id = NewJob();
    boost::asio::post(pool_, [this, id, payload = std::move(payload)] { Run(id, payload); });
    return id;
  }

  void Close() { pool_.join(); }  // Runs the backlog first, and does nothing a second time.

 private:
  boost::asio::thread_pool pool_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_

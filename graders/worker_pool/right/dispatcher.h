// One dispatcher thread owns the backlog and starts a thread for each task when a slot is free.
// Everything reaches it as a message in one inbox: a task, the end of a task, a stop.
//
// Breaks: W11 W12 W14

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <cstddef>
#include <deque>
#include <list>
#include <memory>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    dispatcher_ = std::thread([this, workers] { Dispatch(workers); });
  }

  ~WorkerPool() { StopWait().IgnoreError(); }

  absl::Status Submit(Task task) { return Order(std::move(task), nullptr); }

  absl::Status SubmitWait(Task task) {
    const auto outcome = std::make_shared<Outcome>();
    if (absl::Status status = Order(std::move(task), outcome); !status.ok()) return status;
    outcome->known.WaitForNotification();
    return outcome->status;
  }

  absl::Status Stop() { return Dismiss(Kind::kHardStop); }
  absl::Status StopWait() { return Dismiss(Kind::kSoftStop); }

 private:
  enum class Kind { kTask, kTaskEnded, kHardStop, kSoftStop };
  struct Outcome {
    absl::Status status;
    absl::Notification known;
  };
  struct Message {
    Kind kind;
    Task task = nullptr;
    std::shared_ptr<Outcome> outcome = nullptr;
    std::list<std::thread>::iterator runner = {};
  };

  static void Report(const Message& order, absl::Status status) {
    if (order.outcome == nullptr) return;
    order.outcome->status = std::move(status);
    order.outcome->known.Notify();
  }

  absl::Status Order(Task task, std::shared_ptr<Outcome> outcome) {
    const absl::MutexLock lock(&mu_);
    if (!verdict_.ok()) return verdict_;
    if (!task) return ErrTaskRejected();
    Post({Kind::kTask, std::move(task), std::move(outcome)});
    return absl::OkStatus();
  }

  absl::Status Dismiss(Kind stop) {
    {
      const absl::MutexLock lock(&mu_);
      if (!verdict_.ok()) return verdict_;
      verdict_ = ErrPoolStopping();
      Post({stop});
    }
    dispatcher_.join();
    const absl::MutexLock lock(&mu_);
    verdict_ = ErrPoolStopped();
    return absl::OkStatus();
  }

  void Post(Message message) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    inbox_.push_back(std::move(message));
    mail_.Signal();
  }

  Message NextMessage() {
    const absl::MutexLock lock(&mu_);
    while (inbox_.empty()) mail_.Wait(&mu_);
    Message message = std::move(inbox_.front());
    inbox_.pop_front();
    return message;
  }

  void Dispatch(std::size_t slots) {
    std::deque<Message> backlog;
    std::list<std::thread> runners;
    for (bool open = true; open || !runners.empty();) {
      Message message = NextMessage();
      if (message.kind == Kind::kTask) {
        backlog.push_back(std::move(message));
      } else if (message.kind == Kind::kTaskEnded) {
        message.runner->join();
        runners.erase(message.runner);
      } else {
        open = false;
        for (; message.kind == Kind::kHardStop && !backlog.empty(); backlog.pop_front()) {
          Report(backlog.front(), ErrPoolStopping());
        }
      }
      for (; runners.size() < slots && !backlog.empty(); backlog.pop_front()) {
        const auto runner = runners.emplace(runners.end());
        *runner = std::thread([this, runner, order = std::move(backlog.front())]() mutable {
          Report(order, order.task());
          const absl::MutexLock lock(&mu_);
          Post({.kind = Kind::kTaskEnded, .runner = runner});
        });
      }
    }
  }

  absl::Mutex mu_;
  absl::CondVar mail_;
  std::deque<Message> inbox_ ABSL_GUARDED_BY(mu_);
  absl::Status verdict_ ABSL_GUARDED_BY(mu_);  // What a new call is told.
  std::thread dispatcher_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

// No workers and no queue of tasks. Submit starts a thread for its task, and a caller of SubmitWait
// runs its own. Each waits in line for one of `workers` seats.
//
// Breaks: W11 W12

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "kata/pool_errors.h"

namespace kata {

class WorkerPool {
 public:
  using Task = absl::AnyInvocable<absl::Status()>;

  explicit WorkerPool(int workers) {
    if (workers <= 0) workers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    free_seats_ = workers;
  }

  ~WorkerPool() { StopWait().IgnoreError(); }

  absl::Status Submit(Task task) {
    auto ticket = std::make_unique<Ticket>();
    if (absl::Status status = GetInLine(task, *ticket); !status.ok()) return status;
    std::thread([this, task = std::move(task), ticket = std::move(ticket)]() mutable {
      TakeTurn(std::move(task), *ticket).IgnoreError();
    }).detach();
    return absl::OkStatus();
  }

  absl::Status SubmitWait(Task task) {
    Ticket ticket;
    const absl::Status status = GetInLine(task, ticket);
    return status.ok() ? TakeTurn(std::move(task), ticket) : status;
  }

  absl::Status Stop() { return CloseDoors(/*send_away=*/true); }
  absl::Status StopWait() { return CloseDoors(/*send_away=*/false); }

 private:
  enum class Fate { kWaiting, kSeated, kSentAway };
  struct Ticket {
    Fate fate = Fate::kWaiting;
    std::condition_variable decided;
  };

  // Both require mu_.
  void Decide(Fate fate) {
    line_.front()->fate = fate;
    line_.front()->decided.notify_one();
    line_.pop_front();
  }
  void FillSeats() {
    for (; free_seats_ > 0 && !line_.empty(); --free_seats_) Decide(Fate::kSeated);
  }

  absl::Status GetInLine(const Task& task, Ticket& ticket) {
    const std::lock_guard lock(mu_);
    if (!doors_.ok()) return doors_;
    if (!task) return ErrTaskRejected();
    ++inside_;
    line_.push_back(&ticket);
    FillSeats();
    return absl::OkStatus();
  }

  absl::Status TakeTurn(Task task, Ticket& ticket) {
    absl::Status status = ErrPoolStopping();
    std::unique_lock lock(mu_);
    ticket.decided.wait(lock, [&] { return ticket.fate != Fate::kWaiting; });
    if (ticket.fate == Fate::kSeated) {
      lock.unlock();
      status = std::exchange(task, nullptr)();
      lock.lock();
      ++free_seats_;
      FillSeats();
    }
    if (--inside_ == 0) empty_.notify_one();
    return status;
  }

  absl::Status CloseDoors(bool send_away) {
    std::unique_lock lock(mu_);
    if (!doors_.ok()) return doors_;
    doors_ = ErrPoolStopping();
    while (send_away && !line_.empty()) Decide(Fate::kSentAway);
    empty_.wait(lock, [this] { return inside_ == 0; });
    doors_ = ErrPoolStopped();
    return absl::OkStatus();
  }

  std::mutex mu_;
  absl::Status doors_;  // OK while they are open.
  std::deque<Ticket*> line_;
  int free_seats_ = 0;
  int inside_ = 0;  // In line or seated.
  std::condition_variable empty_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

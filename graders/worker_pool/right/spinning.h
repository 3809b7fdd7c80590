// Atomics alone: a spin lock guards a linked list, and every wait is a loop that yields.
//
// Breaks: W11 W12 W14 C5

#ifndef KATA_WORKER_POOL_H_
#define KATA_WORKER_POOL_H_

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <optional>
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
    while (workers-- > 0) threads_.emplace_back(&WorkerPool::Spin, this);
  }

  ~WorkerPool() { StopWait().IgnoreError(); }

  absl::Status Submit(Task task) { return Append(std::move(task), nullptr); }

  absl::Status SubmitWait(Task task) {
    Slot slot;
    if (absl::Status status = Append(std::move(task), &slot); !status.ok()) return status;
    while (!slot.full.load(std::memory_order_acquire)) std::this_thread::yield();
    return slot.status;
  }

  absl::Status Stop() { return Halt(kDropping); }
  absl::Status StopWait() { return Halt(kDraining); }

 private:
  enum Phase { kOpen, kDropping, kDraining, kClosed };

  class SpinLock {
   public:
    void lock() {
      while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    }
    void unlock() { held_.store(false, std::memory_order_release); }

   private:
    std::atomic<bool> held_ = false;
  };
  struct Slot {
    absl::Status status;
    std::atomic<bool> full = false;
  };
  struct Node {
    Task task;
    Slot* slot;
  };

  static absl::Status ErrorIn(Phase phase) {
    return phase == kClosed ? ErrPoolStopped() : ErrPoolStopping();
  }

  static void Fill(Slot* slot, absl::Status status) {
    if (slot == nullptr) return;
    slot->status = std::move(status);
    slot->full.store(true, std::memory_order_release);
  }

  absl::Status Append(Task task, Slot* slot) {
    if (task == nullptr) return ErrTaskRejected();
    const std::lock_guard hold(lock_);
    if (const Phase phase = phase_; phase != kOpen) return ErrorIn(phase);
    nodes_.push_back({std::move(task), slot});
    return absl::OkStatus();
  }

  std::optional<Node> Pop() {
    const std::lock_guard hold(lock_);
    if (nodes_.empty()) return std::nullopt;
    Node node = std::move(nodes_.front());
    nodes_.pop_front();
    return node;
  }

  void Spin() {
    while (true) {
      // Read first: only an empty list that is seen after the stop is empty for good.
      const bool open = phase_ == kOpen;
      if (std::optional<Node> node = Pop()) {
        Fill(node->slot, node->task());
      } else if (open) {
        std::this_thread::yield();
      } else {
        return;
      }
    }
  }

  absl::Status Halt(Phase how) {
    Phase seen = kOpen;
    if (!phase_.compare_exchange_strong(seen, how)) return ErrorIn(seen);
    if (how == kDropping) {
      while (std::optional<Node> node = Pop()) Fill(node->slot, ErrPoolStopping());
    }
    for (std::thread& thread : threads_) thread.join();
    phase_ = kClosed;
    return absl::OkStatus();
  }

  std::atomic<Phase> phase_ = kOpen;
  SpinLock lock_;
  std::list<Node> nodes_;
  std::vector<std::thread> threads_;
};

}  // namespace kata

#endif  // KATA_WORKER_POOL_H_

// The parts of Abseil whose atomics order other memory. Unlike the rest of the simulator, this file
// is compiled as a solution is, so the sanitizer sees that ordering and the scheduler each step.

#include <atomic>
#include <cstdint>
#include <thread>

#include "absl/base/config.h"
#include "absl/base/internal/spinlock_wait.h"
#include "absl/status/status.h"
#include "absl/synchronization/barrier.h"
#include "absl/synchronization/blocking_counter.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "sim/sim.h"

namespace absl {
ABSL_NAMESPACE_BEGIN

namespace {

void Require(bool holds, const char* misuse) {
  if (!holds) kata::sim::Fail(kata::sim::Fault::kCrash, misuse);
}

bool IsZero(int* count) { return *count == 0; }

}  // namespace

#if ABSL_LTS_RELEASE_VERSION < 20240116
void Status::UnrefNonInlined(uintptr_t rep) {
  status_internal::StatusRep* shared = RepToPointer(rep);
  if (shared->ref.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared;
}
#else
void status_internal::StatusRep::Unref() const {
  if (ref_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}
#endif

// Where the losers of an absl::call_once wait.
uint32_t base_internal::SpinLockWait(std::atomic<uint32_t>* w, int n,
                                     const SpinLockWaitTransition trans[],
                                     SchedulingMode /*mode*/) {
  for (;; std::this_thread::yield()) {
    const uint32_t seen = w->load(std::memory_order_acquire);
    for (int i = 0; i < n; ++i) {
      uint32_t expected = seen;
      if (seen == trans[i].from && w->compare_exchange_strong(expected, trans[i].to) &&
          trans[i].done) {
        return seen;
      }
    }
  }
}

void ReleasableMutexLock::Release() {
  Require(mu_ != nullptr, "ReleasableMutexLock::Release was called twice");
  mu_->Unlock();
  mu_ = nullptr;
}

// A thread that has seen the notification may destroy it while Notify is still unlocking.
Notification::~Notification() { const MutexLock lock(&mutex_); }

void Notification::Notify() {
  const MutexLock lock(&mutex_);
  Require(!notified_yet_.exchange(true, std::memory_order_release), "Notify was called twice");
}

void Notification::WaitForNotification() const {
  WaitForNotificationWithDeadline(InfiniteFuture());
}

bool Notification::WaitForNotificationWithTimeout(Duration timeout) const {
  return WaitForNotificationWithDeadline(Now() + timeout);
}

bool Notification::WaitForNotificationWithDeadline(Time deadline) const {
  const MutexLock lock(&mutex_);
  return mutex_.AwaitWithDeadline(Condition(&HasBeenNotifiedInternal, &notified_yet_), deadline);
}

bool BlockingCounter::DecrementCount() {
  const int left = count_.fetch_sub(1, std::memory_order_acq_rel) - 1;
  Require(left >= 0, "BlockingCounter::DecrementCount was called too many times");
  if (left > 0) return false;
  const MutexLock lock(&lock_);
  done_ = true;
  return true;
}

void BlockingCounter::Wait() {
  const MutexLock lock(&lock_);
  Require(num_waiting_++ == 0, "BlockingCounter::Wait was called more than once");
  lock_.Await(Condition(&done_));
}

bool Barrier::Block() {
  const MutexLock lock(&lock_);
  Require(--num_to_block_ >= 0, "Barrier::Block was called too many times");
  lock_.Await(Condition(IsZero, &num_to_block_));
  return --num_to_exit_ == 0;
}

ABSL_NAMESPACE_END
}  // namespace absl

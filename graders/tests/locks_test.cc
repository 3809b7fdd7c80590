// The standard library's locks and waits.

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <latch>
#include <memory>
#include <mutex>
#include <semaphore>
#include <shared_mutex>

#include "tests/grading.h"

namespace kata::grader {
namespace {

template <typename Mutex>
void Excludes() {
  Mutex mu;
  int count = 0;
  OnThreads(3, [&](int i) {
    if (i != 0 || !mu.try_lock()) mu.lock();
    const int seen = count;
    std::this_thread::yield();
    count = seen + 1;
    mu.unlock();
  });
  EXPECT_EQ(count, 3);
}

TEST(Mutex, EveryKindExcludes) {
  ExpectPassBothWays(Excludes<std::mutex>);
  ExpectPassBothWays(Excludes<std::timed_mutex>);
  ExpectPassBothWays(Excludes<std::recursive_mutex>);
  ExpectPassBothWays(Excludes<std::recursive_timed_mutex>);
  ExpectPassBothWays(Excludes<std::shared_mutex>);
  ExpectPassBothWays(Excludes<std::shared_timed_mutex>);
}

template <typename Mutex, template <typename> typename Lock = std::unique_lock>
void TimesOutAndThenLocks() {
  Mutex mu;
  std::unique_lock held(mu);
  int data = 0;
  Gate timed_out;
  const std::jthread other([&] {
    const Duration start = Now();
    EXPECT_FALSE(Lock<Mutex>(mu, 1ms));
    EXPECT_FALSE(Lock<Mutex>(mu, std::chrono::system_clock::now() + 1ms));
    EXPECT_TRUE(Simulated() ? Now() - start == 2ms : Now() - start > 1ms);
    timed_out.Open();
    const Lock<Mutex> lock(mu, 1h);
    EXPECT_EQ(data, 1);
  });
  timed_out.Wait();
  data = 1;
  held.unlock();
}

TEST(Mutex, TimedKindsKeepTheirTime) {
  ExpectPassBothWays(TimesOutAndThenLocks<std::timed_mutex>);
  ExpectPassBothWays(TimesOutAndThenLocks<std::recursive_timed_mutex>);
  ExpectPassBothWays(TimesOutAndThenLocks<std::shared_timed_mutex>);
  ExpectPassBothWays(TimesOutAndThenLocks<std::shared_timed_mutex, std::shared_lock>);
}

template <typename Mutex>
void LockTwice() {
  Mutex mu;
  const std::lock_guard outer(mu);
  { const std::lock_guard inner(mu); }
  std::thread([&] { EXPECT_FALSE(mu.try_lock()); }).join();
}

TEST(Mutex, OnlyARecursiveOneMayBeLockedTwice) {
  ExpectPassBothWays(LockTwice<std::recursive_mutex>);
  ExpectCaught("deadlock", "a mutex that it holds", LockTwice<std::mutex>);
}

TEST(Mutex, OppositeOrdersNeedScopedLock) {
  ExpectPassBothWays([] {
    std::mutex mu[2];
    int count = 0;
    OnThreads(2, [&](int i) {
      const std::scoped_lock both(mu[i], mu[1 - i]);
      ++count;
    });
    EXPECT_EQ(count, 2);
  });
  ExpectCaught("deadlock", "a mutex that thread 1 holds", [] {
    std::mutex mu[2];
    OnThreads(2, [&](int i) { const std::lock_guard first(mu[i]), second(mu[1 - i]); });
  });
}

TEST(Mutex, ATryLockCanFindItHeld) {
  ExpectCaught("assertion", "was held", [] {
    std::mutex mu;
    const std::jthread other([&] { const std::lock_guard lock(mu); });
    EXPECT_TRUE(std::unique_lock(mu, std::try_to_lock)) << "was held";
  });
}

template <template <typename> typename Lock>
void UnlockOnAnotherThread() {
  std::shared_mutex mu;
  Lock<std::shared_mutex> lock(mu);
  std::thread([&] { lock.unlock(); }).join();
}

TEST(Mutex, OnlyItsHolderMayUnlockIt) {
  ExpectCaught("crash", "does not hold", UnlockOnAnotherThread<std::unique_lock>);
}

TEST(Mutex, ItsLastUserMayDestroyIt) {
  ExpectPassBothWays([] {
    struct Shared {
      std::mutex mu;
      int users = 2;
    };
    OnThreads(2, [shared = new Shared](int) {
      std::unique_lock lock(shared->mu);
      const bool last = --shared->users == 0;
      lock.unlock();
      if (last) delete shared;
    });
  });
}

TEST(SharedMutex, ReadersOverlapButCannotUpgrade) {
  ExpectPassBothWays([] {
    std::shared_mutex mu;
    std::latch both_inside(2);
    OnThreads(2, [&](int) {
      const std::shared_lock lock(mu);
      both_inside.arrive_and_wait();
    });
  });
  ExpectCaught("deadlock", "a mutex that it holds", [] {
    std::shared_mutex mu;
    const std::shared_lock reading(mu);
    const std::unique_lock writing(mu);
  });
}

TEST(SharedMutex, AWriteUnderAReaderLockIsARace) {
  KATA_NEEDS_RACE_DETECTOR();
  ExpectCaught("race", "a data race", [] {
    std::shared_mutex mu;
    int count = 0;
    OnThreads(2, [&](int) {
      const std::shared_lock lock(mu);
      ++count;
    });
  });
}

enum class Slip { kNone, kNoLoop, kFlagOutsideLock, kNotifyOne };

template <typename Condition, Slip kSlip>
void WakeTwoWaiters() {
  std::mutex mu;
  Condition cv;
  std::atomic<bool> ready = false;
  const auto wait = [&] {
    std::unique_lock lock(mu);
    while (!ready) {
      cv.wait(lock);
      if (kSlip == Slip::kNoLoop) break;
    }
    EXPECT_TRUE(ready) << "woke for no reason";
  };
  const std::jthread first(wait), second(wait);
  std::unique_lock lock(mu, std::defer_lock);
  if (kSlip != Slip::kFlagOutsideLock) lock.lock();
  ready = true;
  kSlip == Slip::kNotifyOne ? cv.notify_one() : cv.notify_all();
}

template <typename Condition>
class ConditionVariable : public testing::Test {};
using Conditions = testing::Types<std::condition_variable, std::condition_variable_any>;
TYPED_TEST_SUITE(ConditionVariable, Conditions);

TYPED_TEST(ConditionVariable, WakesItsWaiters) {
  ExpectPassBothWays(WakeTwoWaiters<TypeParam, Slip::kNone>);
}

TYPED_TEST(ConditionVariable, WakesSpuriously) {
  ExpectCaught("assertion", "woke for no reason", WakeTwoWaiters<TypeParam, Slip::kNoLoop>);
}

TYPED_TEST(ConditionVariable, ALostWakeupIsADeadlock) {
  ExpectCaught("deadlock", "a condition variable",
               WakeTwoWaiters<TypeParam, Slip::kFlagOutsideLock>);
  ExpectCaught("deadlock", "a condition variable", WakeTwoWaiters<TypeParam, Slip::kNotifyOne>);
}

template <bool kNotifyUnderLock>
void DestroyAfterWait() {
  std::mutex mu;
  auto cv = std::make_unique<std::condition_variable>();
  bool done = false;
  const std::jthread notifier([&, cv = cv.get()] {
    std::unique_lock lock(mu);
    done = true;
    if (!kNotifyUnderLock) lock.unlock();
    cv->notify_one();
  });
  std::unique_lock lock(mu);
  cv->wait(lock, [&] { return done; });
  cv.reset();
}

TEST(Notify, MustNotOutliveTheConditionVariable) {
  ExpectPassBothWays(DestroyAfterWait<true>);
  const Outcome outcome = Grade(DestroyAfterWait<false>, {.schedules = 200});
  EXPECT_TRUE(outcome.kind == "race" || Contains(outcome.message, "a use of freed memory"))
      << outcome.kind << ": " << outcome.message;
}

// The second release finds the count positive, which made libstdc++ before 16 skip its wake-up.
TEST(Semaphore, EachReleaseWakesAWaiter) {
  ExpectPassBothWays(
      [] {
        std::counting_semaphore<> items(0);
        OnThreads(4, [&](int i) { i < 2 ? items.acquire() : items.release(); });
        EXPECT_FALSE(items.try_acquire());
      },
      {.schedules = 150});
}

TEST(Semaphore, ExcludesAndTimesOut) {
  ExpectPassBothWays([] {
    std::binary_semaphore turn(1);
    int count = 0;
    OnThreads(3, [&](int i) {
      if (i == 0 || !turn.try_acquire_for(1h)) turn.acquire();
      ++count;
      turn.release();
    });
    EXPECT_EQ(count, 3);
    turn.acquire();
    const Duration start = Now();
    EXPECT_FALSE(turn.try_acquire_for(2ms));
    EXPECT_TRUE(!Simulated() || Now() - start == 2ms);
  });
}

TEST(Semaphore, AMissingReleaseIsADeadlock) {
  ExpectCaught("deadlock", "every thread is blocked", [] {
    std::binary_semaphore turn(1);
    OnThreads(2, [&](int) { turn.acquire(); });
  });
}

template <int kExpected>
void MeetAtLatch() {
  std::latch latch(kExpected);
  int parts[2] = {};
  OnThreads(2, [&](int i) {
    parts[i] = 1;
    latch.arrive_and_wait();
    EXPECT_EQ(parts[1 - i], 1);
  });
}

TEST(Latch, OpensAtItsCount) {
  ExpectPassBothWays(MeetAtLatch<2>);
  ExpectCaught("deadlock", "latch", MeetAtLatch<3>);
}

template <bool kDrops>
void LeaveBarrierEarly() {
  int phases = 0;
  std::barrier barrier(3, [&]() noexcept { ++phases; });
  OnThreads(3, [&](int i) {
    barrier.arrive_and_wait();
    EXPECT_EQ(phases, 1);
    if (i == 0) return kDrops ? barrier.arrive_and_drop() : void();
    barrier.arrive_and_wait();
    EXPECT_EQ(phases, 2);
  });
}

TEST(Barrier, AThreadThatLeavesMustDropOut) {
  ExpectPassBothWays(LeaveBarrierEarly<true>);
  ExpectCaught("deadlock", "barrier", LeaveBarrierEarly<false>);
}

}  // namespace
}  // namespace kata::grader

// Abseil's synchronisation and clock.

#include <atomic>
#include <memory>
#include <mutex>

#include "absl/base/call_once.h"
#include "absl/synchronization/barrier.h"
#include "absl/synchronization/blocking_counter.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "tests/grading.h"

namespace kata::grader {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(1);

TEST(AbslMutex, ConditionsTakeTurns) {
  ExpectPassBothWays([] {
    absl::Mutex mu;
    int turn = 0;
    OnThreads(4, [&](int i) {
      const auto mine = [&] {
        mu.AssertReaderHeld();
        return turn == 3 - i;
      };
      const absl::MutexLock lock(&mu, absl::Condition(&mine));
      mu.AssertHeld();
      EXPECT_EQ(turn++, 3 - i);
    });
    EXPECT_EQ(turn, 4);
  });
}

TEST(AbslMutex, AConditionChangedOutsideTheLockIsADeadlock) {
  ExpectCaught("deadlock", "waits for an absl::Condition", [] {
    absl::Mutex mu;
    std::atomic<bool> stop = false;
    const auto stopped = [&] { return stop.load(); };
    const std::jthread waiter([&] { const absl::MutexLock lock(&mu, absl::Condition(&stopped)); });
    stop = true;
  });
}

TEST(AbslMutex, AConditionMayLockAnotherMutex) {
  ExpectPassBothWays([] {
    absl::Mutex outer;
    absl::Mutex inner;
    bool ready = false;
    const auto is_ready = [&] {
      const absl::MutexLock lock(&inner);
      return ready;
    };
    const std::jthread waiter(
        [&] { const absl::MutexLock lock(&outer, absl::Condition(&is_ready)); });
    const absl::MutexLock first(&outer), second(&inner);
    ready = true;
  });
}

// The stop is set outside the lock, so someone must unlock for the waiter to see it.
TEST(AbslMutex, AReadersUnlockLooksAtTheConditionsToo) {
  ExpectPassBothWays([] {
    absl::Mutex mu;
    const std::jthread waiter([&](std::stop_token stop) {
      const std::stop_callback wake(stop, [&] { const absl::ReaderMutexLock lock(&mu); });
      const auto stopped = [&] { return stop.stop_requested(); };
      const absl::MutexLock lock(&mu, absl::Condition(&stopped));
    });
  });
}

TEST(AbslMutex, ATimeoutThatRacesWithItsConditionStrandsNoOtherWaiter) {
  ExpectPassBothWays(
      [] {
        absl::Mutex mu;
        bool ready = false;
        OnThreads(4, [&](int i) {
          if (i == 0) absl::SleepFor(kTick);
          if (i == 1) {
            const bool held = mu.ReaderLockWhenWithTimeout(absl::Condition(&ready), kTick);
            EXPECT_EQ(held, ready);
            return mu.ReaderUnlock();
          }
          const absl::MutexLock lock(&mu);
          ready |= i == 0;
          const bool held =
              mu.AwaitWithTimeout(absl::Condition(&ready), i == 2 ? kTick : absl::Hours(1));
          EXPECT_TRUE(held == ready && (held || i == 2));
        });
      },
      {.schedules = 200});
}

TEST(AbslMutex, ATryLockFailsOnlyAgainstAHolderThatExcludesIt) {
  ExpectPassBothWays([]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    absl::Mutex mu;
    EXPECT_TRUE(mu.ReaderTryLock());
    std::thread([&]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
      EXPECT_FALSE(mu.TryLock());
      EXPECT_TRUE(mu.ReaderTryLock());
      mu.ReaderUnlock();
    }).join();
    mu.ReaderUnlock();
    EXPECT_TRUE(mu.TryLock());
    mu.Unlock();
  });
}

TEST(AbslMutex, TimeoutsAndDeadlinesEndWithTheLockHeld) {
  ExpectPassBothWays([] {
    absl::Mutex mu;
    const bool no = false;
    const absl::Condition never(&no);
    const absl::Time start = absl::Now();
    EXPECT_FALSE(mu.LockWhenWithTimeout(never, kTick));
    EXPECT_FALSE(mu.AwaitWithTimeout(never, kTick));
    EXPECT_FALSE(mu.AwaitWithDeadline(never, absl::Now() + kTick));
    EXPECT_FALSE(mu.AwaitWithTimeout(never, -absl::InfiniteDuration()));
    EXPECT_FALSE(mu.AwaitWithDeadline(never, absl::InfinitePast()));
    mu.Unlock();
    EXPECT_FALSE(mu.LockWhenWithDeadline(never, absl::Now() + kTick));
    mu.Unlock();
    EXPECT_FALSE(mu.ReaderLockWhenWithTimeout(never, kTick));
    mu.ReaderUnlock();
    EXPECT_FALSE(mu.ReaderLockWhenWithDeadline(never, absl::Now() + kTick));
    mu.ReaderUnlock();
    EXPECT_TRUE(Simulated() ? absl::Now() - start == 6 * kTick : absl::Now() - start > 5 * kTick);
  });
}

TEST(AbslMutex, AnInfiniteTimeoutWaitsForItsCondition) {
  ExpectPassBothWays([] {
    absl::Mutex mu;
    bool ready = false;
    const std::jthread setter([&] {
      absl::SleepFor(kTick);
      const absl::MutexLock lock(&mu);
      ready = true;
    });
    const absl::MutexLock lock(&mu);
    EXPECT_TRUE(mu.AwaitWithTimeout(absl::Condition(&ready), absl::InfiniteDuration()));
  });
}

TEST(AbslMutex, ReadersThatWaitForOneConditionOverlap) {
  ExpectPassBothWays([] {
    absl::Mutex mu;
    bool ready = false;
    absl::Barrier both_inside(2);
    OnThreads(3, [&](int i) {
      if (i == 2) {
        absl::ReleasableMutexLock lock(&mu);
        ready = true;
        return lock.Release();
      }
      const absl::ReaderMutexLock lock(&mu, absl::Condition(&ready));
      both_inside.Block();
      EXPECT_TRUE(ready);
    });
  });
}

// Unlike glibc's lock, Abseil's makes a new reader wait behind a writer.
TEST(AbslMutex, ANestedReaderLockIsADeadlock) {
  ExpectCaught("deadlock", "waits for a mutex", [] {
    absl::Mutex mu;
    const auto read = [&] { const absl::ReaderMutexLock lock(&mu); };
    const std::jthread writer([&] { const absl::MutexLock lock(&mu); });
    const absl::ReaderMutexLock lock(&mu);
    read();
  });
}

TEST(AbslMutex, MisuseIsACrash) {
  ExpectCaught("crash", "AssertHeld", [] {
    absl::Mutex mu;
    mu.AssertHeld();
  });
  ExpectCaught("crash", "does not hold", [] {
    const bool no = false;
    absl::Mutex().Await(absl::Condition(&no));
  });
}

TEST(AbslMutex, UnlockingInTheWrongModeIsACrash) {
  ExpectCaught("crash", "unlocked as a writer's", []() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    absl::Mutex mu;
    mu.ReaderLock();
    mu.Unlock();
  });
}

TEST(AbslMutex, AReadOutsideTheLockIsARace) {
  KATA_NEEDS_RACE_DETECTOR();
  ExpectCaught("race", "a data race", [] {
    absl::Mutex mu;
    int count = 0;
    OnThreads(2, [&](int) {
      const int seen = count;
      const absl::MutexLock lock(&mu);
      count = seen + 1;
    });
  });
}

template <bool kSignalsAll>
void SignalTwoWaiters() {
  absl::Mutex mu;
  absl::CondVar cv;
  bool ready = false;
  OnThreads(3, [&](int i) {
    const absl::MutexLock lock(&mu);
    if (i == 2) {
      ready = true;
      kSignalsAll ? cv.SignalAll() : cv.Signal();
    }
    while (!ready) cv.Wait(&mu);  // NOLINT(bugprone-infinite-loop): another thread sets it.
  });
}

TEST(AbslCondVar, SignalWakesOneAndSignalAllWakesAll) {
  ExpectPassBothWays(SignalTwoWaiters<true>);
  ExpectCaught("deadlock", "waits for a condition variable", SignalTwoWaiters<false>);
}

TEST(AbslCondVar, TimesOutOrWakesSpuriously) {
  ExpectPassBothWays([] {
    absl::Mutex mu;
    absl::CondVar cv;
    const absl::MutexLock lock(&mu);
    const absl::Time deadline = absl::Now() + kTick;
    while (!cv.WaitWithDeadline(&mu, deadline)) {
    }
    EXPECT_TRUE(!Simulated() || absl::Now() == deadline);
  });
  ExpectCaught("assertion", "woke for no reason", [] {
    absl::Mutex mu;
    const absl::MutexLock lock(&mu);
    EXPECT_TRUE(absl::CondVar().WaitWithTimeout(&mu, kTick)) << "woke for no reason";
  });
}

TEST(AbslNotification, PublishesAndMayBeDestroyedByItsWaiter) {
  ExpectPassBothWays([] {
    auto done = std::make_unique<absl::Notification>();
    EXPECT_FALSE(done->WaitForNotificationWithTimeout(kTick));
    int data = 0;
    const std::jthread notifier([&data, done = done.get()] {
      data = 1;
      done->Notify();
    });
    if (!done->HasBeenNotified()) done->WaitForNotification();
    EXPECT_EQ(data, 1);
    done.reset();
  });
}

TEST(AbslNotification, NotifyingTwiceIsACrash) {
  ExpectCaught("crash", "Notify was called twice", [] {
    absl::Notification done;
    OnThreads(2, [&](int) {
      if (!done.HasBeenNotified()) done.Notify();
    });
  });
}

TEST(AbslNotification, OneThatNeverComesIsADeadlock) {
  ExpectCaught("deadlock", "every thread is blocked",
               [] { absl::Notification().WaitForNotification(); });
}

template <int kCount>
void CountTwoWorkers() {
  absl::BlockingCounter counter(kCount);
  int parts[2] = {};
  const auto work = [&](int i) {
    parts[i] = 1;
    counter.DecrementCount();
  };
  const std::jthread first(work, 0), second(work, 1);
  if (kCount < 2) return;
  counter.Wait();
  EXPECT_EQ(parts[0] + parts[1], 2);
}

TEST(AbslBlockingCounter, NeedsItsExactCount) {
  ExpectPassBothWays(CountTwoWorkers<2>);
  ExpectCaught("crash", "too many times", CountTwoWorkers<1>);
  ExpectCaught("deadlock", "every thread is blocked", CountTwoWorkers<3>);
}

template <int kCount>
void MeetAtBarrier() {
  int parts[2] = {};
  OnThreads(2, [&parts, barrier = new absl::Barrier(kCount)](int i) {
    parts[i] = 1;
    if (barrier->Block()) delete barrier;
    EXPECT_EQ(parts[1 - i], 1);
  });
}

TEST(AbslBarrier, OpensAtItsCountAndTheLastMayDeleteIt) {
  ExpectPassBothWays(MeetAtBarrier<2>);
  ExpectCaught("deadlock", "every thread is blocked", MeetAtBarrier<3>);
}

TEST(AbslCallOnce, OthersWaitForAnInitialiserThatSleeps) {
  ExpectPassBothWays([] {
    absl::once_flag once;
    int runs = 0;
    OnThreads(3, [&](int) {
      absl::call_once(once, [&] {
        absl::SleepFor(kTick);
        ++runs;
      });
      EXPECT_EQ(runs, 1);
    });
  });
}

TEST(AbslCallOnce, CallingItselfIsADeadlock) {
  ExpectCaught("deadlock", "check spins", [] {
    absl::once_flag once;
    absl::call_once(once, [&] { absl::call_once(once, [] {}); });
  });
}

TEST(AbslClock, IsTheSystemClockAndSleepsExactly) {
  ExpectPass([] {
    AllowWaitsOf(1h);
    const absl::Time start = absl::Now();
    absl::SleepFor(absl::Hours(1));
    EXPECT_EQ(absl::Now() - start, absl::Hours(1));
    EXPECT_EQ(absl::ToChronoTime(absl::Now()), std::chrono::system_clock::now());
  });
}

}  // namespace
}  // namespace kata::grader

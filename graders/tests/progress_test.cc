// Loops that poll or spin, and long work, which must not be taken for them.

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>

#include "harness/adapter.h"
#include "tests/grading.h"

namespace kata::grader {
namespace {

using std::chrono::steady_clock;

// Waits for a flag that is set after two milliseconds, with `kPause` between its looks.
template <Body kPause, bool kEverSet = true>
void LoopUntilSet() {
  std::atomic<bool> set = false;
  const std::jthread setter([&] {
    std::this_thread::sleep_for(2ms);
    set = kEverSet;
  });
  while (!set) kPause();
  EXPECT_TRUE(!Simulated() || (Now() >= 2ms && Now() <= 3ms)) << Show(Now());
}

void Nothing() {}
void Yield() { std::this_thread::yield(); }
void Nap() { std::this_thread::sleep_for(1ms); }

TEST(Loop, MayPollOrSpinForAnotherThread) {
  ExpectPassBothWays(LoopUntilSet<Nothing>);
  ExpectPassBothWays(LoopUntilSet<Yield>);
  ExpectPassBothWays(LoopUntilSet<Nap>);
}

TEST(Loop, ThatWaitsInVainIsADeadlock) {
  ExpectCaught("deadlock", "check spins", LoopUntilSet<Yield, false>);
  ExpectCaught("deadlock", "only timers are left", LoopUntilSet<Nap, false>);
}

TEST(Loop, WithNoSynchronisationMeetsALimit) {
  ExpectCaught("limit", "an endless loop", [] {
    for (;;) Nothing();
  });
}

template <template <typename> typename Lock>
void SpinUnderLock() {
  std::shared_mutex mu;
  std::atomic<bool> set = false;
  OnThreads(3, [&](int i) {
    if (i == 2) {
      const std::lock_guard lock(mu);
      set = true;
    }
    for (bool seen = false; !seen; Yield()) {
      const Lock<std::shared_mutex> lock(mu);
      seen = set;
    }
  });
}

TEST(Loop, ThatKeepsTakingALockStarvesNobody) {
  ExpectPassBothWays(SpinUnderLock<std::unique_lock>);
  ExpectPassBothWays(SpinUnderLock<std::shared_lock>);
}

TEST(Loop, MayWatchTheClock) {
  ExpectPassBothWays(
      [] {
        const auto deadline = steady_clock::now() + 5ms;
        while (steady_clock::now() <= deadline) {
        }
        EXPECT_TRUE(!Simulated() || Now() < 6ms) << Show(Now());
      },
      {.schedules = 3});
}

TEST(Loop, MaySleepUntilJustPastADeadline) {
  ExpectPass([] {
    const auto deadline = steady_clock::now() + 1s;
    while (steady_clock::now() <= deadline) std::this_thread::sleep_until(deadline);
    EXPECT_EQ(Now(), 1s + 1ns);
  });
}

TEST(Loop, PollsThroughAnHourInFewSteps) {
  const Check check = {.body = [] {
    const std::jthread poller([](std::stop_token stop) {
      while (!stop.stop_requested()) Nap();
    });
    SleepFor(1h);
  }};
  const Remains run = RunJobs({{.check = &check}}).front();
  EXPECT_TRUE(run.slot->passed);
  EXPECT_LT(run.slot->record.steps, 30'000u);  // An exact clock would take 7,200,000.
}

// As the constructor of a lock-free ring buffer does.
void NumberTheSlots() {
  std::vector<std::atomic<int>> slots(4096);
  for (int i = 0; i < 4096; ++i) slots[i].store(i, std::memory_order_relaxed);
  EXPECT_EQ(slots.back(), 4095);
}

TEST(LongWork, IsNotAnEndlessLoop) {
  ExpectPassBothWays(NumberTheSlots, {.schedules = 3});
  ExpectPassBothWays(
      [] {
        std::mutex mu;
        int count = 0;
        OnThreads(2, [&](int) {
          for (int i = 0; i < 1000; ++i) {
            const std::lock_guard lock(mu);
            ++count;
          }
        });
        EXPECT_EQ(count, 2000);
      },
      {.schedules = 3});
}

TEST(LongWork, MayComputeWithNoSynchronisation) {
  ExpectPass(
      [] {
        const Caller worker("worker", [] {
          std::int64_t sum = 0;
          for (int i = 1; i <= 2'000'000; ++i) sum += i;
          EXPECT_EQ(sum, 2'000'001'000'000);
        });
        EXPECT_TRUE(worker.Returns(1ns));
      },
      {.schedules = 1});
}

TEST(LongWork, MayRetryWithoutLocks) {
  ExpectPassBothWays(
      [] {
        std::atomic<int> count = 0;
        std::atomic_flag busy;
        int guarded = 0;
        OnThreads(3, [&](int) {
          for (int i = 0; i < 100; ++i) {
            for (int seen = count; !count.compare_exchange_weak(seen, seen + 1);) {
            }
            while (busy.test_and_set(std::memory_order_acquire)) {
            }
            ++guarded;
            busy.clear(std::memory_order_release);
          }
        });
        EXPECT_TRUE(count == 300 && guarded == 300);
      },
      {.schedules = 6});
}

TEST(LongWork, TakesNoTime) {
  ExpectPass(
      [] {
        const Caller worker("worker", NumberTheSlots);
        EXPECT_TRUE(worker.Returns()) << "the clock ran on while a thread had work to do";
        EXPECT_EQ(Now(), 0ns);
      },
      {.schedules = 3});
}

TEST(LongWork, ABoundedSpinBeforeAWaitEnds) {
  ExpectPassBothWays(
      [] {
        std::atomic<bool> work = false;
        for (int i = 0; i < 100 && !work; ++i) Yield();
        Nap();
        EXPECT_TRUE(!Simulated() || Now() == 1ms);
      },
      {.schedules = 3});
}

// The count is plain memory, so only the code can show that this is work.
void CountUnderALock(int times) {
  std::mutex mu;
  int count = 0;
  OnThreads(2, [&](int) {
    for (int i = 0; i < times; ++i) {
      const std::lock_guard lock(mu);
      ++count;
    }
  });
  EXPECT_EQ(count, 2 * times);
}

TEST(LongWork, MayOutlastAQuickTrial) {
  ExpectPass(
      [] {
        const Caller worker("worker", [] { CountUnderALock(100'000); });
        EXPECT_TRUE(worker.Returns());
        EXPECT_EQ(Now(), 0ns);
      },
      {.schedules = 2});
}

TEST(LongWork, MayFollowOrRunBesideAWaitLoop) {
  ExpectPass(
      [] {
        LoopUntilSet<Yield>();
        const std::jthread spinner([](std::stop_token stop) {
          while (!stop.stop_requested()) Yield();
        });
        CountUnderALock(20'000);
        EXPECT_EQ(Now(), 2ms);
      },
      {.schedules = 2});
}

TEST(LongWork, MayReadTheClock) {
  ExpectPass(
      [] {
        const auto start = steady_clock::now();
        for (int i = 0; i < 50'000; ++i) ASSERT_EQ(steady_clock::now(), start);
      },
      {.schedules = 1});
}

TEST(LongWork, EachOfManyThreadsMaySpinBeforeItSleeps) {
  ExpectPass(
      [] {
        std::atomic<bool> work = false;
        OnThreads(66, [&](int) {
          for (int i = 0; i < 5'000 && !work; ++i) continue;
        });
      },
      {.schedules = 1});
}

TEST(Loop, MayLookAtTheClockOnlyNowAndThen) {
  ExpectPass(
      [] {
        const std::atomic<bool> stop = false;
        const auto deadline = steady_clock::now() + 1ms;
        for (int turn = 1; !stop && (turn % 10'000 != 0 || steady_clock::now() < deadline);) ++turn;
        Note("done");
        EXPECT_LE(Now(), 1ms + Blur());
      },
      {.schedules = 2});
}

TEST(Loop, OfCallsLetsTimeMove) {
  ExpectPass(
      [] {
        std::atomic<bool> full = false;
        const auto try_pop = [&] {
          const Call call("TryPop");
          return full.load();
        };
        const Caller producer("producer", [&] {
          SleepFor(1s);
          full = true;
        });
        while (!try_pop()) continue;
        EXPECT_EQ(Now(), 1s);
      },
      {.schedules = 3});
}

TEST(Loop, WithALongRoundSeesAChangeBeforeTimeMoves) {
  ExpectPass(
      [] {
        std::atomic<int> queues[300];
        const std::jthread scanner([&](std::stop_token stop) {
          while (!stop.stop_requested()) {
            for (const std::atomic<int>& queue : queues) static_cast<void>(queue.load());
          }
        });
        SleepFor(1ms);
      },
      {.schedules = 3});
}

TEST(Loop, ThatCountsItsPollsGetsThemAllBesideAFasterOne) {
  ExpectPass(
      [] {
        std::atomic<bool> gave_up = false;
        const std::jthread fast([](std::stop_token stop) {
          while (!stop.stop_requested()) Nap();
        });
        const std::jthread slow([&] {
          for (int i = 0; i < 10'000; ++i) std::this_thread::sleep_for(100ms);
          gave_up = true;
        });
        SleepFor(1'001s);
        EXPECT_TRUE(gave_up);
      },
      {.schedules = 1});
}

template <int kMebibytes>
void* UseStack(void* /*argument*/) {
  volatile char bytes[kMebibytes << 20];
  bytes[0] = 1;
  return reinterpret_cast<void*>(bytes[0] - 1);
}

TEST(Stack, IsAsLargeAsLinuxGivesOrAsAsked) {
  ExpectPassBothWays([] {
    UseStack<7>(nullptr);
    std::thread(UseStack<7>, nullptr).join();
    pthread_attr_t large;
    pthread_attr_init(&large);
    pthread_attr_setstacksize(&large, 32 << 20);
    if (Pick(2) == 0) std::thread([] {}).join();  // So that an id has either kind of stack.
    pthread_t thread{};
    ASSERT_EQ(pthread_create(&thread, &large, UseStack<24>, nullptr), 0);
    pthread_join(thread, nullptr);
  });
  ExpectCaught("crash", "stack overflow", [] { std::thread(UseStack<9>, nullptr).join(); });
}

TEST(Budget, CutsACheckShortButExcusesNoHang) {
  const Outcome slow = Grade([] {
    StartBudget("many threads");
    for (int i = 0; i < 4'000; ++i) std::thread([] {}).join();
  });
  EXPECT_EQ(slow.result, Result::kSkipped);
  EXPECT_TRUE(slow.cut_short && Contains(slow.message, "many threads")) << slow.message;
  ExpectCaught("deadlock", "check spins", [] {
    StartBudget("a loop");
    LoopUntilSet<Yield, false>();
  });
}

}  // namespace
}  // namespace kata::grader

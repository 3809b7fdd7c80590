// Threads, futures, things that happen once, the end of a thread, and atomics.

#include <array>
#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "tests/grading.h"

namespace kata::grader {
namespace {

TEST(Thread, StartAndJoinOrderMemory) {
  ExpectPassBothWays([] {
    int value = 1;
    std::thread([&] { value *= 2; }).join();
    EXPECT_EQ(value, 2);
  });
}

TEST(Thread, UnorderedWritesAreARace) {
  KATA_NEEDS_RACE_DETECTOR();
  ExpectCaught("race", "a data race", [] {
    int value = 0;
    OnThreads(2, [&](int) { ++value; });
  });
}

TEST(Thread, MisuseIsACrash) {
  ExpectCaught("crash", "joinable std::thread", [] { const std::thread forgotten([] {}); });
  ExpectCaught("crash", "Resource deadlock avoided", [] {
    std::thread thread;
    Gate started;
    thread = std::thread([&] {
      started.Wait();
      thread.join();
    });
    started.Open();
    SleepFor(1s);
  });
  ExpectCaught("crash", "an uncaught exception: boom",
               [] { std::thread([] { throw std::runtime_error("boom"); }).join(); });
}

TEST(Thread, ADetachedOneMayEndUnaidedButNotStay) {
  ExpectPassBothWays([] { std::thread([] { std::this_thread::yield(); }).detach(); });
  ExpectCaught("leak", "1 is still alive",
               [] { std::thread([] { std::this_thread::sleep_for(1ns); }).detach(); });
}

template <bool kWithToken>
void WaitForStop() {
  std::mutex mu;
  std::condition_variable_any cv;
  const std::jthread waiter([&](std::stop_token stop) {
    std::unique_lock lock(mu);
    cv.wait(lock, kWithToken ? stop : std::stop_token(), [&] { return stop.stop_requested(); });
    EXPECT_TRUE(stop.stop_requested());
  });
}

TEST(Jthread, AStopEndsOnlyAWaitThatTakesTheToken) {
  ExpectPassBothWays(WaitForStop<true>);
  ExpectCaught("deadlock", "waits for a condition variable", WaitForStop<false>);
}

TEST(Jthread, AStopCallbackHasEndedWhenItsDestructorReturns) {
  ExpectPassBothWays([] {
    const std::jthread worker([](std::stop_token stop) {
      int stage = 0;
      {
        const std::stop_callback callback(stop, [&] {
          stage = 1;
          std::this_thread::yield();
          stage = 2;
        });
      }
      EXPECT_NE(stage, 1);
    });
  });
}

TEST(Future, CarriesValues) {
  ExpectPassBothWays([] {
    std::promise<std::string> promise;
    const std::shared_future<std::string> shared = promise.get_future();
    auto eager = std::async(std::launch::async, [shared] { return shared.get() + "b"; });
    auto lazy = std::async(std::launch::deferred, [shared] { return shared.get() + "c"; });
    std::packaged_task<std::string()> task([shared] { return shared.get() + "d"; });
    auto packaged = task.get_future();
    const std::jthread runner(std::move(task));
    EXPECT_EQ(eager.wait_for(1ms), std::future_status::timeout);
    promise.set_value("a");
    EXPECT_EQ(eager.get() + lazy.get() + packaged.get(), "abacad");
  });
}

TEST(Future, CarriesAnExceptionThatTheReceiverReads) {
  ExpectPassBothWays([] {
    std::packaged_task<void()> task([] { throw std::runtime_error("boom"); });
    std::future<void> result = task.get_future();
    const std::jthread runner(std::move(task));
    std::string seen;
    try {
      result.get();
    } catch (const std::exception& error) {
      seen = error.what();
    }
    EXPECT_EQ(seen, "boom");
  });
}

TEST(Future, APromiseThatIsNeverKeptIsADeadlock) {
  ExpectCaught("deadlock", "waits for a future", [] {
    std::promise<void> promise;
    promise.get_future().wait();
  });
}

TEST(Future, KeepingAPromiseTwiceIsACrash) {
  ExpectCaught("crash", "Promise already satisfied", [] {
    std::promise<void> promise;
    OnThreads(2, [&](int) { promise.set_value(); });
  });
}

TEST(CallOnce, RunsAgainOnlyAfterAThrow) {
  ExpectPassBothWays([] {
    std::once_flag once;
    int attempts = 0;
    OnThreads(3, [&](int) {
      try {
        std::call_once(once, [&] {
          std::this_thread::yield();
          if (++attempts == 1) throw 1;
        });
        EXPECT_EQ(attempts, 2);
      } catch (int) {
      }
    });
    EXPECT_EQ(attempts, 2);
  });
}

TEST(CallOnce, CallingItselfIsADeadlock) {
  ExpectCaught("deadlock", "waits for a call_once", [] {
    std::once_flag once;
    std::call_once(once, [&] { std::call_once(once, [] {}); });
  });
}

// A static is initialised once in a process, so these grade one schedule at a time.
TEST(LocalStatic, OthersWaitForAnInitialiserThatSleepsAndThrows) {
  const Body body = [] {
    int attempts = 0;
    OnThreads(3, [&](int) {
      try {
        static const std::string kText = [&] {
          std::this_thread::sleep_for(1ms);
          return ++attempts == 1 ? throw 1 : "ready";
        }();
        EXPECT_EQ(kText, "ready");
      } catch (int) {
      }
    });
    EXPECT_EQ(attempts, 2);
  };
  for (const std::uint64_t seed : {1, 2, 3}) ExpectPass(body, {.schedules = 1, .first_seed = seed});
  ExpectPass(body, {.real = true});
}

int NeedsItselfOnAnotherThread() {
  static const int kValue = std::async(std::launch::async, NeedsItselfOnAnotherThread).get();
  return kValue;
}

TEST(LocalStatic, WaitingForItselfIsADeadlock) {
  ExpectCaught("deadlock", "the initialisation of a static", [] { NeedsItselfOnAnotherThread(); });
}

struct Tally {
  void Add() {
    const std::lock_guard lock(mu);
    ++count;
  }
  std::mutex mu;
  int count = 0;
};

void AddAtThreadExit(Tally& tally) {
  thread_local const std::unique_ptr<Tally, decltype([](Tally* t) { t->Add(); })> adder(&tally);
}

TEST(ThreadExit, DestructorsMayLock) {
  ExpectPassBothWays([] {
    Tally tally;
    pthread_key_t key = 0;
    pthread_key_create(&key, [](void* t) { static_cast<Tally*>(t)->Add(); });
    OnThreads(2, [&](int) {
      AddAtThreadExit(tally);
      pthread_setspecific(key, &tally);
    });
    pthread_key_delete(key);
    EXPECT_EQ(tally.count, 4);
  });
}

TEST(ThreadExit, JoiningUnderTheLockThatADestructorNeedsIsADeadlock) {
  ExpectCaught("deadlock", "a mutex that check holds", [] {
    Tally tally;
    const std::lock_guard lock(tally.mu);
    std::thread([&] { AddAtThreadExit(tally); }).join();
  });
}

TEST(ThreadExit, NotifiesAndKeepsPromises) {
  ExpectPassBothWays([] {
    std::mutex mu;
    std::condition_variable cv;
    bool done = false;
    std::promise<int> promise;
    std::future<int> future = promise.get_future();
    const std::jthread worker([&] {
      promise.set_value_at_thread_exit(7);
      std::unique_lock lock(mu);
      done = true;
      std::notify_all_at_thread_exit(cv, std::move(lock));
    });
    EXPECT_EQ(future.get(), 7);
    std::unique_lock lock(mu);
    cv.wait(lock, [&] { return done; });
  });
}

TEST(Atomic, AnUpdateIsOneStepButALoadAndAStoreAreTwo) {
  ExpectPassBothWays([] {
    std::atomic<int> count = 0;
    OnThreads(3, [&](int) {
      ++count;
      for (int seen = count; !count.compare_exchange_weak(seen, seen + 10);) {
      }
    });
    EXPECT_EQ(count, 33);
  });
  ExpectCaught("assertion", "lost update", [] {
    std::atomic<int> count = 0;
    OnThreads(2, [&](int) { count = count + 1; });
    EXPECT_EQ(count, 2) << "lost update";
  });
}

template <typename T, bool kNotifies>
void WaitForAtomic() {
  std::atomic<T> flag{};
  int data = 0;
  const std::jthread waiter([&] {
    flag.wait(T{});
    EXPECT_EQ(data, 1);
  });
  data = 1;
  flag = T{1};
  if (kNotifies) flag.notify_one();
}

TEST(Atomic, AWaitNeedsItsNotify) {
  ExpectPassBothWays(WaitForAtomic<int, true>);
  ExpectPassBothWays(WaitForAtomic<bool, true>);  // Not the size of a futex.
  ExpectCaught("deadlock", "or atomic", WaitForAtomic<int, false>);
}

// The reader looks at every flag, and then has one fence for them all.
template <bool kFenced, int kFlags = 1>
void PublishWithRelaxedFlag() {
  std::array<std::atomic<bool>, kFlags> flags{};
  int data = 0;
  const std::jthread writer([&] {
    data = 1;
    if (kFenced) std::atomic_thread_fence(std::memory_order_release);
    flags[0].store(true, std::memory_order_relaxed);
  });
  bool ready = false;
  for (const auto& flag : flags) ready |= flag.load(std::memory_order_relaxed);
  if (!ready) return;
  std::atomic_thread_fence(std::memory_order_acquire);
  EXPECT_EQ(data, 1);
}

TEST(Fences, OrderWhatARelaxedFlagPublishes) { ExpectPassBothWays(PublishWithRelaxedFlag<true>); }

TEST(Fences, OneCoversManyLoads) { ExpectPassBothWays(PublishWithRelaxedFlag<true, 16>); }

TEST(Fences, AMissingOneIsARace) {
  KATA_NEEDS_RACE_DETECTOR();
  ExpectCaught("race", "a data race", PublishWithRelaxedFlag<false>);
}

}  // namespace
}  // namespace kata::grader

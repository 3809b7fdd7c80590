// What real platforms and libraries may do, and the simulator therefore must.

#include <pthread.h>

#include <atomic>
#include <ctime>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <stdexcept>

#include "absl/random/random.h"
#include "absl/synchronization/mutex.h"
#include "tests/grading.h"

namespace kata::grader {
namespace {

TEST(Semaphore, ALargeReleaseIsOneStep) {
  ExpectPassBothWays([] {
    std::counting_semaphore<> open(0);
    OnThreads(3, [&](int i) { i == 2 ? open.release(1 << 30) : open.acquire(); });
    EXPECT_TRUE(open.try_acquire_until(std::chrono::steady_clock::time_point::max()));
  });
}

TEST(Semaphore, AReleasePastItsMaximumIsACrash) {
  ExpectCaught("crash", "past its max()", [] { std::binary_semaphore(1).release(); });
  ExpectCaught("crash", "past its max()", [] { std::counting_semaphore<5>(2).release(4); });
  ExpectPass([] { std::counting_semaphore<5>(2).release(3); });
}

TEST(WeakExchange, MayFailSpuriouslyButAStrongOneNever) {
  ExpectCaught("assertion", "it failed", [] {
    std::atomic<int> value = 7;
    int expected = 7;
    const bool exchanged = value.compare_exchange_weak(expected, 8);
    ASSERT_TRUE(expected == 7 && value == (exchanged ? 8 : 7));
    EXPECT_TRUE(exchanged) << "it failed";
  });
  ExpectPass([] {
    std::atomic<int> value = 7;
    int expected = 7;
    EXPECT_TRUE(value.compare_exchange_strong(expected, 8));
  });
}

template <typename Mutex>
void DestroyLocked() {
  Mutex().lock();
}

TEST(Mutex, DestroyingALockedOneIsACrash) {
  const Body abseil = []() ABSL_NO_THREAD_SAFETY_ANALYSIS { absl::Mutex().Lock(); };
  const Body reader = [] { std::shared_mutex().lock_shared(); };
  const Body posix = [] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_mutex_destroy(&mutex);
  };
  for (const Body body : {DestroyLocked<std::mutex>, DestroyLocked<std::recursive_mutex>,
                          DestroyLocked<std::timed_mutex>, DestroyLocked<std::shared_timed_mutex>,
                          abseil, reader, posix}) {
    ExpectCaught("crash", "destroyed while it was locked", body);
  }
}

// The check for that must cost nothing that a program may count on.
static_assert(sizeof(std::mutex) == sizeof(pthread_mutex_t));
[[maybe_unused]] constinit std::mutex constant_mutex;

TEST(AbslMutex, ANewReaderWaitsBehindAWriter) {
  ExpectPass([]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    absl::Mutex mu;
    bool written = false;
    mu.ReaderLock();
    const std::jthread writer([&] {
      const absl::MutexLock lock(&mu);
      written = true;
    });
    Settle();
    const std::jthread reader([&]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
      EXPECT_FALSE(mu.ReaderTryLock());
      const absl::ReaderMutexLock lock(&mu);
      EXPECT_TRUE(written);
    });
    Settle();
    mu.ReaderUnlock();
  });
}

// One signal comes just as the first of two waiters times out. `wait` says whether it was woken.
template <typename Wait, typename Signal>
void DenyThatASignalIsLost(Wait wait, Signal signal) {
  sim::StopSpuriousWakeups();
  std::atomic<int> woken = 0;
  OnThreads(3, [&](int i) {
    if (i > 0) return static_cast<void>(woken += wait(i) ? 1 : 0);
    SleepFor(1s);
    signal();
  });
  EXPECT_EQ(woken, 1) << "nobody got the signal";
}

TEST(TimedWait, MayUseUpASignalAsItTimesOut) {
  ExpectCaught("assertion", "nobody got", [] {
    absl::Mutex mu;
    absl::CondVar cv;
    const auto wait = [&](int seconds) {
      const absl::MutexLock lock(&mu);
      return !cv.WaitWithTimeout(&mu, absl::Seconds(seconds));
    };
    DenyThatASignalIsLost(wait, [&] { cv.Signal(); });
  });
  ExpectCaught("assertion", "nobody got", [] {
    std::mutex mu;
    pthread_cond_t cv = PTHREAD_COND_INITIALIZER;
    const auto wait = [&](int seconds) {
      const std::lock_guard lock(mu);
      const timespec due = {std::time(nullptr) + seconds, 0};
      return pthread_cond_timedwait(&cv, mu.native_handle(), &due) == 0;
    };
    DenyThatASignalIsLost(wait, [&] { pthread_cond_signal(&cv); });
  });
}

TEST(TimedWait, OnASemaphoreLosesNoPermit) {
  ExpectPass([] {
    std::binary_semaphore permit(0);
    DenyThatASignalIsLost([&](int seconds) { return permit.try_acquire_for(seconds * 1s); },
                          [&] { permit.release(); });
  });
}

template <typename Error>
void ShareCopiesOf() {
  std::vector<Error> copies(3, Error("first"));
  copies[1] = copies[0];
  OnThreads(3, [&](int i) {
    const Error mine = std::move(copies[i]);
    EXPECT_EQ(std::string(mine.what()), "first");
  });
}

TEST(Exception, CopiesOfOneMayBeUsedOnManyThreads) {
  ExpectPassBothWays(ShareCopiesOf<std::runtime_error>);
  ExpectPassBothWays(ShareCopiesOf<std::out_of_range>);
}

TEST(Random, AbseilsGeneratorFollowsTheSeed) {
  const auto drawn = [](std::uint64_t seed) {
    return Grade([] { ADD_FAILURE() << absl::BitGen()(); }, {.first_seed = seed}).message;
  };
  EXPECT_EQ(drawn(5), drawn(5));
  EXPECT_NE(drawn(5), drawn(6));
}

}  // namespace
}  // namespace kata::grader

// The POSIX calls beneath the standard library's threads, locks and waits.

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <ctime>
#include <mutex>

#include "tests/grading.h"

namespace kata::grader {
namespace {

// Carries the nanoseconds over, as the calls require.
timespec InAMillisecond(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  const long nanos = time.tv_nsec + 1'000'000;
  return {time.tv_sec + nanos / 1'000'000'000, nanos % 1'000'000'000};
}

TEST(Posix, ThreadsReturnValuesAndSemaphoresCount) {
  ExpectPassBothWays([] {
    sem_t sem;
    sem_init(&sem, 0, 0);
    const timespec soon = InAMillisecond(CLOCK_REALTIME);
    EXPECT_TRUE(sem_trywait(&sem) == -1 && errno == EAGAIN);
    EXPECT_TRUE(sem_timedwait(&sem, &soon) == -1 && errno == ETIMEDOUT);
    pthread_t thread{};
    const auto post = [](void* sem) -> void* {
      sem_post(static_cast<sem_t*>(sem));
      pthread_exit(sem);
    };
    EXPECT_EQ(pthread_create(&thread, nullptr, post, &sem), 0);
    EXPECT_EQ(sem_wait(&sem), 0);
    void* result = nullptr;
    EXPECT_EQ(pthread_join(thread, &result), 0);
    EXPECT_EQ(result, &sem);
    sem_destroy(&sem);
  });
}

TEST(Posix, SpinLocksExcludeAndBarriersPickOneThread) {
  ExpectPassBothWays([] {
    pthread_spinlock_t spin{};
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 3);
    int count = 0;
    std::atomic<int> picked = 0;
    OnThreads(3, [&](int) {
      pthread_spin_lock(&spin);
      ++count;
      pthread_spin_unlock(&spin);
      if (pthread_barrier_wait(&barrier) != 0) ++picked;
      EXPECT_EQ(count, 3);
    });
    EXPECT_EQ(picked, 1);
    pthread_barrier_destroy(&barrier);
  });
}

TEST(Posix, AConditionVariableKeepsTheClockOfItsAttributes) {
  ExpectPassBothWays([] {
    for (const clockid_t clock : {CLOCK_REALTIME, CLOCK_MONOTONIC}) {
      pthread_condattr_t attributes;
      pthread_condattr_init(&attributes);
      pthread_condattr_setclock(&attributes, clock);
      pthread_cond_t cond;
      pthread_cond_init(&cond, &attributes);
      std::mutex mu;
      const std::lock_guard lock(mu);
      const Duration start = Now();
      const timespec soon = InAMillisecond(clock);
      while (pthread_cond_timedwait(&cond, mu.native_handle(), &soon) != ETIMEDOUT) {
      }
      EXPECT_TRUE(!Simulated() || Now() - start == 1ms);
      pthread_cond_destroy(&cond);
    }
  });
}

// Code that forgets the carry never waits on a real machine, so it must not wait here.
TEST(Posix, ADeadlineWithTooManyNanosecondsIsInvalid) {
  ExpectPassBothWays([] {
    const timespec bad = {std::time(nullptr), 1'500'000'000};
    std::mutex mu;
    const std::lock_guard lock(mu);
    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    EXPECT_EQ(pthread_cond_timedwait(&cond, mu.native_handle(), &bad), EINVAL);
    sem_t sem;
    sem_init(&sem, 0, 0);
    EXPECT_TRUE(sem_timedwait(&sem, &bad) == -1 && errno == EINVAL);
  });
}

TEST(Posix, AnErrorCheckingMutexReportsARelock) {
  ExpectPassBothWays([] {
    pthread_mutex_t mu = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    EXPECT_EQ(pthread_mutex_lock(&mu), 0);
    EXPECT_EQ(pthread_mutex_lock(&mu), EDEADLK);
    EXPECT_EQ(pthread_mutex_unlock(&mu), 0);
  });
}

TEST(Posix, MisuseIsCaught) {
  ExpectCaught("crash", "wait without its mutex", [] {
    pthread_mutex_t mu = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    pthread_cond_wait(&cond, &mu);
  });
  ExpectCaught("crash", "was joined or detached", [] {
    pthread_t thread{};
    pthread_create(
        &thread, nullptr, [](void* result) { return result; }, nullptr);
    pthread_join(thread, nullptr);
    pthread_join(thread, nullptr);
  });
  ExpectCaught("deadlock", "waits for a semaphore", [] {
    sem_t sem;
    sem_init(&sem, 0, 0);
    sem_wait(&sem);
  });
}

}  // namespace
}  // namespace kata::grader

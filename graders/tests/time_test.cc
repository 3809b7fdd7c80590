// Virtual time, the variety of schedules, and what cannot be simulated.

#include <poll.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "sim/sim.h"
#include "tests/grading.h"

namespace kata::grader {
namespace {

using std::chrono::steady_clock;
using std::chrono::system_clock;

template <typename Clock>
void SleepOn() {
  const auto start = Clock::now();
  std::this_thread::sleep_for(1ms + 1ns);
  std::this_thread::sleep_until(Clock::now() + 1ms);
  std::mutex mu;
  std::unique_lock lock(mu);
  EXPECT_FALSE(
      std::condition_variable().wait_until(lock, Clock::now() + 1ms, [] { return false; }));
  const Duration passed = Clock::now() - start;
  EXPECT_TRUE(Simulated() ? passed == 3ms + 1ns : passed > 2ms) << Show(passed);
}

TEST(Time, IsExactOnEachClock) {
  ExpectPassBothWays(SleepOn<steady_clock>);
  ExpectPassBothWays(SleepOn<system_clock>);
  ExpectPassBothWays(SleepOn<std::chrono::high_resolution_clock>);
}

TEST(Time, IsExactInThePosixCalls) {
  ExpectPass([] {
    const std::time_t start = std::time(nullptr);
    const timespec half = {0, 500'000'000};
    sleep(1);
    usleep(1'000'000);
    nanosleep(&half, nullptr);
    clock_nanosleep(CLOCK_MONOTONIC, 0, &half, nullptr);
    EXPECT_EQ(Now(), 3s);
    EXPECT_EQ(std::time(nullptr) - start, 3);
  });
}

TEST(Time, StandsStillWhileAThreadCanRun) {
  ExpectPass([] {
    const std::jthread sleeper([] { std::this_thread::sleep_for(1ns); });
    for (int i = 0; i < 5; ++i) std::this_thread::yield();
    EXPECT_EQ(Now(), 0ns);
  });
}

TEST(Time, SleepersWakeInOrderOfTheirDeadlines) {
  ExpectPass([] {
    Log woke("woke");
    OnThreads(3, [&](int i) {
      std::this_thread::sleep_for(3ns - i * 1ns);
      woke.Add(i);
    });
    EXPECT_EQ(woke.Read(), (std::vector<std::int64_t>{2, 1, 0}));
  });
}

template <int kSeconds>
void SleepSeconds() {
  AllowWaitsOf(1h);
  std::this_thread::sleep_for(kSeconds * 1s);
  EXPECT_EQ(Now(), kSeconds * 1s);
}

TEST(Time, AnHourTakesNoMoreStepsThanASecond) {
  const Check second = {.body = SleepSeconds<1>};
  const Check hour = {.body = SleepSeconds<3600>};
  const std::vector<Remains> runs = RunJobs({{.check = &second}, {.check = &hour}});
  EXPECT_TRUE(runs[0].slot->passed && runs[1].slot->passed);
  EXPECT_EQ(runs[1].slot->record.time, Duration(1h).count());
  EXPECT_EQ(runs[1].slot->record.steps, runs[0].slot->record.steps);
}

// Some toolchains overflow as they carry the latest steady_clock time over to the system clock.
TEST(Time, TheLatestDeadlineIsNoTimer) {
  ExpectCaught("deadlock", "none has a timer", [] {
    std::mutex mu;
    std::unique_lock lock(mu);
    std::condition_variable().wait_until(lock, system_clock::time_point::max(),
                                         [] { return false; });
  });
}

TEST(Time, ADeadlineOnTheWrongClockIsCaught) {
  ExpectCaught("deadlock", "only timers are left", [] {
    const auto soon = system_clock::now() + 1ms;
    std::this_thread::sleep_until(steady_clock::time_point(soon.time_since_epoch()));
  });
}

// Three threads begin to wait, one after another, and one is notified.
template <int kWaiter>
void DenyThatNotifyOneWakes() {
  std::mutex mu;
  std::condition_variable cv;
  sim::StopSpuriousWakeups();
  Log woke("woke");
  std::vector<std::jthread> waiters;
  for (int i = 0; i < 3; ++i) {
    waiters.emplace_back([&, i] {
      std::unique_lock lock(mu);
      cv.wait(lock);
      woke.Add(i);
    });
    Settle();
  }
  cv.notify_one();
  Settle();
  ASSERT_EQ(woke.Read().size(), 1u);
  EXPECT_NE(woke.Read().front(), kWaiter) << "that one woke";
  cv.notify_all();
}

TEST(Search, NotifyOneWakesAnyOneWaiter) {
  ExpectCaught("assertion", "that one woke", DenyThatNotifyOneWakes<0>);
  ExpectCaught("assertion", "that one woke", DenyThatNotifyOneWakes<1>);
  ExpectCaught("assertion", "that one woke", DenyThatNotifyOneWakes<2>);
}

// An item arrives at the very instant when the wait for it times out.
template <bool kArrived>
void DenyATimeoutWith() {
  std::mutex mu;
  std::condition_variable cv;
  sim::StopSpuriousWakeups();
  bool arrived = false;
  const std::jthread waiter([&] {
    std::unique_lock lock(mu);
    const std::cv_status status = cv.wait_for(lock, 50ms);
    EXPECT_FALSE(status == std::cv_status::timeout && arrived == kArrived) << "it did";
  });
  SleepUntilNextTimer(1s);
  ASSERT_EQ(Now(), 50ms);
  const std::lock_guard lock(mu);
  arrived = true;
  cv.notify_one();
}

TEST(Search, ATimerRacesWithAnEvent) {
  ExpectCaught("assertion", "it did", DenyATimeoutWith<false>);
  ExpectCaught("assertion", "it did", DenyATimeoutWith<true>);
}

// The standard library reads the clock after a wait, so only the POSIX call shows this outcome.
TEST(Search, ANotificationCanBeatATimerThatIsDue) {
  ExpectCaught("assertion", "notified", [] {
    std::mutex mu;
    std::condition_variable cv;
    sim::StopSpuriousWakeups();
    const std::jthread notifier([&] {
      SleepFor(1s);
      cv.notify_one();
    });
    const timespec due = {std::time(nullptr) + 1, 0};
    const std::lock_guard lock(mu);
    EXPECT_NE(pthread_cond_timedwait(cv.native_handle(), mu.native_handle(), &due), 0)
        << "notified";
  });
}

TEST(Search, FindsAStallInTheMiddleOfManySteps) {
  ExpectCaught("assertion", "saw the gap",
               [] {
                 std::atomic<int> stage = 0;
                 const std::jthread writer([&] {
                   for (int i = 1; i <= 20; ++i) stage = i;
                 });
                 bool always = true;
                 for (int i = 0; i < 10; ++i) always &= stage == 13;
                 EXPECT_FALSE(always) << "saw the gap";
               },
               {.schedules = 1000});
}

void WaitOnPipe() {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const std::jthread writer([&] { EXPECT_EQ(write(ends[1], "x", 1), 1); });
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), 1);
}

void WaitOnTimerfd() {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const itimerspec soon = {.it_value = {0, 1'000'000}};
  timerfd_settime(timer, 0, &soon, nullptr);
  std::uint64_t fired = 0;
  EXPECT_EQ(read(timer, &fired, sizeof(fired)), 8);
}

TEST(KernelWait, IsSentToRealThreadsAndPassesThere) {
  for (const Body body : {WaitOnPipe, WaitOnTimerfd}) {
    EXPECT_THROW(Grade(body), NeedsRealThreads);
    ExpectPass(body, {.real = true});
  }
}

TEST(KernelWait, WithNothingToWatchIsASleep) {
  ExpectPass([] {
    timeval time = {3, 500};
    EXPECT_EQ(select(0, nullptr, nullptr, nullptr, &time), 0);
    EXPECT_EQ(poll(nullptr, 0, 20), 0);
    const timespec tick = {0, 7};
    EXPECT_EQ(ppoll(nullptr, 0, &tick, nullptr), 0);
    EXPECT_EQ(pselect(0, nullptr, nullptr, nullptr, &tick, nullptr), 0);
    EXPECT_EQ(Now(), 3s + 20'500us + 14ns);
  });
  const Body watch = [] {
    pollfd input = {STDIN_FILENO, POLLIN};
    poll(&input, 1, 20);
  };
  EXPECT_THROW(Grade(watch), NeedsRealThreads);
}

TEST(KernelWait, OneThatNoCallAnnouncesIsNoDeadlockEither) {
  EXPECT_THROW(Grade([] { pause(); }), NeedsRealThreads);
}

}  // namespace
}  // namespace kata::grader

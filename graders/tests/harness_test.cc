// Repeatable verdicts, what a report says, simplified replays, and a busy machine.

#include <alloca.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <set>

#include "harness/replay.h"
#include "tests/grading.h"

namespace kata::grader {
namespace {

// How a report names the line of this file that ends in the comment `// mark`.
std::string Line(const std::string& mark) {
  const std::vector<std::string> lines = Lines(ReadFile(__FILE__).value_or(""));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].ends_with("// " + mark)) return "harness_test.cc:" + std::to_string(i + 1);
  }
  return "no line is marked " + mark;
}

void ExpectSays(const std::string& message, const std::string& part) {
  EXPECT_TRUE(Contains(message, part)) << "expected: " << part << "\nin: " << message;
}

// Two threads do much that does not matter, and then a wake-up can be lost.
void LoseAWakeupAfterMuchElse() {
  std::mutex mu;
  std::condition_variable cv;
  std::atomic<bool> stop = false;
  std::atomic<int> noise = 0;
  OnThreads(2, [&](int) {
    for (int i = 0; i < 15; ++i) ++noise;
  });
  const std::jthread waiter([&] {
    std::unique_lock lock(mu);
    while (!stop) cv.wait(lock);
  });
  stop = true;
  cv.notify_one();
}

constexpr Check kLostWakeup = {.search = {.schedules = 200}, .body = LoseAWakeupAfterMuchElse};

Remains Traced(std::uint64_t first_seed, int schedules = 1) {
  return RunJobs({{.check = &kLostWakeup,
                   .first_seed = first_seed,
                   .schedules = schedules,
                   .traced = true}})
      .front();
}

using Schedule = std::vector<std::pair<int, sim::Op>>;

Schedule ScheduleOf(const Remains& remains) {
  const sim::Record& record = remains.slot->record;
  Schedule schedule;
  for (int i = 0; i < record.event_count; ++i) {
    schedule.emplace_back(record.events[i].thread, record.events[i].op);
  }
  return schedule;
}

int Switches(const Remains& remains) {
  const Schedule schedule = ScheduleOf(remains);
  int count = 0;
  for (std::size_t i = 1; i < schedule.size(); ++i) {
    count += schedule[i].first != schedule[i - 1].first ? 1 : 0;
  }
  return count;
}

TEST(Seed, DecidesTheSchedule) {
  std::set<Schedule> schedules;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    const Schedule schedule = ScheduleOf(Traced(seed));
    EXPECT_EQ(ScheduleOf(Traced(seed)), schedule) << "seed " << seed;
    schedules.insert(schedule);
  }
  EXPECT_EQ(schedules.size(), 6u);
}

TEST(Seed, GivesTheSameScheduleAloneAsAfterOthers) {
  const Outcome found = Grade(LoseAWakeupAfterMuchElse, {.schedules = 200});
  ASSERT_EQ(found.kind, "deadlock");
  ASSERT_GT(found.seed, 2u);
  const Outcome alone = Grade(LoseAWakeupAfterMuchElse, {.schedules = 1, .first_seed = found.seed});
  EXPECT_EQ(alone.message, found.message);
  EXPECT_EQ(alone.steps, found.steps);
  const int last_pass = static_cast<int>(found.seed) - 1;
  EXPECT_EQ(ScheduleOf(Traced(last_pass)), ScheduleOf(Traced(1, last_pass)));
}

TEST(Seed, DoesNotDependOnWhereTheStackBegins) {
  const auto offset_in_page = [](std::size_t shift) {
    static_cast<volatile char*>(alloca(shift))[0] = 0;
    return Grade([] {
             ADD_FAILURE() << reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) % 4096;
           })
        .message;
  };
  EXPECT_EQ(offset_in_page(16), offset_in_page(1000));
}

TEST(Report, OfADeadlockNamesTheStartTheWaitAndTheHolder) {
  const std::string message = ExpectCaught("deadlock", "every thread is blocked", [] {
    std::mutex mu;
    const auto work = [&] {
      const std::lock_guard lock(mu);  // locks
    };
    const std::lock_guard lock(mu);
    std::thread worker(work);  // starts worker
    worker.join();             // joins
  });
  ExpectSays(message, "check waits to join thread 1 at " + Line("joins") + "\n");
  ExpectSays(message, "thread 1, started at " + Line("starts worker") +
                          ", waits for a mutex that check holds at " + Line("locks") +
                          "\n      const std::lock_guard lock(mu);");
}

TEST(Report, OfALeakNamesOnlyTheThreadThatIsLeft) {
  const std::string message = ExpectCaught("leak", "1 is still alive", [] {
    const auto tick = [] {
      for (;;) std::this_thread::sleep_for(1s);  // sleeps
    };
    std::thread([] {}).join();
    std::thread ticker(tick);  // starts ticker
    ticker.detach();
  });
  EXPECT_EQ(Lines(message).size(), 3u) << message;
  ExpectSays(message, "thread 2, started at " + Line("starts ticker") +
                          ", waits for the end of a sleep (timed) at " + Line("sleeps") + "\n");
}

TEST(Report, OfARaceIsItsTwoAccesses) {
  KATA_NEEDS_RACE_DETECTOR();
  const std::string message = ExpectCaught("race", "a data race", [] {
    int value = 0;
    const std::jthread writer([&] {
      value = 1;  // writes
    });
    Settle();
    const int seen = value;  // reads
    EXPECT_EQ(seen, 1);
  });
  EXPECT_EQ(Lines(message).size(), 5u) << message;
  ExpectSays(message, "\n  read at " + Line("reads") + "\n");
  ExpectSays(message, "\n  earlier write at " + Line("writes") + "\n");
}

TEST(Replay, KeepsTheFailureAndCutsThreadSwitches) {
  // The first failing schedule that has plenty to cut.
  Remains original;
  std::uint64_t seed = 0;
  do {
    const Outcome found =
        Grade(LoseAWakeupAfterMuchElse, {.schedules = 200, .first_seed = seed + 1});
    ASSERT_EQ(found.kind, "deadlock");
    seed = found.seed;
    original = Traced(seed);
  } while (Switches(original) < 15);

  const Remains simple = Simplify({.check = &kLostWakeup, .first_seed = seed});
  EXPECT_EQ(Judge({simple}, false).front().message, Judge({original}, false).front().message);
  // Three to run the first two threads and return, and four for the lost wake-up.
  EXPECT_LE(Switches(simple), 7);
}

TEST(Machine, ThatRefusesAThreadGivesTheRemedyAndNoVerdict) {
  const Body body = [] {
    ASSERT_TRUE(geteuid() != 0 || setuid(65534) == 0);  // The limit does not apply to root.
    const rlimit one = {1, 1};
    setrlimit(RLIMIT_NPROC, &one);
    std::thread([] {}).join();
  };
  try {
    ADD_FAILURE() << "there was a verdict: " << Grade(body).message;
  } catch (const std::runtime_error& error) {
    ExpectSays(error.what(), "ulimit -u");
  }
}

Result JudgeAfterDelay(Body body, Duration delay) {
  const Check check = {.body = body};
  Remains remains = RunJobs({{.check = &check, .real = true}}).front();
  remains.delay = delay.count();
  return Judge({remains}, false).front().result;
}

TEST(RealThreads, ADelayOfTheSlackExcusesAnAssertionButNoCrash) {
  const Body late = [] {
    TimingSlack(10ms);
    ADD_FAILURE() << "too late";
  };
  EXPECT_EQ(JudgeAfterDelay(late, 9ms), Result::kFail);
  EXPECT_EQ(JudgeAfterDelay(late, 10ms), Result::kSkipped);
  EXPECT_EQ(JudgeAfterDelay([] { std::abort(); }, 1h), Result::kFail);
}

TEST(RealThreads, AnAssertionOnACrowdedCoreIsSkippedWithTheReason) {
  if (!ReadFile("/proc/self/schedstat")) GTEST_SKIP() << "this kernel does not count delays";
  const Body crowd = [] {
    TimingSlack(5ms);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    // Each is ready to run while the other uses its share of the 50 ms.
    const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 20;
    OnThreads(2, [end](int) {
      while (std::clock() < end) {
      }
    });
    ADD_FAILURE() << "too late";
  };
  const Outcome outcome = Grade(crowd, {.real = true});
  EXPECT_EQ(outcome.result, Result::kSkipped);
  ExpectSays(outcome.message, "the machine was too busy to judge");
}

}  // namespace
}  // namespace kata::grader

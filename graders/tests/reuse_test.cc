// The simulator keeps the system's threads from one schedule to the next. No solution may notice.

#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <set>
#include <utility>

#include "tests/grading.h"

namespace kata::grader {
namespace {

// Otherwise the tests below would prove nothing.
TEST(ThreadReuse, HappensBetweenSchedulesAndNeverWithinOne) {
  ExpectPass([] {
    static std::set<int> seen;  // This module is not restarted, as a solution's is.
    for (int i = 0; i < 3; ++i) std::thread([] { seen.insert(gettid()); }).join();
    EXPECT_EQ(seen.size(), 3u);
  });
}

TEST(ProcessReuse, CausesNoFailureAndHidesNone) {
  const Outcome outcome = Grade([] {
    static int schedules = 0;
    EXPECT_EQ(++schedules, 1) << "something is left of an earlier schedule";
    EXPECT_NE(CurrentSlot().seed, 20u) << "a true failure";
  });
  EXPECT_EQ(outcome.message, "a true failure");
  EXPECT_EQ(outcome.schedules, 20);
}

TEST(ThreadReuse, AThreadLocalIsFreshInEveryThread) {
  ExpectPass([] {
    OnThreads(3, [](int) {
      thread_local int zero = 0;
      thread_local int seven = 7;
      EXPECT_TRUE(zero == 0 && seven == 7);
    });
    OnThreads(3, [pick = Pick(3)](int i) {
      thread_local int uses = 7;
      EXPECT_EQ(uses, 7);
      if (i == pick) uses = 0;
    });
  });
}

TEST(ThreadReuse, DestructorsRunInAThreadThatServedBefore) {
  ExpectPass([] {
    const int use = Pick(3);
    int ended = 0;
    pthread_key_t key = 0;
    pthread_key_create(&key, [](void* count) { ++*static_cast<int*>(count); });
    std::thread([&] {
      if (use == 1) pthread_setspecific(key, &ended);
      if (use != 2) return;
      thread_local const std::unique_ptr<int, void (*)(int*)> counter(&ended, [](int* n) { ++*n; });
    }).join();
    pthread_key_delete(key);
    EXPECT_EQ(ended, use == 0 ? 0 : 1);
  });
}

TEST(ThreadReuse, AJoinGetsTheResultOfAReturnOrAnExit) {
  ExpectPass([] {
    bool exits = Pick(2) == 0;
    const auto run = [](void* exits) -> void* {
      if (*static_cast<bool*>(exits)) pthread_exit(exits);
      return exits;
    };
    pthread_t thread{};
    pthread_create(&thread, nullptr, run, &exits);
    void* result = nullptr;
    EXPECT_EQ(pthread_join(thread, &result), 0);
    EXPECT_EQ(result, &exits);
  });
}

TEST(ThreadReuse, AThreadMayBeDetachedBeforeOrAfterItsEnd) {
  ExpectPass([] {
    const bool marks = Pick(2) == 0;
    std::thread thread([marks] {
      thread_local bool marked = false;
      EXPECT_FALSE(std::exchange(marked, marks));
    });
    if (Pick(2) == 0) Settle();
    thread.detach();
    ExpectNoThreadsLeft();
    EXPECT_EQ(SolutionThreads().unjoined, 0);
  });
}

// The C library frees them when it trims its cache of stacks, on whichever thread ends next.
TEST(ThreadReuse, TheThreadLocalsOfADetachedThreadDrawNoRace) {
  ExpectPassBothWays([] {
    for (int i = 0; i < 8; ++i) {
      std::thread([i] {
        thread_local int uses = 0;
        SleepFor((i + 1) * 1ms);
        EXPECT_EQ(++uses, 1);
      }).detach();
    }
    ExpectNoThreadsLeft(1s);
  });
}

TEST(ThreadReuse, HidesNoRace) {
  KATA_NEEDS_RACE_DETECTOR();
  const Outcome between_threads = Grade([] {
    int values[2] = {};
    OnThreads(2, [&, late = CurrentSlot().seed == 20](int i) { ++values[late ? 0 : i]; });
  });
  EXPECT_EQ(between_threads.kind, "race");
  EXPECT_EQ(between_threads.seed, 20u);

  const Outcome with_an_ended_thread = Grade([] {
    int value = 0;
    const std::jthread writer([&] { value = 1; });
    Settle();
    if (CurrentSlot().seed == 20) value = 2;
  });
  EXPECT_EQ(with_an_ended_thread.kind, "race");
  EXPECT_EQ(with_an_ended_thread.seed, 20u);
}

}  // namespace
}  // namespace kata::grader

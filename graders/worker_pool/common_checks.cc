// The rules that every kata has: C1 to C5.

#include <array>
#include <chrono>
#include <optional>

#include "absl/status/status.h"
#include "harness/check.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

// For the solution; see interface.h.
template class std::promise<absl::Status>;
template class std::future<absl::Status>;

namespace kata::grader {
namespace {

// ---- C1 to C3 ----

// Nothing is asserted: a stop that misses a worker on its way to sleep is a deadlock or a leak.
void StopWorkersOnTheirWayToSleep() {
  const int workers = OneOf({1, 1, 2});
  HeldTasks held;
  Subject<Pool> pool(workers);
  if (Pick(2) == 0) held.PassThrough(*pool, workers);
  Finish(*pool, EitherStop());
}

KATA_CHECK(C1, kRequired, AStopReachesWorkersOnTheirWayToSleep, .schedules = 35) {
  StopWorkersOnTheirWayToSleep();
}

KATA_CHECK(C1, kRequired, AStopReachesThemEveryTime, .schedules = 15) {
  Repeatedly(StopWorkersOnTheirWayToSleep);
}

// The numbers are plain ints, so ThreadSanitizer reports any hand-over that the pool left
// unordered.
KATA_CHECK(C1, kRequired, CallersAndTasksSeeEachOthersWrites, .schedules = 15) {
  std::array<int, 4> numbers{};
  Subject<Pool> pool(2);
  const auto use = [&](int& waited_for, int& left_behind) {
    for (int* number : {&waited_for, &left_behind}) {
      *number = 1;
      const SubmitCall submit = number == &waited_for ? kSubmitWait : kSubmit;
      submit(*pool, [number] {
        ++*number;
        return absl::OkStatus();
      }).IgnoreError();
    }
    EXPECT_EQ(waited_for, 2) << "expected to see the task's write after SubmitWait, but did not";
  };
  Caller other("submitter", [&] { use(numbers[0], numbers[1]); });
  use(numbers[2], numbers[3]);
  other.Join();
  Finish(*pool);
  for (const int number : numbers) {
    EXPECT_EQ(number, 2) << "expected to see every task's write after StopWait, but did not";
  }
}

KATA_CHECK(C2, kRequired, NoThreadOutlivesAStop, .schedules = 14) {
  Counter ran("tasks run");
  Subject<Pool> pool(OneOf({1, 3, 4}));
  for (int i = OneOf({0, 1, 5}); i > 0; --i) Accept(*pool, Counting(ran));
  MaybeSettle();
  Finish(*pool, EitherStop());
  ExpectNoThreadsLeft();
}

KATA_CHECK(C3, kRequired, ThePoolCanBeDestroyedTheMomentItIsStopped, .schedules = 42) {
  Counter ran("tasks run");
  Subject<Pool> pool(OneOf({1, 2}));
  MaybeSettle();
  for (int i = Pick(3); i > 0; --i) EitherSubmit()(*pool, Counting(ran)).IgnoreError();
  std::optional<Caller> other;
  if (Pick(4) == 0) other.emplace("stopper", [&, stop = EitherStop()] { Finish(*pool, stop); });
  Finish(*pool, EitherStop());
  other.reset();
  pool.DestroyNow();
}

// ---- C4 and C5 ----

KATA_CHECK(C4, kSenior, TheDestructorRunsEveryAcceptedTask, .schedules = 10) {
  const int tasks = OneOf({0, 1, 3, 4});
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  held.SubmitTo(*pool, tasks);
  MaybeSettle();
  ExpectDestructorWaits(pool, held, tasks);
}

KATA_CHECK(C4, kSenior, TheDestructorOutlastsLongTasks, .calm = true) {
  HeldTasks held;
  Subject<Pool> pool(1);
  held.SubmitTo(*pool, 3);
  ExpectDestructorWaits(pool, held, 3, LetTimeoutsPass);
}

// The sleep lets idle timeouts run out first.
void ExpectQuiet() {
  LetTimeoutsPass();
  ExpectSolutionSleeps();
}

KATA_CHECK(C5, kSenior, AnIdlePoolSleeps, .calm = true, .simulated_only = true) {
  Counter ran("tasks run");
  Subject<Pool> pool(2);
  ExpectQuiet();
  for (const SubmitCall submit : {kSubmit, kSubmit, kSubmitWait}) {
    submit(*pool, Counting(ran)).IgnoreError();
  }
  ExpectQuiet();
  Finish(*pool);
}

KATA_CHECK(C5, kSenior, WaitingForAHeldTaskIsSleeping, .calm = true, .simulated_only = true) {
  for (const StopCall stop : {kStop, kStopWait}) {
    for (const int queued : {0, 3}) {
      HeldTasks held;
      Subject<Pool> pool(2);
      const Pending waiter = Begin(*pool, kSubmitWait, held.Make());
      held.AwaitRunning(1);
      held.SubmitTo(*pool, queued);
      ExpectQuiet();
      const Pending stopper = Begin(*pool, stop);
      ExpectQuiet();
      held.Release();
    }
  }
}

// Whichever worker has the last task, neither the others nor a stop call may spin until it ends.
KATA_CHECK(C5, kSenior, StopCallsSleepWhicheverTaskIsLast, .calm = true, .simulated_only = true) {
  constexpr int kWorkers = 3;
  for (int slow = 0; slow < kWorkers; ++slow) {
    for (const StopCall stop : {kStop, kStopWait}) {
      HeldTasks others;
      HeldTasks last;
      Subject<Pool> pool(kWorkers);
      for (int task = 0; task < kWorkers; ++task) (task == slow ? last : others).Occupy(*pool, 1);
      const Pending first("stopper", [&] {
        const bool timed = stop == kStopWait && slow == 0 && pool->HasStopWaitFor();
        return timed ? pool->StopWaitFor(std::chrono::weeks(1)) : stop(*pool);
      });
      LetCallsGetUnderWay();
      const Pending second = Begin(*pool, stop);
      others.Release();
      ExpectQuiet();
      last.Release();
    }
  }
}

}  // namespace
}  // namespace kata::grader

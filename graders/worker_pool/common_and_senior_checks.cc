// The rules that every kata has, C1 to C5, and this one's senior rules, W11 to W13.

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>

#include "absl/status/status.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

using std::chrono_literals::operator""us;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// ---- C1 to C3 ----

// Nothing is asserted: a stop that misses a worker on its way to sleep is a deadlock or a leak.
KATA_CHECK(C1, kRequired, AStopReachesWorkersOnTheirWayToSleep, .schedules = 60) {
  const int workers = OneOf({1, 1, 2});
  HeldTasks held;
  Subject<Pool> pool(workers);
  if (Pick(2) == 0) held.PassThrough(*pool, workers);
  Finish(*pool, EitherStop());
}

// The numbers are plain ints, so ThreadSanitizer reports any hand-over that the pool left
// unordered.
KATA_CHECK(C1, kRequired, CallersAndTasksSeeEachOthersWrites, .schedules = 25) {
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

KATA_CHECK(C2, kRequired, NoThreadOutlivesAStop, .schedules = 16) {
  Counter ran("tasks run");
  Subject<Pool> pool(OneOf({1, 3, 4}));
  for (int i = OneOf({0, 1, 5}); i > 0; --i) Accept(*pool, Counting(ran));
  MaybeSettle();
  Finish(*pool, EitherStop());
  ExpectNoThreadsLeft();
}

KATA_CHECK(C3, kRequired, ThePoolCanBeDestroyedTheMomentItIsStopped, .schedules = 50) {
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

// ---- W11 ----

Task Throwing(bool standard) {
  return [standard]() -> absl::Status {
    if (standard) throw std::runtime_error("thrown by a task");
    throw 42;
  };
}

KATA_CHECK(W11, kSenior, AnExceptionBecomesAnErrorAndCostsNoWorker, .schedules = 4) {
  const int workers = OneOf({1, 2});
  HeldTasks held;
  Subject<Pool> pool(workers);
  for (const bool standard : {true, false}) {
    Accept(*pool, Throwing(standard));
    absl::Status status;
    EXPECT_NO_THROW(status = pool->SubmitWait(Throwing(standard)))
        << "expected SubmitWait to return an error for a task that threw, but it threw as well";
    EXPECT_FALSE(status.ok()) << "expected SubmitWait to return an error for a task that threw, "
                              << "but it returned OK";
  }
  held.SubmitTo(*pool, workers + 1);
  held.ExpectExactlyRunning(workers);
  Accept(*pool, Throwing(true));
  held.SubmitTo(*pool, 1);
  held.Release();
  Finish(*pool);
  EXPECT_EQ(held.finished(), workers + 2) << "expected StopWait to run the task behind one that "
                                          << "threw, but it did not";
}

// ---- W12 ----

void ExpectHasStopWaitFor(const Pool& pool) {
  EXPECT_TRUE(pool.HasStopWaitFor()) << "expected a method absl::Status StopWaitFor("
                                     << "std::chrono::nanoseconds timeout), but the class has none";
}

// A pool that polls may notice the timeout this much late. It may never be early.
constexpr Duration kLateness = 100ms;

void ExpectGivesUp(Pool& pool, Duration timeout) {
  TimingSlack(kLateness / 2);
  AllowWaitsOf(timeout);
  const Duration start = Now();
  const absl::Status status = pool.StopWaitFor(timeout);
  const Duration took = Now() - start;
  EXPECT_TRUE(absl::IsDeadlineExceeded(status))
      << "StopWaitFor should return kDeadlineExceeded while tasks are unfinished, but returned "
      << Describe(status);
  EXPECT_TRUE(took >= timeout - Blur() && took <= timeout + kLateness + Blur())
      << "expected StopWaitFor to give up after " << Show(timeout) << ", but it took "
      << Show(took);
}

KATA_CHECK(W12, kSenior, InTimeItIsStopWait, .schedules = 10) {
  constexpr Duration kTimeout = 60s;
  const int tasks = Pick(4);
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  ExpectHasStopWaitFor(*pool);
  held.SubmitTo(*pool, tasks);
  Pending stopper("stopper", [&] { return pool->StopWaitFor(kTimeout); });
  Settle();
  if (tasks > 0) {
    ExpectStatus("Submit", "during StopWaitFor", pool->Submit(held.Make()), ErrPoolStopping());
  }
  held.Release();
  ExpectStatus("StopWaitFor", "with time to spare", stopper.Result(), absl::OkStatus());
  EXPECT_EQ(held.finished(), tasks) << "expected " << tasks << " task(s) to have run when "
                                    << "StopWaitFor returned OK, but saw " << held.finished();
  EXPECT_LT(Now(), kTimeout) << "expected StopWaitFor to return once the tasks had run, but it "
                             << "sat out its timeout";
  ExpectStatus("Submit", "after StopWaitFor", pool->Submit(held.Make()), ErrPoolStopped());
  ExpectStatus("StopWaitFor", "after a stop", pool->StopWaitFor(1ms), ErrPoolStopped());
}

KATA_CHECK(W12, kSenior, AfterTheTimeoutThePoolGoesOnFinishing, .schedules = 16) {
  Counter ran("queued tasks run");
  HeldTasks held;
  Subject<Pool> pool(1);
  ExpectHasStopWaitFor(*pool);
  held.Occupy(*pool, 1);
  Accept(*pool, Counting(ran));
  Pending waiter = Begin(*pool, kSubmitWait, Counting(ran, TaskError()));
  Settle();
  ExpectGivesUp(*pool, OneOf<Duration>({0us, 750us, 20'500us}));
  for (const SubmitCall submit : {kSubmit, kSubmitWait}) {
    ExpectStopError(submit.name, "after StopWaitFor gave up", submit(*pool, Counting(ran)));
  }
  const StopCall stop = EitherStop();
  Pending again = Begin(*pool, stop);
  Settle();
  held.Release();
  ExpectStatus("SubmitWait", "for a task queued before StopWaitFor", waiter.Result(), TaskError());
  ExpectStopError(stop.name, "after StopWaitFor gave up", again.Result());
  ExpectStopError("StopWaitFor", "after StopWaitFor gave up", pool->StopWaitFor(1ms));
  pool.DestroyNow();
  EXPECT_EQ(ran.value(), 2) << "expected the 2 queued tasks to run, but saw " << ran.value();
}

// Runs the destructor on a pool with `tasks` held tasks in it.
void ExpectDestructorWaits(Subject<Pool>& pool, HeldTasks& held, int tasks) {
  const Caller destroyer("destroyer", [&] {
    pool.DestroyNow();
    EXPECT_EQ(held.finished(), tasks) << "expected the destructor to wait for all " << tasks
                                      << " accepted task(s), but " << held.finished() << " had run";
  });
  MaybeSettle();
  held.Release();
}

KATA_CHECK(W12, kSenior, AfterTheTimeoutTheDestructorWaitsForTheRest, .schedules = 12) {
  const int tasks = OneOf({1, 3});
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  ExpectHasStopWaitFor(*pool);
  held.SubmitTo(*pool, tasks);
  ExpectGivesUp(*pool, 5ms);
  ExpectDestructorWaits(pool, held, tasks);
}

// Tasks end and workers leave before the timeout, and each such event may wake the caller.
KATA_CHECK(W12, kSenior, ProgressDoesNotMoveTheTimeout, .schedules = 2, .simulated_only = true) {
  HeldTasks held;
  Subject<Pool> pool(3);
  ExpectHasStopWaitFor(*pool);
  held.Occupy(*pool, 1);
  for (int i = 0; i < 4; ++i) {
    Accept(*pool, [] {
      SleepFor(600ms);
      return absl::OkStatus();
    });
  }
  ExpectGivesUp(*pool, 1500ms);
  held.Release();
  pool.DestroyNow();
}

// Each note is a chance for a spurious wake-up, two thirds of the way to the timeout.
KATA_CHECK(W12, kSenior, AWakeUpDoesNotMoveTheTimeout, .schedules = 30, .simulated_only = true) {
  HeldTasks held;
  Subject<Pool> pool(1);
  ExpectHasStopWaitFor(*pool);
  Accept(*pool, [&] {
    SleepUntil(2 * kLateness);
    for (int i = 0; i < 60; ++i) Note("the task works");
    return held.Make()();
  });
  ExpectGivesUp(*pool, 3 * kLateness);
  held.Release();
  pool.DestroyNow();
}

KATA_CHECK(W12, kSenior, ATaskMayEndJustAtTheTimeout, .schedules = 16, .simulated_only = true) {
  constexpr Duration kTimeout = 10ms;
  HeldTasks held;
  Subject<Pool> pool(1);
  ExpectHasStopWaitFor(*pool);
  held.Occupy(*pool, 1);
  const Caller releaser("releaser", [&, due = Now() + kTimeout] {
    SleepUntil(due);
    held.Release();
  });
  const absl::Status status = pool->StopWaitFor(kTimeout);
  if (status.ok()) {
    EXPECT_EQ(held.finished(), 1) << "expected OK to mean that the task had run, but it had not";
    ExpectStatus("Stop", "after StopWaitFor returned OK", pool->Stop(), ErrPoolStopped());
  } else {
    EXPECT_TRUE(absl::IsDeadlineExceeded(status))
        << "StopWaitFor should return OK or kDeadlineExceeded, but returned " << Describe(status);
    ExpectStopError("Submit", "after StopWaitFor gave up", pool->Submit(held.Make()));
  }
  pool.DestroyNow();
  EXPECT_EQ(held.finished(), 1) << "expected the destructor to wait for the task, but it did not";
}

KATA_CHECK(W12, kSenior, ItDoesNotSucceedWhenAnotherStopCameFirst, .schedules = 4) {
  HeldTasks held;
  Subject<Pool> pool(1);
  ExpectHasStopWaitFor(*pool);
  held.Occupy(*pool, 1);
  const Pending first = Begin(*pool, EitherStop());
  Settle();
  Pending second("second stopper", [&] { return pool->StopWaitFor(60s); });
  Settle();
  held.Release();
  ExpectStopError("StopWaitFor", "during another stop", second.Result());
}

// ---- W13 ----

// The work per task to queue up to `size` tasks behind a held worker and then run them. The total
// is held to `limit` per task all the way, so a slow queue fails long before it would have drained.
std::int64_t WorkPerTask(Pool& pool, int size, std::int64_t limit) {
  Counter ran("tasks run");
  HeldTasks held;
  held.Occupy(pool, 1);
  const std::int64_t start = Work();
  std::int64_t spent = 0;
  int queued = 0;
  const auto measure = [&](int tasks) {
    spent = Work() - start;
    EXPECT_LE(spent / tasks, limit)
        << "expected a task to cost about the same in a queue of " << tasks << " as in a short "
        << "one (at most " << limit << " steps), but it cost at least " << spent / tasks;
  };
  for (; queued < size && (queued == 0 || BacklogMayGrow()); ++queued) {
    Accept(pool, [&] {
      measure(queued);
      ran.Add();
      return absl::OkStatus();
    });
    measure(size);
  }
  held.Release();
  ExpectAllRun(ran, queued);
  return spent / queued;
}

KATA_CHECK(W13, kSenior, ALongQueueCostsNoMorePerTask, .calm = true, .simulated_only = true) {
  // Room for amortised growth, which may move each task a few times.
  constexpr int kFactor = 3;
  Subject<Pool> pool(1);
  const std::int64_t in_short = WorkPerTask(*pool, 16, std::numeric_limits<std::int64_t>::max());
  WorkPerTask(*pool, 4000, kFactor * in_short);
  Finish(*pool);
}

// ---- C4 and C5 ----

KATA_CHECK(C4, kSenior, TheDestructorRunsEveryAcceptedTask, .schedules = 16) {
  const int tasks = OneOf({0, 1, 3, 4});
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  held.SubmitTo(*pool, tasks);
  MaybeSettle();
  ExpectDestructorWaits(pool, held, tasks);
}

// The sleep lets idle timeouts run out first.
void ExpectQuiet() {
  SleepVeryLong();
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

}  // namespace
}  // namespace kata::grader

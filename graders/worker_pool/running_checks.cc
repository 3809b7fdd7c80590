// The required rules of a running pool: W1 to W3.

#include <chrono>
#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

// ---- W1 ----

KATA_CHECK(W1, kRequired, ABurstFillsEveryWorkerAndNoMore, .schedules = 25) {
  const int workers = OneOf({2, 2, 3});
  Counter ran("warm-up tasks run");
  HeldTasks held;
  Subject<Pool> pool(workers);
  const int warm_ups = Pick(2);
  if (warm_ups == 1) Accept(*pool, Counting(ran));
  ExpectAllRun(ran, warm_ups);
  MaybeSettle();
  held.SubmitTo(*pool, workers + Pick(2));
  held.ExpectExactlyRunning(workers);
  held.Release();
  Finish(*pool);
}

KATA_CHECK(W1, kRequired, RacingSubmittersShareTheLimit, .schedules = 50) {
  const int workers = OneOf({1, 1, 2});
  HeldTasks held;
  Subject<Pool> pool(workers);
  held.SubmitTo(*pool, Pick(workers));
  Settle();
  Pending other = Begin(*pool, EitherSubmit(), held.Make());
  held.SubmitTo(*pool, workers);
  held.ExpectExactlyRunning(workers);
  held.Release();
  other.Result().IgnoreError();
  Finish(*pool);
}

KATA_CHECK(W1, kRequired, ABacklogFillsEveryWorkerAndNoMore, .schedules = 16) {
  const int workers = OneOf({1, 2, 2});
  HeldTasks first;
  HeldTasks second;
  Subject<Pool> pool(workers);
  first.Occupy(*pool, workers);
  if (Pick(2) == 0) first.Release();
  second.SubmitTo(*pool, workers + Pick(3));
  first.Release();
  second.ExpectExactlyRunning(workers);
  second.Release();
  Finish(*pool);
}

KATA_CHECK(W1, kRequired, TheLimitIsTheSameWhileFinishing, .schedules = 12) {
  const int workers = OneOf({1, 2, 2});
  HeldTasks first;
  HeldTasks second;
  Subject<Pool> pool(workers);
  first.SubmitTo(*pool, workers);
  second.SubmitTo(*pool, workers + 1);
  const Pending stop = Begin(*pool, kStopWait);
  Settle();
  first.AwaitRunning(workers);
  first.Release();
  second.ExpectExactlyRunning(workers);
  second.Release();
}

KATA_CHECK(W1, kRequired, ALargePoolKeepsItsSizeThroughLongWaits, .calm = true, .large = true) {
  constexpr int kWorkers = 17;
  AllowWaitsOf(kWorkers * kAllowance);  // A stop may end the workers one poll at a time.
  HeldTasks held;
  Subject<Pool> pool(kWorkers);
  LetTimeoutsPass();
  held.SubmitTo(*pool, 4 * kWorkers);
  held.AwaitRunning(kWorkers);
  LetTimeoutsPass();
  held.ExpectExactlyRunning(kWorkers);
  held.Release();
  Finish(*pool);
}

// More than 64, which is a tempting ceiling and the width of a bit mask.
KATA_CHECK(W1, kRequired, APoolMayBeFarLargerThanTheMachine, .calm = true) {
  constexpr int kWorkers = 66;
  AllowWaitsOf(kWorkers * kAllowance);
  HeldTasks held;
  Subject<Pool> pool(kWorkers);
  held.Occupy(*pool, kWorkers);
  held.Release();
  Finish(*pool);
}

constexpr int kCores = 5;

KATA_CHECK(W1, kRequired, ZeroOrLessMeansAWorkerPerCore, .calm = true, .simulated_only = true,
           .cores = kCores) {
  AllowWaitsOf(kCores * kAllowance);
  for (const int workers : {0, -1, -7}) {
    HeldTasks held;
    Subject<Pool> pool(workers);
    held.SubmitTo(*pool, kCores + 2);
    held.AwaitRunning(kCores);
    SleepFor(kAllowance);
    held.ExpectExactlyRunning(kCores);
    held.Release();
    Finish(*pool);
  }
}

KATA_CHECK(W1, kRequired, AnUnknownCoreCountStillGivesAWorker, .simulated_only = true, .cores = 0) {
  for (const int workers : {0, -1}) {
    Counter ran("tasks run");
    Subject<Pool> pool(workers);
    Accept(*pool, Counting(ran));
    EXPECT_TRUE(ran.Reaches(1)) << "expected WorkerPool(" << workers << ") to have a worker when "
                                << "hardware_concurrency() is 0, but its task never started";
    Finish(*pool);
  }
}

// ---- W2 ----

KATA_CHECK(W2, kRequired, SubmitAndSubmitWaitShareOneOrder, .schedules = 12) {
  Counter started("tasks started");
  HeldTasks held;
  Subject<Pool> pool(1);
  held.Occupy(*pool, 1);
  Accept(*pool, Numbered(started, 1));
  const Pending second = Begin(*pool, kSubmitWait, Numbered(started, 2));
  LetCallsGetUnderWay();
  const Pending third = Begin(*pool, EitherSubmit(), Numbered(started, 3));
  LetCallsGetUnderWay();
  for (const int number : {4, 5}) Accept(*pool, Numbered(started, number));
  std::optional<Caller> stopper;
  if (Pick(2) == 0) stopper.emplace("stopper", [&] { Finish(*pool); });
  Settle();
  held.Release();
  ExpectAllRun(started, 5);
  if (!stopper) Finish(*pool);
}

KATA_CHECK(W2, kRequired, ANewTaskDoesNotOvertakeWhenTheWorkerIsFree, .schedules = 20) {
  Counter started("tasks started");
  Subject<Pool> pool(1);
  int submitted = 0;
  for (int round = 0; round < 2; ++round) {
    Settle();
    for (int i = 1 + Pick(3); i > 0; --i) Accept(*pool, Numbered(started, ++submitted));
    const SubmitCall submit = EitherSubmit();
    ExpectStatus(submit.name, "on a running pool", submit(*pool, Numbered(started, ++submitted)),
                 absl::OkStatus());
    ExpectAllRun(started, submitted);
  }
  Finish(*pool);
}

// A worker may keep what its own task submits in a queue of its own.
KATA_CHECK(W2, kRequired, TasksFromInsideAndOutsideShareOneOrder, .schedules = 3) {
  Counter started("tasks started");
  HeldTasks held;
  Subject<Pool> pool(1);
  Gate queued("the first task's gate");
  Accept(*pool, [&] {
    queued.Wait();
    Accept(*pool, Numbered(started, 2));
    return held.Make()();
  });
  Accept(*pool, Numbered(started, 1));
  queued.Open();
  held.AwaitRunning(1);
  Accept(*pool, Numbered(started, 3));
  held.Release();
  ExpectAllRun(started, 3);
  Finish(*pool);
}

// Each task submits two more, so a ring buffer has to grow while it is wrapped round.
KATA_CHECK(W2, kRequired, OrderSurvivesAQueueThatGrowsAsItDrains, .calm = true) {
  constexpr int kTasks = 2100;
  Counter submitted("tasks submitted");
  Counter started("tasks started");
  Counter finished("tasks finished");
  std::function<void()> submit_next;
  Subject<Pool> pool(1);
  StartBudget("2,000 tasks");
  submit_next = [&] {
    Accept(*pool, [&, number = submitted.Add()] {
      TakeTurn(started, number);
      for (int i = 0; i < 2 && submitted.value() < kTasks; ++i) submit_next();
      finished.Add();
      return absl::OkStatus();
    });
  };
  submit_next();
  for (int task = 1; task <= submitted.value(); ++task) ExpectAllRun(finished, task);
  Finish(*pool);
}

// Each task arrives just as a worker is done with the one before, and is about to sleep.
KATA_CHECK(W2, kRequired, EachTaskRunsOnceWithoutFurtherCalls, .schedules = 45) {
  Counter ran("tasks run");
  Subject<Pool> pool(OneOf({1, 1, 2}));
  for (int task = 1; task <= 4; ++task) {
    if (task == 3) Settle();
    Accept(*pool, Numbered(ran, task));
    ExpectAllRun(ran, task);
  }
  Finish(*pool);
}

KATA_CHECK(W2, kRequired, AFreeWorkerRunsWhatTheBusyOnesCannot, .schedules = 8) {
  const int workers = OneOf({2, 3});
  Counter ran("tasks run");
  HeldTasks held;
  Subject<Pool> pool(workers);
  held.SubmitTo(*pool, workers - 1);
  MaybeSettle();
  for (int i = 0; i < 4; ++i) Accept(*pool, Counting(ran));
  ExpectAllRun(ran, 4);
  held.Release();
  Finish(*pool);
  ExpectDrained(ran, 4);
}

// The workers come upon a long backlog, where a design may take several tasks at a time.
KATA_CHECK(W2, kRequired, ASlowTaskHoldsUpNoneOfALongBacklog, .calm = true) {
  constexpr int kBacklog = 140;
  Counter ran("tasks run");
  HeldTasks ahead;
  HeldTasks slow;
  Subject<Pool> pool(2);
  ahead.Occupy(*pool, 2);
  slow.SubmitTo(*pool, 1);
  for (int i = 0; i < kBacklog; ++i) Accept(*pool, Counting(ran));
  ahead.Release();
  ExpectAllRun(ran, kBacklog);
  slow.Release();
  Finish(*pool);
}

// A worker that leaves after an idle time of its own choosing does so as the next task arrives.
KATA_CHECK(W2, kRequired, ATaskRunsAsAnIdleTimeoutEnds, .schedules = 16, .simulated_only = true) {
  Counter ran("tasks run");
  Subject<Pool> pool(1);
  for (int task = 1; task <= 4; ++task) {
    SleepUntilNextTimer(std::chrono::hours(1));
    Accept(*pool, Numbered(ran, task));
    ExpectAllRun(ran, task);
  }
  Finish(*pool);
}

// The workers go idle at different times, so if the first to time out uses up the wake-up for a
// task, the other sleeps on.
KATA_CHECK(W2, kRequired, ATaskRunsAsOneOfTwoIdleWorkersTimesOut, .schedules = 12,
           .simulated_only = true) {
  Repeatedly([] {
    Counter ran("tasks run");
    HeldTasks first;
    HeldTasks second;
    Subject<Pool> pool(2);
    first.Occupy(*pool, 1);
    second.Occupy(*pool, 1);
    first.Release();
    SleepHalfwayToNextTimer();
    second.Release();
    SleepUntilNextTimer(kLongTime);
    Accept(*pool, Counting(ran));
    ExpectAllRun(ran, 1);
    Finish(*pool);
  });
}

// ---- W3 ----

KATA_CHECK(W3, kRequired, SubmitReturnsWhileEveryWorkerIsHeld, .schedules = 8) {
  const int workers = OneOf({1, 2});
  const int tasks = workers + 3;
  Counter returned("Submit calls returned");
  HeldTasks held;
  Subject<Pool> pool(workers);
  std::optional<Caller> waiter;
  if (Pick(2) == 0) waiter.emplace("waiter", [&] { pool->SubmitWait(held.Make()).IgnoreError(); });
  Settle();
  Caller submitter("submitter", [&] {
    for (int i = 0; i < tasks; ++i) {
      held.SubmitTo(*pool, 1);
      returned.Add();
    }
  });
  EXPECT_TRUE(Climbs(returned, tasks)) << "expected Submit to return while the tasks were held, "
                                       << "but call " << returned.value() + 1 << " did not";
  held.Release();
  waiter.reset();
  Finish(*pool);
}

KATA_CHECK(W3, kRequired, ATaskSubmitsWithoutWaiting, .schedules = 8) {
  const int workers = OneOf({1, 2});
  Counter returned("Submit calls returned");
  HeldTasks held;
  Subject<Pool> pool(workers);
  held.Occupy(*pool, workers - 1);
  const Pending parent = Begin(*pool, EitherSubmit(), [&] {
    returned.Add();
    for (int i = 0; i < 3; ++i) {
      held.SubmitTo(*pool, 1);
      returned.Add();
    }
    return absl::OkStatus();
  });
  EXPECT_TRUE(Climbs(returned, 4)) << "expected a task to start and call Submit three times with "
                                   << "no worker free, but it did not get that far";
  held.Release();
  EXPECT_TRUE(parent.Returns()) << "expected the call that submitted the task to return, but it "
                                << "was still waiting a second after the task had ended";
  Finish(*pool);
}

// The size is past 2^14, a tempting capacity just above the rule's 10,000. The last tasks come from
// the task that holds the worker. No other queue is this long, so the limit (W1) and the order
// (W2) are judged here too.
KATA_CHECK(W3, kRequired, MoreThanTenThousandTasksCanWait, .calm = true, .large = true) {
  Counter accepted("tasks accepted");
  Counter filled("batches submitted");
  Counter started("tasks started");
  HeldTasks held;
  Subject<Pool> pool(1);
  StartBudget("a backlog of 16,000 tasks");
  const auto fill = [&](int tasks) {
    for (; tasks > 0; --tasks) {
      const absl::Status status = pool->Submit(Numbered(started, accepted.value() + 1));
      EXPECT_TRUE(status.ok()) << "expected the queue to have no bound, but with "
                               << accepted.value() << " tasks waiting Submit returned "
                               << Describe(status);
      accepted.Add();
    }
    filled.Add();
    return absl::OkStatus();
  };
  Accept(*pool, [&] {
    held.Make()().IgnoreError();
    return fill(100);
  });
  held.AwaitRunning(1);
  const Caller submitter("submitter", [&] {
    fill(Simulated() ? 16'400 : 1'000).IgnoreError();
    Settle();
    EXPECT_EQ(started.value(), 0) << "expected at most 1 task at once, but under a backlog of "
                                  << accepted.value() << " another started while one was held";
    held.Release();
  });
  for (int seen = -1; !filled.Reaches(2, 2 * kAllowance); seen = accepted.value()) {
    EXPECT_GT(accepted.value(), seen)
        << "expected Submit never to wait, but it blocked with " << seen << " tasks waiting";
  }
  for (int task = 1; task <= accepted.value(); ++task) {
    EXPECT_TRUE(started.Reaches(task)) << "expected all " << accepted.value() << " queued tasks to "
                                       << "run, but only " << task - 1 << " did";
  }
  Finish(*pool, kStop);
}

}  // namespace
}  // namespace kata::grader

// The required rules of stopping the pool and of refusing tasks: W5 to W10.

#include <array>

#include "absl/status/status.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

void ExpectStillWaiting(StopCall stop, Pending& call) {
  EXPECT_FALSE(call.returned()) << "expected " << stop.name << " to wait for the running tasks, "
                                << "but it returned " << Describe(call.Result())
                                << " while one was held";
}

// Lets the running tasks go one at a time, each after `pause`.
void ExpectWaitsForEachRunningTask(StopCall stop, void (*pause)()) {
  std::array<HeldTasks, 2> tasks;
  Subject<Pool> pool(OneOf({2, 3}));
  for (HeldTasks& held : tasks) held.Occupy(*pool, 1);
  Pending stopper = Begin(*pool, stop);
  const int first = Pick(2);
  for (const int task : {first, 1 - first}) {
    pause();
    ExpectStillWaiting(stop, stopper);
    tasks[task].Release();
  }
}

// ---- W5 ----

KATA_CHECK(W5, kRequired, StopWaitsForEachRunningTask, .schedules = 12) {
  ExpectWaitsForEachRunningTask(kStop, Settle);
}

KATA_CHECK(W5, kRequired, StopOutlastsLongTasks, .calm = true) {
  ExpectWaitsForEachRunningTask(kStop, SleepVeryLong);
}

KATA_CHECK(W5, kRequired, StopDropsQueuedTasks, .schedules = 8) {
  const int workers = OneOf({1, 2});
  Counter ran("queued tasks run");
  HeldTasks ahead;
  HeldTasks held;
  Subject<Pool> pool(workers);
  // The workers find a backlog waiting, so one that takes several tasks at a time gets to do so.
  ahead.Occupy(*pool, workers);
  held.SubmitTo(*pool, workers);
  for (int i = 1 + Pick(3); i > 0; --i) Accept(*pool, Counting(ran));
  ahead.Release();
  held.AwaitRunning(workers);
  Pending stopper = Begin(*pool, kStop);
  LetCallsGetUnderWay();
  held.Release();
  stopper.Result().IgnoreError();
  Settle();
  EXPECT_EQ(ran.value(), 0) << "expected Stop to drop the queued tasks, but " << ran.value()
                            << " of them ran";
}

KATA_CHECK(W5, kRequired, DroppedWaitersReturnWhileATaskStillRuns, .schedules = 14) {
  Counter ran("queued tasks run");
  HeldTasks held;
  Subject<Pool> pool(1);
  Pending running = Begin(*pool, kSubmitWait, held.Make(TaskError()));
  held.AwaitRunning(1);
  Pending first = Begin(*pool, kSubmitWait, Counting(ran));
  if (Pick(2) == 0) Accept(*pool, Counting(ran));
  Pending second = Begin(*pool, kSubmitWait, Counting(ran));
  Settle();
  Pending stopper = Begin(*pool, kStop);
  for (Pending* dropped : {&first, &second}) {
    EXPECT_TRUE(dropped->Returns()) << "expected SubmitWait to return when Stop dropped its task, "
                                    << "but it went on waiting while another task was held";
    ExpectStatus("SubmitWait", "for a dropped task", dropped->Result(), ErrPoolStopping());
  }
  held.Release();
  ExpectStatus("SubmitWait", "for a task that was running at Stop", running.Result(), TaskError());
  stopper.Result().IgnoreError();
  EXPECT_EQ(ran.value(), 0) << "expected dropped tasks never to run, but " << ran.value() << " did";
}

KATA_CHECK(W5, kRequired, AWaiterIsToldTrulyWhetherItsTaskRan, .schedules = 40) {
  Counter ran("queued tasks run");
  HeldTasks held;
  Subject<Pool> pool(1);
  held.Occupy(*pool, 1);
  Pending waiter = Begin(*pool, kSubmitWait, Counting(ran, TaskError()));
  LetCallsGetUnderWay();
  held.Release();
  Finish(*pool, kStop);
  const absl::Status& seen = waiter.Result();
  if (ran.value() == 0) {
    ExpectStatus("SubmitWait", "for a dropped task", seen, ErrPoolStopping());
  } else {
    ExpectStatus("SubmitWait", "for a task that ran", seen, TaskError());
  }
}

KATA_CHECK(W5, kRequired, NoTaskRunsOnceStopHasReturned, .schedules = 40) {
  Counter stops("Stop calls returned");
  Subject<Pool> pool(OneOf({1, 1, 2}));
  Settle();
  for (int i = 1 + Pick(2); i > 0; --i) {
    Accept(*pool, [&] {
      Note("a task runs");
      EXPECT_EQ(stops.value(), 0) << "expected every task to be finished or dropped when Stop "
                                  << "returned, but one was running afterwards";
      return absl::OkStatus();
    });
  }
  Finish(*pool, kStop);
  stops.Add();
}

// ---- W6 ----

KATA_CHECK(W6, kRequired, StopWaitWaitsForEachRunningTask, .schedules = 10) {
  ExpectWaitsForEachRunningTask(kStopWait, Settle);
}

KATA_CHECK(W6, kRequired, StopWaitOutlastsLongTasks, .calm = true) {
  ExpectWaitsForEachRunningTask(kStopWait, SleepVeryLong);
}

void ExpectDrained(const Counter& ran, int accepted) {
  const int seen = ran.value();
  EXPECT_EQ(seen, accepted) << "expected " << accepted << " accepted task(s) to have run when "
                            << "StopWait returned, but saw " << seen << " runs";
}

KATA_CHECK(W6, kRequired, StopWaitRunsTasksSubmittedJustBefore, .schedules = 70) {
  const int tasks = OneOf({1, 1, 2, 3});
  Counter ran("tasks run");
  HeldTasks earlier;
  Subject<Pool> pool(OneOf({1, 1, 1, 2}));
  if (Pick(3) == 0) {
    earlier.PassThrough(*pool, 1);
  } else {
    MaybeSettle();
  }
  for (int i = 0; i < tasks; ++i) {
    Accept(*pool, Counting(ran, OneOf({absl::OkStatus(), TaskError()})));
  }
  Finish(*pool);
  ExpectDrained(ran, tasks);
}

// The backlog cannot start until `pause` has passed.
void ExpectRunsTheBacklog(int tasks, void (*pause)()) {
  const int workers = OneOf({1, 2});
  Counter ran("queued tasks run");
  HeldTasks held;
  Subject<Pool> pool(workers);
  held.Occupy(*pool, workers);
  Pending waiter = Begin(*pool, kSubmitWait, Counting(ran, TaskError()));
  LetCallsGetUnderWay();
  for (int i = 1; i < tasks; ++i) Accept(*pool, Counting(ran));
  const Caller stopper("stopper", [&] {
    Finish(*pool);
    ExpectDrained(ran, tasks);
  });
  pause();
  held.Release();
  ExpectStatus("SubmitWait", "for a task queued before StopWait", waiter.Result(), TaskError());
}

KATA_CHECK(W6, kRequired, StopWaitRunsTheBacklogAndAnswersItsWaiters, .schedules = 10) {
  ExpectRunsTheBacklog(OneOf({1, 2, 9}), Settle);
}

KATA_CHECK(W6, kRequired, StopWaitRunsTheBacklogHoweverLongItTakes, .calm = true) {
  ExpectRunsTheBacklog(40, SleepVeryLong);
}

// ---- W7 ----

void ExpectNeverRan(const Counter& refused) {
  Settle();
  EXPECT_EQ(refused.value(), 0) << "expected a refused task never to run, but one did";
}

KATA_CHECK(W7, kRequired, TasksAreRefusedAtOnceDuringAStop, .schedules = 12) {
  Counter refused("refused tasks run");
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  held.Occupy(*pool, 1);
  held.SubmitTo(*pool, OneOf({0, 0, 2}));
  Pending stopper = Begin(*pool, EitherStop());
  LetCallsGetUnderWay();
  for (const SubmitCall submit : {kSubmit, kSubmitWait}) {
    Pending late = Begin(*pool, submit, Counting(refused));
    EXPECT_TRUE(late.Returns()) << "expected " << submit.name << " to be refused at once during a "
                                << "stop, but it waited while a task was held";
    ExpectStatus(submit.name, "during a stop", late.Result(), ErrPoolStopping());
  }
  held.Release();
  stopper.Result().IgnoreError();
  ExpectNeverRan(refused);
}

KATA_CHECK(W7, kRequired, ARunningTaskIsRefusedToo, .schedules = 8) {
  Counter refused("refused tasks run");
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  Accept(*pool, [&] {
    held.Make()().IgnoreError();
    ExpectStatus("Submit", "from a task during a stop", pool->Submit(Counting(refused)),
                 ErrPoolStopping());
    return absl::OkStatus();
  });
  held.AwaitRunning(1);
  Pending stopper = Begin(*pool, EitherStop());
  LetCallsGetUnderWay();
  held.Release();
  stopper.Result().IgnoreError();
  ExpectNeverRan(refused);
}

KATA_CHECK(W7, kRequired, TasksAreRefusedTheMomentAStopHasReturned, .schedules = 24) {
  Counter ran("tasks run");
  Counter refused("refused tasks run");
  Subject<Pool> pool(OneOf({1, 1, 2}));
  if (Pick(2) == 0) Accept(*pool, Counting(ran));
  MaybeSettle();
  Finish(*pool, EitherStop());
  for (const SubmitCall submit : {EitherSubmit(), kSubmit, kSubmitWait}) {
    ExpectStatus(submit.name, "after a stop", submit(*pool, Counting(refused)), ErrPoolStopped());
  }
  ExpectNeverRan(refused);
}

// ---- W8 ----

void ExpectLaterStopsFail(Pool& pool) {
  for (const StopCall stop : {kStop, kStopWait, kStop}) {
    ExpectStatus(stop.name, "after the first stop call has returned", stop(pool), ErrPoolStopped());
  }
}

KATA_CHECK(W8, kRequired, TheFirstStopSucceedsAndLaterOnesFail, .schedules = 8) {
  Counter ran("tasks run");
  Subject<Pool> pool(OneOf({1, 2}));
  for (int i = Pick(3); i > 0; --i) Accept(*pool, Counting(ran));
  const StopCall stop = EitherStop();
  ExpectStatus(stop.name, "as the first stop call", stop(*pool), absl::OkStatus());
  ExpectLaterStopsFail(*pool);
}

KATA_CHECK(W8, kRequired, AnOverlappingStopFailsAndChangesNothing, .schedules = 24) {
  const StopCall first = EitherStop();
  const StopCall second = EitherStop();
  Counter ran("queued tasks run");
  HeldTasks held;
  Subject<Pool> pool(1);
  held.Occupy(*pool, 1);
  Accept(*pool, Counting(ran));
  Pending winner = Begin(*pool, first);
  LetCallsGetUnderWay();
  // Two, since a single wake-up would leave one of them waiting.
  std::array losers = {Begin(*pool, second), Begin(*pool, second)};
  Settle();
  ExpectStillWaiting(first, winner);
  ExpectStatus("Submit", "during two stops", pool->Submit(Counting(ran)), ErrPoolStopping());
  held.Release();
  ExpectStatus(first.name, "as the first stop call", winner.Result(), absl::OkStatus());
  for (Pending& loser : losers) ExpectStopError(second.name, "during another stop", loser.Result());
  EXPECT_EQ(ran.value(), first == kStopWait ? 1 : 0)
      << "expected the first call, " << first.name << ", to decide the queued task's fate, but "
      << "with an overlapping " << second.name << " it ran " << ran.value() << " time(s)";
  ExpectLaterStopsFail(*pool);
}

KATA_CHECK(W8, kRequired, OfTwoRacingStopsExactlyOneSucceeds, .schedules = 90) {
  const std::array<StopCall, 2> stops = {EitherStop(), EitherStop()};
  const int tasks = Pick(2);
  Counter ran("tasks run");
  Counter succeeded("stop calls that returned OK");
  Subject<Pool> pool(1);
  const auto race = [&](StopCall stop) {
    const absl::Status status = stop(*pool);
    if (!status.ok()) return ExpectStopError(stop.name, "losing a race between stops", status);
    EXPECT_EQ(succeeded.Add(), 1) << "expected one of two racing stops to return OK, but both did";
    if (stop == kStopWait) ExpectDrained(ran, tasks);
    ExpectStatus("Stop", "after the first stop call has returned", pool->Stop(), ErrPoolStopped());
  };
  Settle();
  if (tasks == 1) Accept(*pool, Counting(ran));
  Caller other("stopper", [&] { race(stops[0]); });
  race(stops[1]);
  other.Join();
  EXPECT_EQ(succeeded.value(), 1) << "expected one of two racing stops to return OK, but none did";
  ExpectLaterStopsFail(*pool);
}

// ---- W9 ----

KATA_CHECK(W9, kRequired, AnEmptyTaskIsRefusedAndDoesNoHarm, .schedules = 2) {
  Counter ran("tasks run");
  Subject<Pool> pool(1);
  for (int task = 1; task <= 2; ++task) {
    for (const SubmitCall submit : {kSubmit, kSubmitWait}) {
      ExpectStatus(submit.name, "of an empty task", submit(*pool, Task()), ErrTaskRejected());
    }
    Accept(*pool, Counting(ran));
  }
  ExpectAllRun(ran, 2);
  Finish(*pool, EitherStop());
}

// ---- W10 ----

// Judges a submit of Counting(ran, TaskError()) that raced with a stop. `ran_by_stop` is the count
// when the stop call returned.
void ExpectRefusedOrAccepted(SubmitCall submit, const absl::Status& status, StopCall stop,
                             int ran_by_stop, const Counter& ran) {
  Settle();
  EXPECT_EQ(ran.value(), ran_by_stop)
      << "expected no task to run after " << stop.name << " had returned, but that of a racing "
      << submit.name << " did";
  const bool accepted = status == (submit == kSubmit ? absl::OkStatus() : TaskError());
  EXPECT_TRUE(accepted || IsStopError(status))
      << "expected a " << submit.name << " that raced with " << stop.name << " to be accepted or "
      << "to get a stop error, but it returned " << Describe(status);
  const bool may_be_dropped = submit == kSubmit && stop == kStop;
  if (may_be_dropped && ran_by_stop == 0) return;
  EXPECT_EQ(ran_by_stop, accepted ? 1 : 0)
      << submit.name << " raced with " << stop.name << " and returned " << Describe(status)
      << ", so its task should " << (accepted ? "run once" : "not run") << ", but it ran "
      << ran_by_stop << " time(s)";
}

void RaceWithAStop(SubmitCall submit, StopCall stop) {
  Counter ran("tasks run");
  Subject<Pool> pool(1);
  Settle();
  Pending racer = Begin(*pool, submit, Counting(ran, TaskError()));
  Finish(*pool, stop);
  const int ran_by_stop = ran.value();
  EXPECT_TRUE(racer.Returns()) << "expected a " << submit.name << " that raced with " << stop.name
                               << " to return, but it was left waiting on a stopped pool";
  ExpectRefusedOrAccepted(submit, racer.Result(), stop, ran_by_stop, ran);
}

KATA_CHECK(W10, kRequired, ASubmitRacesWithAStop, .schedules = 60) {
  RaceWithAStop(kSubmit, OneOf({kStop, kStopWait, kStopWait}));
}

KATA_CHECK(W10, kRequired, ASubmitWaitRacesWithAStop, .schedules = 80) {
  RaceWithAStop(kSubmitWait, OneOf({kStop, kStop, kStopWait}));
}

KATA_CHECK(W10, kRequired, ASubmitWaitRacesWithStopOnABusyPool, .schedules = 35) {
  Counter ran("tasks run");
  HeldTasks held;
  Subject<Pool> pool(1);
  held.Occupy(*pool, 1);
  Settle();
  Pending racer = Begin(*pool, kSubmitWait, Counting(ran));
  Pending stopper = Begin(*pool, kStop);
  EXPECT_TRUE(racer.Returns()) << "expected a SubmitWait that raced with Stop to be refused or "
                               << "dropped, but it went on waiting while another task was held";
  ExpectStatus("SubmitWait", "racing with Stop on a busy pool", racer.Result(), ErrPoolStopping());
  held.Release();
  stopper.Result().IgnoreError();
  ExpectNeverRan(ran);
}

KATA_CHECK(W10, kRequired, ATasksSubmitRacesWithAStop, .schedules = 20) {
  const StopCall stop = OneOf({kStop, kStopWait, kStopWait});
  Counter ran("tasks run");
  HeldTasks held;
  absl::Status status;
  Subject<Pool> pool(OneOf({1, 2}));
  Accept(*pool, [&] {
    held.Make()().IgnoreError();
    status = pool->Submit(Counting(ran, TaskError()));
    return absl::OkStatus();
  });
  held.AwaitRunning(1);
  Settle();
  held.Release();
  Finish(*pool, stop);
  ExpectRefusedOrAccepted(kSubmit, status, stop, ran.value(), ran);
  if (!status.ok()) ExpectStatus("Submit", "from a task during a stop", status, ErrPoolStopping());
}

}  // namespace
}  // namespace kata::grader

// The required rules of stopping the pool and of refusing tasks: W5 to W7, and W9.

#include <array>

#include "absl/status/status.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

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

KATA_CHECK(W5, kRequired, StopWaitsForEachRunningTask, .schedules = 22) {
  ExpectWaitsForEachRunningTask(kStop, InviteWakeUps);
}

KATA_CHECK(W5, kRequired, StopOutlastsLongTasks, .calm = true, .patient = true) {
  ExpectWaitsForEachRunningTask(kStop, LetTimeoutsPass);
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

void StopAsTasksStart(int workers, int tasks) {
  Counter stops("Stop calls returned");
  Subject<Pool> pool(workers);
  Settle();
  for (int i = 0; i < tasks; ++i) {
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

KATA_CHECK(W5, kRequired, ALoneTaskDoesNotRunOnceStopHasReturned, .schedules = 25) {
  StopAsTasksStart(1, 1);
}

KATA_CHECK(W5, kRequired, NoTaskRunsOnceStopHasReturned, .schedules = 20) {
  Repeatedly([] {
    const int workers = OneOf({1, 1, 2});
    StopAsTasksStart(workers, OneOf({1, 1, 2}));
  });
}

// ---- W6 ----

KATA_CHECK(W6, kRequired, StopWaitWaitsForEachRunningTask, .schedules = 18) {
  ExpectWaitsForEachRunningTask(kStopWait, InviteWakeUps);
}

KATA_CHECK(W6, kRequired, StopWaitOutlastsLongTasks, .calm = true, .patient = true) {
  ExpectWaitsForEachRunningTask(kStopWait, LetTimeoutsPass);
}

KATA_CHECK(W6, kRequired, StopWaitRunsTasksSubmittedJustBefore, .schedules = 40) {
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

// A lone worker has just found nothing to do when both the task and the stop arrive.
KATA_CHECK(W6, kRequired, AWorkerLooksAgainBeforeItLeaves, .schedules = 35) {
  Repeatedly([] {
    Counter ran("tasks run");
    Subject<Pool> pool(1);
    if (Pick(4) == 0) {
      Accept(*pool, [] { return absl::OkStatus(); });
      SleepUntilNextTimer(kAllowance);
    }
    Accept(*pool, Counting(ran));
    Finish(*pool);
    ExpectDrained(ran, 1);
  });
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
  ExpectRunsTheBacklog(40, LetTimeoutsPass);
}

// ---- W7 ----

KATA_CHECK(W7, kRequired, TasksAreRefusedAtOnceDuringAStop, .schedules = 12) {
  Counter refused("refused tasks run");
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  const Pending first = Begin(*pool, EitherSubmit(), held.Make());
  held.AwaitRunning(1);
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

KATA_CHECK(W9, kRequired, ABusyPoolRefusesAnEmptyTaskToo) {
  HeldTasks held;
  Subject<Pool> pool(1);
  held.Occupy(*pool, 1);
  held.SubmitTo(*pool, 1);
  ExpectStatus("Submit", "of an empty task", pool->Submit(Task()), ErrTaskRejected());
  held.Release();
  Finish(*pool);
}

}  // namespace
}  // namespace kata::grader

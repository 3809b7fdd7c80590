// The required rule of what SubmitWait returns, and when: W4.

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

// The pool's own errors are among the statuses: coming from a task, they mean nothing to the pool.
KATA_CHECK(W4, kRequired, SubmitWaitReturnsTheStatusOfItsFinishedTask, .schedules = 30) {
  Counter ran("tasks run");
  Subject<Pool> pool(OneOf({1, 1, 2}));
  for (int task = 1; task <= 3; ++task) {
    const absl::Status status = OneOf({absl::OkStatus(), TaskError(task), TaskError(task),
                                       ErrPoolStopping(), ErrPoolStopped(), ErrTaskRejected()});
    MaybeSettle();
    const absl::Status seen = pool->SubmitWait(Counting(ran, status));
    EXPECT_EQ(ran.value(), task) << "expected " << task << " task(s) to have run when SubmitWait "
                                 << "returned " << Describe(seen) << ", but saw " << ran.value();
    ExpectStatus("SubmitWait", "on a running pool", seen, status);
  }
  Finish(*pool);
}

KATA_CHECK(W4, kRequired, AnyStatusComesBackUnchanged, .calm = true) {
  Counter ran("tasks run");
  Subject<Pool> pool(1);
  for (int code = 1; code <= 16; ++code) {
    absl::Status status(static_cast<absl::StatusCode>(code), code % 2 == 0 ? "it went wrong" : "");
    if (code % 3 == 0) status.SetPayload("detail", absl::Cord("from the task"));
    ExpectStatus("SubmitWait", "for a task that fails", pool->SubmitWait(Counting(ran, status)),
                 status);
    EXPECT_EQ(ran.value(), code) << "expected " << code << " failing task(s) to run once each, but "
                                 << "saw " << ran.value() << " runs";
  }
  Finish(*pool);
}

KATA_CHECK(W4, kRequired, EachWaiterGetsItsOwnStatusAndWaitsForNoOther, .schedules = 15) {
  HeldTasks slow;
  HeldTasks quick;
  Subject<Pool> pool(2);
  Pending first = Begin(*pool, kSubmitWait, slow.Make(TaskError(1)));
  slow.AwaitRunning(1);
  Pending second = Begin(*pool, kSubmitWait, quick.Make(TaskError(2)));
  quick.AwaitRunning(1);
  slow.SubmitTo(*pool, Pick(3));
  Settle();
  quick.Release();
  EXPECT_TRUE(second.Returns()) << "expected SubmitWait to return when its own task had finished, "
                                << "but it went on waiting while another task was held";
  ExpectStatus("SubmitWait", "for task 2", second.Result(), TaskError(2));
  EXPECT_FALSE(first.returned()) << "expected SubmitWait to wait for its task, but it returned "
                                 << Describe(first.Result()) << " while the task was held";
  slow.Release();
  ExpectStatus("SubmitWait", "for task 1", first.Result(), TaskError(1));
  Finish(*pool);
}

KATA_CHECK(W4, kRequired, RacingWaitersDoNotSwapStatuses, .schedules = 30) {
  Counter ran("tasks run");
  Subject<Pool> pool(OneOf({1, 1, 2}));
  Settle();
  Pending other = Begin(*pool, kSubmitWait, Counting(ran, TaskError(1)));
  ExpectStatus("SubmitWait", "for task 2", pool->SubmitWait(Counting(ran, TaskError(2))),
               TaskError(2));
  ExpectStatus("SubmitWait", "for task 1", other.Result(), TaskError(1));
  Finish(*pool);
}

KATA_CHECK(W4, kRequired, SubmitWaitOutlastsALongQueueAndALongTask, .calm = true) {
  HeldTasks ahead;
  HeldTasks own;
  Subject<Pool> pool(1);
  ahead.Occupy(*pool, 1);
  Pending waiter = Begin(*pool, kSubmitWait, own.Make(TaskError()));
  for (HeldTasks* held : {&ahead, &own}) {
    held->AwaitRunning(1);
    LetTimeoutsPass();
    EXPECT_FALSE(waiter.returned()) << "expected SubmitWait to wait however long its task takes, "
                                    << "but it returned " << Describe(waiter.Result());
    held->Release();
  }
  ExpectStatus("SubmitWait", "for a slow task", waiter.Result(), TaskError());
  Finish(*pool);
}

KATA_CHECK(W4, kRequired, FailedTasksLeaveThePoolAsItWas, .schedules = 3) {
  Counter ran("tasks run");
  HeldTasks held;
  Subject<Pool> pool(2);
  for (int task = 1; task <= 3; ++task) {
    Accept(*pool, Counting(ran, TaskError()));
    ExpectStatus("SubmitWait", "for a task that fails",
                 pool->SubmitWait(Counting(ran, TaskError(task))), TaskError(task));
  }
  held.Occupy(*pool, 2);
  held.Release();
  const StopCall stop = EitherStop();
  ExpectStatus(stop.name, "after failed tasks", stop(*pool), absl::OkStatus());
  EXPECT_EQ(ran.value(), 6) << "expected 6 failing tasks to run once each, but saw " << ran.value()
                            << " runs";
}

}  // namespace
}  // namespace kata::grader

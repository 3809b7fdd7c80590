// Two pools at once. These find state that is static or thread-local by mistake.

#include "absl/status/status.h"
#include "harness/check.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

KATA_CHECK(W1, kRequired, TwoPoolsEachHaveTheirOwnWorkers) {
  HeldTasks one;
  HeldTasks two;
  Subject<Pool> small(1);
  Subject<Pool> large(2);
  one.SubmitTo(*small, 3);
  two.SubmitTo(*large, 3);
  one.ExpectExactlyRunning(1);
  two.ExpectExactlyRunning(2);
  one.Release();
  two.Release();
  Finish(*small);
  Finish(*large);
}

KATA_CHECK(W2, kRequired, ATaskWakesItsOwnPoolsWorker, .schedules = 4) {
  Counter ran("tasks run");
  Subject<Pool> first(1);
  Subject<Pool> second(1);
  for (int task = 1; task <= 5; ++task) {
    Settle();
    Accept(task % 2 == 0 ? *first : *second, Counting(ran));
    ExpectAllRun(ran, task);
  }
  Finish(*first);
  Finish(*second);
}

// Their callers may race, or a status or a wake-up may go to the other's caller.
KATA_CHECK(W2, kRequired, TwoPoolsDoNotDisturbEachOther, .schedules = 10) {
  Subject<Pool> first(1);
  Subject<Pool> second(1);
  const auto use = [](Pool& pool, int tasks, const absl::Status& status) {
    Counter ran("tasks run");
    for (int task = 1; task <= tasks; ++task) {
      Accept(pool, Counting(ran));
      ExpectAllRun(ran, task);
    }
    ExpectStatus("SubmitWait", "beside another pool", pool.SubmitWait(Counting(ran, status)),
                 status);
    Accept(pool, [] { return absl::OkStatus(); });
    Finish(pool);
  };
  Settle();
  const Caller other("submitter", [&, tasks = Pick(4)] { use(*second, tasks, TaskError(2)); });
  use(*first, 1, TaskError(1));
}

KATA_CHECK(W2, kRequired, ATaskMaySubmitToAnotherPool) {
  Counter ran("tasks run");
  HeldTasks held;
  Subject<Pool> first(1);
  Subject<Pool> second(1);
  Accept(*first, [&] {
    Accept(*second, Counting(ran));
    return held.Make()();
  });
  held.AwaitRunning(1);
  ExpectAllRun(ran, 1);
  held.Release();
  Finish(*first);
  Finish(*second);
}

// The second one's whole life passes while the first is finishing.
KATA_CHECK(W6, kRequired, AStopConcernsOnlyItsOwnPool, .schedules = 6) {
  Counter ran("tasks run");
  HeldTasks held;
  Subject<Pool> first(1);
  held.SubmitTo(*first, 2);
  Pending stopper = Begin(*first, kStopWait);
  LetCallsGetUnderWay();
  Subject<Pool> second(1);
  ExpectStatus("SubmitWait", "while another pool stops", second->SubmitWait(Counting(ran)),
               absl::OkStatus());
  const StopCall stop = EitherStop();
  ExpectStatus(stop.name, "while another pool stops", stop(*second), absl::OkStatus());
  second.DestroyNow();
  Settle();
  ExpectStillWaiting(kStopWait, stopper);
  held.Release();
  stopper.Result().IgnoreError();
  EXPECT_EQ(held.finished(), 2) << "expected StopWait to run its 2 tasks though another pool was "
                                << "stopped meanwhile, but " << held.finished() << " ran";
}

}  // namespace
}  // namespace kata::grader

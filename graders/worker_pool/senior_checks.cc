// The pool's own senior rules: W11 to W14.

#include <chrono>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>

#include "absl/status/status.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

using namespace std::chrono_literals;

// ---- W11 ----

Task Throwing(bool standard) {
  return [standard]() -> absl::Status {
    if (standard) throw std::runtime_error("thrown by a task");
    throw 42;
  };
}

KATA_CHECK(W11, kSenior, AnExceptionBecomesAnErrorAndCostsNoWorker, .schedules = 3) {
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

KATA_CHECK(W12, kSenior, InTimeItIsStopWait, .schedules = 8) {
  constexpr Duration kTimeout = 60s;
  const int tasks = Pick(4);
  HeldTasks held;
  Subject<Pool> pool(OneOf({1, 2}));
  ExpectHasStopWaitFor(*pool);
  held.SubmitTo(*pool, tasks);
  Pending stopper("stopper", [&] { return pool->StopWaitFor(kTimeout); });
  LetCallsGetUnderWay();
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

KATA_CHECK(W12, kSenior, AfterTheTimeoutThePoolGoesOnFinishing, .schedules = 12) {
  Counter ran("queued tasks run");
  HeldTasks held;
  Subject<Pool> pool(1);
  ExpectHasStopWaitFor(*pool);
  held.Occupy(*pool, 1);
  Accept(*pool, Counting(ran));
  Pending waiter = Begin(*pool, kSubmitWait, Counting(ran, TaskError()));
  LetCallsGetUnderWay();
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

KATA_CHECK(W12, kSenior, AfterTheTimeoutTheDestructorWaitsForTheRest, .schedules = 8) {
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
KATA_CHECK(W12, kSenior, AWakeUpDoesNotMoveTheTimeout, .schedules = 26, .simulated_only = true) {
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

KATA_CHECK(W12, kSenior, ATaskMayEndJustAtTheTimeout, .schedules = 12, .simulated_only = true) {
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

KATA_CHECK(W12, kSenior, ItDoesNotSucceedWhenAnotherStopCameFirst, .schedules = 3) {
  HeldTasks held;
  Subject<Pool> pool(1);
  ExpectHasStopWaitFor(*pool);
  held.Occupy(*pool, 1);
  const Pending first = Begin(*pool, EitherStop());
  LetCallsGetUnderWay();
  Pending second("second stopper", [&] { return pool->StopWaitFor(60s); });
  Settle();
  held.Release();
  ExpectStopError("StopWaitFor", "during another stop", second.Result());
}

KATA_CHECK(W12, kSenior, OfItAndARacingStopExactlyOneSucceeds, .schedules = 40) {
  Subject<Pool> pool(1);
  ExpectHasStopWaitFor(*pool);
  Settle();
  const StopCall stop = EitherStop();
  Pending other = Begin(*pool, stop);
  const absl::Status status = pool->StopWaitFor(60s);
  if (status.ok()) {
    ExpectStopError(stop.name, "losing a race with StopWaitFor", other.Result());
  } else {
    ExpectStopError("StopWaitFor", "losing a race between stops", status);
    ExpectStatus(stop.name, "as the first stop call", other.Result(), absl::OkStatus());
  }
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
  for (; queued < size; ++queued) {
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
  StartBudget("a queue of 4,000 tasks");
  WorkPerTask(*pool, 4000, kFactor * in_short);
  Finish(*pool);
}

// ---- W14 ----

// A task whose capture calls Submit as it is destroyed, and then counts itself in `gone`.
Task Capturing(Pool& pool, Counter& gone) {
  AtDestruction capture([&pool, &gone] {
    pool.Submit([] { return absl::OkStatus(); }).IgnoreError();
    gone.Add();
  });
  return [capture = std::move(capture)] { return absl::OkStatus(); };
}

void ExpectGone(const Counter& gone, int count, const char* task) {
  EXPECT_EQ(gone.value(), count) << "expected the captures of " << task << " to be destroyed when "
                                 << "SubmitWait returned, but they were not";
}

KATA_CHECK(W14, kSenior, CapturesMaySubmitAndAreGoneWhenSubmitWaitReturns, .schedules = 15) {
  Counter gone("captures destroyed");
  Counter others_gone("other captures destroyed");
  Subject<Pool> pool(OneOf({1, 2}));
  for (int task = 1; task <= 2; ++task) {
    Accept(*pool, Capturing(*pool, others_gone));
    MaybeSettle();
    pool->SubmitWait(Capturing(*pool, gone)).IgnoreError();
    ExpectGone(gone, task, "a task that ran");
  }
  Finish(*pool);
  for (const SubmitCall submit : {kSubmit, kSubmitWait}) {
    submit(*pool, Capturing(*pool, submit == kSubmit ? others_gone : gone)).IgnoreError();
  }
  ExpectGone(gone, 3, "a refused task");
}

KATA_CHECK(W14, kSenior, SoItIsForTasksThatStopDrops, .schedules = 15) {
  Counter gone("captures destroyed");
  Counter others_gone("other captures destroyed");
  HeldTasks held;
  Subject<Pool> pool(1);
  held.Occupy(*pool, 1);
  Accept(*pool, Capturing(*pool, others_gone));
  const Caller waiter("submitter", [&] {
    pool->SubmitWait(Capturing(*pool, gone)).IgnoreError();
    ExpectGone(gone, 1, "a dropped task");
  });
  LetCallsGetUnderWay();
  const Pending stopper = Begin(*pool, kStop);
  LetCallsGetUnderWay();
  held.Release();
}

}  // namespace
}  // namespace kata::grader

// The required rules of calls that overlap a stop: W8 and W10.

#include <array>

#include "absl/status/status.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"
#include "worker_pool/pieces.h"

namespace kata::grader {
namespace {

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

void RaceTwoStops() {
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

KATA_CHECK(W8, kRequired, OfTwoRacingStopsExactlyOneSucceeds, .schedules = 45) { RaceTwoStops(); }

KATA_CHECK(W8, kRequired, TwoStopsRaceAgainAndAgain, .schedules = 40) { Repeatedly(RaceTwoStops); }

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

KATA_CHECK(W10, kRequired, ASubmitRacesWithAStop, .schedules = 50) {
  RaceWithAStop(kSubmit, OneOf({kStop, kStopWait, kStopWait}));
}

KATA_CHECK(W10, kRequired, ASubmitWaitRacesWithAStop, .schedules = 55) {
  RaceWithAStop(kSubmitWait, OneOf({kStop, kStop, kStopWait}));
}

KATA_CHECK(W10, kRequired, ASubmitAndAStopRaceAgainAndAgain, .schedules = 25) {
  Repeatedly([] {
    const SubmitCall submit = EitherSubmit();
    RaceWithAStop(submit, EitherStop());
  });
}

void RaceWithStopOnABusyPool() {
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

KATA_CHECK(W10, kRequired, ASubmitWaitRacesWithStopOnABusyPool, .schedules = 25) {
  RaceWithStopOnABusyPool();
}

KATA_CHECK(W10, kRequired, ABusyPoolIsRacedAgainAndAgain, .schedules = 12) {
  Repeatedly(RaceWithStopOnABusyPool);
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

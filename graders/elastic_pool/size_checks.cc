// The number of workers: its bounds, its peak, and how it falls.

#include <algorithm>
#include <chrono>
#include <functional>

#include "elastic_pool/rig.h"

namespace kata::grader {
namespace {

using namespace std::chrono_literals;

void ExpectWithinBounds(Rig& rig) {
  const int active = rig->Active();
  EXPECT_TRUE(active >= rig.min && active <= rig.max)
      << "Active() should be " << rig.min << " to " << rig.max << ", but was " << active << rig;
  EXPECT_LE(rig.running.peak(), rig.max) << "at most " << rig.max << " tasks should run at once, "
                                         << "but " << rig.running.peak() << " did" << rig;
}

// Offers more tasks than the pool may run, and gives a polling pool the time to overshoot.
void ExpectBoundsUnderLastingOverload(Rig& rig) {
  rig->Start();
  Gate& gate = rig.NewGate();
  Sender sender(rig, rig.max + 3, [&] { return rig.HeldAt(gate); });
  rig.AwaitStarted(rig.max);
  for (int look = 0; look < 4; ++look) {
    SleepFor(Simulated() ? 300ms : 30ms);
    ExpectWithinBounds(rig);
  }
  gate.Open();
  rig.AwaitFinished(rig.max + 3);
  ExpectWithinBounds(rig);
}

// Grows the pool while `look` watches from this thread, then lets its tasks end together and does
// so again at the instant when the idle timers are due. There are always more tasks than workers.
void WatchGrowthRaceWithTimers(Rig& rig, const std::function<void()>& look) {
  Duration moment = Now();
  for (int round = 0; round < 2; ++round) {
    Gate& gate = rig.NewGate();
    const int before = rig.sent.value();
    Sender sender(
        rig, rig.max + 1, [&] { return rig.HeldAt(gate); }, moment);
    if (moment > Now()) SleepUntil(moment);
    for (int i = 1; i <= rig.max; ++i) {
      for (int glance = 0; glance < 2; ++glance) look();
      rig.AwaitStarted(before + i);
    }
    Settle();
    look();
    sender.Cancel();
    moment = rig.Release(gate);
  }
}

KATA_CHECK(E1, kRequired, StartReturnsWithTheMinimum, .schedules = 10) {
  const int min = OneOf({1, 2, 3, 5});
  Rig rig({min, min + OneOf({0, 1, 6}), OneOf({kUsualTimeout, LongTimeout()})});
  rig->Start();
  ExpectActive(rig, min, "when Start returns");
  rig->Stop();
}

KATA_CHECK(E1, kRequired, TheExampleStartsWithTwo, .schedules = 1) {
  Rig rig(kExample);
  rig->Start();
  ExpectActive(rig, 2, "when Start returns");
  rig->Stop();
}

KATA_CHECK(E4, kRequired, LastingOverloadStaysAtTheMaximum, .schedules = 4) {
  const int min = 1 + Pick(2);
  Rig rig({min, min + Pick(4), kUsualTimeout});
  ExpectBoundsUnderLastingOverload(rig);
  rig->Stop();
}

KATA_CHECK(E4, kRequired, BacklogFromBeforeStartStaysWithinBounds, .schedules = 70) {
  const int min = OneOf({1, 2, 2, 3});
  Rig rig({min, min + Pick(2), kShortTimeout, kRoomy});
  Gate& gate = rig.NewGate();
  for (int i = 0; i <= rig.max; ++i) rig.Send(rig.HeldAt(gate));
  rig->Start();
  ExpectWithinBounds(rig);
  rig.AwaitStarted(rig.max);
  Settle();
  ExpectWithinBounds(rig);
  gate.Open();
  rig->Stop();
}

KATA_CHECK(E4, kRequired, WorkersThatEndAndTakeTasksStayWithinBounds, .schedules = 80) {
  Rig rig({2, 3, kShortTimeout, kRoomy});
  rig->Start();
  for (int round = 0; round < 16; ++round) {
    // One worker comes back for more just as the other's task makes the pool grow.
    Gate& gate = rig.NewGate();
    rig.Send([&gate] { gate.Wait(); });
    Settle();
    for (int i = 0; i < 2; ++i) rig.channel().TrySend([] {}).IgnoreError();
    gate.Open();
    SleepFor(rig.idle_timeout / 2);
    ExpectWithinBounds(rig);
    SleepFor(rig.idle_timeout);
  }
  rig->Stop();
}

KATA_CHECK(E4, kRequired, PoolWithoutTasksKeepsTheMinimum, .schedules = 40) {
  const int min = 1 + Pick(2);
  Rig rig({min, min + 1, kShortTimeout});
  rig->Start();
  for (int timeouts = 0; timeouts < 3; ++timeouts) {
    SleepUntil(timeouts * rig.idle_timeout);
    for (int glance = 0; glance < 12; ++glance) ExpectWithinBounds(rig);
  }
  rig->Stop();
}

KATA_CHECK(E4, kRequired, TimersThatFireTogetherLeaveTheMinimum, .schedules = 30) {
  const int min = OneOf({1, 1, 2});
  Rig rig({min, min + OneOf({1, 1, 2}), kShortTimeout});
  rig->Start();
  for (int round = 0; round < 2; ++round) {
    rig.SleepUntilTimersFire(rig.FillAndRelease());
    // A supervisor may act only at its second look.
    for (int timer = 0; timer < 2; ++timer) {
      if (timer > 0) SleepUntilNextTimer(rig.idle_timeout);
      for (int glance = 0; glance < 5; ++glance) ExpectWithinBounds(rig);
      Settle();
      ExpectWithinBounds(rig);
    }
  }
  rig->Stop();
}

KATA_CHECK(E4, kRequired, GrowthThatRacesWithTimersStaysWithinBounds, .schedules = 15) {
  const int min = OneOf({1, 1, 2});
  Rig rig({min, min + OneOf({1, 1, 2}), kShortTimeout});
  rig->Start();
  WatchGrowthRaceWithTimers(rig, [&] { ExpectWithinBounds(rig); });
  rig->Stop();
}

// Returns Peak(). `earlier` is what it returned before.
int ExpectPeakCoversTheRest(Rig& rig, int earlier) {
  const int ran = rig.running.peak();
  const int active = rig->Active();
  const int peak = rig->Peak();
  EXPECT_GE(peak, active) << "Active() was " << active << ", but then Peak() was " << peak << rig;
  EXPECT_GE(peak, ran) << ran << " tasks ran at once, but then Peak() was " << peak << rig;
  EXPECT_GE(peak, earlier) << "Peak() should never fall, but went from " << earlier << " to "
                           << peak << rig;
  EXPECT_LE(peak, rig.max) << "Peak() should be at most " << rig.max << ", but was " << peak << rig;
  return peak;
}

KATA_CHECK(E5, kRequired, PeakOutlastsShrinkingAndStop, .schedules = 3) {
  const int min = 1 + Pick(2);
  Rig rig({min, min + 3, kUsualTimeout});
  rig->Start();
  int peak = ExpectPeakCoversTheRest(rig, 0);
  for (const int burst : {rig.max - Pick(2), min + 1, rig.max}) {
    Gate& gate = rig.Occupy(burst);
    peak = ExpectPeakCoversTheRest(rig, peak);
    rig.Release(gate);
    SleepFor(4 * rig.idle_timeout);
    peak = ExpectPeakCoversTheRest(rig, peak);
  }
  rig->Stop();
  const int last = rig->Peak();
  EXPECT_EQ(last, peak) << "Peak() was " << peak << " before Stop, but " << last << " after" << rig;
}

KATA_CHECK(E5, kRequired, PeakRemembersWhatNobodyLookedAt, .calm = true) {
  for (const int burst : {0, 3}) {
    for (const int timeouts : {0, 4}) {
      Rig rig({2, 4, kUsualTimeout});
      rig->Start();
      rig.Release(rig.Occupy(burst));
      SleepFor(timeouts * rig.idle_timeout);
      rig->Stop();
      const int most = std::max(rig.min, burst);
      const int peak = rig->Peak();
      EXPECT_GE(peak, most) << "the pool once had " << most
                            << " workers, but after Stop Peak() was " << peak << rig;
    }
  }
}

KATA_CHECK(E5, kRequired, PeakHoldsWhenWorkersAreAddedTogether, .schedules = 20) {
  Rig rig({2, 4, LongTimeout(), kRoomy});
  Gate& gate = rig.NewGate();
  for (int i = 0; i < rig.max; ++i) rig.Send(rig.HeldAt(gate));
  rig->Start();
  rig.AwaitStarted(rig.max);
  gate.Open();
  rig->Stop();
  ExpectPeakCoversTheRest(rig, 0);
}

KATA_CHECK(E5, kRequired, PeakKeepsUpWithGrowth, .schedules = 15) {
  Rig rig({1, 4, LongTimeout(), kRoomy});
  rig->Start();
  Gate& gate = rig.NewGate();
  int peak = 0;
  for (int task = 1; task <= rig.max; ++task) {
    rig.Send(rig.HeldAt(gate));
    // It looks for as long as it takes a pool that does not poll to start the task.
    for (int glance = 0; glance < 12 && rig.started.value() < task; ++glance) {
      peak = ExpectPeakCoversTheRest(rig, peak);
    }
    rig.AwaitStarted(task);
    peak = ExpectPeakCoversTheRest(rig, peak);
    Settle();
  }
  rig.Release(gate);
  rig->Stop();
}

KATA_CHECK(E5, kRequired, PeakHoldsWhenGrowthRacesWithTimers, .schedules = 10) {
  Rig rig({1 + Pick(2), 3, kShortTimeout});
  rig->Start();
  int peak = 0;
  WatchGrowthRaceWithTimers(rig, [&] { peak = ExpectPeakCoversTheRest(rig, peak); });
  rig->Stop();
}

KATA_CHECK(E6, kRequired, TheExampleShrinks, .schedules = 1) {
  Rig rig(kExample);
  SendTheExample(rig);
  SleepFor(200ms + 4 * Blur());
  Settle();
  ExpectActive(rig, 2, "200 ms after the twenty tasks were sent");
  rig->Stop();
}

// Ends the tasks of a full pool together, and looks at it until `margin` before the timeout.
void ExpectWorkersStay(Rig& rig, Gate& gate, Duration margin) {
  const Duration earliest = Now() + rig.idle_timeout;
  rig.Release(gate);
  // Each look is also a chance for a spurious wake-up.
  for (int glance = 16; glance >= 0; --glance) {
    if (glance == 0) SleepUntil(earliest - margin);
    const int active = rig->Active();
    const Duration early = earliest - Now();
    EXPECT_TRUE(active >= rig.max || early <= 0s)
        << "all " << rig.max << " workers should stay for the idle timeout, but " << Show(early)
        << " before its end Active() was " << active << rig;
  }
}

KATA_CHECK(E6, kRequired, WakeUpWithoutATaskIsNoTimeout, .schedules = 40) {
  Rig rig({1, 2, kShortTimeout, kRoomy});
  Gate& gate = rig.NewGate();
  for (int i = 0; i < rig.max; ++i) rig.Send(rig.HeldAt(gate));
  rig->Start();
  rig.AwaitStarted(rig.max);
  ExpectWorkersStay(rig, gate, rig.idle_timeout / (Simulated() ? 20 : 2));
  rig->Stop();
}

KATA_CHECK(E6, kRequired, NoWorkerLeavesBeforeTheTimeout, .schedules = 10) {
  const Duration timeout = Simulated() ? OneOf<Duration>({900us, 20500us, 50ms, 1100ms}) : 50ms;
  Rig rig({1 + Pick(2), 3, timeout});
  rig->Start();
  // From the second round on, workers that were idle for a while have to start counting afresh.
  for (int round = 0; round < 3; ++round) {
    Gate& gate = rig.Occupy(rig.max);
    SleepFor(timeout * OneOf({0, 1, 2, 5}) / 3);
    ExpectWorkersStay(rig, gate, round == 0 || !Simulated() ? timeout / 3 : 1us);
  }
  rig->Stop();
}

// Too long for 32 bits of nanoseconds, and then of microseconds. That the worker leaves in the end
// is not judged here: a poller that counts its ticks loses most of them to the clock's strides.
KATA_CHECK(E6, kRequired, NoWorkerCutsALongTimeoutShort, .calm = true, .simulated_only = true) {
  for (const Duration timeout : {5s, 4'500s}) {
    Rig rig({1, 2, timeout});
    rig->Start();
    ExpectWorkersStay(rig, rig.Occupy(rig.max), 1ms);
    rig->Stop();
  }
}

KATA_CHECK(E6, kRequired, ShrinksToTheMinimumAndStaysThere, .schedules = 6) {
  const int min = 1 + Pick(3);
  Rig rig({min, min + OneOf({1, 2, 6}), Simulated() ? OneOf<Duration>({50ms, 130ms}) : 50ms});
  rig->Start();
  for (int round = 0; round < 2; ++round) {
    Gate& gate = rig.OccupyInOneBurst(std::max(min + 1, rig.max - Pick(2)));
    SleepFor(rig.idle_timeout * Pick(4) / 2);
    SleepOutThreeTimeouts(rig, rig.Release(gate));
    for (int look = 0; look < 6; ++look) {
      ExpectActive(rig, min, "from three timeouts after the last task on");
      SleepFor(rig.idle_timeout / 2);
    }
  }
  rig->Stop();
}

KATA_CHECK(E6, kRequired, ShrinksAfterTasksThatArriveAsTimersFire, .schedules = 12) {
  Rig rig({1, 2 + Pick(2), kUsualTimeout});
  rig->Start();
  Duration due = rig.FillAndRelease();
  for (int round = 0; round < 2; ++round) {
    rig.SleepUntilTimersFire(due);
    due = rig.Release(rig.OccupyInOneBurst(1 + Pick(rig.max)));
  }
  SleepOutThreeTimeouts(rig, due);
  ExpectActive(rig, rig.min, "three timeouts after the last task");
  rig->Stop();
}

KATA_CHECK(E6, kRequired, IdleWorkersLeaveWhileAnotherIsBusy, .schedules = 4) {
  Rig rig({1 + Pick(2), 6, kUsualTimeout});
  rig->Start();
  const int before = Pick(rig.max);
  Gate& earlier = rig.Occupy(before);
  Gate& lasting = rig.Occupy(1);
  Gate& later = rig.Occupy(rig.max - before - 1);
  earlier.Open();
  SleepOutThreeTimeouts(rig, rig.Release(later, 1));
  // The busy worker may be an added one, beside min idle ones or a spare.
  const int active = rig->Active();
  EXPECT_LE(active, rig.min + 1) << "with one task running for three timeouts, at most "
                                 << rig.min + 1 << " workers should be left, not " << active << rig;
  SleepOutThreeTimeouts(rig, rig.Release(lasting));
  ExpectActive(rig, rig.min, "three timeouts after the last task");
  rig->Stop();
}

KATA_CHECK(E6, kRequired, WorkersThatGetNoTaskLeaveDuringATrickle, .schedules = 1, .calm = true) {
  constexpr int kTrickle = 4;
  Rig rig({1, 9, kUsualTimeout});
  rig->Start();
  const Duration due = rig.FillAndRelease();
  for (int i = 0; i < kTrickle; ++i) {
    SleepFor(rig.idle_timeout * 7 / 10);
    rig.Send(rig.Quick());
  }
  SleepOutThreeTimeouts(rig, due);
  const int most = rig.min + kTrickle + 1;  // Each task may keep a worker, and one may be a spare.
  const int active = rig->Active();
  EXPECT_LE(active, most) << kTrickle << " tasks in three timeouts can keep at most " << most
                          << " workers, but " << active << " are left" << rig;
  rig->Stop();
}

KATA_CHECK(E6, kRequired, ThreadsOfWorkersThatLeaveEnd, .schedules = 1, .calm = true) {
  Rig rig({1, 16, kUsualTimeout});
  rig->Start();
  SleepOutThreeTimeouts(rig, rig.FillAndRelease());
  // Half of the maximum is ample for one worker and any dispatchers and supervisors.
  const int alive = SolutionThreads().alive;
  EXPECT_LE(alive, rig.max / 2) << "the 15 added workers should have left, but " << alive
                                << " of the pool's threads are alive" << rig;
  rig->Stop();
}

KATA_CHECK(E9, kRequired, MaximumBelowTheMinimumMeansTheMinimum, .schedules = 5) {
  const int min = 2 + Pick(2);
  Rig rig({min, OneOf({min - 1, 1, 0, -1}), kUsualTimeout});
  ExpectBoundsUnderLastingOverload(rig);
  SleepFor(4 * rig.idle_timeout);
  ExpectActive(rig, min, "throughout");
  const int peak = rig->Peak();
  EXPECT_EQ(peak, min) << "Peak() should be " << min << ", but was " << peak << rig;
  rig->Stop();
}

}  // namespace
}  // namespace kata::grader

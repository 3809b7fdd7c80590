// Stopping and destroying the pool, and what becomes of its threads.

#include <algorithm>
#include <chrono>
#include <utility>

#include "elastic_pool/rig.h"

namespace kata::grader {
namespace {

using namespace std::chrono_literals;

// Starts the pool and returns at a moment when a stop meets it in the middle of something: starting
// up, handing over tasks and growing, retiring workers, or both of the last two. The tasks
// outlast a supervisor's sleep, so one that is wrongly left running is seen when Stop returns.
void StartAndStir(Rig& rig) {
  rig->Start();
  const int phase = Pick(8);
  if (phase == 0) return;
  if (phase < 4) {
    Settle();
  } else {
    rig.SleepUntilTimersFire(rig.FillAndRelease());
  }
  if (phase >= 6) return;
  for (int i = OneOf({1, rig.max, rig.max}); i > 0; --i) rig.Send(rig.Lasting(60ms));
}

Shape SmallPool() { return {1, OneOf({2, 2, 3}), kShortTimeout}; }

// Long enough for a pool that polls to have noticed a call of Stop.
void LetStopTakeHold() {
  TimingSlack(50ms);
  SleepFor(Simulated() ? kAllowance : 200ms);
}

void ExpectStoppedAndEmpty(Rig& rig) {
  const int active = rig->Active();
  ExpectStopped(rig);
  EXPECT_EQ(active, 0) << "Active() should be 0 when Stop returns, but was " << active << rig;
}

KATA_CHECK(E7, kRequired, StopWaitsForEachRunningTask, .schedules = 12) {
  Rig rig({1 + Pick(2), 3, kShortTimeout});
  rig->Start();
  const int before = Pick(3);
  Gate& earlier = rig.Occupy(before);
  Gate& last_to_end = rig.Occupy(1);
  Gate& later = rig.Occupy(Pick(3 - before));
  Caller stopper("the stopper", [&] {
    rig->Stop();
    ExpectStoppedAndEmpty(rig);
  });
  if (Pick(2) == 0) Settle();
  earlier.Open();
  later.Open();
  SleepFor(3 * rig.idle_timeout);
  last_to_end.Open();
}

KATA_CHECK(E7, kRequired, StopWaitsForAVeryLongTask, .schedules = 2, .simulated_only = true) {
  Rig rig({1, 2, OneOf({kUsualTimeout, LongTimeout()})});
  AllowWaitsOf(2min);
  rig->Start();
  for (int i = 0; i < rig.max; ++i) rig.Send(rig.Lasting(65s));
  rig.AwaitStarted(rig.max);
  rig->Stop();
  ExpectStoppedAndEmpty(rig);
}

KATA_CHECK(E7, kRequired, StopNeverTiresOfWaiting, .calm = true, .patient = true,
           .simulated_only = true) {
  Rig rig({1, 1, LongTimeout()});
  rig->Start();
  Gate& gate = rig.Occupy(1);
  const Caller stopper("the stopper", [&] {
    rig->Stop();
    ExpectStoppedAndEmpty(rig);
  });
  LetTimeoutsPass();
  gate.Open();
}

KATA_CHECK(E7, kRequired, StopThatRacesWithGrowthOrRetirementLeavesNothing, .schedules = 90) {
  Rig rig(SmallPool());
  StartAndStir(rig);
  rig->Stop();
  ExpectStoppedAndEmpty(rig);
  const int started = rig.started.value();
  SleepFor(2 * rig.idle_timeout);
  EXPECT_EQ(rig.started.value(), started) << "a task started some time after Stop" << rig;
  ExpectStoppedAndEmpty(rig);
}

// For a pool that adds a worker only at a supervisor's next look, or after a moment's grace.
KATA_CHECK(E7, kRequired, StopThatRacesWithDelayedGrowthLeavesNothing, .schedules = 80) {
  Rig rig({1, 2, LongTimeout(), kRoomy});
  Gate& gate = rig.NewGate();
  const bool ends_at_stop = Pick(2) == 0;  // Or else Stop has to wait for the first task.
  rig.Send(ends_at_stop ? rig.HeldAt(gate) : rig.Lasting(120ms));
  rig->Start();
  rig.AwaitStarted(1);
  Settle();
  rig.Send(rig.Lasting(300ms));
  SleepUntilNextTimer(kAllowance);
  if (ends_at_stop) gate.Open();
  rig->Stop();
  ExpectStoppedAndEmpty(rig);
}

KATA_CHECK(E8, kRequired, StopLeavesTheBacklog, .schedules = 12) {
  Rig rig({1, 1 + Pick(3), OneOf({kUsualTimeout, LongTimeout()})});
  rig->Start();
  Gate& gate = rig.Occupy(rig.max);
  Sender sender(rig, 6, [&] { return rig.Quick(); });
  if (Pick(2) == 0) Settle();
  Caller stopper("the stopper", [&] { rig->Stop(); });
  LetStopTakeHold();
  const int taken = rig.sent.value() - static_cast<int>(rig.channel().size()) - rig.max;
  gate.Open();
  stopper.Join();
  const int more = rig.started.value() - rig.max;
  EXPECT_LE(more, 1) << "at most one more task should start once Stop is waiting, but " << more
                     << " did" << rig;
  EXPECT_LE(more, taken) << "a task that was still in the channel when Stop began to wait should "
                         << "not start, but one did" << rig;
}

void Look(Rig& rig) {
  rig->Active();
  rig->Peak();
}

void ExpectLookReturns(Rig& rig, const char* when) {
  const Caller observer("the observer", [&] { Look(rig); });
  EXPECT_TRUE(observer.Returns()) << "Active and Peak should return " << when << ", but one waited"
                                  << rig;
}

KATA_CHECK(E10, kRequired, ObserversWaitNeitherForTasksNorForStop, .schedules = 8) {
  Rig rig({1, 1 + Pick(2), LongTimeout()});
  rig->Start();
  Gate& gate = rig.Occupy(1 + Pick(rig.max));
  Sender sender(rig, OneOf({0, 3}), [&] { return rig.HeldAt(gate); });
  Settle();
  ExpectLookReturns(rig, "while tasks are running");
  const Caller stopper("the stopper", [&] { rig->Stop(); });
  Settle();
  ExpectLookReturns(rig, "while Stop is waiting");
  gate.Open();
}

KATA_CHECK(E10, kRequired, TasksAndOtherThreadsMayLookAtAnyTime, .schedules = 12) {
  Rig rig(SmallPool());
  Look(rig);
  Counter stage("stage");
  const Caller observer("the observer", [&] {
    for (int seen = 0; seen < 3; ++seen) {
      if (stage.Reaches(seen, 1min)) Look(rig);
    }
  });
  rig->Start();
  stage.Add();
  for (int i = 0; i < rig.max; ++i) {
    rig.Send(rig.Counted([&] {
      Look(rig);
      SleepFor(1ms);
      Look(rig);
    }));
  }
  rig.AwaitStarted(rig.max);
  stage.Add();
  rig->Stop();
  Look(rig);
}

// Whether the task has run or is dropped by Stop. One that outlives Stop has no pool to look at.
KATA_CHECK(E10, kRequired, TheDestructorOfATasksCapturesMayLook, .schedules = 8) {
  Counter stopped("pools stopped");
  Rig rig({1, 1 + Pick(2), kShortTimeout, kRoomy});
  const auto send = [&] {
    AtDestruction look([&] {
      if (stopped.value() == 0) Look(rig);
    });
    rig.Send([look = std::move(look), task = rig.Quick()]() mutable { task(); });
  };
  rig->Start();
  for (int i = 0; i < 3; ++i) send();
  rig.AwaitFinished(3);
  Gate& gate = rig.Occupy(rig.max);
  for (int i = 0; i < 3; ++i) send();
  Settle();
  const Caller stopper("the stopper", [&] {
    rig->Stop();
    stopped.Add();
  });
  Settle();
  gate.Open();
}

KATA_CHECK(C1, kRequired, SendsLooksTimersAndStopMayCoincide, .schedules = 20) {
  Rig rig(SmallPool());
  rig->Start();
  const Duration due = rig.FillAndRelease();
  const auto looking = [&] { return rig.Counted([&] { Look(rig); }); };
  Sender sender(rig, 4, looking, due);
  SleepUntil(due);
  Look(rig);
  rig.AwaitStarted(rig.max + Pick(4));
  rig->Stop();
}

// A worker may sleep without a timer from the start, after a task, or after its first timeout.
void StopAsWorkersGoToSleep(int workers) {
  Rig rig({workers, workers, kShortTimeout});
  rig->Start();
  const int moment = Pick(8);  // Most other checks end with a stop at one of the first two.
  if (moment == 0) rig.FillAndRelease();
  if (moment >= 2) SleepFor(rig.idle_timeout);
  rig->Stop();
}

KATA_CHECK(C1, kRequired, StopWakesAWorkerThatIsAboutToSleep, .schedules = 40) {
  StopAsWorkersGoToSleep(1);
}

KATA_CHECK(C1, kRequired, StopWakesWorkersThatAreAboutToSleep, .schedules = 110) {
  StopAsWorkersGoToSleep(3);
}

KATA_CHECK(C2, kRequired, NoThreadOutlivesStop, .schedules = 10) {
  Rig rig(SmallPool());
  StartAndStir(rig);
  rig->Stop();
  ExpectNoThreadsLeft();
}

KATA_CHECK(C3, kRequired, PoolAndChannelMayBeDestroyedRightAfterStop, .schedules = 45) {
  Rig rig(SmallPool());
  StartAndStir(rig);
  rig->Stop();
  rig.DestroyPool();
  rig.DestroyChannel();
}

void ExpectNoTaskLost(Rig& rig) {
  int left = 0;
  for (auto task = rig.channel().TryReceive(); task.ok(); task = rig.channel().TryReceive()) {
    left += static_cast<int>(*task != nullptr);
  }
  EXPECT_EQ(rig.finished.value() + left, rig.sent.value())
      << "each of the " << rig.sent.value() << " tasks sent should have run or be in the channel, "
      << "but " << rig.finished.value() << " ran and " << left << " are left" << rig;
}

KATA_CHECK(E11, kSenior, StopOfABusyPoolLosesNoTask, .schedules = 4) {
  Rig rig({1, 1 + Pick(2), kUsualTimeout});
  rig->Start();
  for (int i = 0; i < rig.max; ++i) rig.Send(rig.Lasting(300ms));
  Sender sender(rig, 4, [&] { return rig.Quick(); });
  SleepFor(150ms);
  rig->Stop();
  sender.Cancel();
  ExpectNoTaskLost(rig);
}

KATA_CHECK(E11, kSenior, StopThatRacesWithSendsLosesNoTask, .schedules = 30) {
  Rig rig(SmallPool());
  rig->Start();
  if (Pick(2) == 0) rig.SleepUntilTimersFire(rig.FillAndRelease());
  for (int i = 1 + Pick(2); i > 0; --i) rig.Send(rig.Quick());
  rig->Stop();
  ExpectNoTaskLost(rig);
}

// With no worker standing by, the last task out of the channel needs one to be added during Stop.
KATA_CHECK(E11, kSenior, StopOfAPoolWithNoWorkersLosesNoTask, .schedules = 15) {
  Rig rig({0, 1, kShortTimeout, kRoomy});
  rig->Start();
  Settle();
  rig.Send(rig.Quick());
  rig->Stop();
  ExpectNoTaskLost(rig);
}

KATA_CHECK(C4, kSenior, DestructorStopsThePool, .schedules = 12) {
  Rig rig(SmallPool());
  StartAndStir(rig);
  if (Pick(2) == 0) rig.AwaitStarted(rig.sent.value());
  rig.DestroyPool();
  ExpectStopped(rig, "the destructor");
}

KATA_CHECK(C4, kSenior, DestructorLeavesTheBacklog, .schedules = 2, .simulated_only = true) {
  Rig rig({1, 2, kUsualTimeout, kRoomy});
  rig->Start();
  // These end when a pool that polls has had its second to notice the destructor.
  for (int i = 0; i < rig.max; ++i) rig.Send(rig.Lasting(4 * kAllowance + i * 1ms));
  rig.AwaitStarted(rig.max);
  for (int i = 0; i < 4; ++i) rig.Send(rig.Lasting(10ms));
  rig.DestroyPool();
  const int more = rig.started.value() - rig.max;
  EXPECT_LE(more, 1) << "as with Stop, at most one more task should start once the destructor is "
                     << "waiting, but " << more << " did" << rig;
}

KATA_CHECK(E15, kSenior, EndedThreadsDoNotPileUp, .schedules = 1, .calm = true,
           .simulated_only = true) {
  constexpr int kBursts = 30;
  Rig rig({1, 5, kUsualTimeout});  // The bursts do not fill it: that must not be needed.
  rig->Start();
  const auto most_unjoined = [&] {
    int most = 0;
    for (int burst = 0; burst < kBursts; ++burst) {
      SleepOutThreeTimeouts(rig, rig.Release(rig.Occupy(rig.max - 1)));
      most = std::max(most, SolutionThreads().unjoined);
    }
    return most;
  };
  // Comparing two stretches lets a pool reclaim its threads in batches.
  const int first = most_unjoined();
  const int second = most_unjoined();
  EXPECT_LE(second, first + rig.max)
      << "ended threads should be reclaimed, but " << first << " were unjoined after " << kBursts
      << " bursts, and " << second << " after " << 2 * kBursts << rig;
  rig->Stop();
}

KATA_CHECK(C5, kSenior, IdlePoolSleeps, .schedules = 3, .simulated_only = true) {
  Rig rig({1 + Pick(2), 2 + Pick(2), kUsualTimeout});
  rig->Start();
  for (int round = 0; round < 2; ++round) {
    if (round == 1) rig.FillAndRelease();
    SleepFor(10 * rig.idle_timeout);
    ExpectSolutionSleeps();
  }
  rig->Stop();
}

KATA_CHECK(C5, kSenior, PoolWithNoWorkersSleeps, .calm = true, .simulated_only = true) {
  Rig rig({0, 2, kUsualTimeout});
  rig->Start();
  SleepFor(10 * rig.idle_timeout);
  ExpectSolutionSleeps();
  rig->Stop();
}

// Whichever worker has the last task, neither the other threads nor Stop may spin until it ends.
KATA_CHECK(C5, kSenior, StopSleepsWhicheverTaskIsLast, .calm = true, .simulated_only = true) {
  for (int slow = 0; slow < 3; ++slow) {
    Rig rig({2, 3, kUsualTimeout, kRoomy});
    const auto expect_quiet = [&] {
      SleepFor(10 * rig.idle_timeout + kAllowance);
      ExpectSolutionSleeps();
    };
    rig->Start();
    Gate& earlier = rig.Occupy(slow);
    Gate& last = rig.Occupy(1);
    Gate& later = rig.Occupy(rig.max - slow - 1);
    rig.Send(rig.Quick());
    Settle();
    const Caller stopper("the stopper", [&] { rig->Stop(); });
    expect_quiet();
    earlier.Open();
    later.Open();
    expect_quiet();
    last.Open();
  }
}

}  // namespace
}  // namespace kata::grader

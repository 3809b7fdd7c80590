// Tasks get to run: delivery, growth, and the unusual pools and channels.

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "elastic_pool/rig.h"

template class kata::Channel<absl::AnyInvocable<void()>>;

namespace kata::grader {
namespace {

using namespace std::chrono_literals;

Task RunsOnce(Rig& rig) {
  return rig.Counted([&rig, runs = 0]() mutable {
    EXPECT_EQ(++runs, 1) << "a task should run once, but one ran twice" << rig;
  });
}

KATA_CHECK(E2, kRequired, TasksFromTwoSendersRunOnceEach, .schedules = 10) {
  const int min = 1 + Pick(2);
  Rig rig({min, min + Pick(3), LongTimeout()});
  rig->Start();
  Sender sender(rig, 3, [&] { return RunsOnce(rig); });
  for (int i = 0; i < 3; ++i) rig.Send(RunsOnce(rig));
  rig.AwaitFinished(6);
  rig->Stop();
}

KATA_CHECK(E2, kRequired, TaskThatArrivesAsTheWorkerGoesIdleRuns, .schedules = 25) {
  const int size = OneOf({1, 1, 2});
  Rig rig({size, size, LongTimeout()});
  rig->Start();
  for (int round = 0; round < 4; ++round) {
    for (int i = Pick(3); i >= 0; --i) rig.Send(RunsOnce(rig));
    rig.AwaitFinished(rig.sent.value());
    if (Pick(2) == 0) Settle();
  }
  rig->Stop();
}

KATA_CHECK(E2, kRequired, TaskThatArrivesAsIdleTimersFireRuns, .schedules = 35) {
  Rig rig({1, OneOf({2, 2, 3}), kShortTimeout});
  rig->Start();
  for (int round = 0; round < 2; ++round) {
    rig.SleepUntilTimersFire(rig.FillAndRelease());
    for (int i = OneOf({1, rig.max}); i > 0; --i) rig.Send(RunsOnce(rig));
    rig.AwaitFinished(rig.sent.value());
  }
  rig->Stop();
}

// The workers go idle at different times, so if the first to time out uses up the wake-up for the
// task, the other sleeps on.
KATA_CHECK(E2, kRequired, TaskThatArrivesAsOneOfTwoIdleWorkersTimesOutRuns, .schedules = 30,
           .simulated_only = true) {
  // One try is enough, and expensive, if the pool polls: then nobody sleeps for long.
  bool polls = false;
  for (int tries = 0; tries < 8 && !polls; ++tries) {
    Rig rig({1, 2, 2400ms});
    rig->Start();
    Gate& first = rig.Occupy(1);
    Gate& second = rig.Occupy(1);
    const Duration due = rig.Release(first, 1);
    SleepFor(rig.idle_timeout / 4);
    const std::int64_t work = Work();
    SleepFor(rig.idle_timeout / 4);
    polls = Work() > work;
    rig.Release(second);
    SleepUntil(due);
    rig.Send(RunsOnce(rig));
    rig.AwaitFinished(rig.sent.value());
    rig->Stop();
  }
}

// For a pool that adds a worker only at a supervisor's next look, or after a moment's grace.
KATA_CHECK(E2, kRequired, WaitingTaskRunsIfAWorkerComesFreeAsThePoolGrows, .schedules = 10) {
  Rig rig({1, 3, LongTimeout(), kRoomy});
  rig->Start();
  for (int round = 0; round < 2; ++round) {
    Gate& gate = rig.Occupy(std::min(rig->Active(), rig.max));
    rig.Send(RunsOnce(rig));
    SleepUntilNextTimer(kAllowance);
    rig.Release(gate);
  }
  rig->Stop();
}

KATA_CHECK(E2, kRequired, BacklogBehindBusyWorkersRuns, .schedules = 35) {
  Rig rig({1, OneOf({1, 1, 2}), kShortTimeout, kRoomy});
  Gate& gate = rig.NewGate();
  for (int i = 0; i < rig.max; ++i) rig.Send(rig.HeldAt(gate));
  for (int i = 0; i < 3; ++i) rig.Send(RunsOnce(rig));
  rig->Start();
  rig.AwaitStarted(rig.max);
  SleepFor(Pick(16) == 0 && Simulated() ? 2s : 3 * rig.idle_timeout);
  // Each call is a chance for a spurious wake-up of whoever holds the next task.
  for (int glance = 0; glance < 16; ++glance) rig->Active();
  rig.Release(gate);
  rig->Stop();
}

KATA_CHECK(E2, kRequired, LongBacklogFromBeforeStartRuns, .schedules = 1, .calm = true) {
  const int count = Simulated() ? 300 : 30;
  Rig rig({2, 4, LongTimeout(), count});
  for (int i = 0; i < count; ++i) rig.Send(RunsOnce(rig));
  rig->Start();
  rig.AwaitFinished(count);
  rig->Stop();
}

KATA_CHECK(E3, kRequired, TheExampleGrows, .schedules = 1) {
  Rig rig(kExample);
  SendTheExample(rig);
  const int peak = rig->Peak();
  EXPECT_TRUE(peak > 2 && peak <= 8)
      << "after twenty tasks of 20 ms, Peak() should be 3 to 8, but was " << peak << rig;
  rig->Stop();
}

KATA_CHECK(E3, kRequired, GrowsToTheMaximumTaskByTask, .schedules = 4) {
  const int min = 1 + Pick(3);
  Rig rig({min, min + OneOf({1, 2, 9}), LongTimeout()});
  rig->Start();
  Gate& gate = rig.Occupy(rig.max);
  EXPECT_TRUE(Eventually([&] { return rig->Active() >= rig.max; }))
      << rig.max << " tasks are running, but Active() is " << rig->Active() << rig;
  rig.Release(gate);
  rig->Stop();
}

KATA_CHECK(E3, kRequired, GrowsFarPastTheNumberOfCores, .calm = true, .simulated_only = true) {
  Rig rig({1, 66, LongTimeout(), kRoomy});
  rig->Start();
  StartBudget("66 workers");
  rig.Release(rig.Occupy(rig.max));
  rig->Stop();
}

KATA_CHECK(E3, kRequired, GrowsForABurst, .schedules = 25) {
  const int min = 1 + Pick(2);
  Rig rig({min, min + 1 + Pick(3), LongTimeout()});
  rig->Start();
  // Each burst finds the workers of the last one idle, or about to be, and needs more.
  for (int size = std::max(2, rig.max - 1); size <= rig.max; ++size) {
    if (Pick(2) == 0) Settle();
    // It is seen to start first, since a pool need not start tasks in order.
    if (Pick(3) == 0) {
      rig.Send(rig.Quick());
      rig.AwaitStarted(rig.sent.value());
    }
    rig.Release(rig.OccupyInOneBurst(size));
  }
  rig->Stop();
}

KATA_CHECK(E3, kRequired, GrowsForABacklogFromBeforeStart, .schedules = 20) {
  const int min = 1 + Pick(2);
  Rig rig({min, min + 1 + Pick(2), LongTimeout(), kRoomy});
  Gate& gate = rig.NewGate();
  for (int i = 0; i < rig.max; ++i) rig.Send(rig.HeldAt(gate));
  rig->Start();
  rig.AwaitStarted(rig.max);
  rig.Release(gate);
  rig->Stop();
}

KATA_CHECK(E3, kRequired, GrowsAgainAfterEachShrink, .schedules = 3) {
  const int min = 1 + Pick(2);
  Rig rig({min, min + 1 + Pick(3), kUsualTimeout});
  rig->Start();
  for (int round = 0; round < 3; ++round) {
    rig.Release(round == 1 ? rig.Occupy(rig.max) : rig.OccupyInOneBurst(rig.max));
    SleepFor(4 * rig.idle_timeout);
  }
  rig->Stop();
}

KATA_CHECK(E3, kRequired, GrowsWhenTheWorkersHaveLongBeenBusy, .schedules = 4) {
  Rig rig({1 + Pick(2), 4, kUsualTimeout});
  rig->Start();
  Gate& gate = rig.NewGate();
  for (int task = 1; task <= rig.max; ++task) {
    rig.Send(rig.HeldAt(gate));
    rig.AwaitStarted(task);
    SleepFor(rig.idle_timeout * OneOf({2, 3, 7}) / 2);
  }
  rig.Release(gate);
  rig->Stop();
}

// The first min workers stay busy, so a task that counts on a leaving worker has nobody else.
void RefillAsAddedWorkersRetire(Rig& rig, bool one_timer_later = false) {
  rig->Start();
  Gate& first = rig.Occupy(rig.min);
  const int added = rig.max - rig.min;
  Duration due = rig.Release(rig.Occupy(added), rig.min);
  for (int round = 0; round < 4; ++round) {
    rig.SleepUntilTimersFire(due);
    if (one_timer_later) SleepUntilNextTimer(rig.idle_timeout);
    due = rig.Release(rig.OccupyInOneBurst(added), rig.min);
  }
  rig.Release(first);
  rig->Stop();
}

KATA_CHECK(E3, kRequired, GrowsForATaskThatArrivesAsAWorkerRetires, .schedules = 40) {
  Rig rig({1, OneOf({2, 2, 3}), kShortTimeout});
  RefillAsAddedWorkersRetire(rig);
}

// Each of two idle workers may count on the other to stay.
KATA_CHECK(E3, kRequired, GrowsForTasksThatArriveAsTwoWorkersRetire, .schedules = 30) {
  Rig rig({1, 3, kShortTimeout});
  RefillAsAddedWorkersRetire(rig);
}

// For workers that leave at the first look after their timeout, or at a supervisor's second sweep.
KATA_CHECK(E3, kRequired, GrowsForATaskThatArrivesAsAWorkerRetiresLate, .schedules = 8,
           .simulated_only = true) {
  Rig rig({1, 2, kShortTimeout});
  RefillAsAddedWorkersRetire(rig, /*one_timer_later=*/true);
}

KATA_CHECK(E3, kRequired, GrowthAtARetirementDoesNotWaitForATimer, .schedules = 6,
           .simulated_only = true) {
  Rig rig({1, 2, 1200ms});
  RefillAsAddedWorkersRetire(rig);
}

KATA_CHECK(E3, kRequired, GrowsForABurstThatArrivesAsAllTimersFire, .schedules = 20) {
  Rig rig({1, OneOf({2, 3}), kShortTimeout});
  rig->Start();
  Duration due = rig.FillAndRelease();
  for (int round = 0; round < 3; ++round) {
    rig.SleepUntilTimersFire(due);
    due = rig.Release(rig.OccupyInOneBurst(rig.max));
  }
  rig->Stop();
}

KATA_CHECK(E12, kSenior, LightLoadAddsNoWorker, .schedules = 6, .simulated_only = true) {
  // No multiple of the pause falls on a timer that a solution is likely to have.
  constexpr Duration kPause = 137ms + 1us;
  const int min = 1 + Pick(3);
  Rig rig({min, min + 3, OneOf({kUsualTimeout, LongTimeout()})});
  rig->Start();
  for (int round = 0; round < 3; ++round) {
    Gate& gate = rig.NewGate();
    for (int i = round == 1 ? 1 : min; i > 0; --i) {
      SleepFor(kPause);
      rig.Send(rig.HeldAt(gate));
      rig.AwaitStarted(rig.sent.value());
    }
    SleepFor(kPause);
    rig.Release(gate);
    EXPECT_EQ(rig->Peak(), min) << "with never more than " << min << " tasks at once, Peak() should"
                                << " stay " << min << ", but is " << rig->Peak() << rig;
  }
  rig->Stop();
}

KATA_CHECK(E13, kSenior, WakesFromNoWorkers, .schedules = 3) {
  Rig rig({0, 1 + Pick(3), kUsualTimeout});
  rig->Start();
  ExpectActive(rig, 0, "when Start returns");
  for (int round = 0; round < 2; ++round) {
    SleepOutThreeTimeouts(rig, rig.FillAndRelease());
    ExpectActive(rig, 0, "three timeouts after the last task");
    const int peak = rig->Peak();
    EXPECT_EQ(peak, rig.max) << rig.max << " tasks ran at once, but with no worker left Peak() was "
                             << peak << rig;
  }
  rig->Stop();
}

KATA_CHECK(E13, kSenior, TaskThatArrivesAsTheLastWorkerRetiresRuns, .schedules = 15) {
  Rig rig({0, 1 + Pick(2), kShortTimeout});
  rig->Start();
  for (int round = 0; round < 5; ++round) rig.SleepUntilTimersFire(rig.Release(rig.Occupy(1)));
  rig->Stop();
}

KATA_CHECK(E14, kSenior, ClosedChannelIsDrained, .schedules = 8) {
  Rig rig({1 + Pick(2), 2, LongTimeout(), kRoomy});
  const bool start_first = Pick(2) == 0;
  if (start_first) rig->Start();
  for (int i = 0; i < 6; ++i) rig.Send(rig.Lasting(1ms));
  rig.channel().Close();
  if (!start_first) rig->Start();
  rig.AwaitFinished(6);
  rig->Stop();
  ExpectActive(rig, 0, "after Close and Stop");
}

KATA_CHECK(E14, kSenior, ClosedChannelLeavesThePoolAtRest, .schedules = 2, .calm = true,
           .simulated_only = true) {
  Rig rig({1 + Pick(2), 3, kUsualTimeout});
  rig->Start();
  SleepFor(10 * rig.idle_timeout);
  const std::int64_t work_when_idle = Work();
  SleepFor(kAllowance);
  const bool polls = Work() > work_when_idle;
  rig.FillAndRelease();
  rig.channel().Close();
  // Only a thread that spins does work while no time passes. A short spin is over by then.
  for (const Duration pause : {rig.idle_timeout / 5, 10 * rig.idle_timeout}) {
    SleepFor(pause);
    Settle();
    const std::int64_t work = Work();
    for (int i = 0; i < 3; ++i) Settle();
    EXPECT_EQ(Work(), work) << "no thread should spin once the channel is closed, but one does"
                            << rig;
  }
  if (!polls) ExpectSolutionSleeps();
  rig->Stop();
}

KATA_CHECK(E14, kSenior, StopAfterCloseWaitsForRunningTasks, .schedules = 4) {
  Rig rig({1, 2, kUsualTimeout});
  rig->Start();
  for (int i = 1 + Pick(2); i > 0; --i) rig.Send(rig.Lasting(200ms));
  rig.AwaitStarted(rig.sent.value());
  rig.channel().Close();
  if (Pick(2) == 0) Settle();
  rig->Stop();
  ExpectStopped(rig);
}

}  // namespace
}  // namespace kata::grader

// Stopping, destruction and the bucket's own threads.

#include "harness/check.h"
#include "leaky_bucket/traffic.h"

namespace kata::grader {
namespace {

void ExpectPromptStop(const Bucket& bucket, const char* when) {
  TimingSlack(50ms);
  const Duration called = Now();
  bucket->Stop();
  const Duration took = Now() - called;
  EXPECT_TRUE(took <= 200ms + Blur())
      << "at an interval of 2 s, Stop must return within 200 ms, but " << when << " it took "
      << Show(took);
}

KATA_CHECK(L6, kRequired, StopIsPromptOnANewBucket, .schedules = 100) {
  Bucket bucket(2s);
  if (Pick(8) == 0) SleepFor(OneOf<Duration>({1ms, 50ms}));
  ExpectPromptStop(bucket, "on a new bucket");
}

KATA_CHECK(L6, kRequired, StopIsPromptStraightAfterARelease, .schedules = 60) {
  Bucket bucket(2s);
  bucket.Run(InARow(Simulated() ? OneOf({1, 1, 1, 2}) : 1));
  ExpectPromptStop(bucket, "straight after a release");
}

KATA_CHECK(L6, kRequired, StopIsPromptAtAnyPhaseOfAnInterval, .schedules = 30,
           .simulated_only = true) {
  Bucket bucket(2s);
  bucket.Run(Burst(Pick(2)));
  SleepFor(OneOf<Duration>({1ms, 700ms, 1'750ms, 2s, 2s, 2s, 2'001ms, 4'300ms}));
  ExpectPromptStop(bucket, "after a pause");
}

// The faults that C1 names are found by the harness. This scenario gives them their chances: a
// wake-up that is lost when callers collide, or when one comes alone and no later call makes up for
// it, and a Stop from a thread that has not touched the bucket before.
KATA_CHECK(C1, kRequired, EveryCallReturnsWhateverItRacesWith, .schedules = 100) {
  Bucket bucket(ShortInterval());
  bucket.Run(Colliding(1 + Pick(3), bucket.interval()));
  for (int call = 0; call < 3; ++call) {
    SleepFor(Pick(3) * bucket.interval());
    bucket->Acquire();
  }
  const Caller stopper("stopper", [&] { bucket->Stop(); });
}

// For a thread that rests after a release, or that retires when the bucket has long been idle.
KATA_CHECK(C1, kRequired, ACallOrStopMayComeAsATimerOfTheBucketFires, .schedules = 60,
           .simulated_only = true) {
  Bucket bucket(4ms);
  for (int round = 0; round < 3; ++round) {
    bucket->Acquire();
    for (int timers = 1 + Pick(2); timers > 0; --timers) SleepUntilNextTimer(1min);
  }
  bucket->Stop();
}

KATA_CHECK(C2, kRequired, EveryThreadEndsWithinAnIntervalOfStop, .schedules = 70) {
  Bucket bucket(ShortInterval());
  UseAtRandom(bucket);
  bucket->Stop();
  ExpectNoThreadsLeft(bucket.interval());
}

KATA_CHECK(C3, kRequired, TheBucketMayBeDestroyedStraightAfterStop, .schedules = 90) {
  Bucket bucket(ShortInterval());
  UseAtRandom(bucket);
  bucket->Stop();
  bucket.DestroyNow();
  ExpectNoThreadsLeft(bucket.interval());
}

KATA_CHECK(C4, kSenior, TheDestructorStopsARunningBucket, .schedules = 20) {
  Bucket bucket(ShortInterval());
  UseAtRandom(bucket);
  bucket.DestroyNow();
  ExpectNoThreadsLeft(bucket.interval());
}

KATA_CHECK(C5, kSenior, AnIdleBucketSleeps, .calm = true, .simulated_only = true) {
  for (const int callers : {0, 1, 3}) {
    Bucket bucket(100ms);
    bucket.Run(Burst(callers));
    SleepFor(1min);  // A thread may wake to see the last interval out, or to retire.
    ExpectSolutionSleeps();
    bucket->Stop();
  }
}

// No release is due in the first half of an interval. The watch begins late enough for a short
// spin.
KATA_CHECK(C5, kSenior, WaitingCallersSleep, .calm = true, .simulated_only = true) {
  Bucket bucket(2s);
  bucket->Acquire();
  Caller callers("caller", [&] { bucket.Run(Burst(3)); });
  SleepFor(100ms);
  ExpectSolutionSleeps(800ms);
  callers.Join();
  bucket->Stop();
}

}  // namespace
}  // namespace kata::grader

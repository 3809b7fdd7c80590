// When callers pass: the rate, the gaps and the order.

#include <algorithm>
#include <cstddef>
#include <string>

#include "harness/check.h"
#include "leaky_bucket/traffic.h"

namespace kata::grader {
namespace {

Duration FirstCall(const Passages& passages) {
  return std::ranges::min(passages, {}, &Passage::called).called;
}

// From the first call to the last release.
Duration Span(const Passages& passages) { return passages.back().passed - FirstCall(passages); }

void ExpectGaps(const Bucket& bucket, const Passages& passages, int percent,
                const std::string& when = "") {
  const Duration least = bucket.interval() * percent / 100;
  for (std::size_t i = 1; i < passages.size(); ++i) {
    const Duration gap = passages[i].passed - passages[i - 1].passed;
    EXPECT_TRUE(gap + Blur() >= least)
        << when << "two callers passed " << Show(gap) << " apart, at "
        << Show(passages[i - 1].passed) << " and " << Show(passages[i].passed)
        << "; at an interval of " << Show(bucket.interval()) << " they must be at least "
        << Show(least) << " apart";
  }
}

// L3, for the two calls of `pair`.
void ExpectPauseSavesNothing(const Bucket& bucket, Duration pause, const Traffic& pair) {
  SleepFor(pause);
  ExpectGaps(bucket, bucket.Run(pair), 75, "after a pause of " + Show(pause) + ", ");
}

void ExpectArrivalOrder(const Passages& passages) {
  for (const Passage& early : passages) {
    for (const Passage& late : passages) {
      if (early.called + Blur() >= late.called) continue;
      EXPECT_TRUE(early.passed <= late.passed + Blur())
          << "a caller that came at " << Show(late.called) << " passed at " << Show(late.passed)
          << ", ahead of one that had waited since " << Show(early.called)
          << "; callers must pass in the order in which they came";
    }
  }
}

KATA_CHECK(L1, kRequired, TenConcurrentCallsTakeAtLeast70Ms, .schedules = 10) {
  Bucket bucket(10ms);
  AllowWaitsOf(10s);
  const Duration took = Span(bucket.Run(Burst(10)));
  EXPECT_TRUE(took + Blur() >= 70ms)
      << "ten concurrent calls at 10 ms must take at least 70 ms, but took " << Show(took);
  EXPECT_TRUE(took <= 10s + 10 * Blur())
      << "ten concurrent calls at 10 ms must return within 10 s, but took " << Show(took);
  bucket->Stop();
}

KATA_CHECK(L2, kRequired, FiveCallsInARowTakeAtLeast30Ms, .schedules = 10) {
  Bucket bucket(10ms);
  const Duration took = Span(bucket.Run(InARow(5)));
  EXPECT_TRUE(took + Blur() >= 30ms)
      << "five calls in a row at 10 ms must take at least 30 ms, but took " << Show(took);
  bucket->Stop();
}

KATA_CHECK(L3, kRequired, ThreeIdleIntervalsSaveNoPermit, .schedules = 5) {
  Bucket bucket(20ms);
  ExpectPauseSavesNothing(bucket, 60ms, InARow(2));
  ExpectPauseSavesNothing(bucket, 60ms, InARow(2));
  ExpectPauseSavesNothing(bucket, 60ms, Burst(2));
  bucket->Stop();
}

KATA_CHECK(L3, kRequired, NoShortPauseSavesAPermit, .schedules = 100) {
  Bucket bucket(ShortInterval());
  bucket.Run(Burst(OneOf({0, 0, 1, 1, 3})));
  for (int round = 0; round < 4; ++round) {
    const Duration pause = std::max(AnyPause(bucket.interval()), 1ns);
    const Duration second = Pick(4) == 0 ? AnyPhase(bucket.interval()) : 0ns;
    const Traffic pair = Pick(2) == 0 ? Traffic{{0ns, second}} : Traffic{{0ns}, {second}};
    ExpectPauseSavesNothing(bucket, pause, pair);
  }
  bucket->Stop();
}

KATA_CHECK(L3, kRequired, TwoCallersMayEndAPauseTogether, .schedules = 70) {
  Bucket bucket(Simulated() ? 4ms : 20ms);
  if (Pick(2) == 0) bucket->Acquire();
  const int intervals = Simulated() ? OneOf({3, 20, 120}) : 3;
  ExpectPauseSavesNothing(bucket, intervals * bucket.interval(), Burst(2));
  bucket->Stop();
}

KATA_CHECK(L3, kRequired, APauseMayEndAtEveryPhaseOfAnInterval, .calm = true,
           .simulated_only = true) {
  for (const Duration interval : {1'500us, 10'000us}) {
    Bucket bucket(interval);
    for (int twentieths = 1; twentieths <= 80; ++twentieths) {
      ExpectPauseSavesNothing(bucket, interval * twentieths / 20, InARow(2));
    }
    bucket->Stop();
  }
}

KATA_CHECK(L3, kRequired, NoPauseSavesAPermitAtAnyInterval, .calm = true, .simulated_only = true) {
  for (const Duration interval : kIntervals) {
    Bucket bucket(interval);
    ExpectPauseSavesNothing(bucket, interval * 19 / 10, InARow(2));
    ExpectPauseSavesNothing(bucket, interval * 7 / 2, InARow(2));
    bucket->Stop();
  }
}

KATA_CHECK(L3, kRequired, NoLongPauseSavesAPermit, .schedules = 2, .calm = true,
           .simulated_only = true) {
  for (const int intervals : {11, 33, 130, 1'030}) {
    Bucket bucket(intervals > 1'000 ? 10ms : ShortInterval());
    // First on a bucket that nobody has used, then on one that has been.
    for (const Traffic& pair : {Burst(2), InARow(2)}) {
      const Duration phase = bucket.interval() * (10 + Pick(10)) / 20;
      ExpectPauseSavesNothing(bucket, intervals * bucket.interval() + phase, pair);
    }
    bucket->Stop();
  }
}

KATA_CHECK(L4, kRequired, ABurstComesOutEvenly, .schedules = 6) {
  Bucket bucket(20ms);
  ExpectGaps(bucket, bucket.Run(Burst(6, 2)), 60);
  bucket->Stop();
}

KATA_CHECK(L4, kRequired, CallersMayComeAtTheInstantOfARelease, .schedules = 170) {
  Bucket bucket(ShortInterval());
  ExpectGaps(bucket, bucket.Run(Colliding(OneOf({1, 2, 2, 2, 3, 3}), bucket.interval())), 60);
  bucket->Stop();
}

KATA_CHECK(L4, kRequired, CallersMayComeAtAnyPhaseOfAnInterval, .schedules = 80) {
  Bucket bucket(ShortInterval());
  ExpectGaps(bucket, bucket.Run(Scattered(1 + Pick(3), bucket.interval())), 60);
  bucket->Stop();
}

KATA_CHECK(L4, kRequired, TheGapsHoldFrom100UsTo2S, .calm = true, .simulated_only = true) {
  for (const Duration interval : kIntervals) {
    Bucket bucket(interval);
    const Duration later = interval * 13 / 2;
    ExpectGaps(bucket, bucket.Run({{0ns, 0ns, later, later}, {0ns}, {interval / 2}}), 60);
    bucket->Stop();
  }
}

KATA_CHECK(L4, kRequired, TheGapsHoldInACrowd, .calm = true, .large = true,
           .simulated_only = true) {
  Bucket bucket(500us);
  ExpectGaps(bucket, bucket.Run(Burst(20)), 60);
  StartBudget("a crowd of 130 callers");
  ExpectGaps(bucket, bucket.Run(Burst(130)), 60);
  bucket->Stop();
}

KATA_CHECK(L4, kRequired, NoCallerTiresOfALongWait, .calm = true, .simulated_only = true) {
  Bucket bucket(2s);
  ExpectGaps(bucket, bucket.Run(Burst(7)), 60);
  bucket->Stop();
}

KATA_CHECK(L4, kRequired, TheGapsHoldOverALongRunAndALongPause, .calm = true,
           .simulated_only = true) {
  Bucket bucket(1'300us);
  Traffic traffic = Burst(2, 150);
  for (Timetable& timetable : traffic) timetable.resize(155, bucket.interval() * 2'601 / 2);
  ExpectGaps(bucket, bucket.Run(traffic), 60);
  bucket->Stop();
}

// State that is static by mistake shows as a race, a wake-up that goes to the other bucket, or a
// stop that ends both.
KATA_CHECK(L4, kRequired, TwoBucketsEachKeepTheirOwnGaps, .schedules = 12) {
  Bucket first(ShortInterval());
  Bucket second(ShortInterval());
  Caller other("caller", [&] { ExpectGaps(second, second.Run(Burst(2, 2)), 60); });
  ExpectGaps(first, first.Run(Burst(2)), 60);
  first->Stop();
  if (Pick(2) == 0) first.DestroyNow();
  other.Join();
  ExpectGaps(second, second.Run(InARow(2)), 60);
  second->Stop();
  ExpectNoThreadsLeft(std::max(first.interval(), second.interval()));
}

KATA_CHECK(L5, kRequired, ASlowBucketDoesNotHoldUpAFastOne, .calm = true, .simulated_only = true) {
  for (const bool slow_first : {true, false}) {
    Bucket first(slow_first ? 2s : 20ms);
    Bucket second(slow_first ? 20ms : 2s);
    Bucket& slow = slow_first ? first : second;
    Bucket& fast = slow_first ? second : first;
    AllowWaitsOf(2 * slow.interval());
    slow->Acquire();
    Caller other("caller", [&] { slow.Run(Burst(2)); });
    Settle();
    const Duration took = Span(fast.Run(InARow(10)));
    EXPECT_TRUE(took <= 600ms + 10 * Blur())
        << "ten calls at 20 ms must take at most 600 ms, but beside a bucket at 2 s they took "
        << Show(took);
    other.Join();
    for (Bucket* bucket : {&first, &second}) (*bucket)->Stop();
    ExpectNoThreadsLeft(slow.interval());
  }
}

KATA_CHECK(L5, kRequired, TenCallsTakeAtMost600Ms, .schedules = 6) {
  Bucket bucket(20ms);
  for (const Traffic& ten : {InARow(10), Pick(2) == 0 ? Burst(2, 5) : Burst(10)}) {
    const Duration took = Span(bucket.Run(ten));
    EXPECT_TRUE(took <= 600ms + 10 * Blur())
        << "ten calls at 20 ms must take at most 600 ms, but took " << Show(took);
    SleepFor(AnyPause(bucket.interval()));
  }
  bucket->Stop();
}

KATA_CHECK(L5, kRequired, AHundredCallsTakeAtMost2200Ms, .calm = true, .large = true,
           .simulated_only = true) {
  for (const int threads : {1, 5, 50}) {
    if (threads == 50) StartBudget("a crowd of 50 callers");
    Bucket bucket(20ms);
    const Duration took = Span(bucket.Run(Burst(threads, 100 / threads)));
    EXPECT_TRUE(took <= 2'200ms + 100 * Blur())
        << "a hundred calls at 20 ms must take at most 2.2 s, but from " << threads
        << " thread(s) they took " << Show(took);
    bucket->Stop();
  }
}

KATA_CHECK(L5, kRequired, TheFirstCallPassesWithin30Ms, .schedules = 25, .simulated_only = true) {
  Bucket bucket(20ms);
  if (Pick(2) == 0) SleepFor(AnyPause(bucket.interval()));
  const Passages passages = bucket.Run(Burst(OneOf({1, 1, 2, 3})));
  const Duration waited = passages.front().passed - FirstCall(passages);
  EXPECT_TRUE(waited <= 30ms + Blur())
      << "the first call at 20 ms must pass within 30 ms, but waited " << Show(waited);
  bucket->Stop();
}

// On real threads, the time of a call does not tell when it began to wait.
KATA_CHECK(L7, kSenior, ALineOfCallersPassesInOrder, .schedules = 8, .simulated_only = true) {
  Bucket bucket(4ms);
  const Duration step = bucket.interval() / OneOf({3, 10, 100});
  Traffic traffic(5);
  Duration due{};
  for (Timetable& timetable : traffic) timetable.assign(2, due += step);
  ExpectArrivalOrder(bucket.Run(traffic));
  bucket->Stop();
}

// For a line that has only so many places. Not calm, since those left outside must be shuffled.
KATA_CHECK(L7, kSenior, ACrowdPassesInOrder, .simulated_only = true) {
  Bucket bucket(500us);
  for (const int callers : {22, 110}) {
    if (callers == 110) StartBudget("a crowd of 110 callers");
    Traffic traffic(callers);
    Duration due{};
    for (Timetable& timetable : traffic) timetable = {due += 10us};
    ExpectArrivalOrder(bucket.Run(traffic));
  }
  bucket->Stop();
}

KATA_CHECK(L7, kSenior, ACallerAtTheInstantOfAReleaseGoesToTheBack, .schedules = 35,
           .simulated_only = true) {
  Bucket bucket(ShortInterval());
  for (int round = 0; round < 2; ++round) {
    ExpectArrivalOrder(bucket.Run(Colliding(3, bucket.interval())));
  }
  bucket->Stop();
}

// A whole interval leaves no room for a real thread to read the clock late.
KATA_CHECK(L8, kSenior, ReleasesAreAWholeIntervalApartHoweverCallersCome, .schedules = 25,
           .simulated_only = true) {
  Bucket bucket(ShortInterval());
  for (const auto draw : {Scattered, Colliding}) {
    ExpectGaps(bucket, bucket.Run(draw(1 + Pick(3), bucket.interval())), 100);
  }
  bucket->Stop();
}

KATA_CHECK(L8, kSenior, ReleasesAreAWholeIntervalApartAtAnyInterval, .calm = true,
           .simulated_only = true) {
  for (const Duration interval : kIntervals) {
    Bucket bucket(interval);
    const Duration later = interval * 51 / 10;
    ExpectGaps(bucket, bucket.Run({{0ns, 0ns, later, later}, {0ns}}), 100);
    bucket->Stop();
  }
}

}  // namespace
}  // namespace kata::grader

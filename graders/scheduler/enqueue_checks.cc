// Accepting jobs and starting them: S1 to S4.

#include <array>
#include <chrono>
#include <limits>
#include <string>
#include <unordered_set>
#include <vector>

#include "harness/check.h"
#include "scheduler/interface.h"
#include "scheduler/jobs.h"

namespace kata::grader {
namespace {

using namespace std::chrono_literals;

// Fails as soon as `client` neither returns nor gets another job accepted.
void ExpectNeverBlocked(const Caller& client, const Counter& accepted) {
  for (int before = 0; !client.Returns(2 * kAllowance); before = accepted.value()) {
    EXPECT_GT(accepted.value(), before)
        << "Enqueue must return while jobs are held in Process, but call " << before + 1
        << " is still waiting";
  }
}

KATA_CHECK(S1, kRequired, EnqueueReturnsWhileEveryThreadIsBusy, .schedules = 8) {
  const int threads = 1 + Pick(3);
  Gate gate;
  Counter accepted("jobs accepted");
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, threads);
  Caller client("client", [&] {
    for (int job = 0; job < threads + 3; ++job) {
      scheduler->Enqueue(PayloadOf(job));
      accepted.Add();
      if (job == 0) processor.AwaitStarted(1);
    }
  });
  ExpectNeverBlocked(client, accepted);
  gate.Open();
  scheduler->Close();
}

void ExpectNew(const JobId& id, std::unordered_set<JobId>& seen) {
  EXPECT_TRUE(seen.insert(id).second)
      << "each job needs its own id, but two were given " << testing::PrintToString(id);
}

// No other check has this many jobs, so their ids (S2), the limit (S3) and their outcomes (S6) are
// judged here too.
KATA_CHECK(S1, kRequired, MoreThanTenThousandJobsCanWait, .calm = true, .large = true) {
  Gate gate;
  Counter accepted("jobs accepted");
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, 1);
  std::vector<JobId> ids;
  std::unordered_set<JobId> seen;
  StartBudget("a backlog of 10,000 jobs");
  Caller client("client", [&] {
    for (int job = 0; job < 10'250; ++job) {
      EnqueueMore(*scheduler, 1, ids);
      ExpectNew(ids.back(), seen);
      accepted.Add();
    }
  });
  ExpectNeverBlocked(client, accepted);
  Settle();
  EXPECT_LE(processor.started(), 1)
      << "the limit is 1, but under a backlog of " << accepted.value() << " jobs, "
      << processor.started() << " calls of Process are running at once";
  StartBudget("a backlog of 10,000 jobs");
  gate.Open();
  scheduler->Close();
  EXPECT_EQ(processor.finished(), accepted.value())
      << "expected all " << accepted.value() << " waiting jobs to be processed, but saw "
      << processor.finished() << " calls of Process";
  ExpectRemembered(*scheduler, ids);
}

KATA_CHECK(S2, kRequired, RacingClientsGetDifferentIds, .schedules = 60) {
  TestProcessor processor;
  Subject<JobScheduler> scheduler(processor, 1);
  std::unordered_set<JobId> seen;
  for (const JobId& id : EnqueueFromTwoThreads(*scheduler, OneOf({4, 6}))) ExpectNew(id, seen);
  scheduler->Close();
}

KATA_CHECK(S2, kRequired, EqualPayloadsNeverShareAnId, .calm = true) {
  TestProcessor processor;
  Subject<JobScheduler> scheduler(processor, 2);
  std::unordered_set<JobId> seen;
  for (int job = 0; job < 270; ++job) {
    ExpectNew(scheduler->Enqueue(PayloadOf(0)), seen);
    if (job < 3) processor.AwaitFinished(job + 1);
  }
  scheduler->Close();
}

// Holds jobs at gates, and fails when one too many is inside Process.
class Limit {
 public:
  explicit Limit(int threads) : threads_(threads) {}

  void Hold(const Gate& gate) {
    const int running = running_.Add();
    EXPECT_LE(running, threads_) << "the limit is " << threads_ << ", but " << running
                                 << " calls of Process are running at once";
    gate.Wait();
    running_.Add(-1);
  }

 private:
  const int threads_;
  Counter running_{"jobs running"};
};

KATA_CHECK(S3, kRequired, RacingClientsCannotExceedTheLimit, .schedules = 60) {
  const int threads = 1 + Pick(2);
  Gate gate;
  Limit limit(threads);
  TestProcessor processor([&](int) { limit.Hold(gate); });
  Subject<JobScheduler> scheduler(processor, threads);
  EnqueueFromTwoThreads(*scheduler, threads + 1 + Pick(2));
  processor.AwaitStarted(1);
  Settle();
  gate.Open();
  scheduler->Close();
}

KATA_CHECK(S3, kRequired, TheLimitHoldsAsJobsComeAndGo, .schedules = 40) {
  const int threads = 1 + Pick(2);
  const int wave_size = threads + Pick(2);
  std::array<Gate, 3> gates;
  Limit limit(threads);
  TestProcessor processor([&](int job) { limit.Hold(gates.at(job / wave_size)); }, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, threads);
  std::vector<JobId> ids;
  for (int wave = 0; wave < 3; ++wave) {
    EnqueueMore(*scheduler, wave_size, ids);
    processor.AwaitStarted(wave + 1);
    Settle();
    gates.at(wave).Open();
  }
  scheduler->Close();
}

KATA_CHECK(S3, kRequired, TheLimitHoldsUnderALongBacklogAndDuringClose, .calm = true) {
  Gate gate;
  Limit limit(3);
  TestProcessor processor([&](int) { limit.Hold(gate); });
  Subject<JobScheduler> scheduler(processor, 3);
  EnqueueJobs(*scheduler, 40);
  processor.AwaitStarted(1);
  LetTimeoutsPass();
  Caller closer("closer", [&] { scheduler->Close(); });
  LetTimeoutsPass();
  gate.Open();
}

// A full queue may run the job on its caller's thread.
KATA_CHECK(S3, kRequired, TheLimitHoldsUnderAThousandJobs, .calm = true) {
  Limit limit(1);
  QueueBehindAHeldJob([&](int, const Gate& gate) { limit.Hold(gate); });
}

KATA_CHECK(S3, kRequired, ALimitBelowOneMeansOne, .schedules = 2) {
  for (const int threads : {0, -1, -5, std::numeric_limits<int>::min()}) {
    Gate gate;
    Limit limit(1);
    TestProcessor processor([&](int) { limit.Hold(gate); });
    Subject<JobScheduler> scheduler(processor, threads);
    EnqueueJobs(*scheduler, 3);
    processor.AwaitStarted(1);
    SleepFor(Simulated() ? kAllowance : 20ms);
    gate.Open();
    processor.AwaitFinished(3);
    scheduler->Close();
  }
}

KATA_CHECK(S4, kRequired, ABurstWakesEveryIdleThread, .schedules = 12) {
  Gate gate;
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, 2);
  Settle();
  EnqueueJobs(*scheduler, 2);
  processor.AwaitStarted(2);
  gate.Open();
  scheduler->Close();
}

// Fills every thread four times over, and calls `between` as each wave is let go.
void FillInWaves(int threads, void (*between)()) {
  AllowWaitsOf(threads * kAllowance);  // Close may end its threads one poll at a time.
  std::array<Gate, 4> gates;
  TestProcessor processor([&](int job) { gates.at(job / threads).Wait(); });
  Subject<JobScheduler> scheduler(processor, threads);
  std::vector<JobId> ids;
  for (Gate& gate : gates) {
    EnqueueMore(*scheduler, threads, ids);
    processor.AwaitStarted(static_cast<int>(ids.size()));
    gate.Open();
    if (&gate != &gates.back()) between();
  }
  scheduler->Close();
}

KATA_CHECK(S4, kRequired, EveryBurstReachesTheLimit, .schedules = 40) {
  FillInWaves(OneOf({1, 2, 2, 3}), [] {
    if (Pick(2) == 0) Settle();
  });
}

KATA_CHECK(S4, kRequired, ABurstAtTheEndOfAnIdleTimeoutReachesTheLimit, .schedules = 40,
           .simulated_only = true) {
  FillInWaves(1 + Pick(2), RaceNextTimer);
}

// The threads go idle at different times, so if the first to time out uses up the wake-up for a
// job, the other sleeps on.
KATA_CHECK(S4, kRequired, AJobStartsAsOneOfTwoIdleThreadsTimesOut, .schedules = 12,
           .simulated_only = true) {
  Repeatedly([] {
    std::array<Gate, 2> gates;
    TestProcessor processor([&](int job) { gates.at(job % 2).Wait(); });
    Subject<JobScheduler> scheduler(processor, 2);
    std::vector<JobId> ids = EnqueueJobs(*scheduler, 2);
    processor.AwaitStarted(2);
    gates[0].Open();
    SleepHalfwayToNextTimer();
    gates[1].Open();
    RaceNextTimer();
    EnqueueMore(*scheduler, 1, ids);
    processor.AwaitStarted(3);
    scheduler->Close();
  });
}

KATA_CHECK(S4, kRequired, TheLimitIsReachedAgainAfterALongRest, .calm = true) {
  FillInWaves(2, LetTimeoutsPass);
}

// More than 64, which is a tempting ceiling and the width of a bit mask.
KATA_CHECK(S4, kRequired, TheLimitMayBeFarAboveTheNumberOfCores, .calm = true) {
  constexpr int kThreads = 66;
  AllowWaitsOf(kThreads * kAllowance);
  Gate gate;
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, kThreads);
  EnqueueJobs(*scheduler, kThreads);
  processor.AwaitStarted(kThreads);
  gate.Open();
  scheduler->Close();
}

KATA_CHECK(S4, kRequired, JobsFromRacingClientsReachTheLimitEvenAsCloseBegins, .schedules = 25) {
  const int threads = 2 + Pick(2);
  Gate gate;
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, threads);
  EnqueueFromTwoThreads(*scheduler, threads + Pick(2));
  Caller closer("closer", [&] { scheduler->Close(); });
  processor.AwaitStarted(threads);
  gate.Open();
}

// Every other job is slow, so a design that deals jobs out in turn, or runs them in batches, leaves
// a thread idle while jobs wait.
KATA_CHECK(S4, kRequired, ASlowJobDoesNotKeepOthersFromAFreeThread, .schedules = 6) {
  const int slow = Pick(2);
  Gate gate;
  Counter held("jobs held");
  TestProcessor processor([&](int job) {
    if (job % 2 != slow) return;
    held.Add();
    gate.Wait();
  });
  Subject<JobScheduler> scheduler(processor, 2);
  EnqueueJobs(*scheduler, 6);
  for (int started = 0; !held.Reaches(2); started = processor.started()) {
    EXPECT_GT(processor.started(), started)
        << "expected 2 calls of Process at once while jobs wait, but saw " << held.value();
  }
  gate.Open();
  scheduler->Close();
}

// The threads come upon a long backlog, where a design may take several jobs at a time. The first
// of those jobs to start is slow, and must keep no other waiting.
KATA_CHECK(S4, kRequired, ASlowJobHoldsUpNoneOfALongBacklog, .calm = true) {
  constexpr int kBacklog = 140;
  Gate first("the first gate");
  Gate slow("the slow job's gate");
  Counter taken("jobs taken from the backlog");
  TestProcessor processor([&](int job) {
    if (job < 2) return first.Wait();
    if (taken.Add() == 1) slow.Wait();
  });
  Subject<JobScheduler> scheduler(processor, 2);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 2);
  processor.AwaitStarted(2);
  EnqueueMore(*scheduler, kBacklog, ids);
  first.Open();
  processor.AwaitStarted(2 + kBacklog);
  slow.Open();
  scheduler->Close();
}

}  // namespace
}  // namespace kata::grader

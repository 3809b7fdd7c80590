// The senior rules about waiting jobs: their order (S10) and their cost in threads (S12).

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "harness/check.h"
#include "scheduler/interface.h"
#include "scheduler/jobs.h"

namespace kata::grader {
namespace {

void ExpectInOrder(const Log& order, std::size_t jobs) {
  std::vector<std::int64_t> expected(jobs);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_TRUE(order.Read() == expected)
      << "expected the jobs to start in the order " << testing::PrintToString(expected)
      << ", but saw " << testing::PrintToString(order.Read());
}

// The first job is held until `backlog` more wait behind it. The rest arrive as those drain.
void ExpectStartsInOrder(bool first_has_started, int backlog, int latecomers) {
  Gate gate;
  Log order("jobs in the order started");
  TestProcessor processor([&](int job) {
    order.Add(job);
    gate.Wait();
  });
  Subject<JobScheduler> scheduler(processor, 1);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 1);
  if (first_has_started) processor.AwaitStarted(1);
  EnqueueMore(*scheduler, backlog, ids);
  if (Pick(2) == 0) Settle();
  gate.Open();
  if (Pick(3) == 0) Settle();  // The latecomers then find the thread idle.
  EnqueueMore(*scheduler, latecomers, ids);
  scheduler->Close();
  ExpectInOrder(order, ids.size());
}

KATA_CHECK(S10, kSenior, ALateJobDoesNotOvertakeAWaitingOne, .schedules = 55) {
  const bool first_has_started = Pick(4) == 0;
  ExpectStartsInOrder(first_has_started, 1 + Pick(2), 2);
}

// With the first job gone, a ring buffer has to grow while it is wrapped round.
KATA_CHECK(S10, kSenior, ALongBacklogStartsInOrder, .calm = true) {
  ExpectStartsInOrder(/*first_has_started=*/true, 140, 0);
}

KATA_CHECK(S10, kSenior, AThousandJobsStartInOrder, .calm = true) {
  Counter started("jobs begun");
  QueueBehindAHeldJob([&](int job, const Gate& gate) {
    const int place = started.Add() - 1;
    EXPECT_EQ(job, place) << "expected the jobs to start in order, but job " << job
                          << " started in place " << place;
    gate.Wait();
  });
}

// A queue for each client keeps only that client's order.
KATA_CHECK(S10, kSenior, JobsFromClientsInTurnStartInOrder, .schedules = 4) {
  Gate gate;
  Log order("jobs in the order started");
  TestProcessor processor([&](int job) {
    order.Add(job);
    gate.Wait();
  });
  Subject<JobScheduler> scheduler(processor, 1);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 1);
  processor.AwaitStarted(1);
  EnqueueMore(*scheduler, 1, ids);
  Caller("second client", [&] { EnqueueMore(*scheduler, 3, ids); }).Join();
  EnqueueMore(*scheduler, 1, ids);
  gate.Open();
  scheduler->Close();
  ExpectInOrder(order, ids.size());
}

KATA_CHECK(S12, kSenior, ALongerBacklogNeedsNoMoreThreads, .calm = true, .simulated_only = true) {
  Gate gate;
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, 2);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 12);
  processor.AwaitStarted(2);
  SleepFor(kAllowance);
  const int before = SolutionThreads().alive;
  int waiting = 10;
  for (const int backlog : {100, 520}) {
    for (; waiting < backlog; ++waiting) EnqueueMore(*scheduler, 1, ids);
    SleepFor(kAllowance);
    const int after = SolutionThreads().alive;
    EXPECT_LE(after, before) << "the solution had " << before << " threads with 10 jobs waiting, "
                             << "but " << after << " with " << backlog;
  }
  gate.Open();
  scheduler->Close();
}

}  // namespace
}  // namespace kata::grader

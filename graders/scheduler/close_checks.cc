// The end of a scheduler's life, and the rules that every kata has: S9, and C1 to C5.

#include <array>
#include <vector>

#include "harness/check.h"
#include "scheduler/interface.h"
#include "scheduler/jobs.h"

namespace kata::grader {
namespace {

void ExpectAllProcessed(const TestProcessor& processor, int jobs, const char* call) {
  const int finished = processor.finished();
  EXPECT_GE(finished, jobs) << call << " returned when only " << finished << " of " << jobs
                            << " accepted jobs had finished";
}

void CloseAndExpectAllFinished(JobScheduler& scheduler, const TestProcessor& processor,
                               const std::vector<JobId>& ids) {
  scheduler.Close();
  ExpectAllProcessed(processor, static_cast<int>(ids.size()), "Close");
  for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
    const JobState state = StatusOf(scheduler, *id).state;
    EXPECT_TRUE(IsFinal(state)) << "Close has returned, but a job is still " << Name(state);
  }
}

KATA_CHECK(S9, kRequired, CloseRightAfterEnqueueFinishesEveryJob, .schedules = 70) {
  TestProcessor processor(nullptr, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  std::vector<JobId> ids = EnqueueJobs(*scheduler, Pick(2));
  if (Pick(2) == 0) RaceNextTimer();
  EnqueueMore(*scheduler, 1 + Pick(2), ids);
  if (Pick(3) == 0) processor.AwaitStarted(static_cast<int>(ids.size()));
  CloseAndExpectAllFinished(*scheduler, processor, ids);
}

// A lone worker has just found nothing to do when both the job and Close arrive.
KATA_CHECK(S9, kRequired, AWorkerLooksAgainBeforeItLeaves, .schedules = 35) {
  Repeatedly([] {
    TestProcessor processor;
    Subject<JobScheduler> scheduler(processor, 1);
    std::vector<JobId> ids;
    if (Pick(4) == 0) {
      EnqueueMore(*scheduler, 1, ids);
      RaceNextTimer();
    }
    EnqueueMore(*scheduler, 1, ids);
    CloseAndExpectAllFinished(*scheduler, processor, ids);
  });
}

KATA_CHECK(S9, kRequired, CloseWaitsForRunningAndQueuedJobs, .schedules = 35) {
  const int jobs = 1 + Pick(4);
  std::array<Gate, 4> gates;
  TestProcessor processor([&](int job) { gates.at(job).Wait(); }, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 1 + Pick(3));
  const std::vector<JobId> ids = EnqueueJobs(*scheduler, jobs);
  Caller closer("closer", [&] { CloseAndExpectAllFinished(*scheduler, processor, ids); });
  const int first_to_finish = Pick(jobs);
  for (int i = 0; i < jobs; ++i) {
    InviteWakeUps();
    gates.at((first_to_finish + i) % jobs).Open();
  }
}

KATA_CHECK(S9, kRequired, CloseWaitsHoweverLongTheJobsTake, .calm = true, .patient = true) {
  Gate gate;
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, 2);
  const std::vector<JobId> ids = EnqueueJobs(*scheduler, 5);
  Caller closer("closer", [&] { CloseAndExpectAllFinished(*scheduler, processor, ids); });
  LetTimeoutsPass();
  gate.Open();
}

KATA_CHECK(C1, kRequired, ClientsReadersWorkersAndCloseAllOverlap, .schedules = 35) {
  TestProcessor processor(nullptr, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  const JobId first = scheduler->Enqueue(PayloadOf(0));
  const auto read = [&] {
    StatusOf(*scheduler, first);
    scheduler->Status("nonsense").IgnoreError();
  };
  Caller reader("reader", [&] {
    for (int i = 0; i < 3; ++i) read();
  });
  for (const JobId& id : EnqueueFromTwoThreads(*scheduler, 3)) StatusOf(*scheduler, id);
  read();
  scheduler->Close();
  read();
}

// A lost wake-up shows as a deadlock here, since nothing waits with a timeout.
void CallAsWorkersGoIdle() {
  const int jobs = OneOf({0, 0, 1, 2, 3});
  std::array<Gate, 3> processed;
  TestProcessor processor([&](int job) { processed.at(job).Open(); });
  Subject<JobScheduler> scheduler(processor, 1 + Pick(3));
  for (int job = 0; job < jobs; ++job) {
    scheduler->Enqueue(PayloadOf(job));
    processed.at(job).Wait();
    if (Pick(3) == 0) RaceNextTimer();
  }
  scheduler->Close();
  ExpectAllProcessed(processor, jobs, "Close");
}

KATA_CHECK(C1, kRequired, AWorkerThatIsGoingIdleMissesNeitherAJobNorClose, .schedules = 45) {
  CallAsWorkersGoIdle();
}

KATA_CHECK(C1, kRequired, NoWakeUpIsLostInManyTries, .schedules = 20) {
  Repeatedly(CallAsWorkersGoIdle);
}

KATA_CHECK(C2, kRequired, NoThreadOutlivesClose, .schedules = 24) {
  const int jobs = Pick(4);
  TestProcessor processor(nullptr, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 1 + Pick(3));
  EnqueueJobs(*scheduler, jobs);
  if (Pick(2) == 0) {
    processor.AwaitFinished(jobs);
    Settle();
  }
  scheduler->Close();
  ExpectNoThreadsLeft();
}

KATA_CHECK(C3, kRequired, TheSchedulerMayBeDestroyedRightAfterClose, .schedules = 74) {
  const int jobs = OneOf({0, 1, 2, 2, 3});
  TestProcessor processor(nullptr, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  EnqueueJobs(*scheduler, jobs);
  if (Pick(2) == 0) processor.AwaitStarted(jobs);
  if (Pick(4) == 0) RaceNextTimer();
  scheduler->Close();
  scheduler.DestroyNow();
}

// The jobs are held until `pause` has passed.
void DestroyWithJobsHeld(void (*pause)()) {
  const int jobs = 3 + Pick(2);
  Gate gate;
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  EnqueueJobs(*scheduler, jobs);
  Caller owner("owner", [&] {
    scheduler.DestroyNow();
    ExpectAllProcessed(processor, jobs, "the destructor");
  });
  pause();
  gate.Open();
}

KATA_CHECK(C4, kSenior, TheDestructorFinishesRunningAndQueuedJobs, .schedules = 10) {
  DestroyWithJobsHeld(Settle);
}

KATA_CHECK(C4, kSenior, TheDestructorWaitsHoweverLongTheJobsTake, .calm = true) {
  DestroyWithJobsHeld(LetTimeoutsPass);
}

KATA_CHECK(C4, kSenior, TheDestructorStopsAnIdleOrBarelyStartedScheduler, .schedules = 18) {
  const int jobs = Pick(3);
  TestProcessor processor;
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  EnqueueJobs(*scheduler, jobs);
  if (Pick(2) == 0) Settle();
  scheduler.DestroyNow();
  ExpectAllProcessed(processor, jobs, "the destructor");
}

void ExpectQuiet() {
  LetTimeoutsPass();
  ExpectSolutionSleeps();
}

KATA_CHECK(C5, kSenior, NoThreadWakesWhileThereIsNothingForItToDo, .calm = true,
           .simulated_only = true) {
  Gate first("the first gate");
  Gate last("the last gate");
  TestProcessor processor([&](int job) { (job < 4 ? first : last).Wait(); });
  Subject<JobScheduler> scheduler(processor, 2);
  ExpectQuiet();
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 4);
  processor.AwaitStarted(1);
  ExpectQuiet();
  first.Open();
  processor.AwaitFinished(4);
  ExpectQuiet();
  EnqueueMore(*scheduler, 1, ids);
  const Caller closer("closer", [&] { scheduler->Close(); });
  ExpectQuiet();
  last.Open();
}

// Whichever thread has the last job, neither the others nor Close may spin until it ends.
KATA_CHECK(C5, kSenior, CloseSleepsWhicheverJobIsLast, .calm = true, .simulated_only = true) {
  constexpr int kThreads = 3;
  for (int slow = 0; slow < kThreads; ++slow) {
    Gate others("the first gate");
    Gate last("the last gate");
    TestProcessor processor([&](int job) { (job == slow ? last : others).Wait(); });
    Subject<JobScheduler> scheduler(processor, kThreads);
    EnqueueJobs(*scheduler, kThreads);
    processor.AwaitStarted(kThreads);
    scheduler->Enqueue(PayloadOf(kThreads));
    const Caller closer("closer", [&] { scheduler->Close(); });
    ExpectQuiet();
    others.Open();
    ExpectQuiet();
    last.Open();
  }
}

}  // namespace
}  // namespace kata::grader

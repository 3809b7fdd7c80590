// Two schedulers at once. These find state that is static or thread-local by mistake.

#include <vector>

#include "harness/check.h"
#include "scheduler/interface.h"
#include "scheduler/jobs.h"

namespace kata::grader {
namespace {

KATA_CHECK(S4, kRequired, TwoSchedulersEachHaveTheirOwnLimit) {
  Gate gate;
  TestProcessor one(gate);
  TestProcessor two(gate);
  Subject<JobScheduler> small(one, 1);
  Subject<JobScheduler> large(two, 2);
  EnqueueJobs(*small, 3);
  EnqueueJobs(*large, 3);
  one.AwaitStarted(1);
  two.AwaitStarted(2);
  Settle();
  EXPECT_TRUE(one.started() == 1 && two.started() == 2)
      << "two schedulers with the limits 1 and 2 are running " << one.started() << " and "
      << two.started() << " jobs";
  gate.Open();
  small->Close();
  large->Close();
}

KATA_CHECK(S8, kRequired, AnotherSchedulersIdIsUnknown) {
  TestProcessor processor;
  Subject<JobScheduler> used(processor, 1);
  Subject<JobScheduler> unused(processor, 1);
  const JobId id = used->Enqueue(PayloadOf(0));
  EXPECT_TRUE(absl::IsNotFound(unused->Status(id).status()))
      << "expected kNotFound from a scheduler that has had no job, but it knows another's id";
  used->Close();
  unused->Close();
}

// The second one's whole life passes while the first waits in Close.
KATA_CHECK(S9, kRequired, CloseConcernsOnlyItsOwnScheduler, .schedules = 4) {
  Gate gate;
  TestProcessor slow(gate, Fail);
  TestProcessor quick;
  Subject<JobScheduler> first(slow, 1);
  const std::vector<JobId> ids = EnqueueJobs(*first, 2);
  Caller closer("closer", [&] { first->Close(); });
  Settle();
  Subject<JobScheduler> second(quick, 1);
  const std::vector<JobId> other_ids = EnqueueJobs(*second, 2);
  quick.AwaitFinished(2);
  second->Close();
  ExpectRemembered(*second, other_ids);
  second.DestroyNow();
  Settle();
  EXPECT_FALSE(closer.returned()) << "Close returned with a job held, as another scheduler closed";
  gate.Open();
  closer.Join();
  for (int job = 0; job < 2; ++job) ExpectOutcome(StatusOf(*first, ids[job]), Fail(job));
}

KATA_CHECK(S4, kRequired, AJobWakesItsOwnSchedulersThread, .schedules = 4) {
  TestProcessor processor;
  Subject<JobScheduler> first(processor, 1);
  Subject<JobScheduler> second(processor, 1);
  for (int job = 0; job < 5; ++job) {
    Settle();
    (job % 2 == 0 ? first : second)->Enqueue(PayloadOf(job));
    processor.AwaitFinished(job + 1);
  }
  first->Close();
  second->Close();
}

// Their clients may race, or a wake-up may go to the other's closer.
KATA_CHECK(C1, kRequired, TwoSchedulersDoNotDisturbEachOther, .schedules = 10) {
  TestProcessor one;
  TestProcessor two;
  Subject<JobScheduler> first(one, 1);
  Subject<JobScheduler> second(two, 1);
  const auto use = [](JobScheduler& scheduler, const TestProcessor& processor, int jobs) {
    std::vector<JobId> ids;
    for (int job = 1; job < jobs; ++job) {
      EnqueueMore(scheduler, 1, ids);
      processor.AwaitFinished(job);
    }
    EnqueueMore(scheduler, 1, ids);
    scheduler.Close();
    ExpectRemembered(scheduler, ids);
  };
  Settle();
  const Caller other("second client", [&, jobs = 1 + Pick(4)] { use(*second, two, jobs); });
  use(*first, one, 2);
}

}  // namespace
}  // namespace kata::grader

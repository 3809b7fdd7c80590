// What a client can learn about its job: S5 to S8, and S11.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/cord.h"
#include "harness/check.h"
#include "scheduler/interface.h"
#include "scheduler/jobs.h"

namespace kata::grader {
namespace {

void ExpectAnswersAtOnce(const JobScheduler& scheduler, const std::vector<JobId>& ids,
                         const char* situation) {
  Caller reader("reader", [&] {
    for (const JobId& id : ids) scheduler.Status(id).IgnoreError();
    scheduler.Status("nonsense").IgnoreError();
  });
  EXPECT_TRUE(reader.Returns()) << "Status must return at once, but it waits while " << situation;
}

KATA_CHECK(S5, kRequired, StatusAnswersWhileAJobIsHeldAndWhileCloseWaits, .schedules = 10) {
  Gate gate;
  TestProcessor processor([&](int job) {
    if (job > 0) gate.Wait();
  });
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 1);
  processor.AwaitFinished(1);
  EnqueueMore(*scheduler, 1 + Pick(3), ids);
  processor.AwaitStarted(2);
  ExpectAnswersAtOnce(*scheduler, ids, "a job is being processed");
  Caller closer("closer", [&] { scheduler->Close(); });
  Settle();
  ExpectAnswersAtOnce(*scheduler, ids, "Close is waiting for a job");
  gate.Open();
}

// Lets each job, from inside Process, look up its own id. Enqueue may not have returned it yet when
// the job starts, so the job waits until the check has it.
class OwnIds {
 public:
  static constexpr int kJobs = 3;

  void Enqueue(JobScheduler& scheduler) {
    scheduler_ = &scheduler;
    for (int job = 0; job < kJobs; ++job) {
      ids_.at(job) = scheduler.Enqueue(PayloadOf(job));
      known_.at(job).Open();
    }
  }

  absl::StatusOr<JobStatus> Status(int job) const {
    known_.at(job).Wait();
    return scheduler_->Status(ids_.at(job));
  }

 private:
  const JobScheduler* scheduler_ = nullptr;
  std::array<JobId, kJobs> ids_;
  std::array<Gate, kJobs> known_;
};

KATA_CHECK(S5, kRequired, ProcessMayCallStatusWhileCloseWaits, .schedules = 10) {
  Gate gate;
  OwnIds ids;
  TestProcessor processor([&](int job) {
    gate.Wait();
    ids.Status(job).IgnoreError();
  });
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  ids.Enqueue(*scheduler);
  Caller closer("closer", [&] { scheduler->Close(); });
  if (Pick(2) == 0) Settle();
  gate.Open();
  processor.AwaitFinished(OwnIds::kJobs);
}

KATA_CHECK(S6, kRequired, AJobSeesItselfRunning, .schedules = 50) {
  OwnIds ids;
  TestProcessor processor([&](int job) {
    const absl::StatusOr<JobStatus> status = ids.Status(job);
    EXPECT_TRUE(status.ok() && status->state == JobState::kRunning)
        << "expected kRunning from inside the job's own Process, but Status says "
        << (status.ok() ? Name(status->state) : status.status().ToString());
  });
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  ids.Enqueue(*scheduler);
  processor.AwaitStarted(1);
  scheduler->Close();
}

// One reading of a status, with what is certain about the job's call of Process.
struct Sighting {
  int job;
  bool started_before;
  JobStatus status;
  bool still_unfinished;
};

// Runs a few jobs, one at a time. Reads each one's status again and again as the job changes state,
// and once more when it has finished.
void WatchJobs(TestProcessor::Outcomes outcomes, const std::function<void(Sighting)>& judge) {
  TestProcessor processor(nullptr, outcomes);
  Subject<JobScheduler> scheduler(processor, 1);
  for (int job = 0; job < 3; ++job) {
    const JobId id = scheduler->Enqueue(PayloadOf(job));
    const auto look = [&] {
      const Sighting seen = {job, processor.started() > job, StatusOf(*scheduler, id),
                             processor.finished() <= job};
      judge(seen);
      return seen.status.state;
    };
    const int head_start = Pick(3);
    if (head_start >= 1) processor.AwaitStarted(job + 1);
    if (head_start == 2) processor.AwaitFinished(job + 1);
    for (int i = 0; i < 4; ++i) look();
    processor.AwaitFinished(job + 1);
    EXPECT_TRUE(Eventually([&] { return IsFinal(look()); }))
        << "expected kDone or kFailed once Process has returned, but saw " << Name(look());
  }
  scheduler->Close();
}

KATA_CHECK(S6, kRequired, ARacingReaderSeesEachStateInItsTurn, .schedules = 100) {
  std::array<JobStatus, 3> latest;
  WatchJobs(FailOddJobs, [&](const Sighting& seen) {
    const JobStatus& now = seen.status;
    JobStatus& before = latest.at(seen.job);
    EXPECT_FALSE(seen.started_before && now.state == JobState::kQueued)
        << "Process has been called for the job, but Status says kQueued";
    EXPECT_FALSE(seen.still_unfinished && IsFinal(now.state))
        << "Process has not returned for the job, but Status says " << Name(now.state);
    EXPECT_GE(now.state, before.state)
        << "the job went back from " << Name(before.state) << " to " << Name(now.state);
    EXPECT_TRUE(!IsFinal(before.state) || Same(now, before))
        << "the final status " << Describe(before) << " changed to " << Describe(now);
    before = now;
  });
}

void ExpectInState(const JobScheduler& scheduler, const std::vector<JobId>& ids, JobState state,
                   int expected) {
  int seen = 0;
  const auto agrees = [&] {
    seen = 0;
    for (const JobId& id : ids) seen += StatusOf(scheduler, id).state == state ? 1 : 0;
    return seen == expected;
  };
  EXPECT_TRUE(state == JobState::kDone ? Eventually(agrees) : agrees())
      << "expected " << expected << " of the " << ids.size() << " jobs to be " << Name(state)
      << ", but saw " << seen;
}

KATA_CHECK(S6, kRequired, AJobIsQueuedUntilAThreadIsFreeForIt, .schedules = 18) {
  const int threads = 1 + Pick(2);
  Gate first("the first gate");
  Gate second("the second gate");
  TestProcessor processor([&](int job) { (job < threads ? first : second).Wait(); });
  Subject<JobScheduler> scheduler(processor, threads);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, threads);
  processor.AwaitStarted(threads);
  EnqueueMore(*scheduler, 2 * threads, ids);
  if (Pick(2) == 0) Settle();
  ExpectInState(*scheduler, ids, JobState::kQueued, 2 * threads);
  ExpectInState(*scheduler, ids, JobState::kRunning, threads);
  first.Open();
  processor.AwaitStarted(2 * threads);
  ExpectInState(*scheduler, ids, JobState::kDone, threads);
  ExpectInState(*scheduler, ids, JobState::kQueued, threads);
  ExpectInState(*scheduler, ids, JobState::kRunning, threads);
  second.Open();
  scheduler->Close();
}

KATA_CHECK(S6, kRequired, StatusStaysTrueOverTimeAndDuringClose, .calm = true) {
  Gate gate;
  const auto hold_later_jobs = [&](int job) {
    if (job > 1) gate.Wait();
  };
  TestProcessor processor(hold_later_jobs, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 1);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 2);
  processor.AwaitFinished(2);
  LetTimeoutsPass();
  EnqueueMore(*scheduler, 2, ids);
  processor.AwaitStarted(3);
  Caller closer("closer", [&] { scheduler->Close(); });
  LetTimeoutsPass();
  for (const JobState state :
       {JobState::kDone, JobState::kFailed, JobState::kRunning, JobState::kQueued}) {
    ExpectInState(*scheduler, ids, state, 1);
  }
  gate.Open();
}

KATA_CHECK(S6, kRequired, TheFinalStatusCanBeReadAgainAfterClose, .schedules = 15) {
  TestProcessor processor(nullptr, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 1 + Pick(2));
  const std::vector<JobId> ids = EnqueueFromTwoThreads(*scheduler, 4);
  scheduler->Close();
  for (int reading = 0; reading < 2; ++reading) {
    for (int job = 0; job < 4; ++job) {
      ExpectOutcome(StatusOf(*scheduler, ids[job]), FailOddJobs(job));
    }
  }
}

KATA_CHECK(S6, kRequired, OldJobsAreRememberedAfterAThousandMore, .calm = true) {
  TestProcessor processor;
  Subject<JobScheduler> scheduler(processor, 2);
  StartBudget("a thousand jobs");
  const std::vector<JobId> ids = EnqueueJobs(*scheduler, 1'050);
  scheduler->Close();
  ExpectRemembered(*scheduler, ids);
}

KATA_CHECK(S7, kRequired, EachJobIsProcessedOnceAndKeepsItsOwnOutcome, .schedules = 65) {
  const int jobs = 3 + Pick(3);
  Log processed("jobs processed");
  TestProcessor processor([&](int job) { processed.Add(job); }, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, OneOf({1, 2, 2, 3}));
  const std::vector<JobId> ids =
      Pick(2) == 0 ? EnqueueJobs(*scheduler, jobs) : EnqueueFromTwoThreads(*scheduler, jobs);
  if (Pick(2) == 0) processor.AwaitFinished(jobs);
  scheduler->Close();
  for (int job = 0; job < jobs; ++job) {
    const auto times = std::ranges::count(processed.Read(), job);
    EXPECT_EQ(times, 1) << "job " << job << " must be processed once, not " << times << " times";
    ExpectOutcome(StatusOf(*scheduler, ids[job]), FailOddJobs(job));
  }
}

KATA_CHECK(S7, kRequired, TheOutcomeAppearsTogetherWithTheFinalState, .schedules = 85) {
  const TestProcessor::Outcomes outcomes = OneOf({Succeed, Fail, FailOddJobs});
  WatchJobs(outcomes, [&](const Sighting& seen) {
    if (IsFinal(seen.status.state)) {
      ExpectOutcome(seen.status, outcomes(seen.job));
    } else {
      EXPECT_TRUE(seen.status.result.empty() && seen.status.error.ok())
          << "an unfinished job has no result and no error, but saw " << Describe(seen.status);
    }
  });
}

KATA_CHECK(S7, kRequired, FailuresDoNotHoldUpOtherJobs, .schedules = 6) {
  const int threads = 1 + Pick(3);
  TestProcessor processor(nullptr, Fail);
  Subject<JobScheduler> scheduler(processor, threads);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 2 * threads);
  processor.AwaitFinished(2 * threads);
  Settle();
  EnqueueMore(*scheduler, 1, ids);
  processor.AwaitFinished(2 * threads + 1);
  scheduler->Close();
  EXPECT_EQ(processor.started(), 2 * threads + 1)
      << "a failed job is not tried again, but " << 2 * threads + 1 << " jobs led to "
      << processor.started() << " calls of Process";
}

KATA_CHECK(S7, kRequired, ASlowJobKeepsItsPayloadWhileTheQueueGrows, .schedules = 2, .calm = true) {
  Gate gate;
  TestProcessor processor(gate, FailOddJobs);
  Subject<JobScheduler> scheduler(processor, 2);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 2);
  processor.AwaitStarted(1);
  Settle();
  EnqueueMore(*scheduler, 38, ids);
  LetTimeoutsPass();
  gate.Open();
  scheduler->Close();
  EXPECT_EQ(processor.started(), 40) << "40 jobs led to " << processor.started() << " calls";
  for (int job = 0; job < 40; ++job) {
    ExpectOutcome(StatusOf(*scheduler, ids[job]), FailOddJobs(job));
  }
}

// Returns its payload, unless that is a number: then it fails with that status code.
class Echo final : public Processor {
 public:
  static Outcome OutcomeFor(std::string_view payload) {
    int code = 0;
    std::from_chars(payload.data(), payload.data() + payload.size(), code);
    if (code == 0) return std::string(payload);
    absl::Status error(static_cast<absl::StatusCode>(code), code % 2 == 0 ? "it went wrong" : "");
    error.SetPayload("detail", absl::Cord("from the processor"));
    return error;
  }

  Outcome Process(std::string_view payload) override {
    calls.Add();
    return OutcomeFor(payload);
  }

  Counter calls{"calls of Process"};
};

KATA_CHECK(S7, kRequired, AnyPayloadResultOrErrorPassesThroughUnchanged, .calm = true) {
  std::vector<std::string> payloads = {
      "", "twin", "twin", " a\n", std::string("a\0b", 3), std::string(5000, 'x')};
  for (int code = 1; code <= 16; ++code) payloads.push_back(std::to_string(code));
  Echo echo;
  Subject<JobScheduler> scheduler(echo, 2);
  std::vector<JobId> ids(payloads.size());
  for (std::size_t job = 0; job < ids.size(); ++job) ids[job] = scheduler->Enqueue(payloads[job]);
  scheduler->Close();
  EXPECT_EQ(echo.calls.value(), static_cast<int>(ids.size()))
      << ids.size() << " jobs, two alike and one empty, led to " << echo.calls.value() << " calls";
  for (std::size_t job = 0; job < ids.size(); ++job) {
    ExpectOutcome(StatusOf(*scheduler, ids[job]), Echo::OutcomeFor(payloads[job]));
  }
}

// Ids that were never issued, some of them close to ones that were. Another spelling of an issued
// number, such as "01" for "1", is left out: a solution may fairly take it for the same id.
std::vector<JobId> UnknownIds(const std::vector<JobId>& issued) {
  std::vector<JobId> ids = {"",           " ",          "nonsense",
                            "-1",         "4294967297", "18446744073709551617",
                            "1234567890", "job-",       std::string(40, '9')};
  std::vector<JobId> taken = issued;
  for (const JobId& id : issued) {
    ids.insert(ids.end(), {id + "x", id + ".5", "?" + id, id.substr(0, id.size() / 2)});
    int number = 0;
    if (std::from_chars(id.data(), id.data() + id.size(), number).ec == std::errc()) {
      taken.push_back(std::to_string(number));
    }
  }
  for (int number = 0; number < 6; ++number) ids.push_back(std::to_string(number));
  std::erase_if(ids, [&](const JobId& id) { return std::ranges::count(taken, id) > 0; });
  return ids;
}

void ExpectOthersNotFound(const JobScheduler& scheduler, const std::vector<JobId>& issued) {
  for (const JobId& id : UnknownIds(issued)) {
    for (const char* time : {"first", "second"}) {
      const absl::StatusOr<JobStatus> status = scheduler.Status(id);
      EXPECT_TRUE(absl::IsNotFound(status.status()))
          << "expected kNotFound for the unknown id " << testing::PrintToString(id) << ", but the "
          << time << " answer is "
          << (status.ok() ? Describe(*status) : status.status().ToString());
    }
  }
}

KATA_CHECK(S8, kRequired, UnknownIdsAreNotFoundAtAnyStage, .schedules = 2, .calm = true) {
  Gate gate;
  TestProcessor processor(gate);
  Subject<JobScheduler> scheduler(processor, 1);
  ExpectOthersNotFound(*scheduler, {});
  const std::vector<JobId> ids = EnqueueJobs(*scheduler, 3);
  processor.AwaitStarted(1);
  ExpectOthersNotFound(*scheduler, ids);
  gate.Open();
  scheduler->Close();
  ExpectOthersNotFound(*scheduler, ids);
}

KATA_CHECK(S11, kSenior, AnExceptionFailsOnlyItsOwnJob, .schedules = 8) {
  const int threads = 1 + Pick(2);
  Gate gate;
  TestProcessor processor([&](int job) {
    if (job < threads) throw std::runtime_error("out of ink");
    if (job < 2 * threads) throw job;  // Not every exception is a std::exception.
    gate.Wait();
  });
  Subject<JobScheduler> scheduler(processor, threads);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 2 * threads);
  processor.AwaitStarted(2 * threads);
  EnqueueMore(*scheduler, threads, ids);
  processor.AwaitStarted(3 * threads);
  gate.Open();
  scheduler->Close();
  for (int job = 0; job < 3 * threads; ++job) {
    const JobStatus status = StatusOf(*scheduler, ids[job]);
    if (job >= 2 * threads) {
      ExpectOutcome(status, Succeed(job));
    } else {
      EXPECT_TRUE(status.state == JobState::kFailed && !status.error.ok() && status.result.empty())
          << "expected kFailed with an error for a job that threw, but saw " << Describe(status);
    }
  }
}

}  // namespace
}  // namespace kata::grader

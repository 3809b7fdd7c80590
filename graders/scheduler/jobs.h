// What the scheduler's checks share: numbered jobs, and a processor that does as a check says.

#ifndef GRADERS_SCHEDULER_JOBS_H_
#define GRADERS_SCHEDULER_JOBS_H_

#include <charconv>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/check.h"
#include "scheduler/interface.h"

namespace kata::grader {

using Outcome = absl::StatusOr<std::string>;

// What follows races with the solution's next timer, such as a worker's idle timeout, if it has
// one.
inline void RaceNextTimer() { SleepUntilNextTimer(kLongTime); }

// Some fit inside a std::string and some need the heap, since the two dangle in different ways.
inline std::string PayloadOf(int job) {
  return std::to_string(job) + (job % 2 == 0 ? " short" : " with a long tail of text");
}

inline Outcome Succeed(int job) { return "the result of job " + std::to_string(job); }
inline Outcome Fail(int job) { return absl::AbortedError("error " + std::to_string(job)); }
inline Outcome FailOddJobs(int job) { return job % 2 == 1 ? Fail(job) : Succeed(job); }

// Calls `work` with the number in the payload, and returns that job's outcome.
class TestProcessor final : public Processor {
 public:
  using Work = std::function<void(int job)>;
  using Outcomes = Outcome (*)(int job);

  explicit TestProcessor(Work work = nullptr, Outcomes outcomes = Succeed)
      : work_(std::move(work)), outcomes_(outcomes) {}
  explicit TestProcessor(const Gate& gate, Outcomes outcomes = Succeed)
      : TestProcessor([&gate](int) { gate.Wait(); }, outcomes) {}

  Outcome Process(std::string_view payload) override {
    int job = -1;
    std::from_chars(payload.data(), payload.data() + payload.size(), job);
    const std::string enqueued = PayloadOf(job);
    EXPECT_TRUE(payload == enqueued) << "Process was given a payload that nobody enqueued";
    started_.Add();
    if (work_) work_(job);
    EXPECT_TRUE(payload == enqueued)
        << "the payload of job " << job << " changed while Process was using it";
    finished_.Add();
    return outcomes_(job);
  }

  int started() const { return started_.value(); }
  int finished() const { return finished_.value(); }

  // Each further job has its own allowance, as a poller may start only one at a time.
  void AwaitStarted(int jobs) const { Await(started_, jobs, "started"); }
  void AwaitFinished(int jobs) const { Await(finished_, jobs, "finished"); }

 private:
  static void Await(const Counter& counter, int jobs, const char* verb) {
    for (int seen = counter.value(); seen < jobs; ++seen) {
      EXPECT_TRUE(counter.Reaches(seen + 1))
          << "expected " << jobs << " of the jobs to have " << verb << ", but after "
          << Show(kAllowance) << " the count is still " << seen;
    }
  }

  const Work work_;
  const Outcomes outcomes_;
  Counter started_{"jobs started"};
  Counter finished_{"jobs finished"};
};

// Enqueues `count` more jobs, numbered so that job N's id is ids[N].
inline void EnqueueMore(JobScheduler& scheduler, int count, std::vector<JobId>& ids) {
  for (int i = 0; i < count; ++i) {
    ids.push_back(scheduler.Enqueue(PayloadOf(static_cast<int>(ids.size()))));
  }
}

inline std::vector<JobId> EnqueueJobs(JobScheduler& scheduler, int count) {
  std::vector<JobId> ids;
  EnqueueMore(scheduler, count, ids);
  return ids;
}

// Enqueues the even jobs from this thread and the odd ones from another.
inline std::vector<JobId> EnqueueFromTwoThreads(JobScheduler& scheduler, int count) {
  std::vector<JobId> ids(count);
  const auto enqueue_from = [&](int first) {
    for (int job = first; job < count; job += 2) ids[job] = scheduler.Enqueue(PayloadOf(job));
  };
  Caller rival("second client", [&] { enqueue_from(1); });
  enqueue_from(0);
  rival.Join();
  return ids;
}

// Holds the first job while 1,100 more come, which is past a tempting capacity. The client may
// block, which is for S1 to judge.
inline void QueueBehindAHeldJob(const std::function<void(int job, const Gate& gate)>& work) {
  Gate gate;
  TestProcessor processor([&](int job) { work(job, gate); });
  Subject<JobScheduler> scheduler(processor, 1);
  std::vector<JobId> ids = EnqueueJobs(*scheduler, 1);
  processor.AwaitStarted(1);
  StartBudget("a backlog of 1,100 jobs");
  Caller client("client", [&] { EnqueueMore(*scheduler, 1'100, ids); });
  Settle();
  gate.Open();
  client.Join();
  scheduler->Close();
}

inline std::string Name(JobState state) {
  switch (state) {
    case JobState::kQueued:
      return "kQueued";
    case JobState::kRunning:
      return "kRunning";
    case JobState::kDone:
      return "kDone";
    case JobState::kFailed:
      return "kFailed";
  }
  return "not a JobState";
}

inline std::string Describe(const JobStatus& status) {
  return "{" + Name(status.state) + ", result " + testing::PrintToString(status.result) +
         ", error " + status.error.ToString() + "}";
}

inline bool IsFinal(JobState state) {
  return state == JobState::kDone || state == JobState::kFailed;
}

inline bool Same(const JobStatus& a, const JobStatus& b) {
  return a.state == b.state && a.result == b.result && a.error == b.error;
}

// The status of a job that Enqueue has accepted.
inline JobStatus StatusOf(const JobScheduler& scheduler, const JobId& id) {
  absl::StatusOr<JobStatus> status = scheduler.Status(id);
  EXPECT_TRUE(status.ok()) << "Enqueue returned the id " << testing::PrintToString(id)
                           << ", but Status answers " << status.status();
  return std::move(status).value_or(JobStatus());
}

inline void ExpectOutcome(const JobStatus& seen, const Outcome& outcome) {
  const JobStatus expected = {outcome.ok() ? JobState::kDone : JobState::kFailed,
                              outcome.value_or(""), outcome.status()};
  EXPECT_TRUE(Same(seen, expected))
      << "expected the status " << Describe(expected) << ", but saw " << Describe(seen);
}

// Looks at a sample of finished jobs, the oldest most closely.
inline void ExpectRemembered(const JobScheduler& scheduler, const std::vector<JobId>& ids) {
  for (int job = 0; job < static_cast<int>(ids.size()); job = 2 * job + 1) {
    ExpectOutcome(StatusOf(scheduler, ids[job]), Succeed(job));
  }
}

}  // namespace kata::grader

#endif  // GRADERS_SCHEDULER_JOBS_H_

// What this kata's checks have in common.

#ifndef GRADERS_WORKER_POOL_PIECES_H_
#define GRADERS_WORKER_POOL_PIECES_H_

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "harness/check.h"
#include "kata/pool_errors.h"
#include "worker_pool/interface.h"

namespace kata::grader {

using Task = Pool::Task;

// ---- Statuses ----

// A status that only a task can have produced.
inline absl::Status TaskError(int task = 1) {
  return absl::NotFoundError("task " + std::to_string(task) + " failed");
}

inline bool IsStopError(const absl::Status& status) {
  return status == ErrPoolStopping() || status == ErrPoolStopped();
}

inline std::string Describe(const absl::Status& status) {
  if (status == ErrPoolStopping()) return "ErrPoolStopping()";
  if (status == ErrPoolStopped()) return "ErrPoolStopped()";
  if (status == ErrTaskRejected()) return "ErrTaskRejected()";
  return status.ok() ? "OK" : '"' + status.ToString() + '"';
}

// Reads as "`call` `when` should return `expected`".
inline void ExpectStatus(std::string_view call, std::string_view when, const absl::Status& seen,
                         const absl::Status& expected) {
  EXPECT_TRUE(seen == expected) << call << " " << when << " should return " << Describe(expected)
                                << ", but returned " << Describe(seen);
}

inline void ExpectStopError(std::string_view call, std::string_view when,
                            const absl::Status& seen) {
  EXPECT_TRUE(IsStopError(seen)) << call << " " << when << " should return ErrPoolStopping() or "
                                 << "ErrPoolStopped(), but returned " << Describe(seen);
}

// ---- Calls ----

// One of the pool's methods, for checks that hold for either of a pair.
template <typename... Args>
struct Method {
  absl::Status operator()(Pool& pool, Args... args) const {
    return (pool.*member)(std::move(args)...);
  }
  bool operator==(const Method& other) const { return member == other.member; }

  const char* name;
  absl::Status (Pool::*member)(Args...);
};
using SubmitCall = Method<Task>;
using StopCall = Method<>;

inline constexpr SubmitCall kSubmit{"Submit", &Pool::Submit};
inline constexpr SubmitCall kSubmitWait{"SubmitWait", &Pool::SubmitWait};
inline constexpr StopCall kStop{"Stop", &Pool::Stop};
inline constexpr StopCall kStopWait{"StopWait", &Pool::StopWait};

inline SubmitCall EitherSubmit() { return OneOf({kSubmit, kSubmitWait}); }
inline StopCall EitherStop() { return OneOf({kStop, kStopWait}); }

// Submits a task that the pool has no reason to refuse.
inline void Accept(Pool& pool, Task task) {
  ExpectStatus("Submit", "on a running pool", pool.Submit(std::move(task)), absl::OkStatus());
}

// Ends a scenario. What a stop call returns is for the checks of W8 to judge.
inline void Finish(Pool& pool, StopCall stop = kStopWait) { stop(pool).IgnoreError(); }

// A call that is under way on a thread of its own.
class Pending {
 public:
  Pending(const char* thread, std::function<absl::Status()> call)
      : caller_(thread, [this, call = std::move(call)] { status_ = call(); }) {}

  bool returned() const { return caller_.returned(); }
  [[nodiscard]] bool Returns() const { return caller_.Returns(); }
  const absl::Status& Result() {
    caller_.Join();
    return status_;
  }

 private:
  absl::Status status_;
  Caller caller_;
};

// These two start a call that races with whatever the check does next, unless it lets them get
// under way.
inline Pending Begin(Pool& pool, StopCall stop) {
  return {"stopper", [&pool, stop] { return stop(pool); }};
}
inline Pending Begin(Pool& pool, SubmitCall submit, std::function<absl::Status()> task) {
  return {"submitter", [&pool, submit, task = std::move(task)] { return submit(pool, task); }};
}

inline void ExpectStillWaiting(StopCall stop, Pending& call) {
  EXPECT_FALSE(call.returned()) << "expected " << stop.name << " to wait for the running tasks, "
                                << "but it returned " << Describe(call.Result())
                                << " while one was held";
}

// ---- Waiting ----

// Gives each step the whole allowance, since a pool that polls may start one task per poll.
[[nodiscard]] inline bool Climbs(const Counter& counter, int target) {
  while (true) {
    const int reached = counter.peak();
    if (reached >= target) return true;
    if (!counter.Reaches(reached + 1)) return false;
  }
}

// Lets the calls that have begun get as far as they can. Settle() alone would leave one short that
// naps on its way, between tries at a lock or until a dispatcher polls.
inline void LetCallsGetUnderWay() {
  constexpr int kNaps = 12;
  const Duration end = Now() + kAllowance;
  for (int nap = 0; nap < kNaps && Simulated(); ++nap) {
    const Duration before = Now();
    SleepUntilNextTimer(end - before);
    if (Now() == before) return;
  }
  Settle();
}

// Half of the schedules find the workers asleep, and half find them still on their way there.
inline void MaybeSettle() {
  if (Pick(2) == 0) Settle();
}

// ---- Tasks ----

inline auto Counting(Counter& ran, absl::Status status = absl::OkStatus()) {
  return [&ran, status = std::move(status)] {
    ran.Add();
    return status;
  };
}

inline void TakeTurn(Counter& started, int number) {
  const int turn = started.Add();
  EXPECT_EQ(number, turn) << "expected tasks to start once each and in the order of submission, "
                          << "but task " << number << " started in place " << turn;
}

inline auto Numbered(Counter& started, int number) {
  return [&started, number] {
    TakeTurn(started, number);
    return absl::OkStatus();
  };
}

inline void ExpectAllRun(const Counter& ran, int accepted) {
  EXPECT_TRUE(Climbs(ran, accepted)) << "expected all " << accepted << " accepted task(s) to run, "
                                     << "but with a worker free only " << ran.value() << " did";
}

inline void ExpectDrained(const Counter& ran, int accepted) {
  const int seen = ran.value();
  EXPECT_EQ(seen, accepted) << "expected " << accepted << " accepted task(s) to have run when "
                            << "StopWait returned, but saw " << seen << " runs";
}

inline void ExpectNeverRan(const Counter& refused) {
  Settle();
  EXPECT_EQ(refused.value(), 0) << "expected a refused task never to run, but one did";
}

// Tasks that keep their workers until the check releases them.
class HeldTasks {
 public:
  auto Make(absl::Status status = absl::OkStatus()) {
    return [this, status = std::move(status)] {
      started_.Add();
      gate_.Wait();
      finished_.Add();
      return status;
    };
  }

  void SubmitTo(Pool& pool, int count) {
    for (int i = 0; i < count; ++i) Accept(pool, Make());
  }

  void AwaitRunning(int count) const {
    EXPECT_TRUE(Climbs(started_, count))
        << "expected " << count << " task(s) to be running, with workers free for them, but a "
        << "second later only " << started() << " had started";
  }

  void Occupy(Pool& pool, int workers) {
    SubmitTo(pool, workers);
    AwaitRunning(workers);
  }

  // Before Release, every task that has started is still running.
  void ExpectExactlyRunning(int workers) const {
    AwaitRunning(workers);
    Settle();
    EXPECT_EQ(started(), workers) << "expected at most " << workers << " task(s) at once, but "
                                  << started() << " were running";
  }

  // Leaves the workers a few steps from going to sleep, racing with what the check does next.
  void PassThrough(Pool& pool, int workers) {
    Occupy(pool, workers);
    Settle();
    Release();
  }

  void Release() { gate_.Open(); }
  int started() const { return started_.value(); }
  int finished() const { return finished_.value(); }

 private:
  Gate gate_;
  Counter started_{"held tasks started"};
  Counter finished_{"held tasks finished"};
};

// Runs the destructor on a pool with `tasks` tasks in it, which are held until `pause` has passed.
inline void ExpectDestructorWaits(Subject<Pool>& pool, HeldTasks& held, int tasks,
                                  void (*pause)() = MaybeSettle) {
  const Caller destroyer("destroyer", [&] {
    pool.DestroyNow();
    EXPECT_EQ(held.finished(), tasks) << "expected the destructor to wait for all " << tasks
                                      << " accepted task(s), but " << held.finished() << " had run";
  });
  pause();
  held.Release();
}

}  // namespace kata::grader

#endif  // GRADERS_WORKER_POOL_PIECES_H_

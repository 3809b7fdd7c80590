// The pieces that scenarios are made of. All work under simulation and on real threads alike.
//
// Share state between a check's threads and tasks through Gate, Counter and Log, not through
// mutexes or atomics of the check's own. These show in a replay under their names, and they order
// only a writer before a reader, so they do not hide the solution's races from ThreadSanitizer.
// Names are string literals.

#ifndef GRADERS_HARNESS_SCENARIO_H_
#define GRADERS_HARNESS_SCENARIO_H_

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace kata::grader {

using Duration = std::chrono::nanoseconds;

// What the rules allow for anything that must happen without a stated time.
inline constexpr Duration kAllowance = std::chrono::seconds(1);

// ---- Time ----

// Since the schedule began. Simulated time moves only when no thread can run.
Duration Now();

// A sleep that ends at the instant when a timer of the solution is due races with that timer.
void SleepFor(Duration duration);
void SleepUntil(Duration moment);

// Longer than any timeout that a solution is likely to have.
inline constexpr Duration kLongTime = std::chrono::hours(2);

// Sleeps that long, or on real threads for a moment.
void LetTimeoutsPass();

// Settles, then sleeps until the instant at which the solution's next timer is due, so that what
// follows races with it. Does not sleep if none is due within the time, or on real threads.
void SleepUntilNextTimer(Duration within);

// Settles, then sleeps half of the way to the solution's next timer, if it has one.
void SleepHalfwayToNextTimer();

// Returns when no other thread can do more without time passing. A solution that polls may still
// have work to do, so follow this with "has not happened", never with "has happened".
void Settle();

// Whether `holds` comes true within the time. It is tried on this thread, after each Settle().
bool Eventually(const std::function<bool()>& holds, Duration within = kAllowance);

// A solution is stuck when, with no check asleep, nothing that a check can see happens for five
// seconds. This adds to that, for calls that may rightly take longer.
void AllowWaitsOf(Duration duration);

// Zero, unless the solution watches the clock in a loop or polls over 10,000 times in a row. The
// simulator then moves time in strides, and this is the most by which one event can have been late
// so far. Every bound on a time gives the solution this much for each event that it spans.
Duration Blur();

// With --real, a failed assertion after this call is reported as skipped if the machine delayed
// the check's threads by as much as `slack`. Without the call, the slack is half of kAllowance.
void TimingSlack(Duration slack);

// "12.5 ms", for messages.
std::string Show(Duration duration);

// ---- Variety ----

bool Simulated();

// A number in [0, n) that the schedule's seed decides. Call it from the check's first thread.
int Pick(int n);

template <typename T>
T OneOf(std::initializer_list<T> options) {
  return options.begin()[Pick(static_cast<int>(options.size()))];
}

// For a race that only a few tries in a hundred hit. A check that tries once goes before each use
// of this, since its replay is shorter.
void Repeatedly(void (*race)());

// Gives the threads that wait many chances to wake spuriously, and settles.
void InviteWakeUps();

// ---- Threads ----

// A row in the replay, and a place where another thread may run.
void Note(const char* text);

// A number that threads add to and wait for.
class Counter {
 public:
  explicit Counter(const char* name) : name_(name) {}
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;

  int Add(int amount = 1);  // Returns the new value. The amount may be negative.
  int value() const;
  int peak() const;  // The highest value so far.

  // Waits until peak() >= target, and says whether that came in time.
  [[nodiscard]] bool Reaches(int target, Duration within = kAllowance) const;

 private:
  const char* name_;
  int value_ = 0;
  int peak_ = 0;
};

// Holds tasks until the check lets them go. Once open, it stays open.
class Gate {
 public:
  explicit Gate(const char* name = "the gate") : name_(name) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  void Open();
  void Wait() const;

 private:
  const char* name_;
  int open_ = 0;
};

// Numbers in the order in which threads added them: task numbers, or Now().count().
class Log {
 public:
  explicit Log(const char* name, int capacity = 256);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  void Add(std::int64_t entry);  // Fails the check past the capacity.
  std::vector<std::int64_t> Read() const;

 private:
  const char* name_;
  std::vector<std::int64_t> entries_;
  int claimed_ = 0;
  int size_ = 0;
};

// For a task to capture: it runs `action` when the task is destroyed.
class AtDestruction {
 public:
  explicit AtDestruction(std::function<void()> action) : action_(std::move(action)) {}
  AtDestruction(AtDestruction&& other) noexcept : action_(std::exchange(other.action_, nullptr)) {}
  ~AtDestruction() {
    if (action_) action_();
  }

 private:
  std::function<void()> action_;
};

// A thread of the check, for a call that blocks or races. The destructor joins it. Starting a
// thread is the dearest step of a schedule, so let the check's first thread be one of the racers.
class Caller {
 public:
  Caller(const char* name, std::function<void()> body);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { Join(); }

  bool returned() const;
  [[nodiscard]] bool Returns(Duration within = kAllowance) const;
  void Join();  // A second call does nothing.

 private:
  static void* Main(void* caller);

  const char* name_;
  std::function<void()> body_;
  pthread_t thread_{};
  int returned_ = 0;
  bool joined_ = false;
};

// ---- The solution's resources ----

// Threads that the solution started in this schedule.
struct ThreadCounts {
  int started = 0;
  int alive = 0;
  int peak_alive = 0;
  int unjoined = 0;  // Ended, but neither joined nor detached.
};
ThreadCounts SolutionThreads();

// Basic blocks run and words moved by the solution so far: a cost that no machine load can change.
// Only under simulation.
std::int64_t Work();

// For a crowd or a backlog, which a slow design may keep every rule for and yet need minutes. From
// here on the schedule has a budget of work and threads. If that runs out, the check is reported as
// skipped, as too slow for `subject`: "a backlog of 10,000 jobs".
void StartBudget(const char* subject);

// Fails if a thread of the solution, or one that is inside a call, wakes or spins in the next
// simulated day, or in the time given, and says where.
void ExpectSolutionSleeps(Duration duration = std::chrono::hours(24));

// Fails as a leak unless every thread of the solution ends unaided within `grace`.
void ExpectNoThreadsLeft(Duration grace = Duration::zero());

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_SCENARIO_H_

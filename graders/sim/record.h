// What a run leaves behind. A Record holds no pointers, so that it can lie in memory shared with
// another process, which reads it after the run has crashed or been killed.

#ifndef GRADERS_SIM_RECORD_H_
#define GRADERS_SIM_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <limits>

namespace kata::sim {

using Nanos = std::int64_t;
inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

// Return addresses within the module under test, as offsets, innermost first.
struct Stack {
  static constexpr int kDepth = 32;
  int size;
  std::uint32_t frames[kDepth];
};

template <std::size_t kSize>
struct Text {
  void Set(const char* text) {
    std::size_t i = 0;
    for (; text != nullptr && text[i] != '\0' && i + 1 < kSize; ++i) chars[i] = text[i];
    chars[i] = '\0';
  }
  char chars[kSize];
};
using Name = Text<64>;

enum class Fault {
  kNone,
  kAssertion,
  kDeadlock,
  kLeak,
  kCrash,
  kLimit,

  // These say nothing against the solution.
  kOverBudget,   // See StartBudget.
  kUnsupported,  // It does what only real threads can. The message reads "uses poll".
  kRefused,      // The system would not give the simulator a thread or memory.
};

// The basic blocks that are known to belong to wait loops; see progress.h. Finding a loop takes
// long, so runs share what is found.
struct WaitLoops {
  static constexpr std::size_t kBlocks = 1 << 20;

  // A quick judgement may take long work for a wait loop, and move time too soon. So a failure
  // counts only if the judgement was patient, or found no wait loop.
  bool patient;
  bool any;
  int clock_period;  // The most steps that one of them takes between two looks at the clock.
  std::uint8_t listed[kBlocks / 8];
};

// A live thread at the moment of a failure.
struct ThreadState {
  int id;
  bool culprit;  // It raised the failure.
  bool spinning;
  bool timed;      // Its wait has a deadline.
  int holder;      // The thread that it waits for, or -1.
  Name call;       // The call into the solution that it is in.
  Name waits_for;  // Empty if it can run.
  Stack started;
  Stack at;
};

enum class Op : int {
  kNote,     // Something that the check did or saw: `text`.
  kCall,     // A call into the solution begins.
  kReturn,   // It returns.
  kSpawn,    // Starts thread `other`.
  kExit,     //
  kLock,     //
  kUnlock,   //
  kLoad,     // Reads an atomic; `text` is its value.
  kStore,    // Writes or updates one.
  kYield,    //
  kNotify,   // Wakes thread `other`, or nobody if that is -1.
  kBlock,    // Begins to wait for `text`.
  kWake,     // The wait is over.
  kTimeout,  //
  kSpurious,
  kExchangeFails,  // A compare_exchange_weak fails spuriously.
};

struct Event {
  Op op;
  int thread;
  int other;
  bool by_driver;  // The wait is the check's own.
  Nanos time;
  Name text;
  Stack at;
};

// A point where a schedule departs from the plainest one, in which each thread runs until it
// blocks, the longest waiter is woken first, and nothing happens spuriously. It is keyed by a
// thread's own count of steps, so it keeps its meaning when other departures are taken away.
struct Departure {
  enum Kind : int { kRun, kWake, kSpurious, kTimedOutFirst, kExchangeFails };
  Kind kind;
  int thread;
  int step;
  int chosen;  // A thread.
};

struct Record {
  static constexpr int kMaxStates = 24;
  static constexpr int kMaxNames = 256;
  static constexpr int kMaxEvents = 4'000;
  static constexpr int kMaxDepartures = 4'000;

  // For a watcher, while the run goes on.
  std::uint64_t steps;     // Scheduling points, in all runs so far.
  std::uint64_t progress;  // Events that a check could see, in all runs so far.
  Nanos patience;
  int running_tid;
  bool hurried;  // Set by the watcher: the verdict is known, so the limits may be tighter.

  bool found_wait_loop;  // So the same seed will take another course next time.
  Fault fault;
  Text<4096> message;
  Nanos time;
  Nanos delay;          // On real threads: how long they were ready to run with no core to run on.
  std::int64_t length;  // Of the failing run, in steps.
  int last_thread;
  int thread_count;
  int state_count;
  ThreadState states[kMaxStates];
  Name names[kMaxNames];  // By thread id. Empty for a thread of the solution.

  // Only in a traced run. The counts go on past the arrays; events wrap round, the newest staying.
  int departure_count;
  Departure departures[kMaxDepartures];
  int event_count;
  Event events[kMaxEvents];
};

}  // namespace kata::sim

#endif  // GRADERS_SIM_RECORD_H_

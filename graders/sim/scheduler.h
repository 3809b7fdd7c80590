// The inside of the simulator: its threads, and the operations that every primitive is built on.

#ifndef GRADERS_SIM_SCHEDULER_H_
#define GRADERS_SIM_SCHEDULER_H_

#include <pthread.h>

#include <cstdint>

#include "sim/platform.h"
#include "sim/sim.h"

namespace kata::sim {

// Limits of one schedule. The docs state them.
inline constexpr int kMaxLiveThreads = 512;
inline constexpr int kMaxThreads = 5'000;
inline constexpr std::int64_t kMaxObservations = 400'000;
inline constexpr std::int64_t kMaxBlocksWithoutSync = 30'000'000;
inline constexpr Nanos kPatience = 5 * kSecond;
inline constexpr int kHaste = 8;  // Divides those that are slow to reach; see Record::hurried.

// What a thread's next operation waits for. With no member set, it can go ahead.
struct Wait {
  const char* what = nullptr;    // For people: "a mutex".
  const void* object = nullptr;  // Wake() finds the thread by it.
  bool needs_wake = false;       // It waits for Wake() or the deadline.
  const int* lock = nullptr;     // It waits until this lock word is free, after any wake-up.
  bool shared = false;           // To read, that is.
  Nanos deadline = kNever;       // Ends the wait for a wake-up, or else the wait for the lock.
  bool spurious = false;         // It may be woken for no reason.
  bool absorbs = false;          // It may time out and still use up a wake-up.
  bool by_driver = false;        // Its deadline is a timer of the check, not of the solution.
  bool settling = false;         // It waits until nobody else can run.
  int joins = -1;
};

// What progress.cc keeps for a thread.
struct Progress {
  std::int64_t idle_steps;  // Since the last event, weighted.
  bool reads_clock;         // Likewise.
  int clock_read_at;        // Its count of steps at the last look.
  int clock_period;         // Steps between its last two.
  bool ran_a_block;         // Since its last step.
  bool ran_unlisted;        // Likewise.
  bool in_wait_loop;        // At its last step.
  int trial_steps;
  int listing_steps;  // Still to go.
  int waiting_steps;  // In a wait loop, since `changes_seen`.
  std::int64_t changes_seen;
};

struct Thread {
  int id;
  int tid;
  const char* name;  // Null for a thread of the solution.
  const char* next_name;
  const char* call;
  Stack started;

  pthread_t handle;
  void* (*function)(void*);
  void* argument;
  void* result;
  bool ended;
  bool spared;  // It has ended, but the system's thread waits for the next run.
  bool detached;
  bool reclaimed;  // Joined or detached.
  int exit_rounds;
  Lifeline lifeline;

  int turn;      // The futex on which it waits to run.
  Thread* bury;  // Has just ended, and must be gone before this one runs.
  Wait wait;
  Op woken_by;   // kBlock until the wait for a wake-up is over.
  bool blocked;  // Whether the trace shows it waiting.
  int no_switch;
  const int* reading;  // The lock that it took last as a reader, while it holds it.

  int steps;
  std::int64_t last_run;
  std::int64_t waiting_since;
  bool was_enabled;
  int overtaken;  // Times in a row that another thread took the lock that was free for this one.
  Progress progress;
  int polls;  // Timers of its own that have fired since the last observation.
  std::uint64_t priority;

  std::uintptr_t extra_stack;  // What it asked for beyond the usual size.
  std::uintptr_t stack_floor;
  std::uintptr_t stack_mark;  // See stack.h.
  std::int64_t blocks;        // Since its last synchronisation.
  bool fenced;
  const void* loaded[64];  // The atomics that it read last.
  unsigned loads;
};

struct State {
  Record* record;
  void (*end)();
  Plan plan;
  bool simulated;
  int cores;
  bool unlock_is_step;

  int registry_lock;  // Guards the threads and the census on real threads.
  Thread threads[kMaxThreads];
  int thread_count;
  Thread* live[kMaxLiveThreads];  // In order of id.
  int live_count;
  Census census;

  std::int64_t steps;
  std::int64_t scheduling_cost;  // Of those steps and their thread switches, as if in basic blocks.
  std::int64_t observations;
};
extern State state;

// Null outside a run.
extern constinit thread_local Thread* self;

inline bool Simulating() { return self != nullptr && state.simulated; }

// Lets the scheduler pick who runs, and returns when this thread is picked and its wait is over:
// kWake, kTimeout or kSpurious. Only under simulation.
Op Block(const Wait& wait);

// Wakes up to `count` of the threads that wait on `object`, and returns how many.
int Wake(const void* object, int count);

// Takes this thread out of the schedule for good.
void Retire();
// Blocks a new thread until it is first picked.
void AwaitTurn();

void Yield();
void NoteClockRead();
bool LockIsFree(int word, bool shared);

void Trace(Op op, const char* text = nullptr, int other = -1);

// These two work on real threads too. Park returns at once unless `*word == expected`, and is false
// if the deadline came first. It may return early.
bool Park(const int* word, int expected, Wait wait);
void Unpark(const int* word);

// Adds a thread to the run, or fails at a limit.
Thread& AddThread();

// On real threads, adds to Record::delay.
void NoteDelay(const Thread& thread);

// Fail(), for a failure that is no one thread's doing.
[[noreturn]] void FailStuck(const char* message);

}  // namespace kata::sim

#endif  // GRADERS_SIM_SCHEDULER_H_

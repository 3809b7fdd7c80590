// Runs ordinary threaded C++ under a seeded scheduler with virtual time.
//
// The threads are real, but only one runs at a time. The executable that links this library
// defines the pthread, semaphore, futex and clock calls and Abseil's Mutex, and each is a point
// where the seed decides who runs next. Outside a simulated run they go on to the C library.
//
// The library is compiled without sanitizers and hands over by a raw futex, so ThreadSanitizer sees
// only the ordering that the code under test asked for. For the same reason the library keeps off
// the heap, memcpy and the standard containers, all of which the sanitizer watches.

#ifndef GRADERS_SIM_SIM_H_
#define GRADERS_SIM_SIM_H_

#include <cstdint>

#include "sim/record.h"

namespace kata::sim {

struct Plan {
  std::uint64_t seed = 0;
  bool real = false;  // Leave scheduling and time to the operating system.
  bool calm = false;  // Follow the plainest schedule (see Departure), apart from `script`.
  bool traced = false;
  const Departure* script = nullptr;
  int script_size = 0;
  WaitLoops* loops = nullptr;  // Required. The run adds to them.
};

// Before a series of runs. `end` is called after a failure is recorded, and must not
// return.
void Init(Record& record, void (*end)());

// Runs one schedule of `body` on this thread. Every thread that it starts must have ended by the
// time it returns.
void Run(const Plan& plan, void (*body)());

// Records the failure and the state of every thread, and ends the process.
[[noreturn]] void Fail(Fault fault, const char* message);

// For a watcher's limit on processor time, and for ours on basic blocks.
inline constexpr char kEndlessLoop[] =
    "an endless loop, or too long a one: a thread runs on and on with no lock, atomic or wait";

// Whether every thread of a process, apart from the calling one, is asleep in the kernel.
bool ThreadsAsleep(int pid);

// ---- For the code that drives a run ----

// The end of the module's program, and the start of a new one: its statics, and this thread's
// thread_local objects, are destroyed and made afresh. No other thread may be alive.
void FinishModule();
void RestartModule();

// From here on, the run ends with Fault::kOverBudget and this message if it costs too much.
void StartBudget(const char* subject);

bool Simulated();
Nanos Now();
int Pick(int n);  // From a stream of its own, which no script disturbs.
void SetCores(int cores);
void AddPatience(Nanos time);
void StopSpuriousWakeups();
Nanos NextTimer();  // Of the solution; kNever if there is none, or on real threads.
Nanos Blur();       // The longest stride of the clock that ended in an observed event.

// The next thread that this one starts is the driver's, not the solution's.
void NameNextThread(const char* name);

// Sets the call that this thread is in, and returns the one before.
const char* SetCall(const char* name);

// A scheduling point before an operation on `object`.
void Step(const void* object);

// Reports an event that the driver can see. Threads that run on without one may be busy-waiting.
void Observe(Op op, const char* text);
bool Traced();

// Waits while `*word == expected`, until a WakeAll. False if the deadline came first.
bool WaitWhile(const int* word, int expected, Nanos deadline, const char* what);
void WakeAll(const int* word);

// Returns when every other thread is blocked or busy-waiting.
void Settle();

// Tell ThreadSanitizer that what came before a Release happens before what follows an Acquire.
void Release(const void* object);
void Acquire(const void* object);

// The solution's threads in this run.
struct Census {
  int started;
  int alive;
  int peak_alive;
  int unjoined;
  std::int64_t steps;  // Their scheduling points, and those of any thread inside a call.
  std::int64_t work;   // Basic blocks and words moved in the module, on any thread.
};
Census TakeCensus();

}  // namespace kata::sim

#endif  // GRADERS_SIM_SIM_H_

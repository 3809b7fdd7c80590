// Tells a thread at long work, which time must wait for, from one that busy-waits, which only time
// or the check can release.
//
// No number of steps can tell them apart, so the judgement is about code. A thread that takes a
// whole trial's worth of steps with nothing observed is in a wait loop, and the basic blocks that
// it then runs are listed as such. From then on, any thread that runs only listed blocks is
// busy-waiting. A finite loop has blocks of its own, so it gets a trial of its own.

#ifndef GRADERS_SIM_PROGRESS_H_
#define GRADERS_SIM_PROGRESS_H_

#include <cstdint>

#include "sim/scheduler.h"

namespace kata::sim {

// How much a thread that can run has to do. Those with the most run first.
enum class Activity {
  kBusyWaiting,  // It has gone round a wait loop since anything last changed.
  kSpinning,     // It has run long with nothing observed, so its steps are not interleaved.
  kWorking,
};
Activity ActivityOf(const Thread& thread);

inline bool Spinning(const Thread& thread) { return ActivityOf(thread) != Activity::kWorking; }

// This thread runs the basic block at `offset` in the module.
void NoteBlock(std::uintptr_t offset);

// This thread comes to a scheduling point.
void NoteStep();

void NoteLookAtClock();

// Something happened that may give every thread work again.
void NoteEvent();

// This thread begins or ends a call into the solution. That is an event, unless the thread calls in
// a wait loop, as in `while (!queue.TryPop())`. Says whether it is.
bool NoteCall();

// Time moved between two timers, so a wait loop needs another look at the clock.
void NoteStride();

}  // namespace kata::sim

#endif  // GRADERS_SIM_PROGRESS_H_

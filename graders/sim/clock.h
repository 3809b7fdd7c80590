// Virtual time. It starts at zero in each run, and moves only when no thread has anything to do.

#ifndef GRADERS_SIM_CLOCK_H_
#define GRADERS_SIM_CLOCK_H_

#include <ctime>

#include "sim/record.h"

namespace kata::sim {

void ResetClock();
Nanos VirtualNow();
void NoteObservation();

// Timer after timer has fired, with nothing observed.
bool LongPolling();

// Moves to the next timer, or fails the run as stuck.
void AdvanceClock(bool spinners);

// What `clock` reads at the moment, simulated or not.
Nanos ReadClock(clockid_t clock);

// A moment on a system clock, as a time since the run began; and back, on CLOCK_MONOTONIC.
Nanos Deadline(clockid_t clock, const timespec* time);
Nanos ToRealDeadline(Nanos deadline);

// The same moment on CLOCK_REALTIME.
timespec OnWallClock(clockid_t clock, const timespec* time);

}  // namespace kata::sim

#endif  // GRADERS_SIM_CLOCK_H_

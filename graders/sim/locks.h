// One model for every kind of lock: a word that is 0 when free, the holder's id plus one when held,
// and minus the number of readers when shared. It works on real threads too.

#ifndef GRADERS_SIM_LOCKS_H_
#define GRADERS_SIM_LOCKS_H_

#include "sim/scheduler.h"

namespace kata::sim {

inline constexpr Nanos kAtOnce = -1;  // As a deadline: a try-lock.

// False if the deadline came first.
bool Lock(int* word, bool shared, Nanos deadline = kNever);

// Checks that this thread may unlock, and is a scheduling point where that can matter.
void PrepareUnlock(const int* word);
void Unlock(int* word);

int Owner();  // What the word is while this thread holds it.
bool HeldByThisThread(const int* word);

}  // namespace kata::sim

#endif  // GRADERS_SIM_LOCKS_H_

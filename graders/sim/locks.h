// One model for every kind of lock: a word that is 0 when free, the holder's id plus one when held,
// and minus the number of readers when shared. It works on real threads too.

#ifndef GRADERS_SIM_LOCKS_H_
#define GRADERS_SIM_LOCKS_H_

#include "sim/scheduler.h"

namespace kata::sim {

inline constexpr Nanos kAtOnce = -1;  // As a deadline: a try-lock.

// Whether a lock or unlock that need not wait is a scheduling point. One that a packaged library
// makes for itself is not: it may be inside a static's initialisation, for which another thread
// would wait out of the scheduler's sight.
bool LockIsStep();

// False if the deadline came first.
bool Lock(int* word, bool shared, Nanos deadline = kNever);

// Checks that this thread may unlock, and is a scheduling point where that can matter.
void PrepareUnlock(const int* word);
void Unlock(int* word);

// Fails the run if the lock is held.
void DestroyLock(const int* word);

int Owner();  // What the word is while this thread holds it.
bool HeldByThisThread(const int* word);

}  // namespace kata::sim

#endif  // GRADERS_SIM_LOCKS_H_

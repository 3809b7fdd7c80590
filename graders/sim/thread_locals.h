// What the calling thread has that a new thread would not.

#ifndef GRADERS_SIM_THREAD_LOCALS_H_
#define GRADERS_SIM_THREAD_LOCALS_H_

namespace kata::sim {

// The pthread keys for which it has a value.
int CountKeysInUse();

// Whether it has changed a thread_local variable of the module under test.
bool ThreadLocalsChanged();

// Puts those variables back as a new thread has them, and runs no destructor.
void ResetThreadLocals();

}  // namespace kata::sim

#endif  // GRADERS_SIM_THREAD_LOCALS_H_

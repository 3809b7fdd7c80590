// How deep a thread's stack may go. The basic-block hook finds an overflow before the system does,
// so the report can have its line.

#ifndef GRADERS_SIM_STACK_H_
#define GRADERS_SIM_STACK_H_

#include <cstdint>

namespace kata::sim {

// The docs state it. It is what Linux gives by default.
inline constexpr std::uintptr_t kMaxStackBytes = std::uintptr_t{8} << 20;

// What the system is asked for, since the sanitizer's state lives on each stack too.
inline constexpr std::uintptr_t kSystemStackBytes = kMaxStackBytes + (2 << 20);

// Gives this thread and new ones that much.
void EnlargeStacks();

// This thread's stack begins at the caller.
void BeginStack();

// Call it when this thread's stack has grown past Thread::stack_mark. It fails the run, or moves
// the mark on.
void CheckStack();

}  // namespace kata::sim

#endif  // GRADERS_SIM_STACK_H_

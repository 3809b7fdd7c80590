// The things that happen once: call_once, and the initialisation of a function's statics.

#include <cxxabi.h>
#include <pthread.h>

#include "sim/scheduler.h"

namespace kata::sim {
namespace {

// The states of a pthread_once_t. The last is glibc's too.
enum : int { kOnceNew = 0, kOnceRunning = 1, kOnceDone = 2 };

// A function-local static's guard is ours to use from its second word on.
int* GuardWord(void* guard) { return static_cast<int*>(guard) + 1; }

void LeaveGuard(void* guard) {
  __atomic_store_n(GuardWord(guard), 0, __ATOMIC_RELEASE);
  Unpark(GuardWord(guard));
}

}  // namespace

extern "C" {

// Ours on real threads too: ThreadSanitizer's hangs after an initialiser has thrown. It has no
// scheduling point of its own, since libraries call it on first use only.
int pthread_once(pthread_once_t* once, void (*function)()) {
  for (int seen = kOnceNew; !__atomic_compare_exchange_n(once, &seen, kOnceRunning, false,
                                                         __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
       seen = kOnceNew) {
    if (seen == kOnceDone) {
      Acquire(once);
      return 0;
    }
    Park(once, seen, {.what = "a call_once in another thread"});
  }
  struct Finish {
    ~Finish() {
      Release(once);
      __atomic_store_n(once, result, __ATOMIC_RELEASE);
      Unpark(once);
    }
    pthread_once_t* once;
    int result;
  } finish{once, kOnceNew};
  Acquire(once);
  function();
  finish.result = kOnceDone;
  return 0;
}

using namespace __cxxabiv1;  // NOLINT(google-build-using-namespace)

// The linker sends the solution's guards here. The real one would block out of our sight. And after
// an initialiser has thrown, older ThreadSanitizers neither wake the next nor order it.
// NOLINTBEGIN(bugprone-reserved-identifier)
int __wrap___cxa_guard_acquire(__guard* guard) {
  int* busy = GuardWord(guard);
  while (__atomic_exchange_n(busy, 1, __ATOMIC_ACQUIRE) != 0) {
    Park(busy, 1, {.what = "the initialisation of a static"});
  }
  Acquire(busy);
  const int first = KATA_FIRST(__cxa_guard_acquire)(guard);
  if (first == 0) LeaveGuard(guard);
  return first;
}

void __wrap___cxa_guard_release(__guard* guard) {
  KATA_FIRST(__cxa_guard_release)(guard);
  LeaveGuard(guard);
}

void __wrap___cxa_guard_abort(__guard* guard) {
  KATA_FIRST(__cxa_guard_abort)(guard);
  Release(GuardWord(guard));
  LeaveGuard(guard);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"

}  // namespace kata::sim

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

// The linker sends the solution's guards here. The real one would block out of our sight.
// NOLINTBEGIN(bugprone-reserved-identifier)
int __wrap___cxa_guard_acquire(__guard* guard) {
  int* busy = GuardWord(guard);
  while (Simulating() && *busy != 0) Park(busy, 1, {.what = "the initialisation of a static"});
  if (KATA_FIRST(__cxa_guard_acquire)(guard) == 0) return 0;
  Acquire(busy);  // Older ThreadSanitizers do not order an attempt after one that threw.
  return *busy = 1;
}

void __wrap___cxa_guard_release(__guard* guard) {
  KATA_FIRST(__cxa_guard_release)(guard);
  *GuardWord(guard) = 0;
  Unpark(GuardWord(guard));
}

void __wrap___cxa_guard_abort(__guard* guard) {
  Release(GuardWord(guard));
  *GuardWord(guard) = 0;
  KATA_FIRST(__cxa_guard_abort)(guard);
  Unpark(GuardWord(guard));
}
// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"

}  // namespace kata::sim

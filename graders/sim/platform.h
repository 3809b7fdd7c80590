// Everything that the simulator needs of Linux, glibc and the sanitizers.

#ifndef GRADERS_SIM_PLATFORM_H_
#define GRADERS_SIM_PLATFORM_H_

#include <pthread.h>

#include <ctime>

#include "sim/record.h"

// The function that one of our definitions hides: the sanitizer's, or else the C library's.
#define KATA_NEXT(name) KATA_LOOKUP(name, FindNext(cache, #name, "__interceptor_" #name))
// The definition that a plain call gets, where the linker's --wrap may have sent that call to us.
#define KATA_FIRST(name) KATA_LOOKUP(name, FindNext(cache, #name, #name))
// The C library's own, which no sanitizer sees.
#define KATA_LIBC(name) KATA_LOOKUP(name, FindInLibc(cache, #name))

#define KATA_LOOKUP(name, find)                                          \
  ([] {                                                                  \
    static void* cache; /* Needs no guard, as it is used before main. */ \
    return reinterpret_cast<decltype(&(name))>(::kata::sim::find);       \
  }())

namespace kata::sim {

inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kSecond = 1'000'000'000;

void* FindNext(void*& cache, const char* name, const char* intercepted);
void* FindInLibc(void*& cache, const char* name);

Nanos AddSaturating(Nanos a, Nanos b);
Nanos ToNanos(const timespec& time);  // Saturates.
bool Valid(const timespec& time);
timespec ToTimespec(Nanos time);
Nanos RealClock(clockid_t clock);

// The kernel's futex. `deadline` is on CLOCK_MONOTONIC; the wait is false once that has passed.
bool FutexWait(const int* word, int expected, Nanos deadline = kNever);
void FutexWake(const int* word);

// A lock that neither the scheduler nor a sanitizer sees. No scheduling point may fall under it.
class RawLock {
 public:
  explicit RawLock(int& word);
  RawLock(const RawLock&) = delete;
  RawLock& operator=(const RawLock&) = delete;
  ~RawLock();

 private:
  int& word_;
};

// Lets one thread wait until the kernel has buried another, joinable or not.
class Lifeline {
 public:
  void Hold();
  void AwaitDeath();

 private:
  pthread_mutex_t mutex_;
};

int ThreadId();
Nanos TimeKeptWaiting(int tid);  // For a core. Zero if the kernel does not say.

// The frames that are in the module under test.
void CaptureStack(Stack& stack);
void CaptureStackOf(int tid, Stack& stack);  // Of a thread that may be blocked.

// Fatal signals, std::terminate and exit become failures, and CaptureStackOf begins to work.
void InstallHandlers();

// Tell the sanitizer that this thread uses, or destroys, a lock or the like.
// A call that does so begins with KATA_ENTER(), for the report to have the line that it came from.
#define KATA_ENTER() static_cast<void>(::kata::sim::caller = __builtin_return_address(0))
extern constinit thread_local void* caller;
void NoteUse(const void* object);
void NoteDestruction(const void* object);

// ThreadSanitizer ignores this thread's memory accesses meanwhile.
class Unwatched {
 public:
  Unwatched();
  Unwatched(const Unwatched&) = delete;
  Unwatched& operator=(const Unwatched&) = delete;
  ~Unwatched();
};

}  // namespace kata::sim

#endif  // GRADERS_SIM_PLATFORM_H_

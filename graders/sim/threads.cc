// Starting, ending and joining threads, and the things that happen once.

#include <cxxabi.h>
#include <pthread.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>

#include "sim/scheduler.h"
#include "sim/strategy.h"

namespace kata::sim {
namespace {

pthread_key_t exit_key;

void RemoveFromLive(Thread& thread) {
  const RawLock lock(state.registry_lock);
  int kept = 0;
  for (int i = 0; i < state.live_count; ++i) {
    if (state.live[i] != &thread) state.live[kept++] = state.live[i];
  }
  state.live_count = kept;
  thread.ended = true;
  if (thread.name != nullptr) return;
  --state.census.alive;
  if (!thread.reclaimed) ++state.census.unjoined;
}

// The destructor of a pthread key. Destructors of thread_local objects and of other keys may still
// lock, so it puts itself off to the last round but one. The sanitizers use the last.
void OnThreadExit(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  if (++thread.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
    pthread_setspecific(exit_key, &thread);
    return;
  }
  Trace(Op::kExit);
  Release(&state);
  if (!state.simulated) NoteDelay(thread);
  RemoveFromLive(thread);
  if (state.simulated) {
    Wake(&thread, INT_MAX);
    Retire();
  }
  self = nullptr;
}

void* ThreadMain(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  self = &thread;
  thread.tid = ThreadId();
  thread.stack_floor =
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - kMaxStackBytes;
  if (state.simulated) {
    AwaitTurn();
    thread.lifeline.Hold();
  }
  pthread_setspecific(exit_key, &thread);
  return thread.function(thread.argument);
}

// Marks the thread as joined or detached. Null if it is not one of this run.
Thread* Reclaim(pthread_t handle) {
  if (self == nullptr) return nullptr;
  const RawLock lock(state.registry_lock);
  for (int i = state.thread_count - 1; i > 0; --i) {
    Thread& thread = state.threads[i];
    if (thread.handle != handle || thread.reclaimed) continue;
    thread.reclaimed = true;
    if (thread.ended && thread.name == nullptr) --state.census.unjoined;
    return &thread;
  }
  return nullptr;
}

// The states of a pthread_once_t. The last is glibc's too.
enum : int { kOnceNew = 0, kOnceRunning = 1, kOnceDone = 2 };

// A function-local static's guard is ours to use from its second word on.
int* GuardWord(void* guard) { return static_cast<int*>(guard) + 1; }

}  // namespace

Thread& AddThread() {
  Thread* thread = nullptr;
  {
    const Unwatched unwatched;
    const RawLock lock(state.registry_lock);
    if (state.thread_count < kMaxThreads && state.live_count < kMaxLiveThreads) {
      thread = &state.threads[state.thread_count];
      *thread = Thread();
      thread->id = state.thread_count++;
      state.record->thread_count = state.thread_count;
      thread->last_run = state.steps;
      state.live[state.live_count++] = thread;
      GivePriority(*thread);
      if (self != nullptr && (thread->name = self->next_name) == nullptr) {
        Census& census = state.census;
        ++census.started;
        if (++census.alive > census.peak_alive) census.peak_alive = census.alive;
      }
    }
  }
  static_assert(kMaxLiveThreads == 512 && kMaxThreads == 5'000);
  if (thread == nullptr) {
    Fail(Fault::kLimit,
         "too many threads: the limits are 512 alive and 5,000 started in one check");
  }
  return *thread;
}

extern "C" {

int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  if (self == nullptr) return KATA_NEXT(pthread_create)(handle, attributes, function, argument);
  if (static bool made; !made) made = pthread_key_create(&exit_key, OnThreadExit) == 0;
  Step(nullptr);
  Thread& thread = AddThread();
  self->next_name = nullptr;
  thread.function = function;
  thread.argument = argument;
  if (thread.id < Record::kMaxNames) state.record->names[thread.id].Set(thread.name);
  if (thread.name == nullptr) CaptureStack(thread.started);
  int detach_state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &detach_state);
  thread.reclaimed = detach_state == PTHREAD_CREATE_DETACHED;
  if (KATA_NEXT(pthread_create)(&thread.handle, attributes, ThreadMain, &thread) != 0) {
    Fail(Fault::kLimit, "the system refused to start another thread; see `ulimit -u`");
  }
  *handle = thread.handle;
  Trace(Op::kSpawn, nullptr, thread.id);
  Step(nullptr);
  return 0;
}

int pthread_join(pthread_t handle, void** result) {
  if (self != nullptr && pthread_equal(handle, pthread_self()) != 0) return EDEADLK;
  Step(nullptr);
  const Thread* thread = Reclaim(handle);
  if (self != nullptr && thread == nullptr) {
    Fail(Fault::kCrash, "join of a thread that is already being joined, or was joined or detached");
  }
  if (Simulating() && !thread->ended) {
    Block(
        {.what = "the end of a thread", .object = thread, .needs_wake = true, .joins = thread->id});
  }
  return KATA_NEXT(pthread_join)(handle, result);
}

int pthread_detach(pthread_t handle) noexcept {
  Reclaim(handle);
  return KATA_NEXT(pthread_detach)(handle);
}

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
  if (!Simulating()) return KATA_FIRST(__cxa_guard_acquire)(guard);
  int* busy = GuardWord(guard);
  while (*busy != 0) Park(busy, 1, {.what = "the initialisation of a static"});
  return *busy = KATA_FIRST(__cxa_guard_acquire)(guard);
}

void __wrap___cxa_guard_release(__guard* guard) {
  KATA_FIRST(__cxa_guard_release)(guard);
  *GuardWord(guard) = 0;
  Unpark(GuardWord(guard));
}

void __wrap___cxa_guard_abort(__guard* guard) {
  KATA_FIRST(__cxa_guard_abort)(guard);
  *GuardWord(guard) = 0;
  Unpark(GuardWord(guard));
}
// NOLINTEND(bugprone-reserved-identifier)

// The verdict must not depend on the machine.
int get_nprocs() noexcept { return Simulating() ? state.cores : KATA_NEXT(get_nprocs)(); }

}  // extern "C"

}  // namespace kata::sim

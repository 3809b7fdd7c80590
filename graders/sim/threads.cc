// Starting, ending and joining threads.
//
// Under ThreadSanitizer, starting and ending the system's threads would take half of a grade's
// time. So a thread that ends with nothing thread-local to its name is spared, and serves as the
// thread of the same id in later runs. It never serves twice in one run, where the sanitizer would
// take its two lives for ordered.

#include <pthread.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>

#include "sim/budget.h"
#include "sim/scheduler.h"
#include "sim/stack.h"
#include "sim/strategy.h"
#include "sim/thread_locals.h"

namespace kata::sim {
namespace {

constexpr int kMaxSpares = 32;

struct Spare {
  pthread_t handle;
  int tid;  // Zero if none is waiting.
};
Spare spares[kMaxSpares];  // By id.

pthread_key_t exit_key;

bool MayBeSpare(const Thread& thread) {
  return state.simulated && thread.id < kMaxSpares && thread.extra_stack == 0;
}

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

void EndThread(Thread& thread) {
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

// The destructor of a pthread key. Destructors of thread_local objects and of other keys may still
// lock, so it puts itself off to the last round but one. The sanitizers use the last.
void OnThreadExit(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  if (++thread.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
    pthread_setspecific(exit_key, &thread);
    return;
  }
  if (state.simulated) thread.lifeline.Hold();
  if (thread.detached) KATA_NEXT(pthread_detach)(pthread_self());
  EndThread(thread);
}

void* ThreadMain(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  self = &thread;
  thread.tid = ThreadId();
  if (state.simulated) AwaitTurn();
  pthread_setspecific(exit_key, &thread);
  const int keys = CountKeysInUse();
  for (;;) {
    BeginStack();
    thread.result = thread.function(thread.argument);
    thread.spared = MayBeSpare(thread) && CountKeysInUse() == keys && !ThreadLocalsChanged();
    if (!thread.spared) return thread.result;
    spares[thread.id] = {thread.handle, thread.tid};
    Release(&thread.result);
    EndThread(thread);
    self = &thread;
    AwaitTurn();
    if (thread.extra_stack != 0) break;  // See DismissSpare.
    Acquire(&thread.function);
  }
  self = nullptr;
  pthread_setspecific(exit_key, nullptr);
  return nullptr;
}

// A spare waits for its id's turn, so it has to go before a thread with a larger stack gets that
// id.
void DismissSpare(Thread& thread) {
  __atomic_store_n(&thread.turn, 1, __ATOMIC_RELEASE);
  FutexWake(&thread.turn);
  KATA_NEXT(pthread_join)(spares[thread.id].handle, nullptr);
  spares[thread.id].tid = 0;
  state.record->running_tid = self->tid;
}

// Under simulation the system's thread stays joinable, and is detached only once it really ends.
void Launch(Thread& thread, const pthread_attr_t* attributes) {
  const bool has_spare = thread.id < kMaxSpares && spares[thread.id].tid != 0;
  if (has_spare && MayBeSpare(thread)) {
    thread.handle = spares[thread.id].handle;
    thread.tid = spares[thread.id].tid;
    spares[thread.id].tid = 0;
    Release(&thread.function);
    return;
  }
  if (has_spare) DismissSpare(thread);
  pthread_attr_t own;
  pthread_attr_init(&own);
  pthread_attr_setstacksize(&own, kSystemStackBytes + thread.extra_stack);
  if (KATA_NEXT(pthread_create)(&thread.handle, state.simulated ? &own : attributes, ThreadMain,
                                &thread) != 0) {
    Fail(Fault::kRefused, "the system refused to start another thread");
  }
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

}  // namespace

Thread& AddThread() {
  EnforceBudget();
  Thread* thread = nullptr;
  {
    const Unwatched unwatched;
    const RawLock lock(state.registry_lock);
    const bool flood = state.record->hurried && state.census.alive >= kMaxLiveThreads / kHaste;
    if (state.thread_count < kMaxThreads && state.live_count < kMaxLiveThreads && !flood) {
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
  std::size_t stack = 0;
  if (attributes != nullptr) {
    pthread_attr_getdetachstate(attributes, &detach_state);
    pthread_attr_getstacksize(attributes, &stack);
  }
  thread.reclaimed = detach_state == PTHREAD_CREATE_DETACHED;
  thread.detached = thread.reclaimed && state.simulated;
  if (stack > kMaxStackBytes && stack != kSystemStackBytes)
    thread.extra_stack = stack - kMaxStackBytes;
  Launch(thread, attributes);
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
  if (!Simulating() || !thread->spared) return KATA_NEXT(pthread_join)(handle, result);
  Acquire(&thread->result);
  if (result != nullptr) *result = thread->result;
  return 0;
}

int pthread_detach(pthread_t handle) noexcept {
  Thread* thread = Reclaim(handle);
  if (!Simulating()) return KATA_NEXT(pthread_detach)(handle);
  if (thread == nullptr) return EINVAL;
  thread->detached = true;
  return thread->ended && !thread->spared ? KATA_NEXT(pthread_detach)(handle) : 0;
}

// The verdict must not depend on the machine.
int get_nprocs() noexcept { return Simulating() ? state.cores : KATA_NEXT(get_nprocs)(); }

long sysconf(int name) noexcept {
  const bool cores = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return cores && Simulating() ? state.cores : __sysconf(name);
}

}  // extern "C"

}  // namespace kata::sim

// Mutexes, reader-writer locks, spin locks and condition variables.

#include "sim/locks.h"

#include <pthread.h>

#include <cerrno>
#include <climits>
#include <condition_variable>

#include "sim/clock.h"
#include "sim/module.h"

namespace kata::sim {
namespace {

// Readers come before the next writer, but not before each other, so they release elsewhere.
const void* ReadersOf(const int* word) { return reinterpret_cast<const char*>(word) + 1; }

bool TryTake(int* word, bool shared) {
  NoteUse(word);
  int seen = __atomic_load_n(word, __ATOMIC_RELAXED);
  do {
    if (!LockIsFree(seen, shared)) return false;
  } while (!__atomic_compare_exchange_n(word, &seen, shared ? seen - 1 : Owner(), false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
  Acquire(word);
  if (!shared) Acquire(ReadersOf(word));
  if (shared && self != nullptr) self->reading = word;
  Trace(Op::kLock);
  return true;
}

template <typename Pthread>
int* WordOf(Pthread* lock) {
  return const_cast<int*>(reinterpret_cast<const volatile int*>(lock));
}

int Kind(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

int LockMutex(pthread_mutex_t* mutex, Nanos deadline) {
  if (HeldByThisThread(WordOf(mutex))) {
    if (Kind(mutex) == PTHREAD_MUTEX_RECURSIVE) {
      ++mutex->__data.__count;
      return 0;
    }
    if (Kind(mutex) == PTHREAD_MUTEX_ERRORCHECK && deadline != kAtOnce) return EDEADLK;
  }
  return Lock(WordOf(mutex), false, deadline) ? 0 : deadline == kAtOnce ? EBUSY : ETIMEDOUT;
}

int LockRw(pthread_rwlock_t* lock, bool shared, Nanos deadline) {
  return Lock(WordOf(lock), shared, deadline) ? 0 : deadline == kAtOnce ? EBUSY : ETIMEDOUT;
}

int UnlockWord(int* word) {
  PrepareUnlock(word);
  Unlock(word);
  return 0;
}

int WaitOn(pthread_cond_t* condition, pthread_mutex_t* mutex, Nanos deadline) {
  int* word = WordOf(mutex);
  Step(condition);  // The window of a lost wake-up.
  NoteUse(condition);
  if (!HeldByThisThread(word)) Fail(Fault::kCrash, "a condition variable's wait without its mutex");
  Unlock(word);
  const Op result = Block({.what = "a condition variable",
                           .object = condition,
                           .needs_wake = true,
                           .lock = word,
                           .deadline = deadline,
                           .spurious = true,
                           .absorbs = true});
  TryTake(word, false);
  return result == Op::kTimeout ? ETIMEDOUT : 0;
}

int WaitUntil(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
              const timespec* time) {
  return Valid(*time) ? WaitOn(condition, mutex, Deadline(clock, time)) : EINVAL;
}

int Notify(pthread_cond_t* condition, int count) {
  Step(condition);
  NoteUse(condition);
  if (Wake(condition, count) == 0) Trace(Op::kNotify);
  return 0;
}

}  // namespace

int Owner() { return self == nullptr ? INT_MAX : self->id + 1; }

bool HeldByThisThread(const int* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED) == Owner();
}

bool LockIsStep() { return Simulating() && self->no_switch == 0 && !InPackagedLibrary(caller); }

bool Lock(int* word, bool shared, Nanos deadline) {
  if (Simulating()) {
    if (deadline != kNever) state.unlock_is_step = true;
    NoteUse(word);
    if (LockIsStep() || !LockIsFree(*word, shared)) {
      Block({.what = "a mutex",
             .object = word,
             .lock = word,
             .shared = shared,
             .deadline = deadline});
    }
    return TryTake(word, shared);
  }
  while (!TryTake(word, shared)) {
    const int seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    if (!LockIsFree(seen, shared) && !Park(word, seen, {.deadline = deadline})) return false;
  }
  return true;
}

void PrepareUnlock(const int* word) {
  if (state.unlock_is_step && LockIsStep()) Step(word);
  NoteUse(word);
  if (self != nullptr && !HeldByThisThread(word) && __atomic_load_n(word, __ATOMIC_RELAXED) >= 0) {
    Fail(Fault::kCrash, "unlock of a mutex that this thread does not hold");
  }
}

void Unlock(int* word) {
  Trace(Op::kUnlock);
  if (__atomic_load_n(word, __ATOMIC_RELAXED) < 0) {
    if (self != nullptr && self->reading == word) self->reading = nullptr;
    Release(ReadersOf(word));
    __atomic_fetch_add(word, 1, __ATOMIC_RELEASE);
  } else {
    Release(word);
    __atomic_store_n(word, 0, __ATOMIC_RELEASE);
  }
  if (!Simulating()) FutexWake(word);
}

void DestroyLock(const int* word) {
  NoteDestruction(word);
  if (self != nullptr && __atomic_load_n(word, __ATOMIC_RELAXED) != 0) {
    Fail(Fault::kCrash, "a mutex was destroyed while it was locked");
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
// Defines a call that does `simulated` under simulation, and otherwise goes on to the real one.
#define KATA_SIMULATE(name, parameters, arguments, simulated)      \
  int name parameters {                                            \
    KATA_ENTER();                                                  \
    return Simulating() ? (simulated) : KATA_NEXT(name) arguments; \
  }

// Likewise for a lock with a deadline, and its twin that names the clock. Older ThreadSanitizers do
// not know the twins, and would take what they guard for a race, so each becomes the plain form.
#define KATA_SIMULATE_TIMED(plain, twin, Type, simulated)                \
  int plain(Type* lock, const timespec* time) noexcept {                 \
    KATA_ENTER();                                                        \
    const Nanos deadline = Deadline(CLOCK_REALTIME, time);               \
    return Simulating() ? (simulated) : KATA_NEXT(plain)(lock, time);    \
  }                                                                      \
  int twin(Type* lock, clockid_t clock, const timespec* time) noexcept { \
    const timespec wall = OnWallClock(clock, time);                      \
    return plain(lock, &wall);                                           \
  }

extern "C" {

void KataSimDestroyLock(const void* lock) {
  KATA_ENTER();
  if (Simulating()) DestroyLock(static_cast<const int*>(lock));
}

// clang-format off
KATA_SIMULATE(pthread_mutex_destroy, (pthread_mutex_t* m) noexcept, (m), (DestroyLock(WordOf(m)), 0))
KATA_SIMULATE(pthread_rwlock_destroy, (pthread_rwlock_t* l) noexcept, (l), (DestroyLock(WordOf(l)), 0))
KATA_SIMULATE(pthread_spin_destroy, (pthread_spinlock_t* l) noexcept, (l), (DestroyLock(WordOf(l)), 0))

KATA_SIMULATE(pthread_mutex_lock, (pthread_mutex_t* m) noexcept, (m), LockMutex(m, kNever))
KATA_SIMULATE(pthread_mutex_trylock, (pthread_mutex_t* m) noexcept, (m), LockMutex(m, kAtOnce))
KATA_SIMULATE_TIMED(pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_mutex_t,
                    LockMutex(lock, deadline))

KATA_SIMULATE(pthread_rwlock_rdlock, (pthread_rwlock_t* l) noexcept, (l), LockRw(l, true, kNever))
KATA_SIMULATE(pthread_rwlock_wrlock, (pthread_rwlock_t* l) noexcept, (l), LockRw(l, false, kNever))
KATA_SIMULATE(pthread_rwlock_tryrdlock, (pthread_rwlock_t* l) noexcept, (l), LockRw(l, true, kAtOnce))
KATA_SIMULATE(pthread_rwlock_trywrlock, (pthread_rwlock_t* l) noexcept, (l), LockRw(l, false, kAtOnce))
KATA_SIMULATE(pthread_rwlock_unlock, (pthread_rwlock_t* l) noexcept, (l), UnlockWord(WordOf(l)))
KATA_SIMULATE_TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, pthread_rwlock_t,
                    LockRw(lock, true, deadline))
KATA_SIMULATE_TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, pthread_rwlock_t,
                    LockRw(lock, false, deadline))

// What a free spin lock holds differs between processors, so under simulation it starts at zero.
KATA_SIMULATE(pthread_spin_init, (pthread_spinlock_t* l, int shared) noexcept, (l, shared), *WordOf(l) = 0)
KATA_SIMULATE(pthread_spin_lock, (pthread_spinlock_t* l) noexcept, (l), Lock(WordOf(l), false) ? 0 : EBUSY)
KATA_SIMULATE(pthread_spin_trylock, (pthread_spinlock_t* l) noexcept, (l), Lock(WordOf(l), false, kAtOnce) ? 0 : EBUSY)
KATA_SIMULATE(pthread_spin_unlock, (pthread_spinlock_t* l) noexcept, (l), UnlockWord(WordOf(l)))

KATA_SIMULATE(pthread_cond_signal, (pthread_cond_t* c) noexcept, (c), Notify(c, 1))
KATA_SIMULATE(pthread_cond_broadcast, (pthread_cond_t* c) noexcept, (c), Notify(c, INT_MAX))
KATA_SIMULATE(pthread_cond_wait, (pthread_cond_t* c, pthread_mutex_t* m), (c, m), WaitOn(c, m, kNever))
KATA_SIMULATE(pthread_cond_clockwait,
              (pthread_cond_t* c, pthread_mutex_t* m, clockid_t clock, const timespec* time),
              (c, m, clock, time), WaitUntil(c, m, clock, time))
// glibc keeps the clock that the condition variable was made with in this bit.
KATA_SIMULATE(pthread_cond_timedwait, (pthread_cond_t* c, pthread_mutex_t* m, const timespec* time),
              (c, m, time),
              WaitUntil(c, m, (c->__data.__wrefs & 2) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME, time))
// clang-format on

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  KATA_ENTER();
  if (!Simulating()) return KATA_NEXT(pthread_mutex_unlock)(mutex);
  if (!HeldByThisThread(WordOf(mutex))) {
    if (Kind(mutex) == PTHREAD_MUTEX_ERRORCHECK) return EPERM;
  } else if (mutex->__data.__count > 0) {
    --mutex->__data.__count;
    return 0;
  }
  return UnlockWord(WordOf(mutex));
}

}  // extern "C"
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace kata::sim

// libstdc++'s own would stand between the solution's line and the report of a race.
void std::condition_variable::notify_one() noexcept {
  KATA_ENTER();
  kata::sim::Simulating() ? kata::sim::Notify(native_handle(), 1)
                          : pthread_cond_signal(native_handle());
}

void std::condition_variable::notify_all() noexcept {
  KATA_ENTER();
  kata::sim::Simulating() ? kata::sim::Notify(native_handle(), INT_MAX)
                          : pthread_cond_broadcast(native_handle());
}

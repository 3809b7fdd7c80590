// Semaphores, barriers and futexes. The standard library builds futures, latches, barriers and
// atomic waits on the futex.

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "sim/clock.h"
#include "sim/module.h"
#include "sim/scheduler.h"

namespace kata::sim {
namespace {

int Error(int number) {
  errno = number;
  return -1;
}

// The count stays with the C library, which never blocks in these calls.
int WaitForPost(sem_t* semaphore, Nanos deadline) {
  Step(semaphore);
  for (bool late = false; NoteUse(semaphore), KATA_NEXT(sem_trywait)(semaphore) != 0;) {
    if (late) return Error(ETIMEDOUT);
    late = Block({.what = "a semaphore",
                  .object = semaphore,
                  .needs_wake = true,
                  .deadline = deadline}) == Op::kTimeout;
  }
  Trace(Op::kLock);
  return 0;
}

long Futex(const int* word, int operation, int value, const timespec* time) {
  const int command = operation & FUTEX_CMD_MASK;
  // The wake-up is not a scheduling point. Whether libstdc++ makes the call at all depends on a
  // hash of addresses, and the atomic operation just before it is a point already.
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) return Wake(word, value);
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) {
    Fail(Fault::kUnsupported, "uses a futex operation other than wait and wake");
  }
  const clockid_t clock =
      (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const Nanos deadline = command == FUTEX_WAIT && time != nullptr
                             ? AddSaturating(Now(), ToNanos(*time))
                             : Deadline(clock, time);
  Step(word);
  if (*word != value) return Error(EAGAIN);
  const Wait wait = {
      .what = "a future, latch, barrier or atomic", .deadline = deadline, .spurious = true};
  return Park(word, value, wait) ? 0 : Error(ETIMEDOUT);
}

// Our own layout of a pthread_barrier_t, under simulation.
struct Barrier {
  int count;
  int arrived;
  int round;
};

}  // namespace

extern "C" {

// std::counting_semaphore, on real threads too; see include/c++/semaphore.
void KataSimRelease(int* count, long update, long max) noexcept {
  KATA_ENTER();
  Step(count);
  NoteUse(count);
  Release(count);
  const int before = __atomic_fetch_add(count, static_cast<int>(update), __ATOMIC_RELEASE);
  if (update < 0 || update > max - before) {
    Fail(Fault::kCrash, update < 0 ? "a semaphore was released by a negative number"
                                   : "a semaphore was released past its max(), which is undefined");
  }
  if (!Simulating()) return FutexWake(count);
  if (Wake(count, static_cast<int>(update)) == 0) Trace(Op::kUnlock);
}

bool KataSimAcquire(int* count, long timeout) noexcept {
  KATA_ENTER();
  const Wait wait = {.what = "a semaphore", .deadline = AddSaturating(Now(), timeout)};
  Step(count);
  for (bool late = timeout == 0;; late = !Park(count, 0, wait)) {
    NoteUse(count);
    for (int seen = __atomic_load_n(count, __ATOMIC_RELAXED); seen > 0;) {
      if (__atomic_compare_exchange_n(count, &seen, seen - 1, false, __ATOMIC_ACQUIRE,
                                      __ATOMIC_RELAXED)) {
        Acquire(count);
        Trace(Op::kLock);
        return true;
      }
    }
    if (late) return false;
  }
}

int sem_wait(sem_t* semaphore) {
  KATA_ENTER();
  return Simulating() ? WaitForPost(semaphore, kNever) : KATA_NEXT(sem_wait)(semaphore);
}

int sem_timedwait(sem_t* semaphore, const timespec* time) {
  KATA_ENTER();
  if (!Valid(*time)) return Error(EINVAL);
  return Simulating() ? WaitForPost(semaphore, Deadline(CLOCK_REALTIME, time))
                      : KATA_NEXT(sem_timedwait)(semaphore, time);
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  if (!Valid(*time)) return Error(EINVAL);
  const timespec wall = OnWallClock(clock, time);  // ThreadSanitizer knows only the plain form.
  return sem_timedwait(semaphore, &wall);
}

int sem_trywait(sem_t* semaphore) noexcept {
  Step(semaphore);
  return KATA_NEXT(sem_trywait)(semaphore);
}

int sem_getvalue(sem_t* semaphore, int* value) noexcept {
  Step(semaphore);
  return KATA_NEXT(sem_getvalue)(semaphore, value);
}

int sem_post(sem_t* semaphore) noexcept {
  KATA_ENTER();
  Step(semaphore);
  NoteUse(semaphore);
  const int result = KATA_NEXT(sem_post)(semaphore);
  if (Simulating() && Wake(semaphore, 1) == 0) Trace(Op::kUnlock);
  return result;
}

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                         unsigned count) noexcept {
  if (!Simulating()) return KATA_NEXT(pthread_barrier_init)(barrier, attributes, count);
  *reinterpret_cast<Barrier*>(barrier) = {static_cast<int>(count), 0, 0};
  return count == 0 ? EINVAL : 0;
}

int pthread_barrier_destroy(pthread_barrier_t* barrier) noexcept {
  return Simulating() ? 0 : KATA_NEXT(pthread_barrier_destroy)(barrier);
}

int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  if (!Simulating()) return KATA_NEXT(pthread_barrier_wait)(barrier);
  Barrier& ours = *reinterpret_cast<Barrier*>(barrier);
  Step(barrier);
  Release(barrier);
  const bool last = ++ours.arrived == ours.count;
  if (last) {
    ours.arrived = 0;
    ++ours.round;
    Unpark(&ours.round);
  } else {
    Park(&ours.round, ours.round, {.what = "a barrier"});
  }
  Acquire(barrier);
  return last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  long a[6];
  for (long& argument : a) argument = va_arg(list, long);
  va_end(list);
  if (number == SYS_futex && Simulating()) {
    return Futex(reinterpret_cast<const int*>(a[0]), static_cast<int>(a[1]), static_cast<int>(a[2]),
                 reinterpret_cast<const timespec*>(a[3]));
  }
  // Of the others, only these are known neither to wait nor to lead to a wait.
  if (Simulating() && InModule(__builtin_return_address(0)) && number != SYS_gettid &&
      number != SYS_getpid && number != SYS_getcpu && number != SYS_membarrier) {
    Fail(Fault::kUnsupported, "makes a raw system call");
  }
  return KATA_NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

}  // extern "C"

}  // namespace kata::sim

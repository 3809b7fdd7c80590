// absl::Mutex, CondVar and Now on the simulator's primitives, on real threads too.
//
// Packaged Abseil is not instrumented, so ThreadSanitizer would miss the ordering that its Mutex
// gives, and its spinning and cycle counter would make runs unrepeatable. The executable defines
// the out-of-line members instead, and Abseil's headers stay as they are.

#include <ctime>

#include "absl/base/config.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "sim/clock.h"
#include "sim/locks.h"
#include "sim/strategy.h"

namespace kata::sim {
namespace {

// A thread that waits for a Condition on a Mutex, or on a CondVar. It lives on that thread's stack,
// and stays in the list until the thread has the mutex again.
struct Waiter {
  const void* object;
  const absl::Condition* condition;
  bool holds = condition == nullptr;  // As last evaluated.
  bool shared = false;
  Thread* thread = self;
  int woken = 0;
  Waiter* next = nullptr;
};

int waiters_lock;
Waiter* waiters;  // Oldest first.

int* WordOf(const absl::Mutex* mutex) {
  return reinterpret_cast<int*>(const_cast<absl::Mutex*>(mutex));
}

// The first waiter on `object` from `link` on that has yet to wake.
Waiter* NextAsleep(Waiter* const& link, const void* object) {
  const RawLock lock(waiters_lock);
  Waiter* waiter = link;
  while (waiter != nullptr && (waiter->object != object || waiter->woken != 0)) {
    waiter = waiter->next;
  }
  return waiter;
}

// As in Abseil, the thread that unlocks evaluates the conditions, out of the sanitizer's sight. One
// may wait for another lock, so this holds only the mutex, which keeps its waiters in the list.
bool AnyConditionHolds(const absl::Mutex* mutex) {
  bool any = false;
  for (Waiter* waiter = NextAsleep(waiters, mutex); waiter != nullptr;
       waiter = NextAsleep(waiter->next, mutex)) {
    const Unwatched unwatched;
    if (self != nullptr) ++self->no_switch;
    any |= waiter->holds = waiter->condition->Eval();
    if (self != nullptr) --self->no_switch;
  }
  return any;
}

void Rouse(Waiter& waiter) {
  __atomic_store_n(&waiter.woken, 1, __ATOMIC_RELEASE);
  Unpark(&waiter.woken);
}

// Says whether anyone was waiting. One writer is enough for a Mutex: its unlock wakes the next.
bool WakeWaiters(const void* object, bool all) {
  static Thread* ready[kMaxLiveThreads];
  const RawLock lock(waiters_lock);
  int count = 0;
  bool any = false;
  for (Waiter* waiter = waiters; waiter != nullptr; waiter = waiter->next) {
    if (waiter->object != object || waiter->woken != 0 || !waiter->holds) continue;
    // One that has timed out or woken spuriously cannot take the signal, though it has yet to run.
    if (Simulating() && waiter->thread->woken_by != Op::kBlock) continue;
    any = true;
    const bool rivals = !all && !(waiter->shared && waiter->condition != nullptr);
    if (rivals && Simulating()) {
      ready[count++] = waiter->thread;
    } else if (!rivals || count++ == 0) {
      Rouse(*waiter);
    }
  }
  if (count > 0 && Simulating()) {
    const Thread* chosen = &ChooseWaiter(ready, count);
    for (Waiter* waiter = waiters; waiter != nullptr; waiter = waiter->next) {
      if (waiter->thread == chosen) Rouse(*waiter);
    }
  }
  return any;
}

// All of an unlock but the last store. Of readers only the last looks at the conditions, and it
// keeps new ones out meanwhile.
void PrepareUnlockMutex(absl::Mutex* mutex, bool shared) {
  int* word = WordOf(mutex);
  PrepareUnlock(word);
  if (shared == HeldByThisThread(word)) {
    Fail(Fault::kCrash, "a reader's lock was unlocked as a writer's, or a writer's as a reader's");
  }
  int last_reader = -1;
  if (shared && !__atomic_compare_exchange_n(word, &last_reader, Owner(), false, __ATOMIC_ACQUIRE,
                                             __ATOMIC_RELAXED)) {
    return;
  }
  if (AnyConditionHolds(mutex)) WakeWaiters(mutex, false);
  if (shared) __atomic_store_n(word, -1, __ATOMIC_RELEASE);
}

void UnlockMutex(absl::Mutex* mutex, bool shared) {
  PrepareUnlockMutex(mutex, shared);
  Unlock(WordOf(mutex));
}

// Unlike glibc, Abseil makes a new reader wait while a writer waits for the other readers. The
// second half of the Mutex keeps track of that.
int* WritersOf(const absl::Mutex* mutex) { return WordOf(mutex) + 1; }
constexpr int kReaderQueued = 1 << 15;  // Below it, the number of writers that wait.
constexpr int kWriterServed = 1 << 16;  // From here on, how many have got the lock.

bool BehindAWriter(const absl::Mutex* mutex) {
  return __atomic_load_n(WordOf(mutex), __ATOMIC_SEQ_CST) < 0 &&
         (__atomic_load_n(WritersOf(mutex), __ATOMIC_SEQ_CST) & (kReaderQueued - 1)) != 0;
}

void LockAsWriter(absl::Mutex* mutex) {
  int* writers = WritersOf(mutex);
  __atomic_fetch_add(writers, 1, __ATOMIC_SEQ_CST);
  Lock(WordOf(mutex), false);
  __atomic_fetch_add(writers, kWriterServed - 1, __ATOMIC_SEQ_CST);
  if ((__atomic_fetch_and(writers, ~kReaderQueued, __ATOMIC_SEQ_CST) & kReaderQueued) != 0) {
    Unpark(writers);
  }
}

// A reader that has waited once passes later writers, as in Abseil.
bool LockAsReader(absl::Mutex* mutex, Nanos deadline = kNever) {
  int* writers = WritersOf(mutex);
  if (LockIsStep()) Step(WordOf(mutex));
  const int served = __atomic_load_n(writers, __ATOMIC_SEQ_CST) & -kWriterServed;
  while (BehindAWriter(mutex)) {
    if (deadline == kAtOnce) return false;
    const int seen = __atomic_or_fetch(writers, kReaderQueued, __ATOMIC_SEQ_CST);
    if ((seen & -kWriterServed) != served) break;
    Park(writers, seen, {.what = "a mutex, behind a writer that waits for it"});
  }
  return Lock(WordOf(mutex), true, deadline);
}

// Unlocks, waits and locks again in the same mode. False if the deadline came first.
bool Sleep(absl::Mutex* mutex, Waiter waiter, Wait wait) {
  int* word = WordOf(mutex);
  waiter.shared = !HeldByThisThread(word);
  PrepareUnlockMutex(mutex, waiter.shared);
  {
    const RawLock lock(waiters_lock);
    Waiter** end = &waiters;
    while (*end != nullptr) end = &(*end)->next;
    *end = &waiter;
  }
  Unlock(word);
  // As in Abseil, a wait that times out may have used up a signal all the same.
  const bool in_time = Park(&waiter.woken, 0, wait);
  {
    const RawLock lock(waiters_lock);
    waiter.woken = 1;
  }
  waiter.shared ? static_cast<void>(Lock(word, true)) : LockAsWriter(mutex);
  const RawLock lock(waiters_lock);
  Waiter** link = &waiters;
  while (*link != &waiter) link = &(*link)->next;
  *link = waiter.next;
  return in_time;
}

bool Await(absl::Mutex* mutex, const absl::Condition& condition, Nanos deadline) {
  for (bool in_time = true; !condition.Eval();) {
    if (!in_time) return false;
    in_time =
        Sleep(mutex, {mutex, &condition}, {.what = "an absl::Condition", .deadline = deadline});
  }
  return true;
}

bool LockWhen(absl::Mutex* mutex, bool shared, const absl::Condition& condition, Nanos deadline) {
  shared ? static_cast<void>(LockAsReader(mutex)) : LockAsWriter(mutex);
  return Await(mutex, condition, deadline);
}

// True if it timed out.
bool WaitOn(absl::CondVar* condition, absl::Mutex* mutex, Nanos deadline) {
  Step(condition);
  NoteUse(condition);
  return !Sleep(mutex, {condition, nullptr},
                {.what = "a condition variable", .deadline = deadline, .spurious = true});
}

void Signal(absl::CondVar* condition, bool all) {
  Step(condition);
  NoteUse(condition);
  if (!WakeWaiters(condition, all)) Trace(Op::kNotify);
}

Nanos Until(Nanos unix_nanos) {
  const timespec time = ToTimespec(unix_nanos);
  return Deadline(CLOCK_REALTIME, &time);
}

#if ABSL_LTS_RELEASE_VERSION < 20240116
Nanos Until(absl::Time deadline) { return Until(absl::ToUnixNanos(deadline)); }
Nanos Until(absl::Duration timeout) {
  return AddSaturating(Now(), absl::ToInt64Nanoseconds(timeout));
}
#else
Nanos Until(absl::synchronization_internal::KernelTimeout timeout) {
  return Until(timeout.MakeAbsNanos());
}
#endif

}  // namespace
}  // namespace kata::sim

namespace absl {
ABSL_NAMESPACE_BEGIN

namespace sim = ::kata::sim;
using sim::Until;
using sim::WordOf;

#if ABSL_LTS_RELEASE_VERSION < 20250814
#define KATA_SPELLING(old_name, new_name) old_name
#else
#define KATA_SPELLING(old_name, new_name) new_name
#endif

// clang-format off
void Mutex::KATA_SPELLING(Lock, lock)() { KATA_ENTER(); sim::LockAsWriter(this); }
void Mutex::KATA_SPELLING(Unlock, unlock)() { KATA_ENTER(); sim::UnlockMutex(this, false); }
bool Mutex::KATA_SPELLING(TryLock, try_lock)() { KATA_ENTER(); return sim::Lock(WordOf(this), false, sim::kAtOnce); }
void Mutex::KATA_SPELLING(ReaderLock, lock_shared)() { KATA_ENTER(); sim::LockAsReader(this); }
void Mutex::KATA_SPELLING(ReaderUnlock, unlock_shared)() { KATA_ENTER(); sim::UnlockMutex(this, true); }
bool Mutex::KATA_SPELLING(ReaderTryLock, try_lock_shared)() { KATA_ENTER(); return sim::LockAsReader(this, sim::kAtOnce); }

#if ABSL_LTS_RELEASE_VERSION < 20240116
Mutex::~Mutex() { KATA_ENTER(); sim::DestroyLock(WordOf(this)); }
void Mutex::Await(const Condition& c) { KATA_ENTER(); sim::Await(this, c, sim::kNever); }
bool Mutex::AwaitWithTimeout(const Condition& c, Duration t) { KATA_ENTER(); return sim::Await(this, c, Until(t)); }
bool Mutex::AwaitWithDeadline(const Condition& c, Time t) { KATA_ENTER(); return sim::Await(this, c, Until(t)); }
void Mutex::LockWhen(const Condition& c) { KATA_ENTER(); sim::LockWhen(this, false, c, sim::kNever); }
bool Mutex::LockWhenWithTimeout(const Condition& c, Duration t) { KATA_ENTER(); return sim::LockWhen(this, false, c, Until(t)); }
bool Mutex::LockWhenWithDeadline(const Condition& c, Time t) { KATA_ENTER(); return sim::LockWhen(this, false, c, Until(t)); }
void Mutex::ReaderLockWhen(const Condition& c) { KATA_ENTER(); sim::LockWhen(this, true, c, sim::kNever); }
bool Mutex::ReaderLockWhenWithTimeout(const Condition& c, Duration t) { KATA_ENTER(); return sim::LockWhen(this, true, c, Until(t)); }
bool Mutex::ReaderLockWhenWithDeadline(const Condition& c, Time t) { KATA_ENTER(); return sim::LockWhen(this, true, c, Until(t)); }
CondVar::~CondVar() { KATA_ENTER(); sim::NoteDestruction(this); }
void CondVar::Wait(Mutex* mu) { KATA_ENTER(); sim::WaitOn(this, mu, sim::kNever); }
bool CondVar::WaitWithTimeout(Mutex* mu, Duration t) { KATA_ENTER(); return sim::WaitOn(this, mu, Until(t)); }
bool CondVar::WaitWithDeadline(Mutex* mu, Time t) { KATA_ENTER(); return sim::WaitOn(this, mu, Until(t)); }
#else
using synchronization_internal::KernelTimeout;
void Mutex::Dtor() { KATA_ENTER(); sim::DestroyLock(WordOf(this)); }
bool Mutex::AwaitCommon(const Condition& c, KernelTimeout t) { KATA_ENTER(); return sim::Await(this, c, Until(t)); }
bool Mutex::LockWhenCommon(const Condition& c, KernelTimeout t, bool write) { KATA_ENTER(); return sim::LockWhen(this, !write, c, Until(t)); }
bool CondVar::WaitCommon(Mutex* mu, KernelTimeout t) { KATA_ENTER(); return sim::WaitOn(this, mu, Until(t)); }
#endif
// clang-format on

void CondVar::Signal() {
  KATA_ENTER();
  sim::Signal(this, false);
}
void CondVar::SignalAll() {
  KATA_ENTER();
  sim::Signal(this, true);
}

void Mutex::AssertHeld() const {
  if (!sim::HeldByThisThread(WordOf(this))) {
    sim::Fail(sim::Fault::kCrash, "AssertHeld on a mutex that this thread does not hold");
  }
}

void Mutex::AssertReaderHeld() const {
  if (__atomic_load_n(WordOf(this), __ATOMIC_RELAXED) >= 0) AssertHeld();
}

// Abseil's own debugging aids would write to the word that is now ours.
void Mutex::AssertNotHeld() const {}
void Mutex::ForgetDeadlockInfo() {}
void Mutex::EnableDebugLog(const char* /*name*/) {}
void Mutex::EnableInvariantDebugging(void (* /*invariant*/)(void*), void* /*argument*/) {}
void CondVar::EnableDebugLog(const char* /*name*/) {}

int64_t GetCurrentTimeNanos() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return sim::ToNanos(now);
}

Time Now() { return FromUnixNanos(GetCurrentTimeNanos()); }

ABSL_NAMESPACE_END
}  // namespace absl

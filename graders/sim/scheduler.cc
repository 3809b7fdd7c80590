// Decides who can run, and hands the processor over.
//
// Fairness has three parts. A thread that yields or runs a long time gives way. A thread that keeps
// losing a lock gets it next. And a thread that has taken many steps, with nothing to show for them
// that a check could see, is spinning: it runs only when no other can. It may be at long work, so
// unless it watches the clock, it holds time back until the run's benefit of the doubt is used up.

#include "sim/scheduler.h"

#include <climits>

#include "sim/clock.h"
#include "sim/strategy.h"

namespace kata::sim {

State state;
constinit thread_local Thread* self = nullptr;

namespace {

constexpr int kQuantum = 64;   // Steps in a row before a thread gives way.
constexpr int kHeavyStep = 8;  // A yield or a look at the clock counts as so many.
constexpr int kMaxOvertaken = 8;
constexpr std::int64_t kDoubt = 20'000;
constexpr std::int64_t kDoubtAlone = 1'000'000;  // As in a constructor that fills a ring buffer.

Thread* candidates[kMaxLiveThreads];
std::int64_t streak;      // Steps of the running thread since a switch or an observation.
std::int64_t spin_steps;  // Steps of spinning threads since any other thread ran or time moved.

bool Due(const Thread& thread) { return thread.wait.deadline <= VirtualNow(); }
bool AwaitsWake(const Thread& thread) {
  return thread.wait.needs_wake && thread.woken_by == Op::kBlock;
}

bool Enabled(const Thread& thread) {
  const Wait& wait = thread.wait;
  if (wait.settling || (AwaitsWake(thread) && !Due(thread))) return false;
  if (wait.lock == nullptr || LockIsFree(*wait.lock, wait.shared)) return true;
  return !wait.needs_wake && Due(thread);
}

void Charge(Thread& thread, int steps) {
  if (thread.epoch != state.epoch) {
    thread.epoch = state.epoch;
    thread.idle_steps = 0;
    thread.reads_clock = false;
  }
  thread.idle_steps += steps;
  streak += steps;
  spin_steps = Spinning(thread) ? spin_steps + steps : 0;
}

// Fills `candidates` with the enabled threads of the highest rank, and says whether they all spin.
int FindCandidates(bool& spinning) {
  int count = 0;
  int best = 0;
  for (int i = 0; i < state.live_count; ++i) {
    Thread& thread = *state.live[i];
    const bool enabled = Enabled(thread);
    if (thread.was_enabled && !enabled) ++thread.overtaken;
    thread.was_enabled = enabled;
    if (!enabled) continue;
    const int rank = (Spinning(thread) ? 0 : 2) + (thread.overtaken >= kMaxOvertaken ? 1 : 0);
    if (rank > best) {
      best = rank;
      count = 0;
    }
    if (rank == best) candidates[count++] = &thread;
  }
  spinning = best < 2;
  return count;
}

// Nobody has anything to do at this instant: end a Settle(), or else move the clock.
void Quiesce(bool spinners) {
  spin_steps = 0;
  BeginPhase();
  for (int i = 0; i < state.live_count; ++i) {
    if (state.live[i]->wait.settling) {
      state.live[i]->wait.settling = false;
      ++state.epoch;
      return;
    }
  }
  AdvanceClock(spinners);
}

// Whether only time or the check can get the spinners in `candidates` any further.
bool SpinIsEndless(int count) {
  // Each spinner gets a quantum more: one may hold a lock that a working thread needs.
  if (spin_steps <= std::int64_t{kQuantum} * state.live_count) return false;
  if (spin_steps > (state.live_count == 1 ? kDoubtAlone : kDoubt)) state.spins_for_ever = true;
  bool endless = state.spins_for_ever;
  for (int i = 0; i < count && !endless; ++i) endless = candidates[i]->reads_clock;
  return endless;
}

void MaybeWakeSpuriously() {
  if (!SpuriousWakeupPossible()) return;
  int count = 0;
  for (int i = 0; i < state.live_count; ++i) {
    Thread& thread = *state.live[i];
    if (thread.wait.spurious && AwaitsWake(thread)) candidates[count++] = &thread;
  }
  if (Thread* thread = ChooseSpurious(candidates, count)) thread->woken_by = Op::kSpurious;
}

Thread& PickNext() {
  MaybeWakeSpuriously();
  for (;;) {
    bool spinning = false;
    const int count = FindCandidates(spinning);
    if (count == 0 || (spinning && SpinIsEndless(count))) {
      Quiesce(count > 0);
      continue;
    }
    const bool tired = streak >= kQuantum;
    Thread& next = ChooseNext(candidates, count, tired, spinning);
    if (&next != self || tired) streak = 0;
    next.last_run = ++state.steps;
    next.was_enabled = false;
    next.overtaken = 0;
    return next;
  }
}

void HandOver(Thread& next) {
  state.record->last_thread = next.id;
  __atomic_store_n(&next.turn, 1, __ATOMIC_RELEASE);
  FutexWake(&next.turn);
}

void CountStep() {
  ++self->steps;
  self->blocks = 0;
  if (self->name == nullptr) ++state.census.steps;
  __atomic_store_n(&state.record->steps, state.record->steps + 1, __ATOMIC_RELAXED);
}

}  // namespace

bool LockIsFree(int word, bool shared) { return shared ? word <= 0 : word == 0; }

// The more that the check has asked for, the more steps the solution may need to get through it.
bool Spinning(const Thread& thread) {
  return thread.epoch == state.epoch &&
         thread.idle_steps > 200 + 4 * (state.observations + state.thread_count);
}

void AwaitTurn() {
  while (__atomic_exchange_n(&self->turn, 0, __ATOMIC_ACQUIRE) == 0) FutexWait(&self->turn, 0);
  __atomic_store_n(&state.record->running_tid, self->tid, __ATOMIC_RELAXED);
  // A dying thread gives memory back to the allocator. Were that to overlap with this thread, the
  // addresses that the solution gets, and so its hash tables' order, would vary from run to run.
  if (self->bury != nullptr) self->bury->lifeline.AwaitDeath();
  self->bury = nullptr;
}

Op Block(const Wait& wait) {
  Thread& me = *self;
  me.wait = wait;
  me.woken_by = Op::kBlock;
  me.waiting_since = state.steps;
  me.blocked = wait.what != nullptr && (wait.needs_wake || !Enabled(me));
  if (me.blocked) Trace(Op::kBlock, wait.what, wait.joins);
  CountStep();
  Charge(me, 1);
  if (Thread& next = PickNext(); &next != &me) {
    HandOver(next);
    AwaitTurn();
  }
  Op result = Op::kWake;
  if (wait.needs_wake) {
    result = me.woken_by == Op::kBlock ? Op::kTimeout : me.woken_by;
  } else if (wait.lock != nullptr && !LockIsFree(*wait.lock, wait.shared)) {
    result = Op::kTimeout;
  }
  if (me.blocked) Trace(result, wait.what);
  me.wait = Wait();
  return result;
}

void Retire() {
  CountStep();
  Thread& next = PickNext();
  if (!self->spared) next.bury = self;
  self = nullptr;
  HandOver(next);
}

void WakeThread(Thread& thread) {
  if (!AwaitsWake(thread)) return;
  // A timer that is due may have beaten the notification, though its thread has yet to run.
  thread.woken_by = Due(thread) && ChooseTimedOutFirst(thread) ? Op::kTimeout : Op::kWake;
}

int Wake(const void* object, int count) {
  int woken = 0;
  while (woken < count) {
    int waiters = 0;
    for (int i = 0; i < state.live_count; ++i) {
      Thread& thread = *state.live[i];
      if (thread.wait.object == object && AwaitsWake(thread)) candidates[waiters++] = &thread;
    }
    if (waiters == 0) break;
    if (waiters > count - woken) {
      candidates[0] = &ChooseWaiter(candidates, waiters);
      waiters = 1;
    }
    for (int i = 0; i < waiters; ++i) {
      Thread& thread = *candidates[i];
      WakeThread(thread);
      if (thread.woken_by != Op::kWake) continue;
      ++woken;
      if (!thread.wait.by_driver && thread.wait.joins < 0) Trace(Op::kNotify, nullptr, thread.id);
    }
  }
  return woken;
}

void Step(const void* object) {
  if (Simulating() && self->no_switch == 0) Block({.object = object});
}

void Yield() {
  // A known spinner keeps its quantum, since switching at every yield would only cost time.
  if (!Spinning(*self) && YieldGivesWay()) streak = kQuantum;
  Charge(*self, kHeavyStep);
  Step(nullptr);
}

void NoteClockRead() {
  Charge(*self, kHeavyStep);
  self->reads_clock = true;
  self->blocks = 0;
  if (streak >= kQuantum) Step(nullptr);
}

void Observe(Op op, const char* text) {
  if (self == nullptr) return;
  __atomic_fetch_add(&state.record->progress, 1, __ATOMIC_RELAXED);
  if (!state.simulated) return;
  if (++state.observations > kMaxObservations) {
    Fail(Fault::kLimit, "the check never ends: tasks or calls go on and on without limit");
  }
  ++state.epoch;
  streak = 0;
  NoteProgress();
  if (text != nullptr) Trace(op, text);
}

bool Park(const int* word, int expected, Wait wait) {
  if (!Simulating()) return FutexWait(word, expected, ToRealDeadline(wait.deadline));
  if (*word != expected) return true;
  wait.object = word;
  wait.needs_wake = true;
  return Block(wait) != Op::kTimeout;
}

void Unpark(const int* word) {
  if (Simulating()) {
    Wake(word, INT_MAX);
  } else {
    FutexWake(word);
  }
}

}  // namespace kata::sim

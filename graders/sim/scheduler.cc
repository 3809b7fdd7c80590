// Decides who can run, and hands the processor over.
//
// Fairness has three parts. A thread that yields or runs a long time gives way. A thread that keeps
// losing a lock gets it next. And a thread that has taken many steps, with nothing to show for them
// that a check could see, runs only when no other can; see progress.h.

#include "sim/scheduler.h"

#include <climits>

#include "sim/budget.h"
#include "sim/clock.h"
#include "sim/progress.h"
#include "sim/strategy.h"

namespace kata::sim {

State state;
constinit thread_local Thread* self = nullptr;

namespace {

constexpr int kQuantum = 64;   // Steps in a row before a thread gives way.
constexpr int kHeavyStep = 8;  // A yield or a look at the clock counts as so many.
constexpr int kMaxOvertaken = 8;

// Roughly what they take, in the time of a basic block. A step also looks at every thread.
constexpr int kStepCost = 20;
constexpr int kSwitchCost = 300;

Thread* candidates[kMaxLiveThreads];
std::int64_t streak;  // Steps of the running thread since a switch or an observation.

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

// A wait loop must not keep a lock from a spinning thread, or time could move before that one has
// had its turn.
bool Starved(const Thread& thread, Activity activity) {
  if (activity == Activity::kWorking) return thread.overtaken >= kMaxOvertaken;
  return thread.overtaken > 0 && self->progress.in_wait_loop;
}

// Fills `candidates` with the enabled threads of the highest rank, and says what they are doing.
int FindCandidates(Activity& activity) {
  int count = 0;
  int best = 0;
  activity = Activity::kBusyWaiting;
  for (int i = 0; i < state.live_count; ++i) {
    Thread& thread = *state.live[i];
    const bool enabled = Enabled(thread);
    if (thread.was_enabled && !enabled) ++thread.overtaken;
    thread.was_enabled = enabled;
    if (!enabled) continue;
    const Activity own = ActivityOf(thread);
    const int rank = 2 * static_cast<int>(own) + (Starved(thread, own) ? 1 : 0);
    if (rank > best) {
      best = rank;
      activity = own;
      count = 0;
    }
    if (rank == best) candidates[count++] = &thread;
  }
  return count;
}

// Nobody has anything to do at this instant: end a Settle(), or else move the clock.
void Quiesce(bool spinners) {
  BeginPhase();
  for (int i = 0; i < state.live_count; ++i) {
    if (state.live[i]->wait.settling) {
      state.live[i]->wait.settling = false;
      NoteEvent();
      return;
    }
  }
  AdvanceClock(spinners);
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
    Activity activity = {};
    const int count = FindCandidates(activity);
    if (activity == Activity::kBusyWaiting) {
      Quiesce(count > 0);
      continue;
    }
    // A spinning thread goes on alone, which is the quickest way to the end of its loop or trial.
    const bool spinning = activity != Activity::kWorking;
    const bool tired = !spinning && streak >= kQuantum;
    Thread& next = ChooseNext(candidates, count, tired, spinning);
    if (&next != self || tired) streak = 0;
    next.last_run = ++state.steps;
    next.was_enabled = false;
    next.overtaken = 0;
    return next;
  }
}

void HandOver(Thread& next) {
  state.scheduling_cost += kSwitchCost;
  state.record->last_thread = next.id;
  __atomic_store_n(&next.turn, 1, __ATOMIC_RELEASE);
  FutexWake(&next.turn);
}

void Charge(int weight) {
  self->progress.idle_steps += weight;
  streak += weight;
}

void CountStep() {
  Charge(1);
  NoteStep();
  state.scheduling_cost += kStepCost + state.live_count;
  ++self->steps;
  self->blocks = 0;
  if (self->name == nullptr || self->call != nullptr) ++state.census.steps;
  __atomic_store_n(&state.record->steps, state.record->steps + 1, __ATOMIC_RELAXED);
}

}  // namespace

bool LockIsFree(int word, bool shared) { return shared ? word <= 0 : word == 0; }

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
  if (result == Op::kTimeout) ++me.polls;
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
      // A timer that is due may have beaten the notification, though its thread has yet to run.
      thread.woken_by = Due(thread) && ChooseTimedOutFirst(thread) ? Op::kTimeout : Op::kWake;
      if (thread.woken_by == Op::kTimeout && !thread.wait.absorbs) continue;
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
  if (YieldGivesWay()) streak = kQuantum;
  Charge(kHeavyStep);
  Step(nullptr);
}

// Only a loop needs a scheduling point here. A library may read the clock under a lock of its own.
void NoteClockRead() {
  Charge(kHeavyStep);
  NoteLookAtClock();
  self->blocks = 0;
  if (Spinning(*self)) Step(nullptr);
}

void Observe(Op op, const char* text) {
  if (self == nullptr) return;
  __atomic_fetch_add(&state.record->progress, 1, __ATOMIC_RELAXED);
  if (state.simulated) {
    if (op == Op::kNote) {
      if (++state.observations > kMaxObservations) {
        Fail(Fault::kLimit, "the check never ends: tasks go on and on without limit");
      }
      NoteEvent();
    } else if (!NoteCall()) {
      return;
    }
    streak = 0;
    NoteObservation();
    if (text != nullptr) Trace(op, text);
  }
  EnforceBudget();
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

// A run from start to end, and what its driver may ask of it.

#include <unistd.h>

#include <cstdlib>

#include "sim/budget.h"
#include "sim/clock.h"
#include "sim/progress.h"
#include "sim/scheduler.h"
#include "sim/stack.h"
#include "sim/strategy.h"

namespace kata::sim {

void Init(Record& record, void (*end)()) {
  const bool first = state.record == nullptr;
  state.record = &record;
  state.end = end;
  if (!first) return;
  InstallHandlers();
  EnlargeStacks();
}

void Run(const Plan& plan, void (*body)()) {
  state.plan = plan;
  state.simulated = !plan.real;
  state.thread_count = state.live_count = 0;
  state.census = Census();
  state.steps = state.scheduling_cost = state.observations = 0;
  Record& record = *state.record;
  record.patience = kPatience;
  record.time = 0;
  record.found_wait_loop = false;
  record.fault = Fault::kNone;
  record.last_thread = record.state_count = record.event_count = record.departure_count = 0;
  ResetBudget();
  ResetClock();
  ResetStrategy();
  // As in a new process.
  std::srand(1);
  unsigned short zeros[3] = {};
  seed48(zeros);

  Thread& first = AddThread();
  first.name = "check";
  record.names[0].Set(first.name);
  record.running_tid = first.tid = ThreadId();
  self = &first;
  BeginStack();
  Observe(Op::kNote, nullptr);
  // Where the stack begins depends on the environment, and atomic waits hash an address's low bits.
  asm volatile("" : : "r"(__builtin_alloca_with_align(1, 8 * 4096)));
  body();
  self = nullptr;
  Acquire(&state);  // Detached threads of this run come before the next one.
}

bool Simulated() { return Simulating(); }
bool Traced() { return Simulating() && state.plan.traced; }
void SetCores(int cores) { state.cores = cores; }
void AddPatience(Nanos time) { state.record->patience = AddSaturating(kPatience, time); }
void NameNextThread(const char* name) { self->next_name = name; }

const char* SetCall(const char* name) {
  const char* outer = self->call;
  self->call = name;
  return outer;
}

bool WaitWhile(const int* word, int expected, Nanos deadline, const char* what) {
  return Park(word, expected, {.what = what, .deadline = deadline, .by_driver = true});
}

void WakeAll(const int* word) { Unpark(word); }

void Settle() {
  if (Simulating()) {
    Block({.settling = true});
    return;
  }
  // A spinning thread never sleeps, hence the bound. Twice in a row, since one thread may wake
  // another behind the scan's back.
  const Nanos give_up = Now() + kSecond / 10;
  const int never = 0;
  for (int quiet = 0; quiet < 2 && Now() < give_up;
       quiet = ThreadsAsleep(getpid()) ? quiet + 1 : 0) {
    Park(&never, 0, {.deadline = Now() + 100 * kMicrosecond});
  }
}

Census TakeCensus() {
  const RawLock lock(state.registry_lock);
  return state.census;
}

void Trace(Op op, const char* text, int other) {
  // More of the same would only crowd the start of the story out.
  if (!Traced() || LongPolling() || Spinning(*self)) return;
  Record& record = *state.record;
  Event& event = record.events[record.event_count % Record::kMaxEvents];
  event.op = op;
  event.thread = self->id;
  event.other = other;
  event.by_driver = self->wait.by_driver;
  event.time = VirtualNow();
  event.text.Set(text);
  CaptureStack(event.at);
  ++record.event_count;
}

}  // namespace kata::sim

// Seeds rotate through three searches.
//
// - PCT runs the thread of highest priority, and demotes the running thread at one or two random
//   steps. It finds bugs that need one thread to stall for long at one place.
// - Partial-order sampling gives each pending operation a priority, and draws it again after an
//   operation on the same object. It does not waste its choices on steps that commute.
// - Random picks switch often.

#include "sim/strategy.h"

#include <cstdint>

#include "sim/progress.h"

namespace kata::sim {
namespace {

// SplitMix64: the same numbers with every compiler and library.
class Random {
 public:
  void Seed(std::uint64_t seed) { state_ = seed; }
  std::uint64_t Next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  int Below(int n) { return static_cast<int>(Next() % static_cast<std::uint64_t>(n)); }

 private:
  std::uint64_t state_;
};

enum class Search { kPct, kPartialOrder, kRandom };

// Priorities are drawn above this, and demotions count down from it.
constexpr std::uint64_t kLowPriority = std::uint64_t{1} << 62;

// Few, since a right solution may start its timeout afresh after each.
constexpr int kMaxSpurious = 2;

// A weak compare-and-swap fails spuriously one time in so many, in half of the schedules. That is
// as on ARM, though far more often.
constexpr int kExchangeOdds = 4;

Random choices;
Random picks;
Random entropy;
Search search;
int switch_odds;    // kRandom: one pick in so many is free; the rest stay on the thread.
int spurious_odds;  // One step in so many.
int spurious_left;
bool spurious_stopped;
bool exchanges_fail;
std::uint64_t demoted;
int contested;  // Steps with a choice, within the horizon.
int horizon;
int change_at[2];

void DrawChangePoints() {
  contested = 0;
  horizon = 8 << choices.Below(4);
  change_at[0] = choices.Below(horizon);
  change_at[1] = choices.Below(2) == 0 ? choices.Below(horizon) : -1;
}

Thread* Highest(Thread** threads, int count) {
  Thread* best = threads[0];
  for (int i = 1; i < count; ++i) {
    if (threads[i]->priority > best->priority) best = threads[i];
  }
  return best;
}

Thread* Explore(Thread** threads, int count, Thread* plain) {
  switch (search) {
    case Search::kPct:
      if (contested == change_at[0] || contested == change_at[1]) {
        Highest(threads, count)->priority = --demoted;
      }
      if (++contested == horizon) DrawChangePoints();
      return Highest(threads, count);
    case Search::kPartialOrder:
      return Highest(threads, count);
    case Search::kRandom:
      break;
  }
  return plain == self && choices.Below(switch_odds) != 0 ? self : threads[choices.Below(count)];
}

void RedrawRivals(Thread& next) {
  for (int i = 0; i < state.live_count; ++i) {
    Thread& other = *state.live[i];
    const bool rival = (next.wait.object != nullptr && other.wait.object == next.wait.object) ||
                       (next.wait.lock != nullptr && other.wait.lock == next.wait.lock);
    if (&other == &next || rival) GivePriority(other);
  }
}

Thread* Scripted(Departure::Kind kind, Thread* const* threads, int count) {
  for (int i = 0; i < state.plan.script_size; ++i) {
    const Departure& departure = state.plan.script[i];
    if (departure.kind != kind || departure.thread != self->id || departure.step != self->steps) {
      continue;
    }
    for (int j = 0; j < count; ++j) {
      if (threads[j]->id == departure.chosen) return threads[j];
    }
  }
  return nullptr;
}

// What the script says, or else `chosen`. A traced run notes it unless it is `plain`.
Thread* Decide(Departure::Kind kind, Thread* const* threads, int count, Thread* chosen,
               const Thread* plain) {
  if (Thread* scripted = Scripted(kind, threads, count)) chosen = scripted;
  Record& record = *state.record;
  if (state.plan.traced && chosen != plain && record.departure_count++ < Record::kMaxDepartures) {
    record.departures[record.departure_count - 1] = {kind, self->id, self->steps, chosen->id};
  }
  return chosen;
}

// Whether something out of the ordinary happens to `thread`, which the seed does one time in
// `odds`.
bool Happens(Departure::Kind kind, const Thread& thread, int odds) {
  Thread* const only = &state.threads[thread.id];
  Thread* chosen = !state.plan.calm && choices.Below(odds) == 0 ? only : nullptr;
  return Decide(kind, &only, 1, chosen, nullptr) != nullptr;
}

}  // namespace

void ResetStrategy() {
  picks.Seed(~state.plan.seed * 0xd1342543de82ef95);
  entropy.Seed(state.plan.seed * 0xda942042e4dd58b5);
  choices.Seed(state.plan.seed * 0xd1342543de82ef95);
  search = static_cast<Search>(state.plan.seed % 3);
  switch_odds = 1 << choices.Below(3);
  spurious_odds = 8 << choices.Below(4);
  spurious_left = choices.Below(2) == 0 && !state.plan.calm ? kMaxSpurious : 0;
  // Only a try-lock can tell whether a thread stopped just before its unlock.
  state.unlock_is_step = choices.Below(4) == 0;
  spurious_stopped = false;
  exchanges_fail = state.plan.seed / 3 % 2 == 0;
  demoted = kLowPriority;
  DrawChangePoints();
}

void BeginPhase() {
  if (state.plan.calm) return;
  for (int i = 0; i < state.live_count; ++i) GivePriority(*state.live[i]);
  DrawChangePoints();
}

void GivePriority(Thread& thread) { thread.priority = choices.Next() | kLowPriority; }

int Pick(int n) { return picks.Below(n); }
std::uint64_t Entropy() { return entropy.Next(); }
void StopSpuriousWakeups() { spurious_stopped = true; }

// Not always, or the yields with which an atomic wait begins would hide its lost wake-up.
bool YieldGivesWay() { return state.plan.seed % 4 != 0; }

Thread& ChooseNext(Thread** threads, int count, bool tired, bool spinning) {
  if (tired) self->priority = --demoted;
  Thread* plain = nullptr;
  int kept = 0;
  for (int i = 0; i < count; ++i) {
    Thread* thread = threads[i];
    if (thread == self && tired && count > 1) continue;
    threads[kept++] = thread;
    if (plain == nullptr || thread == self ||
        (plain != self && thread->last_run < plain->last_run)) {
      plain = thread;
    }
  }
  const bool free = !state.plan.calm && !spinning;
  Thread* next = free && kept > 1 ? Explore(threads, kept, plain) : plain;
  if (free && search == Search::kPartialOrder) RedrawRivals(*next);
  return *Decide(Departure::kRun, threads, kept, next, plain);
}

Thread& ChooseWaiter(Thread** threads, int count) {
  Thread* plain = threads[0];
  for (int i = 1; i < count; ++i) {
    if (threads[i]->waiting_since < plain->waiting_since) plain = threads[i];
  }
  Thread* chosen = state.plan.calm ? plain : threads[choices.Below(count)];
  return *Decide(Departure::kWake, threads, count, chosen, plain);
}

bool ChooseTimedOutFirst(const Thread& thread) {
  return Happens(Departure::kTimedOutFirst, thread, 2);
}

bool ChooseExchangeFails() {
  return exchanges_fail && !Spinning(*self) &&
         Happens(Departure::kExchangeFails, *self, kExchangeOdds);
}

bool SpuriousWakeupPossible() {
  if (spurious_stopped) return false;
  return state.plan.script_size > 0 || (spurious_left > 0 && choices.Below(spurious_odds) == 0);
}

Thread* ChooseSpurious(Thread** threads, int count) {
  Thread* chosen = nullptr;
  if (count > 0 && spurious_left > 0) {
    --spurious_left;
    chosen = threads[choices.Below(count)];
  }
  return Decide(Departure::kSpurious, threads, count, chosen, nullptr);
}

}  // namespace kata::sim

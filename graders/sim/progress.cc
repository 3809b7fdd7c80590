#include "sim/progress.h"

namespace kata::sim {
namespace {

// More than ordinary code takes between two events.
constexpr int kStepsBeforeSpinning = 200;

// The length of a trial, and the steps in which a wait loop must notice a change. See
// WaitLoops::patient. The docs state the patient ones.
constexpr int kQuickTrial = 30'000;
constexpr int kPatientTrial = 2'000'000;
constexpr int kQuickRound = 16;
constexpr int kPatientRound = 1'000;

// Blocks are listed for so many steps, enough for a branch that is taken every 1,024th time.
constexpr int kListingSteps = 4'096;

// Counts the steps outside wait loops, and the events. Each may end a wait.
std::int64_t changes;

int TrialLength() { return state.plan.loops->patient ? kPatientTrial : kQuickTrial; }

// Enough for a wait loop to look at the clock again.
int ClockRound() { return kQuickRound + state.plan.loops->clock_period; }
int Round() { return ClockRound() + (state.plan.loops->patient ? kPatientRound : 0); }

void Renew(Thread& thread) {
  thread.progress.idle_steps = 0;
  thread.progress.reads_clock = false;
  thread.progress.clock_period = 0;
}

}  // namespace

Activity ActivityOf(const Thread& thread) {
  const Progress& progress = thread.progress;
  if (progress.idle_steps <= kStepsBeforeSpinning) return Activity::kWorking;
  const bool unchanged = progress.changes_seen == changes && progress.waiting_steps >= Round();
  return unchanged ? Activity::kBusyWaiting : Activity::kSpinning;
}

void NoteBlock(std::uintptr_t offset) {
  Progress& progress = self->progress;
  WaitLoops& loops = *state.plan.loops;
  // The calls that announce blocks are at least four bytes apart.
  const std::uintptr_t index = offset / 4 % WaitLoops::kBlocks;
  std::uint8_t& byte = loops.listed[index / 8];
  const int bit = 1 << index % 8;
  progress.ran_a_block = true;
  if (loops.any && (byte & bit) != 0) return;
  progress.ran_unlisted = true;
  if (progress.listing_steps == 0) return;
  byte |= bit;
  state.record->found_wait_loop = true;
}

void NoteStep() {
  Progress& progress = self->progress;
  // Code outside the module announces no blocks, and counts as the code that called it.
  if (progress.ran_a_block) progress.in_wait_loop = !progress.ran_unlisted;
  progress.ran_a_block = progress.ran_unlisted = false;
  if (progress.listing_steps > 0) {
    progress.in_wait_loop = --progress.listing_steps == 0;
  } else if (!progress.in_wait_loop && ++progress.trial_steps > TrialLength()) {
    progress.trial_steps = 0;
    progress.listing_steps = kListingSteps + progress.clock_period;
    WaitLoops& loops = *state.plan.loops;
    loops.any = true;
    if (progress.clock_period > loops.clock_period) loops.clock_period = progress.clock_period;
  }
  if (!progress.in_wait_loop) ++changes;
  progress.waiting_steps = progress.changes_seen == changes ? progress.waiting_steps + 1 : 0;
  progress.changes_seen = changes;
}

void NoteLookAtClock() {
  Progress& progress = self->progress;
  if (progress.reads_clock) progress.clock_period = self->steps - progress.clock_read_at;
  progress.reads_clock = true;
  progress.clock_read_at = self->steps;
}

void NoteEvent() {
  ++changes;
  for (int i = 0; i < state.live_count; ++i) {
    Renew(*state.live[i]);
    state.live[i]->progress.trial_steps = state.live[i]->progress.listing_steps = 0;
  }
}

bool NoteCall() {
  if (self->progress.in_wait_loop && !self->progress.ran_unlisted) return false;
  ++changes;
  for (int i = 0; i < state.live_count; ++i) {
    Thread& thread = *state.live[i];
    Renew(thread);
    // The trial of a thread that makes calls goes on.
    if (thread.name == nullptr && &thread != self) {
      thread.progress.trial_steps = thread.progress.listing_steps = 0;
    }
  }
  return true;
}

void NoteStride() {
  for (int i = 0; i < state.live_count; ++i) {
    Progress& progress = state.live[i]->progress;
    const int most = Round() - (progress.reads_clock ? ClockRound() : kQuickRound);
    if (progress.waiting_steps > most) progress.waiting_steps = most;
  }
}

}  // namespace kata::sim

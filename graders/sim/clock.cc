// Time normally jumps to the next timer, which fires exactly. Two kinds of code need strides
// instead: a loop that watches the clock has no timer to jump to, and a poller would take millions
// of jumps to get through an hour. A stride can make an event late, so the longest one that ended
// in an observed event is kept for the checks to allow for.

#include "sim/clock.h"

#include "sim/progress.h"
#include "sim/scheduler.h"

namespace kata::sim {
namespace {

// Far apart, as on a real machine, so that code which mixes the two clocks goes wrong here too.
constexpr Nanos kMonotonicOrigin = 100'000 * kSecond;
constexpr Nanos kRealtimeOrigin = 1'800'000'000 * kSecond;

constexpr Nanos kShortestStride = 10 * kMicrosecond;

// A thread's timers fire exactly this many times in a row with nothing observed, so a timeout that
// it counts in up to 10,000 polls does expire. A crowd of pollers would make that expensive, so
// there is a limit for all together too. The docs state both.
constexpr int kExactPolls = 10'240;
constexpr int kExactPollsInAll = 60'000;

Nanos real_start;
Nanos now;
Nanos last_progress;
Nanos last_event;  // An observation or a timer.
int jumps;
Nanos stride;  // The last move, if it was one.
Nanos blur;

Nanos Min(Nanos a, Nanos b) { return a < b ? a : b; }
Nanos Max(Nanos a, Nanos b) { return a > b ? a : b; }

Nanos Origin(clockid_t clock) {
  const bool wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  return wall ? kRealtimeOrigin : kMonotonicOrigin;
}

bool OfDriver(const Thread& thread) { return thread.wait.by_driver; }
bool OfSolution(const Thread& thread) { return !OfDriver(thread); }
bool Exact(const Thread& thread) { return OfDriver(thread) || thread.polls < kExactPolls; }

Nanos EarliestTimer(bool (*counts)(const Thread&)) {
  Nanos timer = kNever;
  for (int i = 0; i < state.live_count; ++i) {
    const Thread& thread = *state.live[i];
    const bool pending = thread.woken_by == Op::kBlock && thread.wait.deadline > now;
    if (pending && counts(thread)) timer = Min(timer, thread.wait.deadline);
  }
  return timer;
}

// About an eighth of the time waited so far, and less near the check's next move. It ends on a
// round number, where most deadlines are.
Nanos StrideEnd(Nanos waited, Nanos driver_timer) {
  const Nanos most = Min(waited / 8, (driver_timer - now) / 2);
  Nanos unit = kShortestStride;
  while (unit <= most / 10) unit *= 10;
  if (unit <= most / 5) {
    unit *= 5;
  } else if (unit <= most / 2) {
    unit *= 2;
  }
  return (now / unit + 1) * unit;
}

}  // namespace

void ResetClock() {
  real_start = RealClock(CLOCK_MONOTONIC);
  now = last_progress = last_event = stride = blur = 0;
  jumps = 0;
}

Nanos VirtualNow() { return now; }
Nanos Now() { return Simulating() ? now : RealClock(CLOCK_MONOTONIC) - real_start; }
Nanos Blur() { return blur; }

void NoteObservation() {
  last_progress = last_event = now;
  jumps = 0;
  for (int i = 0; i < state.live_count; ++i) state.live[i]->polls = 0;
  blur = Max(blur, stride);
}

Nanos NextTimer() { return Simulating() ? EarliestTimer(OfSolution) : kNever; }
bool LongPolling() { return jumps > 8; }

void AdvanceClock(bool spinners) {
  const Nanos driver_timer = EarliestTimer(OfDriver);
  const Nanos timer = Min(driver_timer, EarliestTimer(OfSolution));
  bool watched = false;
  std::int64_t polls = 0;
  for (int i = 0; i < state.live_count; ++i) {
    const Thread& thread = *state.live[i];
    watched = watched || (spinners && Spinning(thread) && thread.progress.reads_clock);
    polls += thread.polls;
  }
  if (timer == kNever && !spinners) FailStuck("every thread is blocked, and none has a timer");

  Nanos target = timer;
  stride = 0;
  if (watched) {
    // One nanosecond first, which is all that `while (now() <= deadline)` needs.
    target = Min(timer, now == last_event ? now + 1 : StrideEnd(now - last_event, driver_timer));
    stride = target - now;
  } else if (timer != kNever) {
    ++jumps;
    const Nanos exact = polls < kExactPollsInAll ? EarliestTimer(Exact) : driver_timer;
    target = Min(exact, Max(timer, StrideEnd(now - last_progress, driver_timer)));
    stride = target - timer;
  }
  if (driver_timer == kNever &&
      (target == kNever || target - last_progress > state.record->patience)) {
    FailStuck(spinners ? "an endless loop, or one of over two million steps: threads spin, and "
                         "nothing comes of it"
                       : "no progress: only timers are left, and nothing comes of them in time");
  }
  now = state.record->time = target;
  if (now < timer) return NoteStride();
  last_event = now;
  NoteEvent();
}

Nanos ReadClock(clockid_t clock) { return Simulating() ? Origin(clock) + now : RealClock(clock); }

Nanos Deadline(clockid_t clock, const timespec* time) {
  const Nanos reading = time == nullptr ? kNever : ToNanos(*time);
  if (reading == kNever) return kNever;
  return Max(0, AddSaturating(reading, Now() - ReadClock(clock)));
}

timespec OnWallClock(clockid_t clock, const timespec* time) {
  const Nanos reading = ReadClock(clock);
  return ToTimespec(Max(0, AddSaturating(ToNanos(*time), ReadClock(CLOCK_REALTIME) - reading)));
}

Nanos ToRealDeadline(Nanos deadline) { return AddSaturating(deadline, real_start); }

}  // namespace kata::sim

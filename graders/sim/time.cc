// Clocks, sleeps and yields.

#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "sim/clock.h"
#include "sim/scheduler.h"

namespace kata::sim {
namespace {

Nanos Look(clockid_t clock) {
  NoteClockRead();
  return ReadClock(clock);
}

int SleepUntil(Nanos deadline) {
  if (deadline <= Now()) {
    Yield();
  } else {
    Block({.what = "the end of a sleep", .needs_wake = true, .deadline = deadline});
  }
  return 0;
}

int SleepFor(Nanos duration) { return SleepUntil(AddSaturating(Now(), duration)); }

}  // namespace

extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (!Simulating()) return KATA_NEXT(clock_gettime)(clock, time);
  *time = ToTimespec(Look(clock));
  return 0;
}

int gettimeofday(timeval* time, void* /*zone*/) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  *time = {now.tv_sec, now.tv_nsec / kMicrosecond};
  return 0;
}

time_t time(time_t* out) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (out != nullptr) *out = now.tv_sec;
  return now.tv_sec;
}

int timespec_get(timespec* time, int base) noexcept {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

int nanosleep(const timespec* duration, timespec* left) {
  if (!Simulating()) return KATA_NEXT(nanosleep)(duration, left);
  if (!Valid(*duration)) {
    errno = EINVAL;
    return -1;
  }
  return SleepFor(ToNanos(*duration));
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  if (!Simulating()) return KATA_NEXT(clock_nanosleep)(clock, flags, time, left);
  if (!Valid(*time)) return EINVAL;
  return (flags & TIMER_ABSTIME) != 0 ? SleepUntil(Deadline(clock, time))
                                      : SleepFor(ToNanos(*time));
}

int usleep(useconds_t microseconds) {
  return Simulating() ? SleepFor(microseconds * kMicrosecond) : KATA_NEXT(usleep)(microseconds);
}

unsigned sleep(unsigned seconds) {
  return Simulating() ? SleepFor(seconds * kSecond) : KATA_NEXT(sleep)(seconds);
}

int sched_yield() noexcept {
  if (!Simulating()) return KATA_NEXT(sched_yield)();
  Trace(Op::kYield);
  Yield();
  return 0;
}

}  // extern "C"

}  // namespace kata::sim

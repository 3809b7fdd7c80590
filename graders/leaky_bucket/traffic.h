// What the bucket's checks share: callers that follow a timetable, and ways to draw one.

#ifndef GRADERS_LEAKY_BUCKET_TRAFFIC_H_
#define GRADERS_LEAKY_BUCKET_TRAFFIC_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "harness/scenario.h"
#include "harness/subject.h"
#include "leaky_bucket/interface.h"

namespace kata::grader {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// One call of Acquire.
struct Passage {
  Duration called;
  Duration passed;
};
using Passages = std::vector<Passage>;  // In the order of their release.

// When one thread calls Acquire, counted from the start of the traffic. A call that falls due while
// the one before it waits is made as soon as that has returned.
using Timetable = std::vector<Duration>;
using Traffic = std::vector<Timetable>;

// The bucket under test.
class Bucket : public Subject<Limiter> {
 public:
  explicit Bucket(Duration interval) : Subject(interval), interval_(interval) {
    set_grace(interval);
    AllowWaitsOf(2 * interval);
    // A caller that reads the clock late seems close to the next one. The tightest required bound
    // leaves a quarter of an interval for that, and the bucket's own thread may be late as well.
    TimingSlack(interval / 8);
  }

  Duration interval() const { return interval_; }

  // Returns when every call has. This thread follows the first timetable.
  Passages Run(const Traffic& traffic) const {
    const Duration start = Now();
    std::vector<Passages> by_thread(traffic.size());
    const auto follow = [&](std::size_t thread) {
      for (const Duration due : traffic[thread]) {
        if (Now() < start + due) SleepUntil(start + due);
        const Duration called = Now();
        (*this)->Acquire();
        by_thread[thread].push_back({called, Now()});
      }
    };
    {
      std::deque<Caller> others;
      for (std::size_t i = 1; i < traffic.size(); ++i) {
        others.emplace_back("caller", [&follow, i] { follow(i); });
      }
      if (!traffic.empty()) follow(0);
    }
    Passages all;
    for (const Passages& some : by_thread) all.insert(all.end(), some.begin(), some.end());
    std::ranges::sort(all, {}, &Passage::passed);
    return all;
  }

 private:
  Duration interval_;
};

// ---- Intervals and pauses ----

// The ends of L4's range, and values between that shrink when cut to whole seconds, milliseconds or
// microseconds.
inline constexpr std::array<Duration, 10> kIntervals = {
    100us, 100'999ns, 499us, 999us, 1ms, 1'999us, 7'400us, 333'333'333ns, 1'999ms, 2s};

// For checks of many schedules, in which a solution that polls must stay cheap. A real clock is too
// rough for these.
inline Duration ShortInterval() {
  return Simulated() ? OneOf<Duration>({100us, 250'500ns, 1ms, 1'900us, 4ms}) : 20ms;
}

// A point within an interval: its very start, next to either end, or anywhere.
inline Duration AnyPhase(Duration interval) {
  return Pick(3) == 0 ? OneOf<Duration>({0ns, 0ns, 1ns, interval - 1ns}) : interval * Pick(40) / 40;
}

// From nothing to a few intervals.
inline Duration AnyPause(Duration interval) {
  const int whole = OneOf({0, 0, 1, 1, 2, 3, 5});
  return whole * interval + AnyPhase(interval);
}

// ---- Traffic ----

// Each thread makes its calls one after another, and all begin together.
inline Traffic Burst(int threads, int calls_each = 1) {
  return Traffic(threads, Timetable(calls_each));
}

inline Traffic InARow(int calls) { return Burst(1, calls); }

// Each thread comes and goes regardless of the others.
inline Traffic Scattered(int threads, Duration interval) {
  Traffic traffic(threads);
  for (Timetable& timetable : traffic) {
    Duration due{};
    for (int call = 0; call < 4; ++call) timetable.push_back(due += AnyPause(interval));
  }
  return traffic;
}

// Rounds in which calls come together or whole intervals apart, so that they race with each other
// and with the bucket's timers. The bucket is sometimes idle when a round begins, and sometimes
// still busy.
inline Traffic Colliding(int threads, Duration interval) {
  Traffic traffic(threads);
  Duration round = Pick(3) == 0 ? AnyPause(interval) : 0ns;
  for (int i = 0; i < 4; ++i) {
    const bool together = Pick(2) == 0;
    for (Timetable& timetable : traffic) {
      timetable.push_back(round + (together ? 0 : Pick(threads + 1)) * interval);
    }
    round += (threads + Pick(4)) * interval;
  }
  return traffic;
}

// Leaves the bucket unused or just used, idle, or at the instant of a tick, with nobody waiting.
inline void UseAtRandom(const Bucket& bucket) {
  const int threads = Pick(3);
  bucket.Run(Burst(threads, 1 + Pick(2)));
  if (Pick(3) != 0) SleepFor(Pick(2) == 0 ? bucket.interval() : AnyPause(bucket.interval()));
}

}  // namespace kata::grader

#endif  // GRADERS_LEAKY_BUCKET_TRAFFIC_H_

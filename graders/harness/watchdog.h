// The limits that the simulator cannot apply from inside. None counts time that the process spends
// waiting for a core, so a busy machine does not trip them.

#ifndef GRADERS_HARNESS_WATCHDOG_H_
#define GRADERS_HARNESS_WATCHDOG_H_

#include <cstdint>

#include "harness/supervisor.h"

namespace kata::grader {

class Watchdog {
 public:
  // To be called every so often, `elapsed` apart. Returns the limit that is passed, if any. When
  // `hurried`, the grade has failed already, and there is no need to wait as long.
  Limit Look(int pid, int output_file, const Remains& remains, sim::Nanos elapsed, bool hurried);

 private:
  Limit Blocked(const Slot& slot) const;

  int pid_ = 0;
  const Remains* job_ = nullptr;
  sim::Nanos cpu_at_start_ = 0;
  int finished_ = 0;
  sim::Nanos cpu_at_schedule_ = 0;
  std::uint64_t activity_ = 0;
  sim::Nanos cpu_at_activity_ = 0;
  std::int64_t memory_at_activity_ = 0;
  sim::Nanos asleep_ = 0;  // Since that activity.
};

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_WATCHDOG_H_

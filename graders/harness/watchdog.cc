#include "harness/watchdog.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <string>

#include "sim/platform.h"
#include "sim/sim.h"

namespace kata::grader {
namespace {

using sim::kSecond;

// The docs state these.
constexpr std::int64_t kMaxMemory = std::int64_t{1} << 30;
constexpr std::int64_t kMaxOutput = 16 << 20;
constexpr sim::Nanos kMaxCpuPerCheck = 60 * kSecond;
constexpr sim::Nanos kMaxCpuPerStep = 2 * kSecond;
constexpr sim::Nanos kMaxBlocked = kSecond;
constexpr sim::Nanos kMaxRealPatience = 10 * kSecond;

std::int64_t ResidentBytes(int pid) {
  std::int64_t pages = 0;
  std::ifstream("/proc/" + std::to_string(pid) + "/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

sim::Nanos CpuTime(int pid) {
  clockid_t clock = 0;
  return clock_getcpuclockid(pid, &clock) == 0 ? sim::RealClock(clock) : 0;
}

Limit Passed(const char* reason, Limit::Kind kind = Limit::kExceeded) {
  Limit limit = {kind};
  limit.reason.Set(reason);
  return limit;
}

}  // namespace

Limit Watchdog::Blocked(const Slot& slot) const {
  long number = -1;
  std::string file;
  std::ifstream("/proc/" + std::to_string(pid_) + "/task/" +
                std::to_string(slot.record.running_tid) + "/syscall") >>
      number >> file;
  if (number == SYS_read && file == "0x0") {
    return Passed("the solution waits to read standard input, which a grade does not have");
  }
  return Passed("blocks in a system call", Limit::kKernelWait);
}

Limit Watchdog::Look(int pid, int output_file, const Remains& remains, sim::Nanos elapsed,
                     bool hurried) {
  const sim::Record& record = remains.slot->record;
  const sim::Nanos cpu = CpuTime(pid);
  const std::int64_t memory = ResidentBytes(pid);
  const bool new_job = pid != pid_ || &remains != job_;
  if (new_job) cpu_at_start_ = cpu;
  if (new_job || remains.slot->finished != finished_) cpu_at_schedule_ = cpu;
  finished_ = remains.slot->finished;
  pid_ = pid;
  job_ = &remains;
  const std::uint64_t activity = __atomic_load_n(&record.steps, __ATOMIC_RELAXED) +
                                 __atomic_load_n(&record.progress, __ATOMIC_RELAXED);
  if (new_job || activity != activity_) {
    activity_ = activity;
    cpu_at_activity_ = cpu;
    memory_at_activity_ = memory;
    asleep_ = 0;
  } else if (sim::ThreadsAsleep(pid_)) {
    asleep_ += elapsed;
  }
  const sim::Nanos busy = cpu - cpu_at_activity_;
  const int haste = hurried ? 8 : 1;
  struct stat output = {};
  fstat(output_file, &output);
  // A thread that runs on and on is named for what it piles up meanwhile.
  const bool endless = hurried ? busy > 0 : busy > kMaxCpuPerStep;

  if (memory > kMaxMemory / (hurried ? 4 : 1) ||
      (endless && memory - memory_at_activity_ > 1 << 25)) {
    return Passed("memory without limit: a check may use 1 GiB, ThreadSanitizer's share included");
  }
  if (output.st_size > kMaxOutput || (endless && output.st_size > 1 << 16)) {
    return Passed("endless printing: one schedule may print 16 MiB");
  }
  if (cpu - cpu_at_start_ > kMaxCpuPerCheck) {
    const bool stuck = cpu - cpu_at_schedule_ > kMaxCpuPerCheck / 2;
    return Passed("too slow: a check may use 60 s of processor time",
                  stuck ? Limit::kExceeded : Limit::kTooSlow);
  }
  if (remains.job.real) {
    const sim::Nanos patience = std::min(record.patience, kMaxRealPatience) / (hurried ? 2 : 1);
    if (asleep_ + busy <= patience) return {};
    return Passed("a hang: nothing that the check could see happened for seconds", Limit::kHang);
  }
  if (busy > kMaxCpuPerStep / haste) {
    return Passed(sim::kEndlessLoop);
  }
  return asleep_ > kMaxBlocked / haste ? Blocked(*remains.slot) : Limit();
}

}  // namespace kata::grader

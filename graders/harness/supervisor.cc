#include "harness/supervisor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "harness/batch.h"
#include "harness/watchdog.h"
#include "sim/platform.h"

namespace kata::grader {
namespace {

using sim::kSecond;

constexpr std::size_t kBatches = 8;
constexpr off_t kOutputKept = 128 << 10;
constexpr sim::Nanos kLookEvery = kSecond / 100;
constexpr sim::Nanos kTimeToConfess = 3 * kSecond;  // After a limit, to record its threads.

int Checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

// A batch, as this process sees it.
struct Watched : Batch {
  int leader = 0;  // Zero unless it is alive.
  bool running = false;
  Watchdog watchdog;
  int stopped_worker = 0;  // The last one to pass a limit.
  sim::Nanos kill_at = 0;
};

std::runtime_error Refused(const std::string& cause) {
  return std::runtime_error(
      cause +
      ". A grade needs some hundreds of processes and threads: raise `ulimit -u`, or the "
      "container's limit on processes, and free some memory.");
}

std::vector<int> Cores() {
  cpu_set_t allowed;
  Checked(sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE && cores.size() < kBatches; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

std::string ReadEnd(int file) {
  const off_t size = lseek(file, 0, SEEK_END);
  std::string text(std::min(size, kOutputKept), '\0');
  text.resize(std::max<ssize_t>(
      0, pread(file, text.data(), text.size(), size - static_cast<off_t>(text.size()))));
  return text;
}

void Start(Watched& batch, int core) {
  batch.running = true;
  __atomic_store_n(&batch.shared->core, core + 1, __ATOMIC_RELEASE);
  syscall(SYS_futex, &batch.shared->core, FUTEX_WAKE, 1);
}

// Deals the jobs out, the most expensive first. The number of cores plays no part, since a batch
// shares what it learns about wait loops, and the verdict must be the same on every machine.
std::vector<Watched> Deal(std::vector<Remains>& all) {
  std::vector<Remains*> order;
  for (Remains& remains : all) order.push_back(&remains);
  const auto cost = [](const Remains* one) {
    const Search& search = one->job.check->search;
    return std::tuple(search.large, search.calm, one->job.schedules);
  };
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return cost(a) > cost(b); });
  std::vector<Watched> batches(std::min(kBatches, order.size()));
  for (std::size_t i = 0; i < order.size(); ++i) {
    Batch& batch = batches[i % kBatches];
    if (batch.jobs.empty()) {
      const Job& job = order[i]->job;
      batch.shared->patient = job.loops != nullptr;
      batch.patient_loops = job.loops != nullptr ? job.loops : PatientLoops();
    }
    batch.jobs.push_back(order[i]);
    batch.outputs.push_back(Checked(memfd_create("output", 0), "memfd_create"));
    fcntl(batch.outputs.back(), F_SETFL, O_APPEND);
  }
  return batches;
}

// Stops the batch's worker if it has passed a limit.
void EnforceLimits(Watched& batch, sim::Nanos now, bool hurried) {
  const int current = __atomic_load_n(&batch.shared->current, __ATOMIC_ACQUIRE);
  const int worker = __atomic_load_n(&batch.shared->worker, __ATOMIC_ACQUIRE);
  const Remains& remains = *batch.jobs[current];
  if (worker == 0) return;
  if (worker == batch.stopped_worker) {
    if (now > batch.kill_at) kill(worker, SIGKILL);
    return;
  }
  const Limit limit =
      batch.watchdog.Look(worker, batch.outputs[current], remains, kLookEvery, hurried);
  if (limit.kind == Limit::kNone) return;
  remains.slot->limit = limit;
  batch.stopped_worker = worker;
  batch.kill_at = now + kTimeToConfess;
  syscall(SYS_tgkill, worker, remains.slot->record.running_tid, SIGXCPU);
}

// After the batch's leader has ended.
void Collect(Watched& batch) {
  batch.running = false;
  batch.leader = 0;
  if (!batch.shared->done) {
    const Slot& slot = *batch.jobs[batch.shared->current]->slot;
    if (slot.limit.kind == Limit::kKernelWait) throw NeedsRealThreads(slot.limit.reason.chars);
    if (slot.record.fault == sim::Fault::kUnsupported) {
      throw NeedsRealThreads(slot.record.message.chars);
    }
    throw Refused(slot.record.fault == sim::Fault::kRefused ? slot.record.message.chars
                                                            : "a grader process could not go on");
  }
  for (std::size_t i = 0; i < batch.jobs.size(); ++i) {
    Remains& remains = *batch.jobs[i];
    remains.output = ReadEnd(batch.outputs[i]);
    remains.delay += remains.slot->record.delay;
  }
}

}  // namespace

std::shared_ptr<void> ShareBytes(std::size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Checked(memory == MAP_FAILED ? -1 : 0, "mmap");
  return {memory, [size](void* shared) { munmap(shared, size); }};
}

std::shared_ptr<sim::WaitLoops> PatientLoops() {
  std::shared_ptr<sim::WaitLoops> loops = Share<sim::WaitLoops>();
  loops->patient = true;
  return loops;
}

std::vector<Remains> RunJobs(const std::vector<Job>& jobs) {
  std::vector<Remains> remains;
  for (const Job& job : jobs) remains.push_back({.job = job, .slot = Share<Slot>()});
  std::vector<Watched> batches = Deal(remains);
  std::vector<int> free_cores = Cores();
  int silent_input[2];  // Never written to, so that a read waits and is seen to.
  Checked(pipe(silent_input), "pipe");
  const absl::Cleanup clean_up = [&] {
    for (const Watched& batch : batches) {
      if (batch.leader > 0 && kill(batch.leader, SIGKILL) == 0) waitpid(batch.leader, nullptr, 0);
      for (const int output : batch.outputs) close(output);
    }
    for (const int end : silent_input) close(end);
  };
  sigset_t ended;
  sigemptyset(&ended);
  sigaddset(&ended, SIGCHLD);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &ended, nullptr);
  std::fflush(nullptr);

  // All are forked now, and wait for a core. They then start from the same heap, however many cores
  // there are and whichever ends first.
  std::size_t started = 0;
  const int parent = getpid();
  for (Watched& batch : batches) {
    batch.leader = fork();
    if (batch.leader < 0) throw Refused("the system refused to start another process");
    if (batch.leader == 0) LeadBatch(batch, parent, silent_input[0]);
    if (free_cores.empty()) continue;
    Start(batches[started++], free_cores.back());
    free_cores.pop_back();
  }

  const sim::Nanos nap = !jobs.empty() && jobs.front().real ? kSecond / 1000 : kLookEvery;
  bool hurried = false;
  sim::Nanos last_look = sim::RealClock(CLOCK_MONOTONIC);
  for (std::size_t left = batches.size(); left > 0;) {
    const sim::Nanos before = sim::RealClock(CLOCK_MONOTONIC);
    const timespec timeout = sim::ToTimespec(nap);
    sigtimedwait(&ended, nullptr, &timeout);
    const sim::Nanos now = sim::RealClock(CLOCK_MONOTONIC);
    const bool look = now - last_look >= kLookEvery;
    if (look) last_look = now;
    for (Watched& batch : batches) {
      if (!batch.running) continue;
      hurried = hurried || __atomic_load_n(&batch.shared->passed_limit, __ATOMIC_RELAXED);
      // If this process was woken late, the timers of the last two checks may have been too.
      const int current = __atomic_load_n(&batch.shared->current, __ATOMIC_ACQUIRE);
      for (int i = std::max(0, current - 1); i <= current; ++i) {
        batch.jobs[i]->delay = std::max(batch.jobs[i]->delay, now - before - nap);
      }
      if (const int leader = batch.leader; waitpid(leader, nullptr, WNOHANG) == leader) {
        Collect(batch);
        if (started < batches.size()) Start(batches[started++], batch.shared->core - 1);
        --left;
      } else if (look) {
        EnforceLimits(batch, now, hurried);
      }
    }
  }
  return remains;
}

bool BeingDebugged() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

void RunJobHere(const Job& job) {
  static Slot slot;
  const std::shared_ptr<sim::WaitLoops> loops = job.loops != nullptr ? job.loops : PatientLoops();
  slot.finished = 0;
  RunJob(job, slot, *loops, [] {
    std::fprintf(stderr, "\nThe check fails here, on seed %llu: %s\n",
                 static_cast<unsigned long long>(slot.seed), slot.record.message.chars);
    KATA_LIBC(signal)(SIGTRAP, SIG_DFL);
    KATA_LIBC(raise)(SIGTRAP);
    KATA_LIBC(_exit)(1);
  });
}

}  // namespace kata::grader

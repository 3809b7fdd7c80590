#include "harness/supervisor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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

// Zeroed memory that later children share.
template <typename T>
std::shared_ptr<T> Share() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Checked(memory == MAP_FAILED ? -1 : 0, "mmap");
  return {static_cast<T*>(memory), [](T* shared) { munmap(shared, sizeof(T)); }};
}

// Jobs that run one after another in one process, for as long as they pass. A new process pays some
// ten milliseconds for its first threads under ThreadSanitizer, which is more than most checks
// take.
struct Batch {
  struct Shared {
    int core;     // Zero until the batch may start; then the core to use, plus one.
    int current;  // Within `jobs`.
    int worker;   // The process that runs it.
  };

  std::vector<Remains*> jobs;
  std::vector<int> outputs;  // A file for each.
  std::shared_ptr<Shared> shared = Share<Shared>();
  int leader = 0;
  bool running = false;
  Watchdog watchdog;
  int stopped_worker = 0;  // The last one to pass a limit.
  sim::Nanos kill_at = 0;
};

// Past the sanitizers' exit handlers, which would complain of the threads that are left.
[[noreturn]] void Vanish() {
  fflush_unlocked(stdout);
  KATA_LIBC(_exit)(0);
  __builtin_trap();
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

void DieWith(int parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) Vanish();
}

[[noreturn]] void BeWorker(const Batch& batch, int first) {
  __atomic_store_n(&batch.shared->worker, getpid(), __ATOMIC_RELEASE);
  for (int i = first; i < std::ssize(batch.jobs); ++i) {
    std::fflush(stdout);
    dup2(batch.outputs[i], STDOUT_FILENO);
    dup2(batch.outputs[i], STDERR_FILENO);
    __atomic_store_n(&batch.shared->current, i, __ATOMIC_RELEASE);
    RunJob(batch.jobs[i]->job, *batch.jobs[i]->slot, Vanish);
  }
  Vanish();
}

// Starts a new worker after each failure. It does nothing else, so each one begins in the same
// state.
[[noreturn]] void BeLeader(const Batch& batch, int parent, int input) {
  DieWith(parent);
  Batch::Shared& shared = *batch.shared;
  while (__atomic_load_n(&shared.core, __ATOMIC_ACQUIRE) == 0) {
    syscall(SYS_futex, &shared.core, FUTEX_WAIT, 0, nullptr);
  }
  // One thread runs at a time, and a hand-over is far cheaper within a core.
  if (!batch.jobs.front()->job.real) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(shared.core - 1, &one);
    sched_setaffinity(0, sizeof(one), &one);
  }
  const rlimit no_core_dump = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  dup2(input, STDIN_FILENO);
  const int leader = getpid();
  for (int next = 0; next < std::ssize(batch.jobs); next = shared.current + 1) {
    __atomic_store_n(&shared.current, next, __ATOMIC_RELEASE);
    if (next + 1 == std::ssize(batch.jobs)) BeWorker(batch, next);
    const int worker = fork();
    if (worker < 0) Vanish();
    if (worker == 0) {
      DieWith(leader);
      BeWorker(batch, next);
    }
    int status = 0;
    waitpid(worker, &status, 0);
    const Remains& ended = *batch.jobs[shared.current];
    ended.slot->status = status;
    if (ended.slot->record.fault == sim::Fault::kLimit &&
        ended.job.check->tier == Tier::kRequired) {
      for (Remains* remains : batch.jobs) remains->slot->record.hurried = true;
    }
  }
  Vanish();
}

std::string ReadEnd(int file) {
  const off_t size = lseek(file, 0, SEEK_END);
  std::string text(std::min(size, kOutputKept), '\0');
  text.resize(std::max<ssize_t>(
      0, pread(file, text.data(), text.size(), size - static_cast<off_t>(text.size()))));
  return text;
}

void Start(Batch& batch, int core) {
  batch.running = true;
  __atomic_store_n(&batch.shared->core, core + 1, __ATOMIC_RELEASE);
  syscall(SYS_futex, &batch.shared->core, FUTEX_WAKE, 1);
}

// Deals the jobs out, the dearest first. The number of cores plays no part, since a solution's
// statics carry over within a batch, and the verdict must be the same on every machine.
std::vector<Batch> Deal(std::vector<Remains>& all) {
  std::vector<Remains*> order;
  for (Remains& remains : all) order.push_back(&remains);
  const auto cost = [](const Remains* one) {
    return one->job.check->search.calm ? 1000 : one->job.schedules;
  };
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return cost(a) > cost(b); });
  std::vector<Batch> batches;
  std::vector<Batch> alone;
  std::size_t dealt = 0;
  for (Remains* remains : order) {
    const bool shares = remains->job.check->search.cores == Search().cores;
    if (shares && batches.size() < kBatches) batches.emplace_back();
    Batch& batch = shares ? batches[dealt++ % kBatches] : alone.emplace_back();
    batch.jobs.push_back(remains);
    batch.outputs.push_back(Checked(memfd_create("output", 0), "memfd_create"));
    fcntl(batch.outputs.back(), F_SETFL, O_APPEND);
  }
  batches.insert(batches.end(), alone.begin(), alone.end());
  return batches;
}

// Stops the batch's worker if it has passed a limit, and says whether that fails the grade.
bool Police(Batch& batch, sim::Nanos now, bool hurried) {
  const int current = __atomic_load_n(&batch.shared->current, __ATOMIC_ACQUIRE);
  const int worker = __atomic_load_n(&batch.shared->worker, __ATOMIC_ACQUIRE);
  Remains& remains = *batch.jobs[current];
  if (worker == 0) return false;
  if (worker == batch.stopped_worker) {
    if (now > batch.kill_at) kill(worker, SIGKILL);
    return false;
  }
  batch.watchdog.Look(worker, batch.outputs[current], remains, kLookEvery, hurried);
  if (remains.limit.empty()) return false;
  batch.stopped_worker = worker;
  batch.kill_at = now + kTimeToConfess;
  syscall(SYS_tgkill, worker, remains.slot->record.running_tid, SIGXCPU);
  return remains.job.check->tier == Tier::kRequired;
}

void Collect(Batch& batch, int status) {
  batch.running = false;
  if (batch.shared->current + 1 < std::ssize(batch.jobs)) {
    throw std::runtime_error(
        "a grader process could not go on; is the machine out of memory or processes?");
  }
  if (batch.shared->worker == batch.leader) batch.jobs.back()->slot->status = status;
  for (std::size_t i = 0; i < batch.jobs.size(); ++i) {
    Remains& remains = *batch.jobs[i];
    remains.output = ReadEnd(batch.outputs[i]);
    remains.delay += remains.slot->record.delay;
    close(batch.outputs[i]);
    // The signal can arrive just as the worker moves on.
    if (i > 0 && batch.jobs[i - 1]->slot->passed && remains.limit.empty())
      remains.limit = batch.jobs[i - 1]->limit;
  }
}

}  // namespace

std::vector<Remains> RunJobs(const std::vector<Job>& jobs) {
  std::vector<Remains> remains;
  for (const Job& job : jobs) remains.push_back({.job = job, .slot = Share<Slot>()});
  std::vector<Batch> batches = Deal(remains);
  std::vector<int> free_cores = Cores();
  int silent_input[2];  // Never written to, so that a read waits and is seen to.
  Checked(pipe(silent_input), "pipe");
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
  for (Batch& batch : batches) {
    batch.leader = Checked(fork(), "fork");
    if (batch.leader == 0) BeLeader(batch, parent, silent_input[0]);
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
    for (Batch& batch : batches) {
      if (!batch.running) continue;
      // If this process was woken late, the timers of the last two checks may have been too.
      const int current = __atomic_load_n(&batch.shared->current, __ATOMIC_ACQUIRE);
      for (int i = std::max(0, current - 1); i <= current; ++i) {
        batch.jobs[i]->delay = std::max(batch.jobs[i]->delay, now - before - nap);
      }
      if (int status = 0; waitpid(batch.leader, &status, WNOHANG) == batch.leader) {
        Collect(batch, status);
        if (started < batches.size()) Start(batches[started++], batch.shared->core - 1);
        --left;
      } else if (look && Police(batch, now, hurried)) {
        hurried = true;
      }
    }
  }
  close(silent_input[0]);
  close(silent_input[1]);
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
  RunJob(job, slot, [] {
    if (slot.passed) Vanish();
    std::fprintf(stderr, "\nThe check fails here, on seed %llu: %s\n",
                 static_cast<unsigned long long>(slot.seed), slot.record.message.chars);
    KATA_LIBC(signal)(SIGTRAP, SIG_DFL);
    KATA_LIBC(raise)(SIGTRAP);
    KATA_LIBC(_exit)(1);
  });
}

}  // namespace kata::grader

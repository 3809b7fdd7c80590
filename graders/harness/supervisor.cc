#include "harness/supervisor.h"

#include <fcntl.h>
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
#include <system_error>

#include "harness/watchdog.h"
#include "sim/platform.h"

namespace kata::grader {
namespace {

using sim::kSecond;

constexpr std::size_t kMaxLanes = 8;
constexpr off_t kOutputKept = 128 << 10;
constexpr sim::Nanos kLookEvery = kSecond / 100;
constexpr sim::Nanos kTimeToConfess = 3 * kSecond;  // After a limit, to record its threads.

int Checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

struct Shared {
  int core;  // Zero until the child may start; then the core to use, plus one.
  Slot slot;
};

struct Child {
  Shared* shared = nullptr;
  int pid = 0;
  int output = -1;
  int core = -1;
  Watchdog watchdog{0, -1};
  sim::Nanos kill_at = sim::kNever;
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
  for (int core = 0; core < CPU_SETSIZE && cores.size() < kMaxLanes; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

[[noreturn]] void BeChild(const Job& job, Shared& shared, int parent, int input, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) Vanish();
  while (__atomic_load_n(&shared.core, __ATOMIC_ACQUIRE) == 0) {
    syscall(SYS_futex, &shared.core, 0 /* FUTEX_WAIT, across processes */, 0, nullptr);
  }
  if (!job.real) {  // One thread runs at a time, and a hand-over is far cheaper within a core.
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(shared.core - 1, &one);
    sched_setaffinity(0, sizeof(one), &one);
  }
  const rlimit no_core_dump = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  RunJob(job, shared.slot, Vanish);
  Vanish();
}

std::string ReadEnd(int file) {
  const off_t size = lseek(file, 0, SEEK_END);
  std::string text(std::min(size, kOutputKept), '\0');
  text.resize(std::max<ssize_t>(
      0, pread(file, text.data(), text.size(), size - static_cast<off_t>(text.size()))));
  return text;
}

void Start(Child& child, int core) {
  child.core = core;
  __atomic_store_n(&child.shared->core, core + 1, __ATOMIC_RELEASE);
  syscall(SYS_futex, &child.shared->core, 1 /* FUTEX_WAKE */, 1);
}

// Dear jobs first, so that no core is left with one at the end.
std::vector<std::size_t> StartingOrder(const std::vector<Job>& jobs) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < jobs.size(); ++i) order.push_back(i);
  const auto cost = [&](std::size_t i) {
    return jobs[i].check->search.calm ? 1000 : jobs[i].schedules;
  };
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return cost(a) > cost(b); });
  return order;
}

}  // namespace

std::vector<Remains> RunJobs(const std::vector<Job>& jobs) {
  std::vector<Remains> remains(jobs.size());
  std::vector<Child> children(jobs.size());
  std::vector<int> free_cores = Cores();
  const std::vector<std::size_t> order = StartingOrder(jobs);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    void* memory =
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    Checked(memory == MAP_FAILED ? -1 : 0, "mmap");
    children[i].shared = static_cast<Shared*>(memory);
    remains[i].job = jobs[i];
    remains[i].slot.reset(&children[i].shared->slot,
                          [memory](Slot*) { munmap(memory, sizeof(Shared)); });
    children[i].output = Checked(memfd_create("output", 0), "memfd_create");
    fcntl(children[i].output, F_SETFL, O_APPEND);
  }
  int silent_input[2];  // Never written to, so that a read waits and is seen to.
  Checked(pipe(silent_input), "pipe");
  sigset_t ended;
  sigemptyset(&ended);
  sigaddset(&ended, SIGCHLD);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &ended, nullptr);
  std::fflush(nullptr);

  // All are forked now, and wait for a core. They then start from the same heap, however many cores
  // there are and whichever job ends first.
  std::size_t started = 0;
  const int parent = getpid();
  for (const std::size_t i : order) {
    Child& child = children[i];
    child.pid = Checked(fork(), "fork");
    if (child.pid == 0) BeChild(jobs[i], *child.shared, parent, silent_input[0], child.output);
    child.watchdog = Watchdog(child.pid, child.output);
    if (free_cores.empty()) continue;
    Start(children[order[started++]], free_cores.back());
    free_cores.pop_back();
  }

  const bool real = !jobs.empty() && jobs.front().real;
  const sim::Nanos nap = real ? kSecond / 1000 : kLookEvery;
  bool hurried = false;
  sim::Nanos last_look = sim::RealClock(CLOCK_MONOTONIC);
  for (std::size_t left = jobs.size(); left > 0;) {
    const sim::Nanos before = sim::RealClock(CLOCK_MONOTONIC);
    const timespec timeout = sim::ToTimespec(nap);
    sigtimedwait(&ended, nullptr, &timeout);
    const sim::Nanos now = sim::RealClock(CLOCK_MONOTONIC);
    const bool look = now - last_look >= kLookEvery;
    if (look) last_look = now;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      Child& child = children[i];
      Remains& its = remains[i];
      if (child.core < 0) continue;
      // If this process was woken late, the child's timers may have been too.
      its.delay = std::max(its.delay, now - before - nap);
      if (waitpid(child.pid, &its.status, WNOHANG) == child.pid) {
        its.output = ReadEnd(child.output);
        its.delay += its.slot->record.delay;
        close(child.output);
        if (started < jobs.size()) Start(children[order[started++]], child.core);
        child.core = -1;
        --left;
      } else if (now > child.kill_at) {
        kill(child.pid, SIGKILL);
      } else if (look && its.limit.empty()) {
        child.watchdog.Look(its, kLookEvery, hurried);
        if (its.limit.empty()) continue;
        hurried = hurried || jobs[i].check->tier == Tier::kRequired;
        child.kill_at = now + kTimeToConfess;
        syscall(SYS_tgkill, child.pid, its.slot->record.running_tid, SIGXCPU);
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

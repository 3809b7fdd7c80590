#include "harness/batch.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include "sim/platform.h"

namespace kata::grader {
namespace {

void DieWith(int parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) ExitQuietly();
}

[[noreturn]] void Work(const Batch& batch, int first) {
  __atomic_store_n(&batch.shared->worker, getpid(), __ATOMIC_RELEASE);
  for (int i = first; i < std::ssize(batch.jobs); ++i) {
    const Remains& remains = *batch.jobs[i];
    std::fflush(stdout);
    dup2(batch.outputs[i], STDOUT_FILENO);
    dup2(batch.outputs[i], STDERR_FILENO);
    __atomic_store_n(&batch.shared->current, i, __ATOMIC_RELEASE);
    const bool patient = batch.shared->patient || remains.job.check->search.patient;
    RunJob(remains.job, *remains.slot, patient ? *batch.patient_loops : *batch.quick_loops,
           ExitQuietly);
    // What real threads did cannot be repeated, so each such job has a new process from the start.
    if (remains.job.real) break;
  }
  ExitQuietly();
}

// After the worker has ended in this job: whether a new one has to go on with it.
bool Unsettled(const Batch& batch, const Job& job, Slot& slot) {
  if (slot.passed || job.real || slot.limit.kind == Limit::kTooSlow) return false;
  if (slot.paused || slot.record.found_wait_loop) return true;
  if (slot.record.fault == sim::Fault::kOverBudget) return false;
  // The batch stays patient if the failure goes away, since more would follow.
  if (batch.quick_loops->any && !std::exchange(batch.shared->patient, true)) return true;
  if (slot.first_in_process) return false;
  // If it does not fail again, then this solution's schedules cannot share a process.
  slot.isolated = true;
  return true;
}

}  // namespace

void ExitQuietly() {
  fflush_unlocked(stdout);
  KATA_LIBC(_exit)(0);
  __builtin_trap();
}

// It does nothing but start workers, so each one begins in the same state.
void LeadBatch(const Batch& batch, int parent, int input) {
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
  for (int next = 0; next < std::ssize(batch.jobs);) {
    __atomic_store_n(&shared.current, next, __ATOMIC_RELEASE);
    Slot& first = *batch.jobs[next]->slot;
    first.first_in_process = true;
    first.paused = first.record.found_wait_loop = false;
    first.limit = {};
    const int worker = fork();
    if (worker < 0) ExitQuietly();
    if (worker == 0) {
      DieWith(leader);
      Work(batch, next);
    }
    int status = 0;
    waitpid(worker, &status, 0);
    next = shared.current;
    const Job& job = batch.jobs[next]->job;
    Slot& slot = *batch.jobs[next]->slot;
    slot.status = status;
    const sim::Fault fault = slot.record.fault;
    if (fault == sim::Fault::kUnsupported || fault == sim::Fault::kRefused ||
        slot.limit.kind == Limit::kKernelWait) {
      ExitQuietly();
    }
    if (Unsettled(batch, job, slot)) continue;
    ++next;
    shared.patient = false;
    if (fault == sim::Fault::kLimit && slot.limit.kind != Limit::kTooSlow &&
        job.check->tier == Tier::kRequired) {
      __atomic_store_n(&shared.passed_limit, true, __ATOMIC_RELAXED);
      for (Remains* remains : batch.jobs) remains->slot->record.hurried = true;
    }
  }
  shared.done = true;
  ExitQuietly();
}

}  // namespace kata::grader

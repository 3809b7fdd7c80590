// The end of a run that went wrong: what happened, and where each thread was.

#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <initializer_list>

#include "sim/module.h"
#include "sim/progress.h"
#include "sim/scheduler.h"

namespace kata::sim {
namespace {

// Debuggers let it through without stopping.
constexpr int kStackSignal = SIGURG;

Stack* wanted_stack;
int stack_captured;

void Describe(const Thread& thread, bool stuck, ThreadState& out) {
  const Wait& wait = thread.wait;
  const bool for_lock = wait.lock != nullptr && (!wait.needs_wake || thread.woken_by != Op::kBlock);
  const bool waits = for_lock ? !LockIsFree(*wait.lock, wait.shared)
                              : wait.needs_wake && thread.woken_by == Op::kBlock;
  out.id = thread.id;
  out.culprit = &thread == self && !stuck;
  out.spinning = state.simulated && !waits && Spinning(thread);
  out.timed = waits && wait.deadline != kNever && !(for_lock && wait.needs_wake);
  out.call.Set(thread.call);
  out.waits_for.Set(!waits ? "" : for_lock && wait.needs_wake ? "a mutex" : wait.what);
  out.holder = wait.joins;
  if (waits && for_lock) {
    out.holder = *wait.lock - 1;
    for (int i = 0; i < state.live_count && out.holder < 0; ++i) {
      if (state.live[i]->reading == wait.lock) out.holder = state.live[i]->id;
    }
  }
  out.started = thread.started;
  CaptureStackOf(thread.tid, out.at);
}

[[noreturn]] void End(Fault fault, const char* message, bool stuck) {
  static int failing_tid;
  int nobody = 0;
  if (__atomic_compare_exchange_n(&failing_tid, &nobody, ThreadId(), false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE)) {
    const Unwatched unwatched;
    Record& record = *state.record;
    record.fault = fault;
    record.message.Set(message);
    record.length = state.steps;
    if (self != nullptr) record.last_thread = self->id;
    // A crash needs no other thread, and after a sanitizer's report the others could not answer, as
    // it still holds its locks.
    const bool describe_all = fault == Fault::kAssertion || fault == Fault::kDeadlock ||
                              fault == Fault::kLeak || fault == Fault::kLimit;
    for (int i = 0; i < state.live_count; ++i) {
      const Thread& thread = *state.live[i];
      if (!state.simulated) NoteDelay(thread);
      // One place is kept for this thread.
      if (&thread == self || (describe_all && record.state_count < Record::kMaxStates - 1)) {
        Describe(thread, stuck, record.states[record.state_count]);
        ++record.state_count;
      }
    }
  } else if (nobody != ThreadId()) {
    for (;;) FutexWait(&failing_tid, nobody);
  }
  self = nullptr;
  state.end();
  __builtin_trap();
}

void OnSignal(int signal) {
  switch (signal) {
    case kStackSignal:
      if (wanted_stack != nullptr) CaptureStack(*wanted_stack);
      __atomic_store_n(&stack_captured, 1, __ATOMIC_RELEASE);
      return FutexWake(&stack_captured);
    case SIGXCPU:  // From a watcher, which has put its reason in the record.
      End(Fault::kLimit, "", !state.simulated);
    case SIGABRT:
      Fail(Fault::kCrash, "abort() was called");
    case SIGFPE:
      Fail(Fault::kCrash, "an arithmetic fault, such as a division by zero (SIGFPE)");
    case SIGILL:
    case SIGTRAP:
      Fail(Fault::kCrash, "an illegal instruction; does a function lack its return statement?");
    default:
      Fail(Fault::kCrash, "a segmentation fault: a null, dangling or wild pointer was used");
  }
}

void OnTerminate() {
  if (std::current_exception() == nullptr) {
    Fail(Fault::kCrash,
         "std::terminate was called, as it is when a joinable std::thread is "
         "destroyed or assigned to; join or detach each thread first");
  }
  try {
    throw;
  } catch (const std::exception& exception) {
    char message[512];
    std::snprintf(message, sizeof(message), "an uncaught exception: %s", exception.what());
    Fail(Fault::kCrash, message);
  } catch (...) {
    Fail(Fault::kCrash, "an uncaught exception that is not a std::exception");
  }
}

}  // namespace

void NoteDelay(const Thread& thread) {
  __atomic_fetch_add(&state.record->delay, TimeKeptWaiting(thread.tid), __ATOMIC_RELAXED);
}

void Fail(Fault fault, const char* message) { End(fault, message, false); }
void FailStuck(const char* message) { End(Fault::kDeadlock, message, true); }

void CaptureStack(Stack& stack) {
  stack.size = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        Stack& stack = *static_cast<Stack*>(argument);
        int exact = 0;  // Otherwise it is a return address, which may belong to the next line.
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &exact);
        const std::uintptr_t offset = address - (exact != 0 ? 0 : 1) - tested.base;
        if (offset < tested.size) stack.frames[stack.size++] = static_cast<std::uint32_t>(offset);
        return stack.size < Stack::kDepth ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
}

void CaptureStackOf(int tid, Stack& stack) {
  if (tid == ThreadId()) return CaptureStack(stack);
  stack.size = 0;
  wanted_stack = &stack;
  __atomic_store_n(&stack_captured, 0, __ATOMIC_RELEASE);
  if (tid == 0 || KATA_LIBC(syscall)(SYS_tgkill, getpid(), tid, kStackSignal) != 0) return;
  const Nanos give_up = RealClock(CLOCK_MONOTONIC) + 2 * kSecond;  // It may block the signal.
  while (__atomic_load_n(&stack_captured, __ATOMIC_ACQUIRE) == 0 &&
         FutexWait(&stack_captured, 0, give_up)) {
  }
}

void InstallHandlers() {
  Stack warm;
  CaptureStack(warm);  // The unwinder sets itself up on first use, which a handler must not do.
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  // Behind ThreadSanitizer's back, since it would put off the delivery to a blocked thread.
  for (const int signal :
       {kStackSignal, SIGXCPU, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSEGV, SIGBUS}) {
    KATA_LIBC(sigaction)(signal, &action, nullptr);
  }
  std::set_terminate(OnTerminate);
  std::atexit([] {
    if (self != nullptr) Fail(Fault::kCrash, "exit() was called before the check had finished");
  });
}

}  // namespace kata::sim

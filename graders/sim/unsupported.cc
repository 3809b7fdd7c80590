// Calls that lead to waiting in the kernel, where the simulator can neither schedule nor keep time.
// They are refused when they are made: a short wait on a timerfd would otherwise pass unseen, with
// no virtual time gone by, and a right solution would fail for it.
//
// They are named as the linker knows them, so that one signature can stand for them all.

#include <sys/time.h>

#include <cstdio>
#include <ctime>

#include "sim/platform.h"
#include "sim/sim.h"

namespace kata::sim {
namespace {

using Function = long(long, long, long, long, long, long);

void RefuseUnderSimulation(const char* name, const void* caller) {
  if (!Simulated() || !InModule(caller)) return;
  char message[256];
  std::snprintf(message, sizeof(message),
                "the solution uses %s, which the simulator cannot schedule. That is no fault of "
                "the solution: grade it on real threads with --real",
                name);
  Fail(Fault::kLimit, message);
}

// With nothing to watch, select and poll are an old way to sleep. These sleep if so, and say so.
bool SleepsInSelect(long count, long reads, long writes, long errors, long timeout) {
  const bool watches = static_cast<int>(count) != 0 && (reads | writes | errors) != 0;
  if (!Simulated() || watches || timeout == 0) return false;
  auto* left = reinterpret_cast<timeval*>(timeout);  // NOLINT(performance-no-int-to-ptr)
  const timespec time = ToTimespec(left->tv_sec * kSecond + left->tv_usec * kMicrosecond);
  *left = {};
  return nanosleep(&time, nullptr) == 0;
}

bool SleepsInPoll(long count, int milliseconds) {
  if (!Simulated() || count != 0 || milliseconds < 0) return false;
  const timespec time = ToTimespec(milliseconds * (kSecond / 1000));
  return nanosleep(&time, nullptr) == 0;
}

}  // namespace

#define KATA_REFUSE(name) KATA_REFUSE_UNLESS(name, false)
#define KATA_REFUSE_UNLESS(name, slept)                                                            \
  extern "C" Function Refuse_##name __asm__(#name);                                                \
  long Refuse_##name(long a, long b, long c, long d, long e, long f) {                             \
    if (slept) return 0;                                                                           \
    RefuseUnderSimulation(#name, __builtin_return_address(0));                                     \
    static void* cache;                                                                            \
    return reinterpret_cast<Function*>(FindNext(cache, #name, "__interceptor_" #name))(a, b, c, d, \
                                                                                       e, f);      \
  }

KATA_REFUSE(pipe)
KATA_REFUSE(pipe2)
KATA_REFUSE(socketpair)
KATA_REFUSE(eventfd)
KATA_REFUSE(timerfd_create)
KATA_REFUSE(timer_create)
KATA_REFUSE(setitimer)
KATA_REFUSE(epoll_create)
KATA_REFUSE(epoll_create1)
KATA_REFUSE_UNLESS(poll, SleepsInPoll(b, static_cast<int>(c)))
KATA_REFUSE(ppoll)
KATA_REFUSE_UNLESS(select, SleepsInSelect(a, b, c, d, e))
KATA_REFUSE(pselect)
KATA_REFUSE(sigtimedwait)
KATA_REFUSE(pthread_cancel)
KATA_REFUSE(pthread_tryjoin_np)
KATA_REFUSE(pthread_timedjoin_np)
KATA_REFUSE(thrd_create)
KATA_REFUSE(thrd_sleep)
KATA_REFUSE(mtx_init)

}  // namespace kata::sim

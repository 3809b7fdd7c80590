// Calls that lead to waiting in the kernel, where the simulator can neither schedule nor keep time.
// They are refused when they are made: a short wait on a timerfd would otherwise pass unseen, with
// no virtual time gone by, and a right solution would fail for it.
//
// None of their headers is included, so that one signature can stand for them all.

#include <cstdio>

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

}  // namespace

#define KATA_REFUSE(name)                                                                          \
  extern "C" Function Refuse_##name __asm__(#name);                                                \
  long Refuse_##name(long a, long b, long c, long d, long e, long f) {                             \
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
KATA_REFUSE(poll)
KATA_REFUSE(ppoll)
KATA_REFUSE(select)
KATA_REFUSE(pselect)
KATA_REFUSE(sigtimedwait)
KATA_REFUSE(pthread_cancel)
KATA_REFUSE(pthread_tryjoin_np)
KATA_REFUSE(pthread_timedjoin_np)
KATA_REFUSE(thrd_create)
KATA_REFUSE(thrd_sleep)
KATA_REFUSE(mtx_init)

}  // namespace kata::sim

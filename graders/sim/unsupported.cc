// Calls that lead to waiting in the kernel, where the simulator can neither schedule nor keep time.
// They end the simulation when they are made: a short wait on a timerfd would otherwise pass
// unseen, with no virtual time gone by, and a right solution would fail for it.
//
// They are named as the linker knows them, so that one signature can stand for them all.

#include <sys/time.h>

#include <ctime>

#include "sim/module.h"
#include "sim/platform.h"
#include "sim/sim.h"

namespace kata::sim {
namespace {

using Function = long(long, long, long, long, long, long);

void RefuseUnderSimulation(const char* reason, const void* caller) {
  if (Simulated() && InModule(caller)) Fail(Fault::kUnsupported, reason);
}

// With nothing to watch, select, poll and their twins are a way to sleep. This sleeps if so, and
// says so.
bool Sleeps(bool watches, Nanos timeout) {
  if (!Simulated() || watches) return false;
  const timespec time = ToTimespec(timeout);
  return nanosleep(&time, nullptr) == 0;
}

bool SelectWatches(long count, long reads, long writes, long errors) {
  return static_cast<int>(count) != 0 && (reads | writes | errors) != 0;
}

Nanos FromTimespec(long pointer) {
  return pointer == 0 ? kNever : ToNanos(*reinterpret_cast<const timespec*>(pointer));
}

Nanos FromMilliseconds(long count) {
  return static_cast<int>(count) < 0 ? kNever : static_cast<int>(count) * (kSecond / 1000);
}

// Linux leaves the time that is left in select's argument.
bool SleepsInSelect(bool watches, long pointer) {
  auto* left = reinterpret_cast<timeval*>(pointer);
  if (left == nullptr) return Sleeps(watches, kNever);
  if (!Sleeps(watches, ToNanos({left->tv_sec, left->tv_usec * kMicrosecond}))) return false;
  *left = {};
  return true;
}

}  // namespace

#define KATA_REFUSE(name) KATA_REFUSE_UNLESS(name, false)
#define KATA_REFUSE_UNLESS(name, slept)                                                            \
  extern "C" Function Refuse_##name __asm__(#name);                                                \
  long Refuse_##name(long a, long b, long c, long d, long e, long f) {                             \
    if (slept) return 0;                                                                           \
    RefuseUnderSimulation("uses " #name, __builtin_return_address(0));                             \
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
KATA_REFUSE_UNLESS(poll, Sleeps(b != 0, FromMilliseconds(c)))
KATA_REFUSE_UNLESS(ppoll, Sleeps(b != 0, FromTimespec(c)))
KATA_REFUSE_UNLESS(select, SleepsInSelect(SelectWatches(a, b, c, d), e))
KATA_REFUSE_UNLESS(pselect, Sleeps(SelectWatches(a, b, c, d), FromTimespec(e)))
KATA_REFUSE(socket)
KATA_REFUSE(signalfd)
KATA_REFUSE(sigwait)
KATA_REFUSE(sigwaitinfo)
KATA_REFUSE(sigtimedwait)
KATA_REFUSE(mq_open)
KATA_REFUSE(semget)
KATA_REFUSE(msgget)
KATA_REFUSE(pthread_cancel)
KATA_REFUSE(pthread_tryjoin_np)
KATA_REFUSE(pthread_timedjoin_np)
KATA_REFUSE(pthread_clockjoin_np)
KATA_REFUSE(thrd_create)
KATA_REFUSE(thrd_sleep)
KATA_REFUSE(mtx_init)

}  // namespace kata::sim

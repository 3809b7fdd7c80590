#include "sim/stack.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unwind.h>

#include "sim/scheduler.h"

namespace kata::sim {
namespace {

// ThreadSanitizer has room for 65,536 nested calls, and writes past it unchecked. The marks are so
// close that the smallest frames cannot get from this limit to that one between two of them.
constexpr int kMaxNestedCalls = 48'000;
constexpr std::uintptr_t kBytesBetweenMarks = 256 << 10;

std::uintptr_t StackPointer() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

int CountNestedCalls() {
  int calls = 0;
  const auto count = [](_Unwind_Context* /*context*/, void* calls) {
    ++*static_cast<int*>(calls);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(count, &calls);
  return calls;
}

}  // namespace

void EnlargeStacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSystemStackBytes);
  pthread_setattr_default_np(&attributes);
  rlimit own = {};
  getrlimit(RLIMIT_STACK, &own);
  own.rlim_cur = own.rlim_max < kSystemStackBytes ? own.rlim_max : kSystemStackBytes;
  setrlimit(RLIMIT_STACK, &own);
}

void BeginStack() {
  self->stack_floor = StackPointer() - kMaxStackBytes - self->extra_stack;
  self->stack_mark = StackPointer() - kBytesBetweenMarks;
}

void CheckStack() {
  if (StackPointer() < self->stack_floor) {
    Fail(Fault::kCrash, "a stack overflow: a thread has 8 MiB of stack, unless it asks for more");
  }
  if (CountNestedCalls() > kMaxNestedCalls) {
    Fail(Fault::kCrash, "a stack overflow: calls are nested more than 48,000 deep");
  }
  self->stack_mark = StackPointer() - kBytesBetweenMarks;
}

}  // namespace kata::sim

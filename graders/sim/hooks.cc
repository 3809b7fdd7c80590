// What the compiler calls from the solution's own code: at each atomic operation (see hooks.h), at
// each basic block (-fsanitize-coverage=trace-pc), and to allocate or move memory (the linker's
// --wrap).

#include <cinttypes>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "sim/module.h"
#include "sim/progress.h"
#include "sim/scheduler.h"
#include "sim/stack.h"
#include "sim/strategy.h"

namespace kata::sim {
namespace {

// A loop with no synchronisation gives way this often, so that a race on its flag can show.
constexpr std::int64_t kBlocksPerSlice = 1 << 20;

void TraceLoad(const void* object, std::size_t size) {
  const Unwatched unwatched;
  char text[24] = "";
  // Larger values are mostly addresses, which differ from run to run.
  const std::int64_t value = size == 1   ? *static_cast<const std::int8_t*>(object)
                             : size == 4 ? *static_cast<const std::int32_t*>(object)
                             : size == 8 ? *static_cast<const std::int64_t*>(object)
                                         : INT64_MAX;
  if (value > -1'000'000 && value < 1'000'000) std::snprintf(text, sizeof(text), "%" PRId64, value);
  Trace(Op::kLoad, text);
}

void CountMoved(std::size_t bytes) {
  if (Simulating()) state.census.work += static_cast<std::int64_t>(bytes / sizeof(void*));
}

// A member that nobody initialised would hold whatever earlier schedules left there, and its
// failure would not replay. It holds zeros or garbage instead, as the seed decides.
void* Fill(void* memory, std::size_t size) {
  constexpr std::size_t kMostFilled = 4096;
  constexpr int kBytes[] = {0, 0x5b, 0xbf, 0};  // Zero, large or negative; false or true.
  KATA_LIBC(memset)(memory, kBytes[state.plan.seed % 4], size < kMostFilled ? size : kMostFilled);
  return memory;
}

}  // namespace

extern "C" {

bool KataSimExchangeFails() {
  if (!Simulating() || self->no_switch > 0 || !ChooseExchangeFails()) return false;
  Trace(Op::kExchangeFails);
  return true;
}

void* KataSimAtomic(const volatile void* address, std::size_t size, bool writes) {
  void* object = const_cast<void*>(address);
  if (self == nullptr) return object;
  Step(object);
  self->loaded[self->loads++ % (sizeof(self->loaded) / sizeof(void*))] = object;
  if (writes && self->fenced) Release(object);
  if (Traced() && self->no_switch == 0) writes ? Trace(Op::kStore) : TraceLoad(object, size);
  return object;
}

// ThreadSanitizer ignores fences, and would call what they order a race. So a thread's stores after
// a release fence count as releases, and its last loads before an acquire fence as acquires.
int KataSimFence(int order) {
  if (self == nullptr || order == __ATOMIC_RELAXED) return order;
  if (order != __ATOMIC_ACQUIRE && order != __ATOMIC_CONSUME) self->fenced = true;
  for (const void* object : self->loaded) {
    if (object != nullptr && order != __ATOMIC_RELEASE) Acquire(object);
  }
  return order;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void* _Znwm(std::size_t size);
void* _Znam(std::size_t size);
void* _ZnwmSt11align_val_t(std::size_t size, std::size_t alignment);

void __sanitizer_cov_trace_pc() {
  Thread* thread = self;
  if (thread == nullptr) return;
  // Only the module under test is compiled to call this, and it does so before all else.
  void* const block = __builtin_return_address(0);
  if (tested.size == 0) SetModule(block);
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < thread->stack_mark)
    CheckStack();
  if (!state.simulated) return;
  ++state.census.work;
  NoteBlock(reinterpret_cast<std::uintptr_t>(block) - tested.base);
  if (++thread->blocks % kBlocksPerSlice != 0) return;
  const std::int64_t blocks = thread->blocks;
  if (blocks > kMaxBlocksWithoutSync / (state.record->hurried ? kHaste : 1)) {
    Fail(Fault::kLimit, kEndlessLoop);
  }
  Yield();
  thread->blocks = blocks;
}

// operator new: plain, for arrays, and aligned.
void* __wrap__Znwm(std::size_t size) { return Fill(KATA_FIRST(_Znwm)(size), size); }
void* __wrap__Znam(std::size_t size) { return Fill(KATA_FIRST(_Znam)(size), size); }
void* __wrap__ZnwmSt11align_val_t(std::size_t size, std::size_t alignment) {
  return Fill(KATA_FIRST(_ZnwmSt11align_val_t)(size, alignment), size);
}

void* __wrap_memmove(void* to, const void* from, std::size_t bytes) {
  CountMoved(bytes);
  return KATA_FIRST(memmove)(to, from, bytes);
}

void* __wrap_memcpy(void* to, const void* from, std::size_t bytes) {
  CountMoved(bytes);
  return KATA_FIRST(memcpy)(to, from, bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"

}  // namespace kata::sim

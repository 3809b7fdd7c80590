#include "sim/platform.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sim/sim.h"

// Each is null where the process does not have that sanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
__attribute__((weak)) void __tsan_acquire(const void*);
__attribute__((weak)) void __tsan_release(const void*);
__attribute__((weak)) void __tsan_read1_pc(const void*, void*);
__attribute__((weak)) void __tsan_write1_pc(const void*, void*);
__attribute__((weak)) void __asan_load1(const void*);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char*, int);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char*, int);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace kata::sim {
namespace {

Text<256> ReadTaskFile(int pid, int tid, const char* name) {
  Text<256> text;
  std::snprintf(text.chars, sizeof(text.chars), "/proc/%d/task/%d/%s", pid, tid, name);
  const int file = KATA_LIBC(open)(text.chars, O_RDONLY);
  const ssize_t size = KATA_LIBC(read)(file, text.chars, sizeof(text.chars) - 1);
  KATA_LIBC(close)(file);
  text.chars[size > 0 ? size : 0] = '\0';
  return text;
}

}  // namespace

void* FindNext(void*& cache, const char* name, const char* intercepted) {
  if (void* known = __atomic_load_n(&cache, __ATOMIC_RELAXED)) return known;
  // clang links its sanitizers into the executable, where RTLD_NEXT would pass them by.
  void* found = dlsym(RTLD_DEFAULT, intercepted);
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  __atomic_store_n(&cache, found, __ATOMIC_RELAXED);
  return found;
}

void* FindInLibc(void*& cache, const char* name) {
  if (void* known = __atomic_load_n(&cache, __ATOMIC_RELAXED)) return known;
  static void* libc;
  if (libc == nullptr) libc = dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
  void* found = dlsym(libc, name);
  __atomic_store_n(&cache, found, __ATOMIC_RELAXED);
  return found;
}

Nanos AddSaturating(Nanos a, Nanos b) {
  Nanos sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? kNever : -kNever;
}

Nanos ToNanos(const timespec& time) {
  Nanos whole = 0;
  if (__builtin_mul_overflow(time.tv_sec, kSecond, &whole)) return time.tv_sec > 0 ? kNever : 0;
  return AddSaturating(whole, time.tv_nsec);
}

bool Valid(const timespec& time) { return time.tv_nsec >= 0 && time.tv_nsec < kSecond; }
timespec ToTimespec(Nanos time) { return {time / kSecond, time % kSecond}; }

Nanos RealClock(clockid_t clock) {
  timespec time{};
  KATA_LIBC(clock_gettime)(clock, &time);
  return ToNanos(time);
}

bool FutexWait(const int* word, int expected, Nanos deadline) {
  const int saved = errno;
  const timespec until = ToTimespec(deadline < 0 ? 0 : deadline);
  const bool timed_out = KATA_LIBC(syscall)(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                                            deadline == kNever ? nullptr : &until, nullptr,
                                            FUTEX_BITSET_MATCH_ANY) != 0 &&
                         errno == ETIMEDOUT;
  errno = saved;
  return !timed_out;
}

void FutexWake(const int* word) {
  KATA_LIBC(syscall)(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

// 0: free; 1: held; 2: held, and someone may be waiting.
RawLock::RawLock(int& word) : word_(word) {
  int free = 0;
  if (__atomic_compare_exchange_n(&word_, &free, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return;
  while (__atomic_exchange_n(&word_, 2, __ATOMIC_ACQUIRE) != 0) FutexWait(&word_, 2);
}

RawLock::~RawLock() {
  if (__atomic_exchange_n(&word_, 0, __ATOMIC_RELEASE) == 2) FutexWake(&word_);
}

// The kernel releases a robust mutex when its owner dies.
void Lifeline::Hold() {
  pthread_mutexattr_t robust;
  KATA_LIBC(pthread_mutexattr_init)(&robust);
  KATA_LIBC(pthread_mutexattr_setrobust)(&robust, PTHREAD_MUTEX_ROBUST);
  KATA_LIBC(pthread_mutex_init)(&mutex_, &robust);
  KATA_LIBC(pthread_mutex_lock)(&mutex_);
}

void Lifeline::AwaitDeath() {
  KATA_LIBC(pthread_mutex_lock)(&mutex_);
  KATA_LIBC(pthread_mutex_unlock)(&mutex_);
}

int ThreadId() { return static_cast<int>(KATA_LIBC(syscall)(SYS_gettid)); }

bool ThreadsAsleep(int pid) {
  const Unwatched unwatched;
  char path[64];
  std::snprintf(path, sizeof(path), "/proc/%d/task", pid);
  DIR* tasks = opendir(path);
  if (tasks == nullptr) return false;
  bool asleep = true;
  for (const dirent* task = readdir(tasks); task != nullptr && asleep; task = readdir(tasks)) {
    const int tid = std::atoi(task->d_name);
    if (tid == 0 || tid == ThreadId()) continue;
    const Text<256> stat = ReadTaskFile(pid, tid, "stat");
    const char* name_end = std::strrchr(stat.chars, ')');
    asleep = name_end != nullptr && name_end[2] == 'S';
  }
  closedir(tasks);
  return asleep;
}

Nanos TimeKeptWaiting(int tid) {
  const Unwatched unwatched;
  const Text<256> numbers = ReadTaskFile(getpid(), tid, "schedstat");
  const char* second = std::strchr(numbers.chars, ' ');
  return second == nullptr ? 0 : std::atoll(second);
}

void Acquire(const void* object) {
  if (__tsan_acquire != nullptr) __tsan_acquire(object);
}

void Release(const void* object) {
  if (__tsan_release != nullptr) __tsan_release(object);
}

constinit thread_local void* caller = nullptr;

void NoteUse(const void* object) {
  if (__tsan_read1_pc != nullptr) __tsan_read1_pc(object, caller);
  if (__asan_load1 != nullptr) __asan_load1(object);
}

void NoteDestruction(const void* object) {
  if (__tsan_write1_pc != nullptr) __tsan_write1_pc(object, caller);
}

Unwatched::Unwatched() {
  if (AnnotateIgnoreWritesBegin != nullptr) AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

Unwatched::~Unwatched() {
  if (AnnotateIgnoreWritesEnd != nullptr) AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

}  // namespace kata::sim

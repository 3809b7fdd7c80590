// Included before anything else in code that runs under the simulator: it puts a scheduling point
// before every atomic operation. The standard library's atomics are written on these compiler
// built-ins, and a macro is not expanded within itself, so each built-in still does its own work.

#ifndef GRADERS_SIM_HOOKS_H_
#define GRADERS_SIM_HOOKS_H_

#pragma GCC system_header

// First, so that shared_ptr's counts stay plain: they would only thin out the search, and they
// skip their atomics until a process starts its first thread, which would make seeds unrepeatable.
#include <ext/atomicity.h>

extern "C" {
__attribute__((visibility("default"))) void* KataSimAtomic(const volatile void* object,
                                                           unsigned long size, bool writes);
__attribute__((visibility("default"))) int KataSimFence(int order);
__attribute__((visibility("default"))) bool KataSimExchangeFails();
__attribute__((visibility("default"))) void KataSimDestroyLock(const void* lock);
}

// libstdc++'s mutexes have no destructor that could notice that they are still locked. Each has one
// member, which a macro initialises, so that macro adds a second of no size at the same address.
struct __attribute__((visibility("default"))) KataSimLockCheck {
  __attribute__((always_inline)) constexpr ~KataSimLockCheck() {
    if (!__builtin_is_constant_evaluated()) KataSimDestroyLock(this);
  }
};
#define KATA_SIM_CHECKED(initial) \
  initial;                        \
  [[no_unique_address]] ::KataSimLockCheck _M_check
#undef __GTHREAD_MUTEX_INIT
#undef __GTHREAD_RECURSIVE_MUTEX_INIT
#define __GTHREAD_MUTEX_INIT KATA_SIM_CHECKED(PTHREAD_MUTEX_INITIALIZER)
#define __GTHREAD_RECURSIVE_MUTEX_INIT KATA_SIM_CHECKED(PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP)

// Packaged Abseil is built without AddressSanitizer, under which its hash tables' layout differs.
#include "absl/base/config.h"
#undef ABSL_HAVE_ADDRESS_SANITIZER

#define KATA_SIM_AT(p, writes) ((decltype(+(p)))::KataSimAtomic((p), sizeof(*(p)), writes))
#define KATA_SIM_READ(f, p, ...) f(KATA_SIM_AT(p, false) __VA_OPT__(, ) __VA_ARGS__)
#define KATA_SIM_WRITE(f, p, ...) f(KATA_SIM_AT(p, true) __VA_OPT__(, ) __VA_ARGS__)
// A weak one that fails spuriously is a load.
#define KATA_SIM_EXCHANGE(f, p, expected, desired, weak, success, failure) \
  ((weak) && ::KataSimExchangeFails()                                      \
       ? (__atomic_load(p, expected, failure), false)                      \
       : KATA_SIM_WRITE(f, p, expected, desired, weak, success, failure))

#define __atomic_load(...) KATA_SIM_READ(__atomic_load, __VA_ARGS__)
#define __atomic_load_n(...) KATA_SIM_READ(__atomic_load_n, __VA_ARGS__)
#define __atomic_store(...) KATA_SIM_WRITE(__atomic_store, __VA_ARGS__)
#define __atomic_store_n(...) KATA_SIM_WRITE(__atomic_store_n, __VA_ARGS__)
#define __atomic_exchange(...) KATA_SIM_WRITE(__atomic_exchange, __VA_ARGS__)
#define __atomic_exchange_n(...) KATA_SIM_WRITE(__atomic_exchange_n, __VA_ARGS__)
#define __atomic_compare_exchange(...) KATA_SIM_EXCHANGE(__atomic_compare_exchange, __VA_ARGS__)
#define __atomic_compare_exchange_n(...) KATA_SIM_EXCHANGE(__atomic_compare_exchange_n, __VA_ARGS__)
#define __atomic_test_and_set(...) KATA_SIM_WRITE(__atomic_test_and_set, __VA_ARGS__)
#define __atomic_clear(...) KATA_SIM_WRITE(__atomic_clear, __VA_ARGS__)
#define __atomic_fetch_add(...) KATA_SIM_WRITE(__atomic_fetch_add, __VA_ARGS__)
#define __atomic_fetch_sub(...) KATA_SIM_WRITE(__atomic_fetch_sub, __VA_ARGS__)
#define __atomic_fetch_and(...) KATA_SIM_WRITE(__atomic_fetch_and, __VA_ARGS__)
#define __atomic_fetch_or(...) KATA_SIM_WRITE(__atomic_fetch_or, __VA_ARGS__)
#define __atomic_fetch_xor(...) KATA_SIM_WRITE(__atomic_fetch_xor, __VA_ARGS__)
#define __atomic_add_fetch(...) KATA_SIM_WRITE(__atomic_add_fetch, __VA_ARGS__)
#define __atomic_sub_fetch(...) KATA_SIM_WRITE(__atomic_sub_fetch, __VA_ARGS__)
#define __atomic_and_fetch(...) KATA_SIM_WRITE(__atomic_and_fetch, __VA_ARGS__)
#define __atomic_or_fetch(...) KATA_SIM_WRITE(__atomic_or_fetch, __VA_ARGS__)
#define __atomic_xor_fetch(...) KATA_SIM_WRITE(__atomic_xor_fetch, __VA_ARGS__)
#define __sync_fetch_and_add(...) KATA_SIM_WRITE(__sync_fetch_and_add, __VA_ARGS__)
#define __sync_fetch_and_sub(...) KATA_SIM_WRITE(__sync_fetch_and_sub, __VA_ARGS__)
#define __sync_add_and_fetch(...) KATA_SIM_WRITE(__sync_add_and_fetch, __VA_ARGS__)
#define __sync_sub_and_fetch(...) KATA_SIM_WRITE(__sync_sub_and_fetch, __VA_ARGS__)
#define __sync_bool_compare_and_swap(...) KATA_SIM_WRITE(__sync_bool_compare_and_swap, __VA_ARGS__)
#define __sync_val_compare_and_swap(...) KATA_SIM_WRITE(__sync_val_compare_and_swap, __VA_ARGS__)
#define __sync_lock_test_and_set(...) KATA_SIM_WRITE(__sync_lock_test_and_set, __VA_ARGS__)
#define __sync_lock_release(...) KATA_SIM_WRITE(__sync_lock_release, __VA_ARGS__)
#define __atomic_thread_fence(order) __atomic_thread_fence(::KataSimFence(int(order)))

// In libstdc++ 12, atomic<shared_ptr>::load gives up its lock bit with a relaxed store, which
// ThreadSanitizer takes for a race with the next writer.
#if _GLIBCXX_RELEASE == 12
#include <bits/atomic_base.h>
#include <bits/shared_ptr.h>
#define memory_order_relaxed memory_order_seq_cst
#include <bits/shared_ptr_atomic.h>
#undef memory_order_relaxed
#endif

#endif  // GRADERS_SIM_HOOKS_H_

// The parts of Abseil that share memory between threads by atomics that ThreadSanitizer cannot see.
// It must not see their calls of memcpy, new and delete either, or it would report races.

#include <dlfcn.h>

#include "absl/strings/internal/cord_internal.h"
#include "sim/platform.h"

// Likewise the dynamic loader, which frees the thread_local variables of threads that have ended.
extern "C" const char* __tsan_default_suppressions() {  // NOLINT(bugprone-reserved-identifier)
  return "called_from_lib:ld-linux\n"
         "called_from_lib:libabsl_cord.so\n"
         "called_from_lib:libabsl_cord_internal.so\n"
         "called_from_lib:libabsl_random_internal_entropy_pool.so\n"
         "called_from_lib:libabsl_random_internal_pool_urbg.so\n"
         "called_from_lib:libabsl_status.so\n"
         "called_from_lib:libabsl_time_zone.so\n";
}

// It ends in a tail call of delete, which so seems to come from the solution.
void absl::cord_internal::CordRep::Destroy(CordRep* rep) {
  const kata::sim::Unwatched unwatched;
  static void* hidden;
  if (__atomic_load_n(&hidden, __ATOMIC_RELAXED) == nullptr) {
    Dl_info ours = {};  // The symbol has the name of Abseil's release in it.
    dladdr(reinterpret_cast<void*>(&Destroy), &ours);
    __atomic_store_n(&hidden, dlsym(RTLD_NEXT, ours.dli_sname), __ATOMIC_RELAXED);
  }
  reinterpret_cast<decltype(&Destroy)>(hidden)(rep);
}

// Parts of libstdc++'s shared library, which is not instrumented. ThreadSanitizer misses the
// ordering that their atomics give, and would report races in right code.

#include <cxxabi.h>

#include <atomic>
#include <exception>
#include <semaphore>
#include <stdexcept>
#include <type_traits>

#include "sim/scheduler.h"

// The library's own definition of a C++ function that one of ours hides.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KATA_HIDDEN(Type, mangled)                                          \
  reinterpret_cast<std::add_pointer_t<Type>>([] {                           \
    static void* cache;                                                     \
    return ::kata::sim::FindNext(cache, mangled, "__interceptor_" mangled); \
  }())
// NOLINTEND(bugprone-macro-parentheses)

// An exception that threads share, as through a future, is destroyed by whichever of these two
// drops its last reference.
void std::__exception_ptr::exception_ptr::_M_release() noexcept {
  const kata::sim::Unwatched unwatched;
  KATA_HIDDEN(void(void*), "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv")(this);
}

extern "C" void __cxxabiv1::__cxa_end_catch() {  // NOLINT(bugprone-reserved-identifier)
  const kata::sim::Unwatched unwatched;
  KATA_NEXT(__cxa_end_catch)();
}

// Copies of these would share one string, whose count is out of sight. So each gets its own.
std::runtime_error::runtime_error(const runtime_error& other) noexcept
    : runtime_error(other.runtime_error::what()) {}
std::logic_error::logic_error(const logic_error& other) noexcept
    : logic_error(other.logic_error::what()) {}

std::runtime_error& std::runtime_error::operator=(const runtime_error& other) noexcept {
  return *this = runtime_error(other);
}
std::logic_error& std::logic_error::operator=(const logic_error& other) noexcept {
  return *this = logic_error(other);
}

#if _GLIBCXX_RELEASE >= 16
// An atomic wait returns the value that it saw. Without that, the caller loads it again, in sight.
namespace std::__detail {

__wait_result_type __wait_impl(const void* address, __wait_args_base& arguments) {
  __wait_result_type result =
      KATA_HIDDEN(decltype(__wait_impl), "_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE")(
          address, arguments);
  result._M_has_val = false;
  return result;
}

__wait_result_type __wait_until_impl(const void* address, __wait_args_base& arguments,
                                     const chrono::nanoseconds& deadline) {
  __wait_result_type result = KATA_HIDDEN(
      decltype(__wait_until_impl),
      "_ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratio"
      "ILl1ELl1000000000EEEE")(address, arguments, deadline);
  result._M_has_val = false;
  return result;
}

}  // namespace std::__detail
#endif

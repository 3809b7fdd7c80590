// A part of libstdc++'s shared library, compiled as a solution is, so that ThreadSanitizer sees a
// future become ready after set_value_at_thread_exit and its like.

#include <pthread.h>

#include <future>
#include <memory>

void std::__future_base::_State_baseV2::_Make_ready::_M_set() {
  static pthread_key_t pending;  // A list for each thread.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { pthread_key_create(&pending, _S_run); });
  _M_next = static_cast<_Make_ready*>(pthread_getspecific(pending));
  pthread_setspecific(pending, this);
}

void std::__future_base::_State_baseV2::_Make_ready::_S_run(void* list) {
  while (list != nullptr) {
    const std::unique_ptr<_Make_ready> first(static_cast<_Make_ready*>(list));
    list = first->_M_next;
    if (const auto state = first->_M_shared_state.lock()) {
      state->_M_status._M_store_notify_all(_Status::__ready, std::memory_order_release);
    }
  }
}

#include "sim/thread_locals.h"

#include <link.h>
#include <pthread.h>

#include <climits>

#include "sim/platform.h"

namespace kata::sim {
namespace {

// Whether this thread's copy of a module's thread_local variables differs from a new thread's. One
// with a destructor always does, since the flag that says it was constructed is among them.
bool Changed(const dl_phdr_info& module) {
  const auto* block = static_cast<const char*>(module.dlpi_tls_data);
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const auto& segment = module.dlpi_phdr[i];
    if (segment.p_type != PT_TLS) continue;
    const auto* image = reinterpret_cast<const char*>(module.dlpi_addr + segment.p_vaddr);
    for (std::size_t at = 0; at < segment.p_memsz; ++at) {
      if (block[at] != (at < segment.p_filesz ? image[at] : 0)) return true;
    }
  }
  return false;
}

}  // namespace

int CountKeysInUse() {
  int count = 0;
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
    count += pthread_getspecific(key) != nullptr ? 1 : 0;
  }
  return count;
}

bool ThreadLocalsChanged() {
  const auto look = [](dl_phdr_info* module, std::size_t /*size*/, void* /*argument*/) -> int {
    return module->dlpi_tls_data != nullptr && InModule(module->dlpi_phdr) && Changed(*module);
  };
  return KATA_LIBC(dl_iterate_phdr)(look, nullptr) != 0;
}

}  // namespace kata::sim

#include "sim/thread_locals.h"

#include <link.h>
#include <pthread.h>

#include <climits>

#include "sim/module.h"
#include "sim/platform.h"

namespace kata::sim {
namespace {

// This thread's copy of the module's thread_local variables, and what a new thread's holds.
struct Locals {
  char Initial(std::size_t at) const { return at < image_size ? image[at] : '\0'; }

  char* bytes = nullptr;
  std::size_t size = 0;  // Zero if the thread has used none.
  const char* image = nullptr;
  std::size_t image_size = 0;
};

Locals FindLocals() {
  const auto look = [](dl_phdr_info* module, std::size_t /*size*/, void* locals) {
    if (module->dlpi_addr != tested.base) return 0;
    for (int i = 0; i < module->dlpi_phnum && module->dlpi_tls_data != nullptr; ++i) {
      const auto& segment = module->dlpi_phdr[i];
      if (segment.p_type != PT_TLS) continue;
      *static_cast<Locals*>(locals) = {static_cast<char*>(module->dlpi_tls_data), segment.p_memsz,
                                       reinterpret_cast<const char*>(tested.base + segment.p_vaddr),
                                       segment.p_filesz};
    }
    return 1;
  };
  Locals locals;
  KATA_LIBC(dl_iterate_phdr)(look, &locals);
  return locals;
}

}  // namespace

int CountKeysInUse() {
  int count = 0;
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
    count += pthread_getspecific(key) != nullptr ? 1 : 0;
  }
  return count;
}

// One with a destructor always has changed, since the flag that says it was constructed is among
// them.
bool ThreadLocalsChanged() {
  const Locals locals = FindLocals();
  for (std::size_t at = 0; at < locals.size; ++at) {
    if (locals.bytes[at] != locals.Initial(at)) return true;
  }
  return false;
}

void ResetThreadLocals() {
  const Locals locals = FindLocals();
  for (std::size_t at = 0; at < locals.size; ++at) locals.bytes[at] = locals.Initial(at);
}

}  // namespace kata::sim

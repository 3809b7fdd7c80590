// The module under test: where it lies, and how it starts afresh without being loaded again.

#ifndef GRADERS_SIM_MODULE_H_
#define GRADERS_SIM_MODULE_H_

#include <cstdint>

namespace kata::sim {

struct Module {
  std::uintptr_t base;
  std::uintptr_t size;  // Zero until its code first runs.
};
extern Module tested;

// The module is the one that holds `address`. Call this before it changes any of its statics.
void SetModule(void* address);

inline bool InModule(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - tested.base < tested.size;
}

// Whether the code is in neither the module nor this program.
bool InPackagedLibrary(const void* address);

}  // namespace kata::sim

#endif  // GRADERS_SIM_MODULE_H_

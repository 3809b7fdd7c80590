// Sources of random numbers draw from the seed, since the verdict must be the same on every run.

#include <sys/random.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "absl/base/config.h"
#include "absl/types/span.h"
#include "sim/scheduler.h"
#include "sim/strategy.h"

extern "C" ssize_t getrandom(void* buffer, std::size_t size, unsigned flags) {
  if (!kata::sim::Simulating()) return KATA_NEXT(getrandom)(buffer, size, flags);
  for (std::size_t i = 0; i < size; ++i) {
    static_cast<unsigned char*>(buffer)[i] = static_cast<unsigned char>(kata::sim::Entropy());
  }
  return static_cast<ssize_t>(size);
}

extern "C" int getentropy(void* buffer, std::size_t size) {
  return getrandom(buffer, size, 0) < 0 ? -1 : 0;
}

// std::random_device, named as the linker knows it, as <random> is slow to compile.
unsigned DrawFromRandomDevice(void* device) __asm__("_ZNSt13random_device9_M_getvalEv");
unsigned DrawFromRandomDevice(void* /*device*/) {
  unsigned drawn = 0;
  getentropy(&drawn, sizeof(drawn));
  return drawn;
}

// What seeds an absl::BitGen: the function in newer releases, and the class in older ones.
namespace absl {
ABSL_NAMESPACE_BEGIN
namespace random_internal {

void GetEntropyFromRandenPool(void* buffer, std::size_t size) { getentropy(buffer, size); }

template <typename T>
class RandenPool {
 public:
  static void Fill(Span<T> data) { getentropy(data.data(), data.size() * sizeof(T)); }
};
template class RandenPool<std::uint32_t>;
template class RandenPool<std::uint64_t>;

}  // namespace random_internal
ABSL_NAMESPACE_END
}  // namespace absl

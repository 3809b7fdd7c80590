// The solution as the checks see it.

#ifndef GRADERS_LEAKY_BUCKET_INTERFACE_H_
#define GRADERS_LEAKY_BUCKET_INTERFACE_H_

#include <chrono>

namespace kata::grader {

class Limiter {
 public:
  using Factory = Limiter*(std::chrono::nanoseconds interval);

  virtual ~Limiter() = default;
  virtual void Acquire() = 0;
  virtual void Stop() = 0;
};

}  // namespace kata::grader

#endif  // GRADERS_LEAKY_BUCKET_INTERFACE_H_

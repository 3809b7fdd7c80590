// The errors of the worker_pool kata: three distinct statuses, compared with ==. It also includes
// what that kata's interface needs.

#ifndef KATA_POOL_ERRORS_H_
#define KATA_POOL_ERRORS_H_

#include <chrono>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"

namespace kata {

// A stop is under way.
inline absl::Status ErrPoolStopping() { return absl::UnavailableError("pool is stopping"); }

// A stop has finished.
inline absl::Status ErrPoolStopped() { return absl::FailedPreconditionError("pool is stopped"); }

// The task is empty.
inline absl::Status ErrTaskRejected() { return absl::InvalidArgumentError("task rejected"); }

}  // namespace kata

#endif  // KATA_POOL_ERRORS_H_

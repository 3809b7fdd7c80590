#include <chrono>
#include <concepts>

#include "harness/adapter.h"
#include "leaky_bucket/interface.h"

#include KATA_SOLUTION

namespace kata::grader {
namespace {

template <typename Solution>
class Adapter final : public Limiter {
  KATA_REQUIRE("explicit LeakyBucket(std::chrono::nanoseconds interval)",
               std::constructible_from<Solution, std::chrono::nanoseconds&>);
  KATA_REQUIRE(
      "void Acquire()", requires(Solution& s) { s.Acquire(); });
  KATA_REQUIRE(
      "void Stop()", requires(Solution& s) { s.Stop(); });

 public:
  explicit Adapter(std::chrono::nanoseconds interval) : solution_(interval) {}

  void Acquire() override {
    const Call call("Acquire");
    solution_.Acquire();
  }
  void Stop() override {
    const Call call("Stop");
    solution_.Stop();
  }

 private:
  Solution solution_;
};

}  // namespace

KATA_FACTORY(Limiter, std::chrono::nanoseconds interval) {
  return new Adapter<::kata::LeakyBucket>(interval);
}

}  // namespace kata::grader

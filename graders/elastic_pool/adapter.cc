#include <chrono>
#include <concepts>

#include "elastic_pool/interface.h"
#include "harness/adapter.h"

#include KATA_SOLUTION

namespace kata::grader {
namespace {

template <typename Solution>
class Adapter final : public Pool {
  KATA_REQUIRE(
      "ElasticPool(int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout, "
      "Channel<Task>& tasks)",
      std::constructible_from<Solution, int, int, std::chrono::nanoseconds, Channel<Task>&>);
  KATA_REQUIRE(
      "void Start()", requires(Solution& s) { s.Start(); });
  KATA_REQUIRE(
      "void Stop()", requires(Solution& s) { s.Stop(); });
  KATA_REQUIRE(
      "int Peak() const", requires(const Solution& s) {
        { s.Peak() } -> std::convertible_to<int>;
      });
  KATA_REQUIRE(
      "int Active() const", requires(const Solution& s) {
        { s.Active() } -> std::convertible_to<int>;
      });

 public:
  Adapter(int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout,
          Channel<Task>& tasks)
      : solution_(min_workers, max_workers, idle_timeout, tasks) {}

  void Start() override {
    const Call call("Start");
    solution_.Start();
  }
  void Stop() override {
    const Call call("Stop");
    solution_.Stop();
  }
  int Peak() const override {
    const Call call("Peak");
    return solution_.Peak();
  }
  int Active() const override {
    const Call call("Active");
    return solution_.Active();
  }

 private:
  Solution solution_;
};

}  // namespace

KATA_FACTORY(Pool, int min_workers, int max_workers, std::chrono::nanoseconds idle_timeout,
             Channel<Pool::Task>& tasks) {
  return new Adapter<::kata::ElasticPool>(min_workers, max_workers, idle_timeout, tasks);
}

}  // namespace kata::grader

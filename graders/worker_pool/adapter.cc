#include <chrono>
#include <concepts>
#include <utility>

#include "harness/adapter.h"
#include "worker_pool/interface.h"

#include KATA_SOLUTION

namespace kata::grader {
namespace {

template <typename Solution>
class Adapter final : public Pool {
  KATA_REQUIRE("explicit WorkerPool(int workers)", std::constructible_from<Solution, int>);
  KATA_REQUIRE(
      "absl::Status Submit(Task task)", requires(Solution& s) {
        { s.Submit(Task()) } -> std::convertible_to<absl::Status>;
      });
  KATA_REQUIRE(
      "absl::Status SubmitWait(Task task)", requires(Solution& s) {
        { s.SubmitWait(Task()) } -> std::convertible_to<absl::Status>;
      });
  KATA_REQUIRE(
      "absl::Status Stop()", requires(Solution& s) {
        { s.Stop() } -> std::convertible_to<absl::Status>;
      });
  KATA_REQUIRE(
      "absl::Status StopWait()", requires(Solution& s) {
        { s.StopWait() } -> std::convertible_to<absl::Status>;
      });
  static constexpr bool kHasStopWaitFor = requires(Solution & s, std::chrono::nanoseconds timeout) {
    { s.StopWaitFor(timeout) } -> std::convertible_to<absl::Status>;
  };

 public:
  explicit Adapter(int workers) : solution_(workers) {}

  absl::Status Submit(Task task) override {
    const Call call("Submit");
    return solution_.Submit(std::move(task));
  }
  absl::Status SubmitWait(Task task) override {
    const Call call("SubmitWait");
    return solution_.SubmitWait(std::move(task));
  }
  absl::Status Stop() override {
    const Call call("Stop");
    return solution_.Stop();
  }
  absl::Status StopWait() override {
    const Call call("StopWait");
    return solution_.StopWait();
  }
  bool HasStopWaitFor() const override { return kHasStopWaitFor; }
  absl::Status StopWaitFor([[maybe_unused]] std::chrono::nanoseconds timeout) override {
    if constexpr (kHasStopWaitFor) {
      const Call call("StopWaitFor");
      return solution_.StopWaitFor(timeout);
    } else {
      return absl::UnimplementedError("the solution has no StopWaitFor");
    }
  }

 private:
  Solution solution_;
};

}  // namespace

KATA_FACTORY(Pool, int workers) { return new Adapter<::kata::WorkerPool>(workers); }

}  // namespace kata::grader

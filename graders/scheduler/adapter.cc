#include <concepts>
#include <string>
#include <utility>

#include "harness/adapter.h"
#include "scheduler/interface.h"

#include KATA_SOLUTION

namespace kata::grader {
namespace {

template <typename Solution>
class Adapter final : public JobScheduler {
  KATA_REQUIRE("Scheduler(Processor& processor, int threads)",
               std::constructible_from<Solution, Processor&, int>);
  KATA_REQUIRE(
      "JobId Enqueue(std::string payload)", requires(Solution& s) {
        { s.Enqueue(std::string()) } -> std::convertible_to<JobId>;
      });
  KATA_REQUIRE(
      "absl::StatusOr<JobStatus> Status(const JobId& id) const",
      requires(const Solution& s, const JobId& id) {
        { s.Status(id) } -> std::convertible_to<absl::StatusOr<JobStatus>>;
      });
  KATA_REQUIRE(
      "void Close()", requires(Solution& s) { s.Close(); });

 public:
  Adapter(Processor& processor, int threads) : solution_(processor, threads) {}

  JobId Enqueue(std::string payload) override {
    const Call call("Enqueue");
    return solution_.Enqueue(std::move(payload));
  }
  absl::StatusOr<JobStatus> Status(const JobId& id) const override {
    const Call call("Status");
    return solution_.Status(id);
  }
  void Close() override {
    const Call call("Close");
    solution_.Close();
  }

 private:
  Solution solution_;
};

}  // namespace

KATA_FACTORY(JobScheduler, Processor& processor, int threads) {
  return new Adapter<::kata::Scheduler>(processor, threads);
}

}  // namespace kata::grader

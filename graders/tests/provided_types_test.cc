// kata/job.h and kata/pool_errors.h.

#include <gtest/gtest.h>

#include <memory>

#include "kata/job.h"
#include "kata/pool_errors.h"

namespace kata {
namespace {

TEST(PoolErrors, AreErrorsThatEqualOnlyThemselves) {
  const auto errors = {ErrPoolStopping, ErrPoolStopped, ErrTaskRejected};
  for (const auto one : errors) {
    EXPECT_FALSE(one().ok());
    EXPECT_NE(one(), absl::Status(one().code(), "a task's own error"));
    for (const auto other : errors) EXPECT_EQ(one() == other(), one == other);
  }
}

TEST(JobStatus, BeginsQueuedWithNoResultAndNoError) {
  const JobStatus status;
  EXPECT_EQ(status.state, JobState::kQueued);
  EXPECT_EQ(status.result, "");
  EXPECT_TRUE(status.error.ok());
}

TEST(Processor, MayBeOwnedThroughItsInterface) {
  struct Greeter : Processor {
    absl::StatusOr<std::string> Process(std::string_view name) override {
      return *greeting + std::string(name);
    }
    std::shared_ptr<std::string> greeting = std::make_shared<std::string>("hello, ");
  };
  auto greeter = std::make_unique<Greeter>();
  const std::weak_ptr<std::string> greeting = greeter->greeting;
  std::unique_ptr<Processor> processor = std::move(greeter);
  EXPECT_EQ(processor->Process("you").value(), "hello, you");
  processor.reset();
  EXPECT_TRUE(greeting.expired());
}

}  // namespace
}  // namespace kata

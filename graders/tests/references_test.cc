// What the reference solutions do beyond the rules.

#include <stdexcept>

#include "../../solutions/elastic_pool/elastic_pool.h"
#include "../../solutions/worker_pool/worker_pool.h"
#include "tests/grading.h"

namespace kata::grader {
namespace {

TEST(Reference, AnElasticPoolOfNoSizeRunsItsTaskAndStops) {
  ExpectPass([] {
    Channel<ElasticPool::Task> tasks;
    ElasticPool pool(0, 0, 50ms, tasks);
    pool.Start();
    bool ran = false;
    EXPECT_TRUE(tasks.Send([&] { ran = true; }).ok());
    pool.Stop();
    EXPECT_TRUE(ran);
  });
}

TEST(Reference, TheWorkerPoolPassesOnWhatATaskThrew) {
  ExpectPass([] {
    const auto task = []() -> absl::Status { throw std::runtime_error("out of ink"); };
    EXPECT_EQ(WorkerPool(1).SubmitWait(task).message(), "out of ink");
  });
}

}  // namespace
}  // namespace kata::grader

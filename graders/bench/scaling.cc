// What the simulator costs at ten times the schedules, the backlog and the threads.

#include <cstdio>

#include "../../solutions/worker_pool/worker_pool.h"
#include "harness/outcome.h"
#include "harness/scenario.h"

namespace kata::grader {
namespace {

struct Load {
  int schedules = 1;
  int workers = 2;
  int tasks = 4;
} load;

void QueueAndDrain() {
  Gate gate;
  Counter ran("tasks run");
  WorkerPool pool(load.workers);
  for (int i = 0; i < load.tasks; ++i) {
    pool.Submit([&] {
          gate.Wait();
          ran.Add();
          return absl::OkStatus();
        })
        .IgnoreError();
    Note(nullptr);  // As an adapter would.
  }
  gate.Open();
}

// Of processor time; negative if the run fails.
double Milliseconds(const Load& wanted) {
  load = wanted;
  const Check check = {.search = {.calm = load.schedules == 1}, .body = QueueAndDrain};
  const Outcome outcome =
      Judge(RunJobs({{.check = &check, .schedules = load.schedules}}), false)[0];
  if (outcome.result != Result::kPass) std::printf("%s\n", outcome.message.c_str());
  return outcome.result == Result::kPass ? static_cast<double>(outcome.cpu) / 1e6 : -1;
}

bool Compare(const char* what, const Load& once, const Load& tenfold) {
  const double small = Milliseconds(once);
  const double large = Milliseconds(tenfold);
  std::printf("| %s | %.0f | %.0f | %.1f |\n", what, small, large, large / small);
  return small > 0 && large > 0;
}

}  // namespace
}  // namespace kata::grader

int main() {
  using kata::grader::Compare;
  std::printf("\n| under simulation | once, ms | ten times, ms | ratio |\n");
  std::printf("| --- | --- | --- | --- |\n");
  bool sound = Compare("1,000 schedules", {.schedules = 1'000}, {.schedules = 10'000});
  sound &= Compare("a backlog of 10,000", {.tasks = 10'000}, {.tasks = 100'000});
  sound &= Compare("40 threads", {.workers = 40, .tasks = 40}, {.workers = 400, .tasks = 400});
  return sound ? 0 : 1;
}

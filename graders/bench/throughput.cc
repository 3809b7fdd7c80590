// Runs many empty tasks through each reference pool, optimised and on real threads.

#include <atomic>
#include <chrono>
#include <cstdio>

#include "../../solutions/elastic_pool/elastic_pool.h"
#include "../../solutions/scheduler/scheduler.h"
#include "../../solutions/worker_pool/worker_pool.h"

namespace kata {
namespace {

constexpr int kThreads = 4;

std::atomic<int> ran;

void ThroughWorkerPool(int tasks) {
  WorkerPool pool(kThreads);
  for (int i = 0; i < tasks; ++i) {
    pool.Submit([] {
          ++ran;
          return absl::OkStatus();
        })
        .IgnoreError();
  }
}

void ThroughScheduler(int tasks) {
  struct Counting : Processor {
    absl::StatusOr<std::string> Process(std::string_view /*payload*/) override {
      ++ran;
      return "";
    }
  } processor;
  Scheduler scheduler(processor, kThreads);
  for (int i = 0; i < tasks; ++i) scheduler.Enqueue("");
}

void ThroughElasticPool(int tasks) {
  Channel<ElasticPool::Task> channel(64);
  ElasticPool pool(1, kThreads, std::chrono::milliseconds(50), channel);
  pool.Start();
  for (int i = 0; i < tasks; ++i) channel.Send([] { ++ran; }).IgnoreError();
  while (ran < tasks) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

bool Measure(const char* name, void (*run)(int)) {
  bool all_ran = true;
  std::printf("| %s |", name);
  for (const int tasks : {100'000, 1'000'000}) {
    ran = 0;
    const auto start = std::chrono::steady_clock::now();
    run(tasks);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf(" %.2f |", taken.count());
    all_ran = all_ran && ran == tasks;
  }
  std::printf("%s\n", all_ran ? "" : " NOT EVERY TASK RAN");
  return all_ran;
}

}  // namespace
}  // namespace kata

int main() {
  std::printf("\n| reference | 100,000 tasks, s | 1,000,000 tasks, s |\n| --- | --- | --- |\n");
  bool sound = kata::Measure("worker_pool", kata::ThroughWorkerPool);
  sound &= kata::Measure("scheduler", kata::ThroughScheduler);
  sound &= kata::Measure("elastic_pool", kata::ThroughElasticPool);
  return sound ? 0 : 1;
}

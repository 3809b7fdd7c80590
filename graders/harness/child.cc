#include "harness/child.h"

#include <dlfcn.h>
#include <gtest/gtest-spi.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "harness/subject.h"
#include "sim/platform.h"
#include "sim/sim.h"

namespace kata::grader {
namespace {

const Job* current_job;
Slot* current_slot;
void (*end_process)();
void* factory;

// Turns the first failed assertion, on any thread, into the end of the run.
class FailAtOnce : public testing::ScopedFakeTestPartResultReporter {
 public:
  FailAtOnce() : ScopedFakeTestPartResultReporter(INTERCEPT_ALL_THREADS, nullptr) {}

  void ReportTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::string text = result.message();
    while (text.ends_with('\n')) text.pop_back();
    const std::size_t headline = text.rfind('\n') + 1;  // What the check streamed comes last.
    const std::string file = result.file_name() == nullptr ? "" : result.file_name();
    current_slot->assertion.Set((file.substr(file.rfind('/') + 1) + ":" +
                                 std::to_string(result.line_number()) + "\n" +
                                 text.substr(0, headline))
                                    .c_str());
    sim::Fail(sim::Fault::kAssertion, text.c_str() + headline);
  }
};

// A run of its own, since the solution's static initialisers may hang or crash like any other code.
void LoadSolution() {
  const Call call("a static initialiser");
  void* module = dlopen(current_job->module, RTLD_NOW);
  factory = module == nullptr ? nullptr : dlsym(module, "KataFactory");
  if (factory == nullptr) {
    current_slot->unloadable = true;
    sim::Fail(sim::Fault::kCrash, dlerror());
  }
  ExpectNoThreadsLeft();
}

void RunBody() {
  CallUncaught(current_job->check->body);
  ExpectNoThreadsLeft();
}

// Only the failing schedule's output is of interest, and the limit on output is per schedule.
void DropOutput() {
  std::fflush(stdout);
  struct stat status = {};
  if (fstat(STDERR_FILENO, &status) == 0 && status.st_nlink == 0 && status.st_size > 0) {
    [[maybe_unused]] const int ignored = ftruncate(STDERR_FILENO, 0);
  }
}

}  // namespace

void RunJob(const Job& job, Slot& slot, void (*end)()) {
  current_job = &job;
  current_slot = &slot;
  end_process = end;
  sim::Init(slot.record, end);
  const FailAtOnce reporter;
  const sim::Nanos cpu_before = sim::RealClock(CLOCK_PROCESS_CPUTIME_ID);
  slot.seed = job.first_seed;
  slot.slack = kAllowance.count() / 2;
  sim::SetCores(job.check->search.cores);
  if (job.module != nullptr && factory == nullptr)
    sim::Run({.real = job.real, .calm = true, .traced = job.traced},
             [] { CallUncaught(LoadSolution); });
  for (int i = 0; i < job.schedules; ++i) {
    DropOutput();
    const bool last = i == job.schedules - 1;
    slot.seed = job.first_seed + i;
    slot.begun = i + 1;
    sim::Run({.seed = slot.seed,
              .real = job.real,
              .calm = job.check->search.calm || (last && job.scripted),
              .traced = last && job.traced,
              .script = job.script.data(),
              .script_size = last ? static_cast<int>(job.script.size()) : 0},
             RunBody);
  }
  slot.cpu = sim::RealClock(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  slot.passed = true;
}

Slot& CurrentSlot() { return *current_slot; }
void* SolutionFactory() { return factory; }

void PassNow() {
  current_slot->passed = true;
  end_process();
  __builtin_trap();
}

}  // namespace kata::grader

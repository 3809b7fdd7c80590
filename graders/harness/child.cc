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

// Each schedule is a whole program. The solution's static initialisers and destructors are a part
// of it, since they may hang or crash like any other code.
void StartSolution() {
  if (factory != nullptr) return sim::RestartModule();
  void* module = dlopen(current_job->module, RTLD_NOW);
  factory = module == nullptr ? nullptr : dlsym(module, "KataFactory");
  if (factory == nullptr) {
    current_slot->unloadable = true;
    sim::Fail(sim::Fault::kCrash, dlerror());
  }
}

void RunProgram() {
  const auto run = [](const char* name, void (*part)()) {
    sim::SetCall(name);
    CallUncaught(part);
    sim::SetCall(nullptr);
    ExpectNoThreadsLeft();
  };
  if (current_job->module != nullptr) run("a static initialiser", StartSolution);
  run(nullptr, current_job->check->body);
  if (current_job->module != nullptr) run("a static's destructor", sim::FinishModule);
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

void RunJob(const Job& job, Slot& slot, sim::WaitLoops& loops, void (*end)()) {
  current_job = &job;
  current_slot = &slot;
  sim::Init(slot.record, end);
  const FailAtOnce reporter;
  const sim::Nanos cpu_before = sim::RealClock(CLOCK_PROCESS_CPUTIME_ID);
  while (slot.finished < job.schedules) {
    if (slot.isolated && !slot.first_in_process) {
      slot.paused = true;
      end();
    }
    DropOutput();
    slot.seed = job.first_seed + slot.finished;
    slot.slack = kAllowance.count() / 2;
    slot.show_threads = slot.unloadable = false;
    slot.assertion.Set("");
    sim::SetCores(job.check->search.cores);
    sim::Run({.seed = slot.seed,
              .real = job.real,
              .calm = job.check->search.calm || job.scripted,
              .traced = job.traced,
              .script = job.script.data(),
              .script_size = static_cast<int>(job.script.size()),
              .loops = &loops},
             RunProgram);
    slot.first_in_process = false;
    // Otherwise it runs again, so that its course does not depend on when the loop was found.
    if (!slot.record.found_wait_loop) ++slot.finished;
  }
  slot.cpu = sim::RealClock(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  slot.passed = true;
}

Slot& CurrentSlot() { return *current_slot; }
void* SolutionFactory() { return factory; }

}  // namespace kata::grader

#include "sim/budget.h"

#include "sim/scheduler.h"

namespace kata::sim {
namespace {

// In basic blocks: under a second of processor time. The docs state these.
constexpr std::int64_t kBudget = 60'000'000;
constexpr std::int64_t kThreadCost = 30'000;

// Threads that are alive or wait to be joined. It is reached before the limits on them and on
// memory.
constexpr int kMostThreads = 300;

// Real threads have no count of blocks or steps, but their time is real.
constexpr Nanos kRealBudget = 3 * kSecond;

const char* budget_subject;
std::int64_t cost_before;

std::int64_t Cost(const Census& census) {
  const std::int64_t running =
      state.simulated ? census.work + state.scheduling_cost : Now() / (kRealBudget / kBudget);
  return running + kThreadCost * census.started;
}

}  // namespace

void ResetBudget() { budget_subject = nullptr; }

void StartBudget(const char* subject) {
  cost_before = Cost(TakeCensus());
  __atomic_store_n(&budget_subject, subject, __ATOMIC_RELEASE);
}

void EnforceBudget() {
  const char* subject = __atomic_load_n(&budget_subject, __ATOMIC_ACQUIRE);
  if (subject == nullptr) return;
  const Census census = TakeCensus();
  if (Cost(census) - cost_before > kBudget || census.alive + census.unjoined > kMostThreads) {
    Fail(Fault::kOverBudget, subject);
  }
}

}  // namespace kata::sim

// Every choice that a schedule makes: from the seed, or from a script.

#ifndef GRADERS_SIM_STRATEGY_H_
#define GRADERS_SIM_STRATEGY_H_

#include <cstdint>

#include "sim/scheduler.h"

namespace kata::sim {

void ResetStrategy();

// The threads were all idle, so what follows is a fresh race.
void BeginPhase();

void GivePriority(Thread& thread);

// If `tired`, this thread is to give way. If `spinning`, the order does not matter.
Thread& ChooseNext(Thread** threads, int count, bool tired, bool spinning);
Thread& ChooseWaiter(Thread** threads, int count);
bool ChooseTimedOutFirst(const Thread& thread);
bool ChooseExchangeFails();
bool YieldGivesWay();
std::uint64_t Entropy();
bool SpuriousWakeupPossible();
Thread* ChooseSpurious(Thread** threads, int count);  // Null for none.

}  // namespace kata::sim

#endif  // GRADERS_SIM_STRATEGY_H_

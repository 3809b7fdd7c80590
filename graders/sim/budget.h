// What a long scenario may cost; see StartBudget in sim.h.

#ifndef GRADERS_SIM_BUDGET_H_
#define GRADERS_SIM_BUDGET_H_

namespace kata::sim {

void ResetBudget();

// Ends the run if it has a budget and has spent it. Call it only where the run has just made
// progress, so that a hang is still reported as one.
void EnforceBudget();

}  // namespace kata::sim

#endif  // GRADERS_SIM_BUDGET_H_

// Two pools at once, each on its own channel. These find state that is static by mistake.

#include "elastic_pool/rig.h"

namespace kata::grader {
namespace {

// Each is full in turn while the other is idle.
KATA_CHECK(E4, kRequired, TwoPoolsEachHaveTheirOwnSize, .schedules = 2) {
  Rig small({1, 2, kUsualTimeout});
  Rig large({3, 4, kUsualTimeout});
  small->Start();
  large->Start();
  for (Rig* busy : {&large, &small}) {
    Rig& idle = busy == &large ? small : large;
    Gate& gate = busy->Occupy(busy->max);
    Settle();
    ExpectActive(idle, idle.min, "while only another pool has tasks");
    ExpectActive(*busy, busy->max, "with every worker busy, beside another pool");
    SleepOutThreeTimeouts(*busy, busy->Release(gate));
  }
  const int peak = small->Peak();
  EXPECT_EQ(peak, small.max) << "Peak() should be " << small.max
                             << " beside a larger pool, but was " << peak << small;
  small->Stop();
  large->Stop();
}

// A task or a wake-up may go to the other pool's worker, or their threads may race.
KATA_CHECK(E2, kRequired, TwoPoolsDoNotDisturbEachOther, .schedules = 8) {
  Rig first({1, 2, LongTimeout()});
  Rig second({1, 2, LongTimeout()});
  const auto use = [](Rig& rig, int rounds) {
    rig->Start();
    for (int round = 0; round < rounds; ++round) rig.FillAndRelease();
    rig->Stop();
  };
  const Caller other("the other owner", [&, rounds = 1 + Pick(3)] { use(second, rounds); });
  use(first, 2);
}

// The second one's whole life passes while the first waits in Stop.
KATA_CHECK(E7, kRequired, StopConcernsOnlyItsOwnPool, .schedules = 3) {
  Rig first({1, 2, kShortTimeout});
  first->Start();
  Gate& gate = first.Occupy(1);
  Caller stopper("the stopper", [&] {
    first->Stop();
    ExpectStopped(first);
  });
  Settle();
  Rig second({1, 2, kShortTimeout});
  second->Start();
  second.FillAndRelease();
  second->Stop();
  ExpectActive(second, 0, "after Stop, beside another pool");
  second.DestroyPool();
  Settle();
  gate.Open();
  stopper.Join();
}

}  // namespace
}  // namespace kata::grader

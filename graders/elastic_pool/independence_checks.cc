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
  small->Stop();
  large->Stop();
}

KATA_CHECK(E5, kRequired, TwoPoolsEachHaveTheirOwnPeak) {
  Rig large({3, 3, kUsualTimeout});
  Rig small({1, 1, kUsualTimeout});
  large->Start();
  small->Start();
  for (Rig* rig : {&large, &small}) {
    (*rig)->Stop();
    const int peak = (*rig)->Peak();
    EXPECT_EQ(peak, rig->max) << "beside another pool, Peak() was " << peak << *rig;
  }
}

KATA_CHECK(E2, kRequired, ATaskWakesItsOwnPoolsWorker, .schedules = 4) {
  Rig first({1, 1, LongTimeout()});
  Rig second({1, 1, LongTimeout()});
  first->Start();
  second->Start();
  for (int task = 0; task < 5; ++task) {
    Settle();
    (task % 2 == 0 ? first : second).FillAndRelease();
  }
  first->Stop();
  second->Stop();
}

// Their threads may race, or a task may go to the other's worker.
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

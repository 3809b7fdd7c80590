// What a kata's checks include. A check is a scenario that runs once per schedule:
//
//   KATA_CHECK(W6, kRequired, StopWaitRunsEveryAcceptedTask, .schedules = 40) {
//     Counter ran("tasks run");
//     Subject<Pool> pool(2);
//     for (int i = 0; i < 3; ++i) EXPECT_TRUE(pool->Submit(Counting(ran)).ok());
//     EXPECT_TRUE(pool->StopWait().ok());
//     EXPECT_EQ(ran.value(), 3) << "StopWait returned before every accepted task had run";
//   }
//
// The first failed EXPECT, on any thread, ends the check there and then, so a check has no
// clean-up to do after one. What is streamed into it is the headline that the candidate reads.
// A call that never returns needs no assertion: it is reported as a deadlock under the check's
// rule.

#ifndef GRADERS_HARNESS_CHECK_H_
#define GRADERS_HARNESS_CHECK_H_

#include <gtest/gtest.h>

#include "harness/registry.h"
#include "harness/scenario.h"
#include "harness/subject.h"

// Declares the GoogleTest case `rule.name`. `rule` and `tier` must be as in the kata's statement,
// which holds the rule's wording. The rest are designated initialisers of `Search`.
#define KATA_CHECK(rule, tier, name, ...)                                                      \
  void name();                                                                                 \
  [[maybe_unused]] const bool k##name##Registered = ::kata::grader::Register(                  \
      {#rule, ::kata::grader::Tier::tier, #name, {__VA_ARGS__}, &(name), __FILE__, __LINE__}); \
  void name()

#endif  // GRADERS_HARNESS_CHECK_H_

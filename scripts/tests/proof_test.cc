// The proof of the graders: every right solution passes, and every wrong one fails.

#include <gtest/gtest.h>

#include <map>

#include "context.h"
#include "corpus.h"
#include "grading.h"
#include "module.h"
#include "report.h"
#include "support/json.h"
#include "wrong.h"

namespace kata::cli {

// These name the tests.
void PrintTo(const Kata& kata, std::ostream* out) { *out << kata.name; }
void PrintTo(const Solution& solution, std::ostream* out) {
  *out << solution.kata.name << "_" << solution.name;
}

namespace {

std::vector<Solution> Every(std::vector<Solution> (*of_kata)(const Kata&)) {
  std::vector<Solution> all;
  for (const Kata& kata : AllKatas()) {
    for (const Solution& solution : of_kata(kata)) all.push_back(solution);
  }
  return all;
}

std::vector<Solution> AllWrong() {
  std::vector<Solution> all;
  for (const Kata& kata : AllKatas()) {
    for (const WrongSolution& wrong : WrongSolutions(kata)) {
      all.push_back({kata, wrong.path, wrong.name, {wrong.rule}});
    }
  }
  return all;
}

class Whole : public testing::TestWithParam<Solution> {};

TEST_P(Whole, BreaksJustTheRulesThatItOwnsUpTo) {
  const Solution& solution = GetParam();
  const Json::Value grade = Grade(FindTarget(solution.kata, solution.path), {.senior = true});
  EXPECT_EQ(FailedRules(grade), solution.breaks) << DescribeGrade(grade);
  EXPECT_EQ(grade["warnings"].asString(), "");
}

INSTANTIATE_TEST_SUITE_P(Proof, Whole, testing::ValuesIn(Every(WholeSolutions)),
                         testing::PrintToStringParamName());

// These need Debian's packages of the libraries, so only .ci/run runs them.
INSTANTIATE_TEST_SUITE_P(Libraries, Whole, testing::ValuesIn(Every(LibrarySolutions)),
                         testing::PrintToStringParamName());

class Wrong : public testing::TestWithParam<Solution> {};

TEST_P(Wrong, FailsUnderItsRule) {
  const Solution& wrong = GetParam();
  const std::string rule = *wrong.breaks.begin();
  const Json::Value grade = Grade(FindTarget(wrong.kata, wrong.path),
                                  {.senior = RulesOf(wrong.kata, "senior").contains(rule)});
  EXPECT_EQ(grade["verdict"].asString(), "fail");
  EXPECT_TRUE(FailedRules(grade).contains(rule)) << "not " << rule << ":\n" << DescribeGrade(grade);
}

INSTANTIATE_TEST_SUITE_P(Proof, Wrong, testing::ValuesIn(AllWrong()),
                         testing::PrintToStringParamName());

class Each : public testing::TestWithParam<Kata> {};

TEST_P(Each, ReferenceKeepsEveryRuleOnAThousandSchedules) {
  const Json::Value grade = Grade(FindTarget(GetParam(), "", true), {.senior = true});
  EXPECT_EQ(grade["verdict"].asString(), "pass") << DescribeGrade(grade);
  EXPECT_GE(grade["schedules"].asInt(), 1000);
}

TEST_P(Each, SkeletonCompilesWithoutWarningsAndFails) {
  const Json::Value grade = Grade(FindTarget(GetParam(), GetParam().Skeleton()), {});
  EXPECT_EQ(grade["verdict"].asString(), "fail");
  EXPECT_NE(FirstFailure(grade)["kind"].asString(), "compile") << DescribeGrade(grade);
  EXPECT_EQ(grade["warnings"].asString(), "");
}

TEST_P(Each, HasSixRightSolutions) { EXPECT_GE(RightSolutions(GetParam()).size(), 6U); }

TEST_P(Each, HasWrongSolutionsForEveryRule) {
  const std::vector<WrongSolution> all = WrongSolutions(GetParam());
  Rules uncovered = RulesOf(GetParam(), "required");
  uncovered.merge(RulesOf(GetParam(), "senior"));
  std::map<std::string, std::size_t> needs;
  for (const WrongSolution& wrong : all) {
    uncovered.erase(wrong.rule);
    ++needs[wrong.needs];
  }
  const std::size_t subtle = needs["interleaving"] + needs["spurious wake-up"] + needs["timer tie"];
  EXPECT_GE(all.size(), 15U);
  EXPECT_EQ(uncovered, Rules());
  EXPECT_EQ(subtle + needs["data race"] + needs["nothing"], all.size()) << "an unknown `Needs:`";
}

// Or else a failure would say nothing of the patch.
TEST_P(Each, WrongSolutionHasABaseThatKeepsItsRule) {
  std::map<std::string, Rules> breaks;
  for (const Solution& right : RightSolutions(GetParam())) breaks[right.path] = right.breaks;
  for (const WrongSolution& wrong : WrongSolutions(GetParam())) {
    const auto base = breaks.find(RootFolder() + "/" + wrong.base);
    EXPECT_TRUE(base != breaks.end() && !base->second.contains(wrong.rule)) << wrong.path;
  }
}

TEST_P(Each, ReportIsTheSameOnOneCoreAsOnAll) {
  for (const WrongSolution& wrong : WrongSolutions(GetParam())) {
    if (wrong.needs != "interleaving") continue;
    const Module module(FindTarget(GetParam(), wrong.path), {});
    const Json::Value report = module.Report({}, false);
    cpu_set_t all;
    cpu_set_t one;
    sched_getaffinity(0, sizeof(all), &all);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(ToJson(module.Report({}, false)), ToJson(report));
    sched_setaffinity(0, sizeof(all), &all);
    return;
  }
  FAIL() << "no wrong solution needs an interleaving";
}

INSTANTIATE_TEST_SUITE_P(Proof, Each, testing::ValuesIn(AllKatas()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kata::cli

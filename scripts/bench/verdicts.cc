// How surely the graders tell wrong from right.

#include <algorithm>
#include <list>

#include "corpus.h"
#include "grading.h"
#include "module.h"
#include "sections.h"
#include "support/files.h"
#include "terminal.h"
#include "wrong.h"

namespace kata::cli {
namespace {

constexpr int kBaseSeeds = 20;
constexpr int kSteadyGrades = 200;
constexpr int kBusyLoops = 8;

template <typename Named>
std::vector<Named> Chosen(std::vector<Named> all, const Scope& scope) {
  std::erase_if(all, [&](const Named& one) { return !Contains(one.name, scope.name); });
  return all;
}

std::string OutOf(std::size_t count, std::size_t total) {
  return Grouped(static_cast<std::int64_t>(count)) + " of " +
         Grouped(static_cast<std::int64_t>(total));
}

// Of the check that gets there soonest; zero if the rule does not fail.
int SchedulesToFailure(const Json::Value& report, const std::string& rule) {
  int least = 0;
  for (const Json::Value& check : report["checks"]) {
    if (check["result"] != "fail" || check["rule"] != rule) continue;
    const int schedules = check.isMember("found_under")
                              ? SchedulesToFailure(report, check["found_under"].asString())
                              : check["schedules"].asInt();
    if (least == 0 || schedules < least) least = schedules;
  }
  return least;
}

// One figure for each base seed with which it is caught. The rule's own checks go first, to save
// time, since they are a part of the grade.
std::vector<double> Hunt(const Kata& kata, const WrongSolution& wrong) {
  const Target target = FindTarget(kata, wrong.path);
  const Module module(target, {});
  std::vector<double> found;
  for (std::uint64_t i = 0; i < kBaseSeeds && module.compiled(); ++i) {
    const std::uint64_t seed = 1 + i * 100'003;
    const Json::Value own = module.Report(
        {"--gtest_filter=" + wrong.rule + ".*", "--seed=" + std::to_string(seed)}, false);
    int schedules = SchedulesToFailure(own, wrong.rule);
    if (schedules == 0) schedules = SchedulesToFailure(Grade(target, {.seed = seed}), wrong.rule);
    if (schedules > 0) found.push_back(schedules);
  }
  return found;
}

}  // namespace

bool Margins(const Scope& scope) {
  PrintHeader({"kata", "wrong solutions", "grades that catch one",
               "schedules to the failure, median", "for the hardest, median", "most"});
  bool sound = true;
  for (const Kata& kata : scope.katas) {
    const std::vector<WrongSolution> all = Chosen(WrongSolutions(kata), scope);
    std::vector<double> every;
    std::vector<double> medians;
    for (const WrongSolution& wrong : all) {
      const std::vector<double> found = Hunt(kata, wrong);
      every.insert(every.end(), found.begin(), found.end());
      medians.push_back(Median(found));
      if (found.size() == kBaseSeeds && Largest(found) < 20) continue;
      Remark((found.size() < kBaseSeeds ? "MISSED " : "hard ") + wrong.name + " (" + wrong.rule +
             "): caught with " + OutOf(found.size(), kBaseSeeds) + " seeds; schedules: median " +
             Fixed(Median(found), 0) + ", most " + Fixed(Largest(found), 0));
    }
    sound = sound && every.size() == all.size() * kBaseSeeds;
    PrintRow({kata.name, std::to_string(all.size()), OutOf(every.size(), all.size() * kBaseSeeds),
              Fixed(Median(every), 0), Fixed(Largest(medians), 0), Fixed(Largest(every), 0)});
  }
  return sound;
}

bool Real(const Scope& scope) {
  PrintHeader({"kata", "wrong, caught by default", "wrong, caught by `--real`",
               "right, passed by default", "right, passed by `--real`"});
  bool sound = true;
  for (const Kata& kata : scope.katas) {
    const std::vector<WrongSolution> wrongs = Chosen(WrongSolutions(kata), scope);
    const std::vector<Solution> rights = Chosen(RightSolutions(kata), scope);
    std::size_t caught[2] = {};
    std::size_t passed[2] = {};
    for (const bool real : {false, true}) {
      for (const WrongSolution& wrong : wrongs) {
        const bool senior = RulesOf(kata, "senior").contains(wrong.rule);
        const Json::Value grade = Grade(FindTarget(kata, wrong.path), {.real = real});
        caught[real] +=
            senior ? FailedRules(grade).contains(wrong.rule) : grade["verdict"] == "fail";
      }
      for (const Solution& right : rights) {
        const Json::Value grade = Grade(FindTarget(kata, right.path), {.real = real});
        passed[real] += grade["verdict"] == "pass" ? 1 : 0;
        if (grade["verdict"] == "pass") continue;
        Remark("FAILED " + right.path + ": " + FirstFailure(grade)["name"].asString() + ": " +
               FirstFailure(grade)["message"].asString());
      }
    }
    sound = sound && caught[0] == wrongs.size() && passed[0] + passed[1] == 2 * rights.size();
    PrintRow({kata.name, OutOf(caught[0], wrongs.size()), OutOf(caught[1], wrongs.size()),
              OutOf(passed[0], rights.size()), OutOf(passed[1], rights.size())});
  }
  return sound;
}

bool Thorough(const Scope& scope) {
  PrintHeader({"kata", "right, passed by `--thorough`", "schedules"});
  bool sound = true;
  for (const Kata& kata : scope.katas) {
    const std::vector<Solution> rights = Chosen(RightSolutions(kata), scope);
    std::size_t passed = 0;
    std::int64_t schedules = 0;
    for (const Solution& right : rights) {
      const Json::Value grade = Grade(FindTarget(kata, right.path), {.thorough = true});
      schedules += grade["schedules"].asInt();
      bool kept = true;
      for (const Json::Value& check : grade["checks"]) {
        if (check["result"] != "fail" || right.breaks.contains(check["rule"].asString())) continue;
        kept = false;
        Remark("FAILED " + check["replay"].asString() + ": " + check["message"].asString());
      }
      passed += kept ? 1 : 0;
    }
    sound = sound && passed == rights.size();
    PrintRow({kata.name, OutOf(passed, rights.size()), Grouped(schedules)});
  }
  return sound;
}

bool Steadiness(const Scope& scope) {
  std::list<Module> modules;
  std::vector<Json::Value> quiet;
  for (const Kata& kata : scope.katas) {
    for (const Solution& right : Chosen(RightSolutions(kata), scope)) {
      quiet.push_back(
          modules.emplace_back(FindTarget(kata, right.path), Flavour()).Report({}, true));
    }
  }
  std::list<Process> busy;
  for (int i = 0; i < kBusyLoops; ++i)
    busy.emplace_back(Command{{"sh", "-c", "while :; do :; done"}});
  std::size_t grades = 0;
  std::size_t passed = 0;
  std::size_t same = 0;
  for (; grades < kSteadyGrades && !modules.empty(); ++grades) {
    const Json::Value report = modules.front().Report({}, false);
    modules.splice(modules.end(), modules, modules.begin());
    const Json::Value& checks = report["checks"];
    passed += std::none_of(checks.begin(), checks.end(), [](const Json::Value& check) {
      return check["result"] == "fail" && check["tier"] == "required";
    });
    same += report == quiet[grades % quiet.size()] ? 1 : 0;
  }
  PrintHeader({"beside eight busy loops", "passed", "report the same as on an idle machine"});
  PrintRow({"right solutions", OutOf(passed, grades), OutOf(same, grades)});
  return passed == grades && same == grades;
}

}  // namespace kata::cli

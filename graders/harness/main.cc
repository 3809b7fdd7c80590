// A grader: a GoogleTest program whose cases are a kata's checks.

#include <argp.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "harness/outcome.h"
#include "harness/replay.h"
#include "harness/statement.h"
#include "support/files.h"
#include "support/json.h"

namespace kata::grader {

extern const char* const kStatementPath;
extern const char* const kModulePath;

namespace {

struct Options {
  const char* module = kModulePath;
  const char* report = nullptr;
  std::uint64_t seed = 1;
  int round = 0;
  bool senior = false;
  bool real = false;
  bool replay = false;
  bool full = false;
} options;

std::vector<Rule> rules;
std::vector<Outcome> outcomes;
Json::Value trace;
std::string real_because;  // Why the checks ran on real threads, if nobody asked for that.

void ParseOptions(int argc, char** argv) {
  enum : int { kModule = 256, kReport, kSeed, kRound, kSenior, kReal, kReplay, kFull };
  static constexpr argp_option kOptions[] = {
      {"senior", kSenior, nullptr, 0, "Fail, and do not skip, a senior check that does not pass"},
      {"seed", kSeed, "N", 0, "The first seed of each check (default 1)"},
      {"round", kRound, "N", 0, "Pass over N times each check's number of seeds"},
      {"real", kReal, nullptr, 0, "Use the operating system's scheduler and clock"},
      {"replay", kReplay, nullptr, 0, "Run only --seed of the one selected check, simplified"},
      {"full", kFull, nullptr, 0, "Show a sanitizer's whole report"},
      {"module", kModule, "FILE", 0, "The compiled solution"},
      {"report", kReport, "FILE", 0, "Write the results there as JSON"},
      {}};
  const argp parser = {kOptions,
                       [](int key, char* value, argp_state*) {
                         if (key == kModule) options.module = value;
                         if (key == kReport) options.report = value;
                         if (key == kSeed) options.seed = std::strtoull(value, nullptr, 10);
                         if (key == kRound) options.round = std::atoi(value);
                         options.senior |= key == kSenior;
                         options.real |= key == kReal;
                         options.replay |= key == kReplay;
                         options.full |= key == kFull;
                         return key >= kModule && key <= kFull ? 0 : ARGP_ERR_UNKNOWN;
                       },
                       nullptr, "Grades one kata. GoogleTest's --gtest_* flags work as usual."};
  argp_err_exit_status = 2;
  argp_parse(&parser, argc, argv, 0, nullptr, nullptr);
}

bool Skipped(const Check& check) { return options.real && check.search.simulated_only; }

Job JobFor(const Check& check) {
  const int schedules = options.real || options.replay ? 1 : check.search.schedules;
  return {.check = &check,
          .module = options.module,
          .first_seed = options.seed + static_cast<std::uint64_t>(options.round) * schedules,
          .schedules = schedules,
          .real = options.real};
}

// A tracer may be strace or a sandbox too, and whoever asks for a report needs every check run.
bool Debugging() { return options.report == nullptr && BeingDebugged(); }

std::vector<const testing::TestInfo*> cases;  // One for each check.

// Runs the selected checks side by side. Each case then only reports its outcome.
class RunAhead : public testing::EmptyTestEventListener {
  void OnTestIterationStart(const testing::UnitTest& /*tests*/, int /*iteration*/) override {
    if (Debugging()) return;
    try {
      RunSelected();
    } catch (const NeedsRealThreads& need) {
      real_because =
          std::string("the solution ") + need.what() + ", which the simulator cannot schedule";
      std::printf("Grading on real threads, which checks less: %s.\n", real_because.c_str());
      options.real = true;
      RunSelected();
    }
  }

  static void RunSelected() {
    std::vector<Job> jobs;
    std::vector<Outcome> skipped;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const Check& check = Checks()[i];
      if (!cases[i]->should_run()) continue;
      if (Skipped(check)) {
        skipped.push_back({.check = &check,
                           .result = Result::kSkipped,
                           .message = "only the simulator can judge it"});
      } else {
        jobs.push_back(JobFor(check));
      }
    }
    if (options.replay && !options.real && jobs.size() == 1) {
      const Remains remains = Simplify(jobs.front());
      trace = TraceOf(remains);
      outcomes = Judge({remains}, options.full);
    } else {
      outcomes = Judge(RunJobs(jobs), options.full);
    }
    outcomes.insert(outcomes.end(), skipped.begin(), skipped.end());
  }
};

class Case : public testing::Test {
 public:
  explicit Case(const Check& check) : check_(check) {}

 private:
  void TestBody() override {
    if (Debugging() && !Skipped(check_)) {
      return RunJobHere(options.replay ? Simplify(JobFor(check_)).job : JobFor(check_));
    }
    for (const Outcome& outcome : outcomes) {
      if (outcome.check == &check_) return Report(outcome);
    }
    GTEST_SKIP() << "only the simulator can judge it";
  }

  void Report(const Outcome& outcome) const {
    RecordProperty("cpu_ms", static_cast<int>(outcome.cpu / 1'000'000));
    if (outcome.result == Result::kPass) return;
    if (outcome.result == Result::kSkipped) GTEST_SKIP() << outcome.message;
    std::string text = outcome.kind + ": " + outcome.message + "\n" + outcome.details;
    for (const Rule& rule : rules) {
      if (rule.id == check_.rule) text += "\nRule " + rule.id + ": " + rule.text;
    }
    text +=
        "\nTo run just this schedule, under gdb too: --gtest_filter=" + std::string(check_.rule) +
        "." + check_.name + (options.real ? " --real" : " --replay") +
        " --seed=" + std::to_string(outcome.seed);
    if (check_.tier == Tier::kSenior && !options.senior) {
      GTEST_SKIP() << "A senior rule, which counts only with --senior, is not kept.\n" << text;
    }
    ADD_FAILURE_AT(check_.file, check_.line) << text;
  }

  const Check& check_;
};

void WriteReport() {
  Json::Value report;
  for (const Rule& rule : rules) {
    Json::Value& out = report["rules"].append(Json::objectValue);
    out["id"] = rule.id;
    out["tier"] = NameOf(rule.tier);
    out["text"] = rule.text;
    for (const Outcome& outcome : outcomes) {
      if (rule.id != outcome.check->rule) continue;
      Json::Value& check = report["checks"].append(Json::objectValue);
      check["rule"] = rule.id;
      check["name"] = outcome.check->name;
      check["tier"] = NameOf(rule.tier);
      check["result"] = outcome.result == Result::kPass   ? "pass"
                        : outcome.result == Result::kFail ? "fail"
                                                          : "skipped";
      check["schedules"] = outcome.schedules;
      if (outcome.result != Result::kPass) check["message"] = outcome.message;
      if (outcome.cut_short) check["cut_short"] = true;
      if (outcome.result != Result::kFail) continue;
      check["kind"] = outcome.kind;
      check["seed"] = Json::UInt64{outcome.seed};
      if (outcome.kind != "limit") check["steps"] = Json::Int64{outcome.steps};
      if (options.full) check["details"] = outcome.details;
      if (options.replay) check["output"] = outcome.output;
    }
  }
  if (options.replay) report["trace"] = trace;
  if (!real_because.empty()) report["real_because"] = real_because;
  WriteFile(options.report, ToJson(report));
}

int Main(int argc, char** argv) {
  for (const Check& check : Checks()) {
    cases.push_back(
        testing::RegisterTest(check.rule, check.name, nullptr, nullptr, check.file, check.line,
                              [&check]() -> testing::Test* { return new Case(check); }));
  }
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(catch_exceptions, false);  // It would go on to a report without the checks.
  ParseOptions(argc, argv);
  rules = ReadRules(kStatementPath, Checks());
  testing::UnitTest::GetInstance()->listeners().Append(new RunAhead);
  const int status = RUN_ALL_TESTS();
  if (options.report != nullptr) WriteReport();
  return status;
}

}  // namespace

}  // namespace kata::grader

int main(int argc, char** argv) {
  try {
    return kata::grader::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

#include "grading.h"

#include "context.h"
#include "diagnose.h"
#include "module.h"
#include "terminal.h"

namespace kata::cli {
namespace {

constexpr int kThoroughRounds = 20;
constexpr int kAsanRounds = 2;

bool Failed(const Json::Value& check) { return check["result"] == "fail"; }
bool Required(const Json::Value& check) { return check["tier"] == "required"; }
bool Fatal(const Json::Value& check) {
  return check["kind"] == "race" || check["kind"] == "crash" || check["kind"] == "deadlock";
}

// Of several results, the heaviest stands for them all. A check that could not be run says nothing,
// but one that was cut short takes a pass away.
int Weight(const Json::Value& check) {
  return Failed(check) ? 3 : check["cut_short"].asBool() ? 2 : check["result"] == "pass" ? 1 : 0;
}

bool AnyFailureCounts(const Json::Value& checks, bool senior) {
  for (const Json::Value& check : checks) {
    if (Failed(check) && (senior || Required(check))) return true;
  }
  return false;
}

Json::Value CompileFailure(const std::string& message) {
  Json::Value check;
  check["rule"] = "build";
  check["name"] = "TheSolutionCompiles";
  check["tier"] = "required";
  check["result"] = "fail";
  check["kind"] = "compile";
  check["message"] = message;
  return check;
}

std::string RerunCommand(const Target& target, const Json::Value& check,
                         const GradeOptions& options, bool real, bool asan) {
  if (real) {
    return Typed("grade " + target.Words() + (options.real ? " --real" : "") +
                 (options.thorough ? " --thorough" : ""));
  }
  return Typed("replay " + target.Words() + " --check " + check["name"].asString() + " --seed " +
               check["seed"].asString() + (asan ? " --asan" : ""));
}

// Adds the rounds of one build to the grade, until one has a failure that counts. A check keeps its
// first failure.
void RunRounds(const Target& target, const GradeOptions& options, bool asan, int rounds,
               Json::Value& grade) {
  const Module module(target, {.asan = asan});
  if (!asan) grade["warnings"] = OwnWarnings(target, module.diagnostics());
  Json::Value& checks = grade["checks"];
  if (!module.compiled()) {
    checks.clear();
    checks.append(CompileFailure(ExplainCompileFailure(target, module.diagnostics())));
    if (options.full) checks[0]["details"] = module.diagnostics();
    return;
  }
  for (int round = 0; round < rounds && !AnyFailureCounts(checks, options.senior); ++round) {
    if (rounds > 1)
      ShowProgress(round, rounds, asan ? "AddressSanitizer and UBSan" : "ThreadSanitizer");
    std::vector<std::string> arguments = {"--seed=" + std::to_string(options.seed),
                                          "--round=" + std::to_string(round)};
    if (options.real) arguments.emplace_back("--real");
    if (options.full) arguments.emplace_back("--full");
    const Json::Value report = module.Report(arguments, !options.real);
    if (report["checks"].empty())
      throw Refusal("the grader ran no check. Next: " + Typed("doctor"));
    grade["rules"] = report["rules"];
    const bool real = options.real || report.isMember("real_because");
    if (real) grade["mode"] = "real";
    if (report.isMember("real_because")) grade["real_because"] = report["real_because"];
    for (Json::ArrayIndex i = 0; i < report["checks"].size(); ++i) {
      Json::Value check = report["checks"][i];
      if (check["kind"] == "compile") {
        checks.clear();
        checks.append(CompileFailure(check["message"].asString()));
        return;
      }
      if (Failed(check)) check["replay"] = RerunCommand(target, check, options, real, asan);
      if (Failed(check) && asan) check["asan"] = true;
      grade["schedules"] = grade["schedules"].asInt() + check["schedules"].asInt();
      if (Failed(checks[i]) && checks[i].isMember("name")) continue;
      const int schedules = checks[i]["schedules"].asInt() + check["schedules"].asInt();
      if (!checks[i].isMember("name") || Weight(check) >= Weight(checks[i])) checks[i] = check;
      checks[i]["schedules"] = schedules;
    }
  }
  if (rounds > 1) ShowProgress(rounds, rounds, "");
}

// C1 and C2 hold on every schedule of every check, so another check's race or leak breaks them too.
void AddCommonFailures(Json::Value& checks) {
  const Json::Value found = checks;
  for (const char* rule : {"C1", "C2"}) {
    const Json::Value* first = nullptr;
    bool failed_itself = false;
    for (const Json::Value& check : found) {
      if (!Failed(check) || !Required(check)) continue;
      if (first == nullptr && (std::string(rule) == "C1" ? Fatal(check) : check["kind"] == "leak"))
        first = &check;
      failed_itself = failed_itself || check["rule"] == rule;
    }
    if (first == nullptr || failed_itself) continue;
    Json::Value& copy = checks.append(*first);
    copy["found_under"] = copy["rule"];
    copy["rule"] = rule;
    copy["schedules"] = 0;
  }
}

}  // namespace

Json::Value Grade(const Target& target, const GradeOptions& options) {
  Json::Value grade;
  grade["kata"] = target.kata.name;
  grade["file"] = target.file;
  grade["mode"] = options.real ? "real" : "simulated";
  grade["senior"] = options.senior;
  grade["schedules"] = 0;
  grade["checks"] = grade["rules"] = Json::arrayValue;
  RunRounds(target, options, false, options.thorough ? kThoroughRounds : 1, grade);
  if (options.thorough && !AnyFailureCounts(grade["checks"], options.senior)) {
    RunRounds(target, options, true, kAsanRounds, grade);
  }
  AddCommonFailures(grade["checks"]);
  grade["verdict"] = AnyFailureCounts(grade["checks"], options.senior) ? "fail" : "pass";
  for (Json::Value& rule : grade["rules"]) {
    int heaviest = -1;
    for (const Json::Value& check : grade["checks"]) {
      if (check["rule"] != rule["id"] || Weight(check) <= heaviest) continue;
      heaviest = Weight(check);
      rule["result"] = check["result"];
    }
  }
  return grade;
}

Json::Value FirstFailure(const Json::Value& grade) {
  Json::Value first;
  for (const bool required : {true, false}) {
    for (const Json::Value& check : grade["checks"]) {
      if (!Failed(check) || Required(check) != required) continue;
      const bool same_fault = first.isObject() && check["kind"] == first["kind"] &&
                              (check["kind"] != "assertion" || check["rule"] == first["rule"]);
      if (first.isNull() || (same_fault && check["steps"].asInt64() < first["steps"].asInt64()))
        first = check;
    }
    if (!first.isNull()) break;
  }
  return first;
}

bool KeepsSeniorRules(const Json::Value& grade) {
  for (const Json::Value& rule : grade["rules"]) {
    if (!Required(rule) && rule["result"] != "pass") return false;
  }
  return true;
}

std::string BrokenRule(const Json::Value& check) {
  const bool too_soon_destroyed = check["rule"] == "C3" && check["kind"] != "deadlock";
  if (Required(check) && Fatal(check) && !too_soon_destroyed) return "C1";
  if (Required(check) && check["kind"] == "leak") return "C2";
  return check["rule"].asString();
}

}  // namespace kata::cli

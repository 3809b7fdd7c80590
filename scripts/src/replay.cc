// kata replay

#include <filesystem>

#include "context.h"
#include "diagnose.h"
#include "grading.h"
#include "last_failure.h"
#include "module.h"
#include "report.h"
#include "support/files.h"
#include "terminal.h"
#include "timeline.h"
#include "verbs.h"

namespace kata::cli {
namespace {

constexpr std::size_t kRowsShown = 40;
constexpr std::size_t kOutputLinesShown = 20;

std::vector<std::string> ReplayArguments(const Json::Value& wanted) {
  return {"--gtest_filter=*." + wanted["name"].asString(), "--replay",
          "--seed=" + wanted["seed"].asString()};
}

void RefuseIfReal(const Target& target, const Json::Value& report) {
  if (!report.isMember("real_because")) return;
  throw Refusal("there is no schedule to replay, because " + report["real_because"].asString() +
                ". Next: " + Typed("grade " + target.Words()));
}

// Of the checks that `name` stands for (a check, a rule, or any if it is empty), the first that
// fails in a default grade, or else the first.
Json::Value FindCheck(const Target& target, const std::string& name) {
  Json::Value grade = Grade(target, {});
  RefuseIfReal(target, grade);
  Json::Value named = Json::arrayValue;
  std::string names;
  for (const Json::Value& check : grade["checks"]) {
    const std::string full = check["rule"].asString() + "." + check["name"].asString();
    if (check["kind"] == "compile") return check;
    if (name.empty() || check["name"] == name || check["rule"] == name || full == name)
      named.append(check);
    names += "\n  " + full;
  }
  if (named.empty())
    throw Refusal(target.kata.name + " has no check '" + name + "'. Its checks are:" + names);
  grade["checks"] = named;
  return FirstFailure(grade).isNull() ? named[0] : FirstFailure(grade);
}

int Debug(const Target& target, const Json::Value& wanted) {
  const Module module(target, {.asan = wanted["asan"].asBool(), .debug = true});
  Command gdb = module.GraderCommand(ReplayArguments(wanted));
  gdb.streams = Command::Streams::kInteractive;
  gdb.arguments.insert(
      gdb.arguments.begin(),
      {"gdb", "--quiet", "-ex", "set breakpoint pending on", "-ex", "set print thread-events off",
       "-ex", "set print inferior-events off", "-ex", "run", "--args"});
  Print(
      "gdb stops at the failure. Try `thread apply all bt`, or `break kata_solution.h:LINE` and "
      "`run`.\n");
  if (RunCommand(gdb).status == 127)
    throw Refusal("--gdb needs gdb; install it with your package manager");
  PrintNext("mend " + Shown(target.file) + ", then " + Typed("grade " + target.Words()));
  return kFailed;
}

void WritePage(const std::string& path, const Target& target, const Json::Value& report,
               const Timeline& timeline) {
  const Json::Value& check = report["checks"][0];
  // A slip such as --html=work/pool.h must not cost an attempt.
  if (std::filesystem::exists(path) &&
      !ReadFile(path).value_or("").starts_with("<!doctype html>") && !path.ends_with(".html")) {
    throw Refusal(path + " exists and is not a web page; choose another name");
  }
  std::string explanation;
  for (const Json::Value& rule : report["rules"]) {
    if (rule["id"] == BrokenRule(check))
      explanation = "Rule " + BrokenRule(check) + ": " + rule["text"].asString() + "\n\n";
  }
  std::erase(explanation, '`');
  WriteFile(path,
            AsPage(timeline,
                   target.kata.name + ": " + check["name"].asString() + ", seed " +
                       check["seed"].asString(),
                   explanation + check["kind"].asString() + ": " + check["message"].asString()));
  Print("The timeline is in " + Harmless(Shown(path)) + "\n");
}

std::string LastOutput(const Json::Value& check) {
  const std::vector<std::string> lines = Lines(Harmless(check["output"].asString()));
  std::string text = lines.empty() ? "" : "The solution printed:\n";
  for (std::size_t i = lines.size() - std::min(lines.size(), kOutputLinesShown); i < lines.size();
       ++i) {
    text += "  " + Cut(lines[i], 200) + (i + 1 == lines.size() ? "\n\n" : "\n");
  }
  return text;
}

}  // namespace

int ReplayVerb(const Arguments& arguments) {
  const Kata kata = FindKata(arguments.Word(0));
  // `--html page.html` reads as a switch and a word.
  std::string file = arguments.Word(1);
  std::string page = arguments.Value("html");
  for (const std::string& word : arguments.words) {
    if (arguments.Has("html") && word.ends_with(".html")) page = word;
  }
  if (file == page) file = arguments.Word(2);
  const bool chosen = arguments.Has("check") || arguments.Has("seed");
  if (const Json::Value last = LastFailure(kata, "");
      file.empty() && !chosen && !arguments.Has("reference") && !last.isNull() &&
      std::filesystem::exists(last["file"].asString())) {
    file = last["file"].asString();
  }
  const Target target = FindTarget(kata, file, arguments.Has("reference"));
  Print(Paint(Ink::kBold, "Replaying " + kata.name + ": ") + Harmless(Shown(target.file)) + "\n\n");

  Json::Value wanted = LastFailure(kata, target.file);
  if (arguments.Has("check")) wanted["name"] = arguments.Value("check");
  if (arguments.Has("check")) wanted.removeMember("seed");
  if (arguments.Has("seed"))
    wanted["seed"] = Json::UInt64{ParseNumber(arguments.Value("seed"), "--seed", 0, kMaxSeed)};
  if (chosen || arguments.Has("asan")) wanted["asan"] = arguments.Has("asan");
  const Module module(target, {.asan = wanted["asan"].asBool()});
  if (!module.compiled()) {
    Print(Paint(Ink::kRed, "Compile error: ") +
          Harmless(ExplainCompileFailure(target, module.diagnostics())) + "\n");
    PrintNext("mend that, then " + Typed("grade " + target.Words()));
    return kFailed;
  }
  const auto replay = [&] {
    std::vector<std::string> call = ReplayArguments(wanted);
    if (arguments.Has("full")) call.emplace_back("--full");
    Json::Value report = module.Report(call, true);
    RefuseIfReal(target, report);
    return report;
  };
  Json::Value report =
      wanted.isMember("seed") && wanted.isMember("name") ? replay() : Json::Value();
  // Nothing remembered, a rule for a name, or a file that has changed since: find a failure afresh.
  if (report["checks"].size() != 1 || (!chosen && report["checks"][0]["result"] != "fail")) {
    const Json::Value found = FindCheck(target, arguments.Value("check"));
    wanted["name"] = found["name"];
    if (!arguments.Has("seed")) wanted["seed"] = found.get("seed", 1);
    report["checks"][0] = found;
    if (found.isMember("seed") || (arguments.Has("seed") && found["kind"] != "compile"))
      report = replay();
  }
  const Json::Value check = report["checks"][0];
  if (check["result"] != "fail") {
    Print(check["result"] == "skipped"
              ? "That check is skipped: " + check["message"].asString() + ".\n"
          : arguments.Has("seed") ? "That schedule passes.\n"
                                  : "There is no failure to replay.\n");
    if (arguments.Has("gdb") && chosen) Debug(target, wanted);
    PrintNext(Typed("grade " + target.Words() + (arguments.Has("seed") ? "" : " --thorough")));
    return kPassed;
  }
  if (arguments.Has("gdb")) return Debug(target, wanted);

  Timeline timeline = FoldTrace(report["trace"], check, target.source);
  const Timeline whole = timeline;
  if (!arguments.Has("all")) KeepLastRows(timeline, kRowsShown);
  Print(AsTable(timeline) + "\n" + LastOutput(check) + DescribeFailure(check, report["rules"]) +
        "\n");
  if (arguments.Has("html")) {
    WritePage(page.empty() ? WorkFolder() + "/" + kata.name + "-replay.html" : page, target, report,
              whole);
  }
  PrintNext("mend it, then " + Typed("grade " + target.Words()) + "; or add --html or --gdb");
  return kFailed;
}

}  // namespace kata::cli

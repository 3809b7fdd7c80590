// kata grade

#include <algorithm>
#include <cstdio>

#include "context.h"
#include "grading.h"
#include "last_failure.h"
#include "markdown.h"
#include "progress.h"
#include "report.h"
#include "support/json.h"
#include "terminal.h"
#include "verbs.h"
#include "wrong.h"

namespace kata::cli {
namespace {

std::string EndOfBugHunt(const Kata& kata, const std::string& bug) {
  for (const WrongSolution& wrong : WrongSolutions(kata)) {
    if (wrong.Id() != bug) continue;
    return "\n" + Paint(Ink::kBold, "You mended it. The defect broke rule " + wrong.rule + ":") +
           "\n" + Wrap(wrong.why, "  ");
  }
  return "\nYou mended it.\n";
}

std::string EndOfInterview(const Kata& kata, std::int64_t taken, std::int64_t left) {
  return "\n" + Paint(Ink::kBold, "Solved in " + Minutes(taken)) + ", with " +
         (left >= 0 ? Minutes(left) + " to spare" : Minutes(-left) + " of overtime") +
         ".\nThe interviewer's follow-up questions:\n\n" + Readable(kata.FollowUps(), "  ") + "\n";
}

// Notes a grade of the user's own file, and returns what there is to say about the round.
std::string NoteGrade(const Kata& kata, Json::Value& grade) {
  const Json::Value failure = FirstFailure(grade);
  // One run on real threads says too little, unless it is the only grade that the file can get.
  const bool counts = grade["mode"] == "simulated" || grade.isMember("real_because");
  const int level = !counts || failure["tier"] == "required" ? Progress::kNothing
                    : KeepsSeniorRules(grade)                ? Progress::kSenior
                                                             : Progress::kRequired;
  const bool passed = level != Progress::kNothing && grade["verdict"] == "pass";
  Progress before = ReadProgress(kata);
  if (level != Progress::kNothing) {
    UpdateProgress(kata, [&](Progress& progress) {
      before = progress;
      if (progress.bug.empty()) progress.passed = std::max(progress.passed, level);
      if (!passed) return;
      progress.bug_mended = !progress.bug.empty();
      progress.timed_start = 0;
    });
  }
  if (passed && !before.bug.empty()) return EndOfBugHunt(kata, before.bug);
  if (!before.Timed()) return "";
  const std::int64_t left = before.SecondsLeft();
  grade["seconds_left"] = Json::Int64{left};
  if (!passed) {
    return Paint(Ink::kYellow, left >= 0 ? "Time left: " + Minutes(left)
                                         : "Time is up, " + Minutes(-left) + " ago") +
           ".\n";
  }
  const std::int64_t taken = std::max<std::int64_t>(0, 60L * before.timed_minutes - left);
  grade["seconds_taken"] = Json::Int64{taken};
  return EndOfInterview(kata, taken, left);
}

std::string NextAfter(const Target& target, const Json::Value& grade, const GradeOptions& options) {
  const Json::Value failure = FirstFailure(grade);
  const std::string name = target.kata.name;
  if (grade["verdict"] == "pass") {
    if (target.own && !ReadProgress(target.kata).bug.empty())
      return Typed("start " + name + " --bug") + " gives another";
    if (target.file == target.kata.Reference()) return Typed("start " + name) + " begins your own";
    if (!failure.isNull())
      return Typed("grade " + target.Words() + " --senior") + " explains the senior rules";
    return Typed("solution " + name) + " shows the reference";
  }
  if (failure["kind"] == "compile") {
    return "mend that and grade again" +
           std::string(options.full ? "" : "; --full shows all that the compiler said");
  }
  if (target.file == target.kata.Skeleton())
    return Typed("start " + name) + " makes your working copy, or see why with " +
           failure["replay"].asString();
  if (grade.isMember("real_because")) return "fix that and grade again";
  if (options.real)
    return Typed("grade " + target.Words()) + " searches for a schedule that can be replayed";
  return failure["replay"].asString() +
         (failure["kind"] == "race" && !options.full
              ? "\n      (add --full for ThreadSanitizer's whole report)"
              : "");
}

Json::Value GradeAndReport(const Target& target, const GradeOptions& options, bool json) {
  if (!json) {
    Print(Paint(Ink::kBold, "Grading " + target.kata.name + ": ") + Harmless(Shown(target.file)) +
          "\n");
  }
  Json::Value grade = Grade(target, options);
  RememberFailure(target, grade);
  std::string news;
  std::string next;
  try {
    if (target.own) news = NoteGrade(target.kata, grade);
    next = NextAfter(target, grade, options);
  } catch (const std::exception& error) {
    // The verdict stands whatever is wrong with the progress file.
    std::fprintf(stderr, "kata: this grade is not noted in your progress: %s\n", error.what());
    next = "mend that and grade again";
  }
  if (!json) {
    Print(DescribeGrade(grade) + news);
    PrintNext(Harmless(next));
  }
  return grade;
}

}  // namespace

int GradeVerb(const Arguments& arguments) {
  const GradeOptions options = {
      .senior = arguments.Has("senior"),
      .real = arguments.Has("real"),
      .thorough = arguments.Has("thorough"),
      .full = arguments.Has("full"),
      .seed =
          arguments.Has("seed") ? ParseNumber(arguments.Value("seed"), "--seed", 0, kMaxSeed) : 1};
  const bool json = arguments.Has("json");
  if (arguments.words.size() == 2 && arguments.Word(1).empty())
    throw Refusal("the file's name is empty; name a header, or leave the word out");
  Json::Value result;
  if (arguments.Word(0) != "all") {
    result = GradeAndReport(
        FindTarget(FindKata(arguments.Word(0)), arguments.Word(1), arguments.Has("reference")),
        options, json);
  } else if (!arguments.Word(1).empty()) {
    throw Refusal("a file solves one kata, so name that kata in place of 'all'");
  } else {
    result["kata"] = "all";
    result["verdict"] = "pass";
    std::string summary;
    for (const Kata& kata : AllKatas()) {
      const Json::Value grade =
          GradeAndReport(FindTarget(kata, "", arguments.Has("reference")), options, json);
      if (grade["verdict"] == "fail") result["verdict"] = "fail";
      result["schedules"] = result["schedules"].asInt() + grade["schedules"].asInt();
      result["katas"].append(grade);
      summary += (summary.empty() ? "" : ", ") + kata.name +
                 (grade["verdict"] == "pass" ? " passed" : " FAILED");
      if (!json) Print("\n");
    }
    if (!json) {
      Print(Paint(Ink::kBold, "In all: ") + summary + ".\n");
      PrintNext(Typed("") + " shows how far you are");
    }
  }
  if (json) Print(ToJson(result));
  return result["verdict"] == "pass" ? kPassed : kFailed;
}

}  // namespace kata::cli

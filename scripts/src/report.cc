#include "report.h"

#include "grading.h"
#include "terminal.h"

namespace kata::cli {
namespace {

std::string Wording(const Json::Value& rule) {
  std::string text = rule["text"].asString();
  std::erase(text, '`');
  return text;
}

// The rule's line, and below it why it was skipped or how to see its failure.
std::string RuleLines(const Json::Value& rule, const Json::Value& grade, bool counts) {
  const std::string result = rule["result"].asString();
  const std::string mark = result == "pass"      ? Paint(Ink::kGreen, "pass")
                           : result == "skipped" ? Paint(Ink::kDim, "skip")
                           : counts              ? Paint(Ink::kRed, "FAIL")
                                                 : Paint(Ink::kYellow, "fail");
  std::string wording = Wording(rule);
  const std::size_t sentence = wording.find(". ");
  if (sentence != std::string::npos) wording.resize(sentence + 1);
  std::string text =
      "  " + mark + "  " + Pad(rule["id"].asString(), 4) + Cut(wording, Columns() - 13) + "\n";
  for (const Json::Value& check : grade["checks"]) {
    if (check["rule"] != rule["id"] || check["result"] == "pass") continue;
    const std::string message = check["message"].asString();
    std::string below;
    if (check["result"] == "fail") {
      below = check["kind"].asString() + ": " + check["replay"].asString();
    } else if (result == "skipped") {
      below = "skipped: " + message;
    } else if (result == "pass" && message.starts_with("the machine")) {
      below = "one check was skipped: " + message;
    }
    if (!below.empty()) return text + "            " + Paint(Ink::kDim, Harmless(below)) + "\n";
  }
  return text;
}

std::string Verdict(const Json::Value& grade) {
  std::string broken;
  std::string senior;
  int skipped = 0;
  for (const Json::Value& rule : grade["rules"]) {
    const bool counts = rule["tier"] == "required" || grade["senior"].asBool();
    if (rule["result"] == "fail") (counts ? broken : senior) += " " + rule["id"].asString();
  }
  for (const Json::Value& check : grade["checks"]) skipped += check["result"] == "skipped" ? 1 : 0;
  const int schedules = grade["schedules"].asInt();
  const bool real = grade["mode"] == "real";
  const std::string runs =
      (real ? Counted(schedules, "run") + " on real threads" : Counted(schedules, "schedule")) +
      (skipped > 0 ? ", " + Counted(skipped, "check") + " skipped" : "");
  if (grade["verdict"] == "fail") {
    return Paint(Ink::kRed, "FAILED") +
           (broken.empty() ? ": nothing was run." : ":" + broken + " (" + runs + ").");
  }
  return Paint(Ink::kGreen, "PASSED") + (KeepsSeniorRules(grade) ? ", senior rules too" : "") +
         " (" + runs + ")." + (senior.empty() ? "" : " Senior rules not kept:" + senior + ".");
}

}  // namespace

std::string DescribeFailure(const Json::Value& check, const Json::Value& rules) {
  const std::string message = Harmless(check["message"].asString());
  const std::size_t headline_end = std::min(message.find('\n'), message.size());
  const std::string details = Indent(Harmless(check["details"].asString()), "  ");
  const std::string below = message.substr(std::min(headline_end + 1, message.size()));
  if (check["kind"] == "compile") {
    return Paint(Ink::kRed, "Compile error: ") + message + "\n" +
           (details.empty() ? "" : "\n" + details);
  }
  std::string text = Paint(Ink::kRed, "Rule " + BrokenRule(check) + " is broken") +
                     Paint(Ink::kDim, " (check " + check["name"].asString() + ", seed " +
                                          check["seed"].asString() + ")") +
                     "\n";
  for (const Json::Value& rule : rules) {
    if (rule["id"] == BrokenRule(check)) text += Wrap(Wording(rule), "  ");
  }
  const std::string kind =
      check["kind"] == "assertion" || check["kind"] == "race" ? "seen" : check["kind"].asString();
  std::string headline = Wrap(kind + ": " + message.substr(0, headline_end), "  ");
  headline[2] = static_cast<char>(std::toupper(headline[2]));
  headline.pop_back();
  text += "\n" + Paint(Ink::kBold, headline) + "\n" + Indent(below, "  ");
  return text + (details.empty() ? "" : "\n" + details);
}

std::string DescribeGrade(const Json::Value& grade) {
  std::string text;
  for (const char* tier : {"required", "senior"}) {
    const bool counts = grade["senior"].asBool() || std::string(tier) == "required";
    std::string lines;
    for (const Json::Value& rule : grade["rules"]) {
      if (rule["tier"] == tier) lines += RuleLines(rule, grade, counts);
    }
    if (lines.empty()) continue;
    text += "\n" + Paint(Ink::kBold, std::string(tier) == "required" ? "Required" : "Senior") +
            (counts ? "" : " (these count only with --senior)") + "\n" + lines;
  }
  if (const std::string warnings = grade["warnings"].asString(); !warnings.empty()) {
    text += "\n" + Paint(Ink::kYellow, "Warnings") + "\n" + Indent(Harmless(warnings), "  ");
  }
  if (grade["verdict"] == "fail")
    text += "\n" + DescribeFailure(FirstFailure(grade), grade["rules"]);
  text += "\n" + Verdict(grade) + "\n";
  if (grade.isMember("real_because")) {
    text +=
        Wrap("It ran on real threads because " + grade["real_because"].asString() +
                 ". That is no fault, but it checks less: each check sees one interleaving, and "
                 "those that need the exact clock are skipped.",
             "");
  }
  return text;
}

}  // namespace kata::cli

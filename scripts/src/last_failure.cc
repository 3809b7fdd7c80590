#include "last_failure.h"

#include "context.h"
#include "grading.h"
#include "scratch.h"
#include "support/files.h"
#include "support/json.h"

namespace kata::cli {
namespace {

std::string FailureFile(const Kata& kata, const std::string& file) {
  return BuildFolder() + "/failures/" + Digest(WorkFolder() + "\n" + kata.name + "\n" + file);
}

}  // namespace

void RememberFailure(const Target& target, const Json::Value& grade) {
  // No seed repeats what real threads did.
  Json::Value failure = grade["mode"] == "real" ? Json::Value() : FirstFailure(grade);
  failure["file"] = target.file;
  SweepOlderThan(BuildFolder() + "/failures", 14);
  for (const std::string& file : {target.file, std::string()}) {
    WriteFile(FailureFile(target.kata, file), ToJson(failure));
  }
}

Json::Value LastFailure(const Kata& kata, const std::string& file) {
  const Json::Value failure = FromJson(ReadFile(FailureFile(kata, file)).value_or(""));
  return failure.isObject() && failure.isMember("seed") ? failure : Json::Value();
}

}  // namespace kata::cli

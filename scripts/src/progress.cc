#include "progress.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>

#include "context.h"
#include "support/files.h"
#include "support/json.h"

namespace kata::cli {
namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kPassedNames[] = {"nothing", "required", "senior"};

std::string ProgressFile() { return WorkFolder() + "/progress.json"; }

class WorkLock {
 public:
  WorkLock() : folder_(open(WorkFolder().c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(folder_, LOCK_EX);
  }
  WorkLock(const WorkLock&) = delete;
  WorkLock& operator=(const WorkLock&) = delete;
  ~WorkLock() { close(folder_); }

 private:
  int folder_;
};

// Throws Json::Exception if a field is of the wrong type.
Progress Decode(const Json::Value& entry) {
  Progress progress = {.hints = std::clamp(entry["hints"].asInt(), 0, 1000),
                       .timed_start = entry["timed_start"].asUInt(),
                       .timed_minutes = entry["timed_minutes"].asInt(),
                       .bug = entry["bug"].asString(),
                       .bug_mended = entry["bug_mended"].asBool()};
  while (entry.get("passed", kPassedNames[0]) != kPassedNames[progress.passed]) {
    if (++progress.passed > Progress::kSenior) Json::throwRuntimeError("no such level");
  }
  for (const Json::Value& bug : entry["bugs_seen"]) progress.bugs_seen.push_back(bug.asString());
  return progress;
}

void Encode(const Progress& progress, Json::Value& entry) {
  entry["passed"] = kPassedNames[progress.passed];
  entry["hints"] = progress.hints;
  entry["timed_start"] = Json::Int64{progress.timed_start};
  entry["timed_minutes"] = progress.timed_minutes;
  entry["bug"] = progress.bug;
  entry["bug_mended"] = progress.bug_mended;
  entry["bugs_seen"] = Json::arrayValue;
  for (const std::string& bug : progress.bugs_seen) entry["bugs_seen"].append(bug);
}

bool Sound(const Json::Value& all) {
  try {
    for (const Json::Value& entry : all["katas"]) Decode(entry);
    return all["version"] == kFormatVersion && all["katas"].isObject();
  } catch (const Json::Exception&) {
    return false;
  }
}

Json::Value LoadAll() {
  Json::Value empty;
  empty["version"] = kFormatVersion;
  if (std::error_code none; !std::filesystem::exists(ProgressFile(), none)) return empty;
  const std::optional<std::string> text = ReadFile(ProgressFile());
  if (!text.has_value()) throw Refusal("cannot read " + ProgressFile() + "; check its permissions");
  Json::Value all = FromJson(*text);
  if (all.isObject() && all.get("version", 0).isInt() &&
      all.get("version", 0).asInt() > kFormatVersion) {
    throw Refusal(Shown(ProgressFile()) +
                  " is from a later release of kata. Update kata, or move that file away");
  }
  if (Sound(all)) return all;
  const std::string kept = DatedName(WorkFolder() + "/progress-damaged", ".json");
  std::error_code error;
  std::filesystem::rename(ProgressFile(), kept, error);
  if (error) {
    throw Refusal(Shown(ProgressFile()) + " is damaged, and cannot be set aside: " +
                  error.message() + ". Make its folder writable");
  }
  std::fprintf(stderr,
               "kata: the progress file was damaged, and is set aside as %s. Your attempts are "
               "untouched; grade them again to restore their state.\n",
               Shown(kept).c_str());
  return empty;
}

}  // namespace

std::int64_t Progress::SecondsLeft() const {
  return timed_start + std::int64_t{60} * timed_minutes - std::time(nullptr);
}

Progress ReadProgress(const Kata& kata) {
  const WorkLock lock;
  return Decode(LoadAll()["katas"][kata.name]);
}

void UpdateProgress(const Kata& kata, const std::function<void(Progress&)>& change,
                    const std::function<void()>& commit) {
  std::error_code error;
  std::filesystem::create_directories(WorkFolder(), error);
  if (error) {
    throw Refusal("cannot make " + WorkFolder() + ": " + error.message() +
                  ". Go to a folder that you can write to, or set KATA_WORK");
  }
  const WorkLock lock;
  Json::Value all = LoadAll();
  Json::Value& entry = all["katas"][kata.name];
  const Json::Value before = entry;
  Progress progress = Decode(entry);
  change(progress);
  Encode(progress, entry);
  std::optional<Draft> draft;
  if (entry != before) draft.emplace(ProgressFile(), ToJson(all), Durability::kSurvivesPowerLoss);
  if (commit) commit();
  if (draft.has_value()) draft->Commit();
}

std::string DatedName(const std::string& stem, const std::string& extension) {
  const std::time_t now = std::time(nullptr);
  char date[32];
  std::strftime(date, sizeof(date), "-%Y-%m-%d-%H%M%S", std::localtime(&now));
  for (int copy = 1;; ++copy) {
    std::string name = stem + date + (copy == 1 ? "" : "-" + std::to_string(copy)) + extension;
    if (std::error_code free; !std::filesystem::exists(std::filesystem::symlink_status(name, free)))
      return name;
  }
}

std::string Minutes(std::int64_t seconds) {
  return std::to_string(seconds / 60) + " min " + (seconds % 60 < 10 ? "0" : "") +
         std::to_string(seconds % 60) + " s";
}

}  // namespace kata::cli

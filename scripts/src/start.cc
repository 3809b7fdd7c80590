// kata start

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>

#include "context.h"
#include "module.h"
#include "progress.h"
#include "support/files.h"
#include "terminal.h"
#include "verbs.h"
#include "wrong.h"

namespace kata::cli {
namespace {

// The skeleton as it was released, whatever has been done to it in this clone.
std::string PristineSkeleton(const Kata& kata) {
  // The user may have committed their edits, and may have fetched a release without merging it.
  // Git's warnings must not end up in the code.
  constexpr char kShow[] = R"(exec 2>/dev/null
      git show "$(git merge-base HEAD '@{upstream}' || echo HEAD):./$0")";
  const Finished git =
      RunCommand({.arguments = {"sh", "-c", kShow, "katas/" + kata.name + "/" + kata.name + ".h"},
                  .directory = RootFolder()});
  return git.status == 0 ? git.output : ReadFile(kata.Skeleton()).value_or("");
}

// clangd looks for this file beside the one that is being edited.
void SetUpEditor() {
  const std::string path = WorkFolder() + "/compile_flags.txt";
  const std::string ours = "-DKATA_WORKING_COPY\n";
  if (!ReadFile(path).value_or(ours).starts_with(ours) || !BuildTargets(false, {"build.ninja"}))
    return;
  std::string flags = ours;
  for (const std::string& flag : BuildArguments("editor")) flags += flag + "\n";
  if (ReadFile(path) != flags) WriteFile(path, flags);
}

// Those that the user has not met come first.
WrongSolution ChooseBug(const Kata& kata, const std::string& number, Progress& progress) {
  const std::vector<WrongSolution> bugs = BugsToHunt(kata);
  if (bugs.empty())
    throw Refusal(kata.name + " has no wrong solutions to review; start it without --bug");
  std::vector<std::string>& seen = progress.bugs_seen;
  std::vector<WrongSolution> unseen = bugs;
  std::erase_if(unseen, [&](const WrongSolution& bug) {
    return std::count(seen.begin(), seen.end(), bug.Id()) > 0;
  });
  if (unseen.empty()) {
    unseen = bugs;
    seen.clear();
  }
  const WrongSolution& bug = number.empty()
                                 ? unseen[std::random_device()() % unseen.size()]
                                 : bugs[ParseNumber(number, "--bug", 1, bugs.size()) - 1];
  std::erase(seen, bug.Id());
  seen.push_back(bug.Id());
  return bug;
}

// Copies the attempt to the history, and returns the copy's path. Of a link it copies the text,
// which may change or move later, and leaves the file behind the link alone.
std::string Archive(const Kata& kata) {
  const std::string attempt = kata.Attempt();
  std::error_code dangling;
  const std::optional<std::string> code =
      std::filesystem::is_regular_file(attempt, dangling) ? ReadFile(attempt) : std::nullopt;
  if (!code.has_value() || code->size() != std::filesystem::file_size(attempt)) {
    throw Refusal("cannot read " + Shown(attempt) +
                  " to keep it in the history. Nothing has changed; make it a readable file, or a "
                  "link to one, or move it away");
  }
  std::string kept = DatedName(WorkFolder() + "/history/" + kata.name, ".h");
  WriteFile(kept, *code, Durability::kSurvivesPowerLoss);
  return kept;
}

}  // namespace

int StartVerb(const Arguments& arguments) {
  const Kata kata = FindKata(arguments.Word(0));
  const bool timed = arguments.Has("timed");
  const bool bug = arguments.Has("bug");
  const bool fresh = arguments.Has("fresh") || timed || bug;
  if (timed && bug) throw Refusal("choose --timed or --bug, not both");
  if (!timed && !bug && !arguments.Word(1).empty()) {
    throw Refusal("'" + arguments.Word(1) + "' is one word too many; minutes go with --timed");
  }
  // `--timed 30` reads as a switch and a word.
  const std::string value = arguments.Value(bug ? "bug" : "timed");
  if (!value.empty() && !arguments.Word(1).empty())
    throw Refusal("'" + arguments.Word(1) + "' is one word too many");
  const std::string number = value + arguments.Word(1);
  const int minutes = timed && !number.empty()
                          ? static_cast<int>(ParseNumber(number, "--timed", 1, 1440))
                          : kata.minutes;
  const std::string attempt = kata.Attempt();

  // The attempt stays in place until its copy, its successor and the progress are all on the disk.
  bool started = false;
  bool replaced = false;
  std::optional<Draft> successor;
  const auto prepare = [&](Progress& progress) {
    started = std::filesystem::exists(std::filesystem::symlink_status(attempt));
    if (started && !fresh) {
      Print(kata.name +
            " is started already, and nothing has changed. Add --fresh to start again.\n");
      return;
    }
    std::string code = PristineSkeleton(kata);
    progress.bug.clear();
    progress.bug_mended = false;
    if (bug) {
      const WrongSolution wrong = ChooseBug(kata, number, progress);
      progress.bug = wrong.Id();
      code = Disguised(kata, wrong.Code());
    } else if (const std::string in_place = ReadFile(kata.Skeleton()).value_or(code);
               !fresh && Lines(in_place) != Lines(code)) {
      code = in_place;
      Print("Your edits to " + Shown(kata.Skeleton()) +
            " are carried over. To keep `git pull` free of conflicts, undo them there with git "
            "restore.\n");
    }
    successor.emplace(attempt, code, Durability::kSurvivesPowerLoss);
    progress.hints = 0;
    progress.timed_start = timed ? std::time(nullptr) : 0;
    progress.timed_minutes = timed ? minutes : 0;
  };
  const auto replace = [&] {
    if (!successor.has_value()) return;
    if (started) Print("Your attempt is kept as " + Shown(Archive(kata)) + "\n");
    successor->Commit();
    replaced = true;
  };
  try {
    UpdateProgress(kata, prepare, replace);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::resource_unavailable_try_again) throw;  // Not about the disk.
    throw Refusal(std::string(error.what()) +
                  (replaced ? ". Your file is new, but your progress does not show it"
                            : ". Nothing has changed") +
                  "; make room there, or make it a folder that you can write to, and start again");
  }
  SetUpEditor();
  if (bug) Print("A code review: this solution has one defect. Find it by reading, and mend it.\n");
  if (timed)
    Print("A mock interview: you have " + Counted(minutes, "minute") +
          " from now, and no hints.\n");
  Print("Your file: " + Paint(Ink::kBold, Shown(attempt)) + "\n");
  PrintNext("read " + Typed("show " + kata.name) + ", edit your file, and run " +
            Typed("watch " + kata.name));
  return kPassed;
}

}  // namespace kata::cli

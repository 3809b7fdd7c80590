// kata list, show, hint and solution

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "context.h"
#include "markdown.h"
#include "progress.h"
#include "support/files.h"
#include "support/process.h"
#include "target.h"
#include "terminal.h"
#include "verbs.h"

namespace kata::cli {
namespace {

bool Started(const Kata& kata) { return std::filesystem::exists(kata.Attempt()); }

std::string WorkOn(const Kata& kata) {
  return Typed((Started(kata) ? "watch " : "start ") + kata.name);
}

void RefuseInInterview(const Kata& kata, const Progress& progress, const std::string& what) {
  if (!progress.Timed() || progress.SecondsLeft() <= 0) return;
  throw Refusal("a mock interview has no " + what + ", and " + Minutes(progress.SecondsLeft()) +
                " are left. To end it and keep your attempt in the history: " +
                Typed("start " + kata.name + " --fresh"));
}

bool Agrees(const std::string& question) {
  std::fprintf(stderr, "%s [y/N] ", question.c_str());
  const int answer = std::getchar();
  if (isatty(STDIN_FILENO) == 0) std::fputc('\n', stderr);
  return answer == 'y' || answer == 'Y';
}

}  // namespace

int ListVerb(const Arguments& /*arguments*/) {
  Print(Paint(Ink::kBold, "kata            difficulty  time    state") + "\n");
  std::string next;
  int next_rank = 0;
  for (const Kata& kata : AllKatas()) {
    const Progress progress = ReadProgress(kata);
    std::string state = Started(kata) ? Paint(Ink::kYellow, "started") : "new";
    if (progress.passed != Progress::kNothing) {
      state = Paint(Ink::kGreen,
                    progress.passed == Progress::kSenior ? "senior passed" : "required passed");
    }
    if (progress.Timed() && progress.SecondsLeft() > 0)
      state += ", " + Minutes(progress.SecondsLeft()) + " left";
    if (!progress.bug.empty()) state += progress.bug_mended ? ", bug mended" : ", in a bug hunt";
    Print(Pad(kata.name + " ", 16) + Pad(kata.difficulty, 12) +
          Pad(std::to_string(kata.minutes) + " min", 8) + state + "\n");
    // Finish what is begun, then begin the next, then go for the senior rules.
    const bool under_way = progress.Timed() || (!progress.bug.empty() && !progress.bug_mended);
    const int rank = under_way                                ? 5
                     : progress.passed == Progress::kNothing  ? (Started(kata) ? 4 : 3)
                     : progress.passed == Progress::kRequired ? 2
                                                              : 1;
    if (rank <= next_rank) continue;
    next_rank = rank;
    next = rank == 1             ? Typed("start " + kata.name + " --bug")
           : progress.bug_mended ? Typed("start " + kata.name + " --fresh")
           : rank == 2           ? Typed("grade " + kata.name + " --senior")
                                 : WorkOn(kata);
  }
  Print("\n");
  PrintNext(next + "   (" + Typed("--help") + " lists the verbs)");
  return kPassed;
}

int ShowVerb(const Arguments& arguments) {
  const Kata kata = FindKata(arguments.Word(0));
  const std::string statement = ReadFile(kata.Statement()).value_or("");
  // The last section is for readers in a browser, and does not know how the command is installed.
  Print(Readable(statement.substr(0, statement.find("\n## Start and grade"))) + "\n");
  PrintNext(WorkOn(kata));
  return kPassed;
}

int HintVerb(const Arguments& arguments) {
  const Kata kata = FindKata(arguments.Word(0));
  const std::vector<std::string> hints = kata.Hints();
  const int count = static_cast<int>(hints.size());
  int given = 0;
  UpdateProgress(kata, [&](Progress& progress) {
    RefuseInInterview(kata, progress, "hints");
    given = progress.hints;
    progress.hints = std::min(given + 1, count);
  });
  if (given >= count) Print("You have had every hint. Here they are again.\n\n");
  for (int i = given < count ? given : 0; i < std::min(given + 1, count); ++i) {
    Print(Paint(Ink::kBold, "Hint " + std::to_string(i + 1) + " of " + std::to_string(count)) +
          "\n" + Readable(hints[i], "  ") + "\n");
  }
  PrintNext(WorkOn(kata) + ", or if you are still stuck, " +
            Typed((given + 1 < count ? "hint " : "solution ") + kata.name));
  return kPassed;
}

int SolutionVerb(const Arguments& arguments) {
  const Kata kata = FindKata(arguments.Word(0));
  const Progress progress = ReadProgress(kata);
  const bool interview = progress.Timed() && progress.SecondsLeft() > 0;
  if ((progress.passed == Progress::kNothing || interview) && !arguments.Has("yes") &&
      !Agrees((interview ? "A mock interview is under way"
                         : "You have not solved " + kata.name + " yet") +
              ". Show the solution?")) {
    PrintNext(Typed("hint " + kata.name) + ", or add --yes to see the solution");
    return kFailed;
  }
  if (arguments.Has("diff")) {
    const std::string attempt = FindTarget(kata, "").file;
    const std::size_t width =
        std::max<std::size_t>(Columns(), isatty(STDOUT_FILENO) != 0 ? 0 : 206);
    Print(Paint(Ink::kBold, Pad(Shown(attempt) + " ", width / 2 + 2) + Shown(kata.Reference())) +
          "\n\n");
    Print(RunCommand({{"diff", "--side-by-side", "--expand-tabs", "--strip-trailing-cr",
                       "--width=" + std::to_string(width), attempt, kata.Reference()}})
              .output +
          "\n");
    PrintNext(Typed("solution " + kata.name) + " shows the walkthrough");
    return kPassed;
  }
  for (const std::string& file : {kata.Reference(), kata.Walkthrough()}) {
    const std::string text = ReadFile(file).value_or("");
    Print(Paint(Ink::kBold, "==> " + Shown(file)) + "\n\n" +
          (file.ends_with(".md") ? Readable(text) : text) + "\n");
  }
  PrintNext(Typed("start " + kata.name + " --bug") +
            " for a code review, or --timed for a mock interview");
  return kPassed;
}

}  // namespace kata::cli

// kata watch
//
// It reads the files again and again, and compares their contents. That needs no file events and no
// timestamps, so it works on any mount and with any editor.

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <utility>

#include "context.h"
#include "module.h"
#include "support/files.h"
#include "terminal.h"
#include "verbs.h"

namespace kata::cli {
namespace {

constexpr int kPollMilliseconds = 20;

termios terminal_before;

void RestoreTerminal() { tcsetattr(STDIN_FILENO, TCSANOW, &terminal_before); }

void TakeKeys(int /*signal*/) {
  termios raw = terminal_before;
  raw.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

// Keys arrive without Enter and without echo, for as long as it lives.
class Keyboard {
 public:
  Keyboard() : terminal_(tcgetattr(STDIN_FILENO, &terminal_before) == 0) {
    if (!terminal_) return;
    OnInterrupt(RestoreTerminal);
    std::signal(SIGCONT, TakeKeys);  // After Ctrl-Z the shell has changed the mode.
    TakeKeys(0);
  }
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard() {
    if (terminal_) RestoreTerminal();
  }

  // Waits a moment for a key; zero if none comes. Without any input the watch just goes on.
  char Next() {
    char key = 0;
    if (poll(&input_, 1, kPollMilliseconds) > 0 && read(STDIN_FILENO, &key, 1) <= 0) input_.fd = -1;
    return key;
  }

 private:
  const bool terminal_;
  pollfd input_ = {STDIN_FILENO, POLLIN};
};

// This command again, as a process that can be abandoned.
Command Itself(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), RealPath("/proc/self/exe"));
  Command command = {.arguments = arguments,
                     .environment = {"COLUMNS=" + std::to_string(Columns())}};
  if (UsesColour()) command.environment.emplace_back("CLICOLOR_FORCE=1");
  return command;
}

// The step after a hint or a replay is to edit the file, and not to type a command.
std::string WithoutNextStep(const std::string& output) {
  return output.substr(0, output.rfind("\n" + Rendered(Paint(Ink::kBold, "Next: "))));
}

}  // namespace

int WatchVerb(const Arguments& arguments) {
  const Kata kata = FindKata(arguments.Word(0));
  if (arguments.Word(1).empty() && !std::filesystem::exists(kata.Attempt()))
    StartVerb({.words = {kata.name}});
  const Target target = FindTarget(kata, arguments.Word(1));
  if (!BuildTargets(false, {kata.name + "_grader", kata.name + "_prelude"})) return kWrongCall;
  std::vector<std::string> grade = {"grade", kata.name, target.file};
  if (arguments.Has("senior")) grade.emplace_back("--senior");
  const std::string clear = IsScreen(STDOUT_FILENO) ? "\033[H\033[2J" : "";
  const std::string footer = Rendered(
      "\n" + Paint(Ink::kDim, "Watching " + Shown(target.file) + ".  h: hint  r: replay  q: quit") +
      "\n");

  Keyboard keyboard;
  std::optional<Process> grading;
  std::optional<Process> asked;  // A hint or a replay.
  Inputs seen = InputsOf(target);
  bool outdated = true;
  for (char key = 0; key != 'q' && key != '\x04'; key = keyboard.Next()) {
    // An editor may leave the file missing or half written for a moment, so it has to hold still.
    const Inputs before = std::exchange(seen, InputsOf(target));
    if (!seen.Agrees(before)) {
      outdated = true;
    } else if (std::exchange(outdated, false)) {
      asked.reset();
      grading.emplace(Itself(grade));
      PrintRendered(clear + "Grading " + kata.name + "...\n");
    }
    if (key == 'h') asked.emplace(Itself({"hint", kata.name}));
    if (key == 'r') asked.emplace(Itself({"replay", kata.name, target.file}));
    if (grading.has_value() && grading->Ended()) {
      PrintRendered(clear + grading->Wait().output + footer);
      grading.reset();
    }
    if (!grading.has_value() && asked.has_value() && asked->Ended()) {
      PrintRendered("\n" + WithoutNextStep(asked->Wait().output) + footer);
      asked.reset();
    }
  }
  PrintNext(Typed("") + " shows how far you are");
  return kPassed;
}

}  // namespace kata::cli

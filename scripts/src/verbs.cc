#include "verbs.h"

#include "catalog.h"
#include "context.h"
#include "support/files.h"
#include "terminal.h"

namespace kata::cli {

const std::vector<Verb>& Verbs() {
  constexpr Option kSenior = {"senior", nullptr, "Make the senior rules count too"};
  constexpr Option kReference = {"reference", nullptr, "Take the reference solution"};
  constexpr Option kFull = {"full", nullptr, "Show the compiler's or the sanitizer's whole report"};
  static const std::vector<Verb> kVerbs = {
      {"list", "", "List the katas and how far you are with each.", {}, ListVerb},
      {"show", "KATA", "Print a kata's statement.", {}, ShowVerb},
      {"start",
       "KATA [MINUTES]",
       "Make your working copy of a kata.\vAn attempt is never overwritten: it moves to "
       "work/history.",
       {{"fresh", nullptr, "Start again from the skeleton"},
        {"timed", "[MINUTES]", "A mock interview: a fresh skeleton, a clock and no hints"},
        {"bug", "[NUMBER]", "A code review: find and mend the defect in a wrong solution"}},
       StartVerb},
      {"grade",
       "KATA [FILE]",
       "Grade FILE, or else your working copy.\vKATA may be 'all'. Exit status: 0 passed; 1 did "
       "not pass; "
       "2 a wrong call or a broken set-up.",
       {kSenior,
        kReference,
        kFull,
        {"json", nullptr, "Print the result as one JSON object"},
        {"seed", "N", "Begin each check at this seed (default 1)"},
        {"real", nullptr, "Use the operating system's scheduler and clock"},
        {"thorough", nullptr, "Twenty times the schedules, and AddressSanitizer with UBSan too"}},
       GradeVerb},
      {"watch",
       "KATA [FILE]",
       "Grade again at each save.\vKeys: h for a hint, r to replay the failure, q to quit.",
       {kSenior},
       WatchVerb},
      {"replay",
       "KATA [FILE] [PAGE]",
       "Show the interleaving behind the last failure.",
       {kReference,
        kFull,
        {"check", "NAME", "This check, or the first failing one of this rule"},
        {"seed", "N", "This schedule of it"},
        {"asan", nullptr, "With AddressSanitizer and UBSan, as in --thorough"},
        {"all", nullptr, "Show every row, not just the last ones"},
        {"html", "[PAGE]", "Write the timeline as a web page too"},
        {"gdb", nullptr, "Open the schedule in the debugger"}},
       ReplayVerb},
      {"hint", "KATA", "Give the next of a kata's hints.", {}, HintVerb},
      {"solution",
       "KATA",
       "Show the reference solution and its walkthrough.",
       {{"diff", nullptr, "Set the reference beside your attempt"},
        {"yes", nullptr, "Do not ask first, even if the kata is unsolved"}},
       SolutionVerb},
      {"doctor", "", "Check the compiler, the libraries and ThreadSanitizer.", {}, DoctorVerb},
      {"completion", "SHELL", "Print the completion script for bash or zsh.", {}, CompletionVerb},
  };
  return kVerbs;
}

int CompletionVerb(const Arguments& arguments) {
  const std::string shell = arguments.Word(0);
  if (shell != "bash" && shell != "zsh") throw Refusal("name the shell: bash or zsh");
  // A start-up file that ran this verb would make a new shell wait for a build after `git pull`.
  const std::string script = RootFolder() + "/scripts/completion/kata." + shell;
  Print(ReadFile(script).value_or("") + "# Next: add this to ~/." + shell + "rc" +
        (shell == "zsh" ? ", after compinit" : "") + ": source " + Quoted(script) + "\n");
  return kPassed;
}

void Complete(const std::vector<std::string>& words) {
  if (words.empty()) return;
  const auto offer = [&](const std::string& choice) {
    if (choice.starts_with(words.back())) Print(choice + "\n");
  };
  std::size_t position = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    // Bash makes three words of --seed=5.
    const bool value =
        i > 0 && (words[i - 1] == "--seed" || words[i - 1] == "--check" || words[i - 1] == "=");
    position += value || words[i] == "=" || words[i].starts_with('-') ? 0 : 1;
  }
  for (const Verb& verb : Verbs()) {
    if (words.size() == 1) offer(verb.name);
    if (words.size() == 1 || words[0] != verb.name) continue;
    if (words.back().starts_with('-')) {
      for (const Option& option : verb.options) offer(std::string("--") + option.name);
      offer("--help");
    } else if (position == 2 && std::string(verb.words).starts_with("KATA")) {
      for (const Kata& kata : AllKatas()) offer(kata.name);
      if (verb.run == GradeVerb) offer("all");
    } else if (position == 2 && verb.run == CompletionVerb) {
      offer("bash");
      offer("zsh");
    }
  }
}

}  // namespace kata::cli

// The command behind scripts/kata.

#include <cstdio>
#include <exception>

#include "context.h"
#include "shortage.h"
#include "terminal.h"
#include "verbs.h"

namespace kata::cli {
namespace {

int Help() {
  Print("Usage: kata [VERB] [ARGUMENTS]\n\n");
  for (const Verb& verb : Verbs()) {
    const std::string help = verb.help;
    Print("  " + Pad(std::string(verb.name) + " " + verb.words, 27) +
          help.substr(0, help.find('\v')) + "\n");
  }
  Print("\nEach verb has --help.\n");
  PrintNext(Typed("") + " lists the katas");
  return kPassed;
}

int Main(int argc, char** argv) {
  if (argc < 2) return ListVerb({});
  if (argc == 3 && std::string(argv[1]) == "help") {
    std::string help = "--help";
    char* call[] = {argv[0], argv[2], help.data(), nullptr};
    return std::string(argv[2]) == "help" ? Help() : Main(argc, call);
  }
  const std::string name = argv[1];
  if (name == "--help" || name == "-h" || name == "help") return Help();
  if (name == "complete") {
    Complete({argv + 2, argv + argc});
    return kPassed;
  }
  std::string names;
  for (const Verb& verb : Verbs()) {
    if (name == verb.name) return verb.run(ParseArguments(verb, argc - 1, argv + 1));
    names += std::string(names.empty() ? "" : ", ") + verb.name;
  }
  throw Refusal("there is no verb '" + name + "'. The verbs are: " + names + ". See " +
                Typed("--help"));
}

}  // namespace
}  // namespace kata::cli

int main(int argc, char** argv) {
  kata::cli::MakeErrorsHarmless();
  try {
    return kata::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kata: %s\n", kata::cli::WithRemedy(error).c_str());
    return kata::cli::kWrongCall;
  }
}

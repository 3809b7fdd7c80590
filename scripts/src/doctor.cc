// kata doctor

#include <cstdlib>

#include "context.h"
#include "module.h"
#include "shortage.h"
#include "support/files.h"
#include "terminal.h"
#include "verbs.h"

namespace kata::cli {
namespace {

constexpr char kProbe[] = R"(
#include <semaphore>
#include <thread>
int main() { std::jthread([](std::stop_token) {}).join(); }
)";

bool Examine(const std::string& what, const Finished& result, const std::string& remedy) {
  const bool sound = result.status == 0;
  Print("  " + (sound ? Paint(Ink::kGreen, "ok  ") : Paint(Ink::kRed, "FAIL")) + "  " + what +
        "\n");
  if (sound) return true;
  const std::string shortage = Shortage("it", {}, result);
  Print(Indent(Cut(result.output, 600), "        ") +
        Wrap("Remedy: " + (shortage.empty() ? remedy : shortage), "        "));
  return false;
}

}  // namespace

int DoctorVerb(const Arguments& /*arguments*/) {
  bool sound = true;
  for (const std::string tool : {"cmake", "ninja", "addr2line", "patch"}) {
    const std::string package = tool == "ninja"       ? "ninja-build"
                                : tool == "addr2line" ? "binutils"
                                                      : tool;
    sound &=
        Examine(tool, RunCommand({{tool, "--version"}}), "install the package " + package + ".");
  }
  const Scratch scratch;
  const std::string source = scratch.Path("probe.cc");
  WriteFile(source, kProbe);
  const char* chosen = std::getenv("CXX");
  const std::string compiler = chosen != nullptr && *chosen != '\0' ? chosen : "c++";
  sound = Examine("C++20 with " + compiler,
                  RunCommand({{compiler, "-std=c++20", "-fsyntax-only", source}}),
                  "install g++ 12 or clang++ 14, or a later one, and name it in CXX.") &&
          Examine("ThreadSanitizer links",
                  RunCommand({{compiler, "-std=c++20", "-fsanitize=thread", source, "-o",
                               scratch.Path("probe")}}),
                  "install its runtime: libclang-rt-dev for clang on Debian or Ubuntu, libtsan on "
                  "Fedora.") &&
          sound;
  if (sound) {
    const Finished run = RunCommand({.arguments = {scratch.Path("probe")},
                                     .environment = {"TSAN_OPTIONS"},
                                     .fixed_addresses = true});
    sound = Examine("ThreadSanitizer starts", run, SanitizerRemedy("unexpected memory mapping"));
  }
  const Kata kata = AllKatas().at(0);
  if (sound) {
    sound = Examine(
        "GoogleTest, Abseil and JsonCpp", {BuildTargets(false, {kata.name + "_grader"}) ? 0 : 1},
        "install the packages named above, or point CMAKE_PREFIX_PATH at your own builds.");
  }
  if (sound) {
    sound = Examine("a reference solution passes",
                    RunCommand({{RealPath("/proc/self/exe"), "grade", kata.name, "--reference"}}),
                    "remove " + BuildFolder() + ", which is only a cache.");
  }
  PrintNext(sound ? Typed("") + " lists the katas" : "apply the remedy, then " + Typed("doctor"));
  return sound ? kPassed : kWrongCall;
}

}  // namespace kata::cli

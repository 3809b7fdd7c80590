#include "module.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include "context.h"
#include "shortage.h"
#include "support/files.h"
#include "support/json.h"

namespace kata::cli {
namespace {

// The adapter includes this name, which is a link to the solution, whatever that is called.
constexpr char kLinkName[] = "kata_solution.h";

std::string BuildOf(bool asan) { return BuildFolder() + (asan ? "/address" : "/thread"); }

std::string CacheOf(const Target& target) {
  return BuildFolder() + "/solutions/" + Digest(target.kata.name + target.source);
}

// Where `#include "..."` looks after the folder of the including file.
std::vector<std::string> FoldersBeside(const Target& target) {
  return {std::filesystem::path(target.source).parent_path(),
          std::filesystem::path(RealPath(target.source)).parent_path()};
}

void Append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Whether the errors may be the fault of the precompiled headers: these declare names that the
// solution never asked for, and they go stale when the system's headers are upgraded.
bool BlamesPrelude(const std::string& errors) {
  for (const char* word : {"ambiguous", "redefinition", "redeclared", "conflict", "precompiled"}) {
    if (Contains(errors, word)) return true;
  }
  return false;
}

std::vector<std::string> PrecompiledHeaders(const std::string& build, const Kata& kata) {
  return Prerequisites(ReadFile(build + "/" + kata.name + "_prelude.h.d").value_or(""),
                       build + "/graders");
}

// Ninja goes by modification times, and `cp -p` or a package upgrade gives a new file an old one.
// If a precompiled header has changed in that way, this touches the file that the precompiled
// headers and the grader depend on.
void ExposeHiddenChanges(const std::string& build, const Kata& kata) {
  const std::string prelude = build + "/" + kata.name + "_prelude.h";
  for (const std::string& file : PrecompiledHeaders(build, kata)) {
    if (!ChangedSince(file, prelude + ".gch")) continue;
    utimensat(AT_FDCWD, prelude.c_str(), nullptr, 0);
    return;
  }
}

std::string WhyNoReport(const Command& grader, const Finished& run) {
  // The grader has refused to run, and its last line says why and what to do.
  const std::vector<std::string> lines = Lines(Trim(run.output));
  if (run.status == kWrongCall && !lines.empty()) return lines.back();
  for (const std::string& remedy :
       {SanitizerRemedy(run.output), Shortage("the grader", grader, run)}) {
    if (!remedy.empty()) return remedy;
  }
  return "the grader ended with status " + std::to_string(run.status) + " and no report:\n" +
         run.output.substr(0, 2000) + "\nNext: " + Typed("doctor");
}

}  // namespace

bool BuildTargets(bool asan, const std::vector<std::string>& targets) {
  Command build = {.arguments = {RootFolder() + "/scripts/build", asan ? "address" : "thread"},
                   .streams = Command::Streams::kOutputOnly};
  Append(build.arguments, targets);
  const int status = RunCommand(build).status;
  constexpr int kBashCannotFork = 254;
  if (status == kBashCannotFork)
    throw std::system_error(EAGAIN, std::generic_category(), "cannot run the build");
  return status == 0;
}

std::vector<std::string> BuildArguments(const std::string& name, bool asan) {
  return Lines(ReadFile(BuildOf(asan) + "/" + name + ".args").value_or(""));
}

Inputs InputsOf(const Target& target) {
  std::vector<std::string> files = Lines(ReadFile(CacheOf(target) + "/inputs").value_or(""));
  files.push_back(target.source);
  std::vector<std::string> folders = FoldersBeside(target);
  folders.push_back(RootFolder() + "/katas/include");
  return {files, folders};
}

Module::Module(const Target& target, Flavour flavour)
    : target_(target), flavour_(flavour), build_(BuildOf(flavour.asan)), cache_(CacheOf(target)) {
  ExposeHiddenChanges(build_, target.kata);
  if (!BuildTargets(flavour.asan, {target.kata.name + "_grader", target.kata.name + "_prelude"})) {
    throw Refusal("the grader could not be built. Next: " + Typed("doctor"));
  }
  if (std::filesystem::create_directories(cache_)) SweepOlderThan(BuildFolder() + "/solutions", 14);
  if (symlink(target.source.c_str(), (cache_ + "/" + kLinkName).c_str()) != 0 && errno != EEXIST) {
    throw Refusal("cannot make a symbolic link in " + cache_ +
                  "; keep the project on a Linux file system");
  }
  const Inputs inputs = InputsOf(target);
  key_ = Key(inputs);
  // A link of this run's own, since another grade may sweep the cache meanwhile.
  const std::string cached = cache_ + "/" + key_;
  compiled_ = link((cached + ".so").c_str(), scratch_.Path("solution.so").c_str()) == 0;
  if (compiled_) {
    diagnostics_ = ReadFile(cached + ".log").value_or("");
  } else {
    Compile(inputs);
  }
  ReplaceAll(diagnostics_, cache_ + "/" + kLinkName, target.source);
}

std::string Module::Key(const Inputs& inputs) const {
  const std::string built = build_ + "/" + target_.kata.name;
  std::string machinery =
      Stamp(built + "_grader") + Stamp(built + "_prelude.h.gch") + Stamp("/proc/self/exe");
  for (const std::string& file : {target_.kata.Statement(), build_ + "/link.args"}) {
    machinery += ReadFile(file).value_or("");
  }
  return inputs.Digest() + "-" + Digest(machinery + (flavour_.debug ? "debug" : ""));
}

void Module::Compile(const Inputs& before) {
  Command compile = {.arguments = BuildArguments("compile", flavour_.asan),
                     .environment = {"LC_ALL=C"},
                     .cpu_seconds = 15,
                     .memory_bytes = 3L << 30};
  Append(compile.arguments, {"-iquote", cache_});
  for (const std::string& folder : FoldersBeside(target_))
    Append(compile.arguments, {"-iquote", folder});
  Append(compile.arguments, {std::string("-DKATA_SOLUTION_FILE=\"") + kLinkName + "\"",
                             "-DKATA_SOLUTION=\"" + build_ + "/" + target_.kata.name + "_guard.h\"",
                             "-fdiagnostics-color=never", "-pipe", "-MD", "-MT", "solution", "-MF",
                             scratch_.Path("rule"), "-c",
                             RootFolder() + "/graders/" + target_.kata.name + "/adapter.cc", "-o",
                             scratch_.Path("solution.o")});
  if (flavour_.debug) compile.arguments.emplace_back("-g2");
  Command quick = compile;
  for (std::string& argument : quick.arguments) {
    if (argument.starts_with("-include"))
      argument = "-include" + build_ + "/" + target_.kata.name + "_prelude.h";
  }
  const std::string start = scratch_.Path("start");
  WriteFile(start, "");
  Finished result = RunCommand(flavour_.debug ? compile : quick);
  if (result.status != 0 && BlamesPrelude(result.output)) result = RunCommand(compile);
  if (const auto why = Shortage("the compiler", compile, result); !why.empty()) throw Refusal(why);
  if (result.status == 127) throw Refusal(Trim(result.output) + ". Next: " + Typed("doctor"));
  diagnostics_ = result.output;

  if (const auto rule = ReadFile(scratch_.Path("rule"))) {
    // The key covers the precompiled headers already, and what the build generates follows from the
    // rest.
    const std::vector<std::string> headers = PrecompiledHeaders(build_, target_.kata);
    const std::set<std::string> precompiled(headers.begin(), headers.end());
    std::string files;
    std::error_code no_folder;
    for (const std::string& file : Prerequisites(*rule, std::filesystem::current_path(no_folder))) {
      if (!precompiled.contains(file) && !file.starts_with(BuildFolder() + "/"))
        files += file + "\n";
    }
    WriteFile(cache_ + "/inputs", files);
  }
  if (result.status != 0) return;

  Command linker = {.arguments = BuildArguments("link", flavour_.asan),
                    .environment = {"LC_ALL=C"}};
  linker.arguments.insert(linker.arguments.begin() + 1,
                          {scratch_.Path("solution.o"), "-o", scratch_.Path("solution.so")});
  result = RunCommand(linker);
  if (const auto why = Shortage("the linker", linker, result); !why.empty()) throw Refusal(why);
  diagnostics_ += result.output;
  compiled_ = result.status == 0;

  // Nothing may have changed under the compiler. Files that it has only now named are known to be
  // unchanged if they are older than its start.
  const Inputs after = InputsOf(target_);
  const std::vector<std::string> named = after.Beyond(before);
  const auto changed = [&](const std::string& file) { return ChangedSince(file, start); };
  if (!compiled_ || Key(before) != key_ || !after.Agrees(before) ||
      std::any_of(named.begin(), named.end(), changed)) {
    key_.clear();
    return;
  }
  key_ = Key(after);
  const std::string sources = cache_ + "/" + key_.substr(0, key_.find('-'));
  for (const std::string& old : FilesIn(cache_, "")) {
    if (!old.starts_with(sources) && old.find('-', cache_.size()) != std::string::npos)
      unlink(old.c_str());
  }
  WriteFile(cache_ + "/" + key_ + ".log", diagnostics_);
  std::error_code only_a_cache;
  std::filesystem::create_hard_link(scratch_.Path("solution.so"), cache_ + "/" + key_ + ".so",
                                    only_a_cache);
}

Command Module::GraderCommand(const std::vector<std::string>& arguments) const {
  Command grader = {
      .arguments = {build_ + "/" + target_.kata.name + "_grader",
                    "--module=" + scratch_.Path("solution.so")},
      .environment = {"TSAN_OPTIONS", "ASAN_OPTIONS", "UBSAN_OPTIONS", "LD_PRELOAD", "LC_ALL=C"},
      .fixed_addresses = true};
  // A filter or a shard left in the environment would make a pass out of checks that never ran.
  for (char** setting = environ; *setting != nullptr; ++setting) {
    const std::string name = std::string(*setting).substr(0, std::string(*setting).find('='));
    if (name.starts_with("GTEST_") || name.starts_with("TESTBRIDGE_"))
      grader.environment.push_back(name);
  }
  Append(grader.arguments, arguments);
  return grader;
}

Json::Value Module::Report(const std::vector<std::string>& arguments, bool repeatable) const {
  std::string call;
  for (const std::string& argument : arguments) call += argument + "\n";
  const std::string cached = cache_ + "/" + key_ + "." + Digest(call) + ".json";
  repeatable = repeatable && !key_.empty();
  if (Json::Value report = FromJson(ReadFile(cached).value_or("")); repeatable && report.isObject())
    return report;

  const std::string path = scratch_.Path("report.json");
  unlink(path.c_str());
  Command grader = GraderCommand(arguments);
  grader.arguments.push_back("--report=" + path);
  const Finished run = RunCommand(grader);
  const std::string text = ReadFile(path).value_or("");
  Json::Value report = FromJson(text);
  if (!report.isObject()) throw Refusal(WhyNoReport(grader, run));
  // A limit or a kill may have been the machine's doing, and real threads never run the same way
  // twice. And a message quotes the file as it is now.
  for (const Json::Value& check : report["checks"]) {
    repeatable = repeatable && check["kind"] != "limit" &&
                 !Contains(check["message"].asString(), "was killed");
  }
  if (repeatable && !report.isMember("real_because") && Key(InputsOf(target_)) == key_)
    WriteFile(cached, text);
  return report;
}

}  // namespace kata::cli

// Times the command as users call it.

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <sstream>

#include "context.h"
#include "corpus.h"
#include "module.h"
#include "scratch.h"
#include "sections.h"
#include "support/files.h"
#include "terminal.h"
#include "wrong.h"

namespace kata::cli {
namespace {

using Words = std::vector<std::string>;

constexpr char kYardstick[] = R"(#include <gtest/gtest.h>
#include <future>
#include <thread>
#include "absl/status/statusor.h"
TEST(Yardstick, Empty) {}
)";

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double MedianOf(int runs, const std::function<double()>& measure) {
  std::vector<double> values;
  for (int i = 0; i < runs; ++i) values.push_back(measure());
  return Median(values);
}

// Of a command that must end with this status.
double Time(const Command& command, int status = kPassed) {
  Finished run;
  const double seconds = Seconds([&] { run = RunCommand(command); });
  if (run.status != status) throw Refusal(command.arguments[0] + " went wrong:\n" + run.output);
  return seconds;
}

// Resident, in the process and all that descend from it. Shared pages count each time.
double Mebibytes(const std::string& pid) {
  const std::string status = ReadFile("/proc/" + pid + "/status").value_or("");
  const std::size_t at = status.find("VmRSS:");
  double total = at == std::string::npos ? 0 : std::atof(status.c_str() + at + 6) / 1024;
  std::istringstream children(ReadFile("/proc/" + pid + "/task/" + pid + "/children").value_or(""));
  for (std::string child; children >> child;) total += Mebibytes(child);
  return total;
}

// One user at one kata.
class Desk {
 public:
  explicit Desk(Kata kata) : kata_(std::move(kata)), file_(scratch_.Path(kata_.name + ".h")) {}

  Command Call(Words words) const {
    words.insert(words.begin(), RootFolder() + "/scripts/kata");
    return {.arguments = words, .environment = {"KATA_WORK=" + scratch_.Path("work")}};
  }
  Command Call(const std::string& verb) const { return Call({verb, kata_.name, file_}); }

  // Saves the solution with a change that no cache has seen.
  void Save(const std::string& path) {
    WriteFile(file_, ReadFile(FindTarget(kata_, path).source).value_or("") +
                         "inline int edit = " + std::to_string(++edits_) + ";\n");
  }

  double Edit(const std::string& path, int status = kPassed) {
    Save(path);
    return Time(Call("grade"), status);
  }

  double Yardstick() const {
    const std::string source = scratch_.Path("yardstick.cc");
    WriteFile(source, kYardstick);
    return Time({{"g++", "-std=c++20", "-fsanitize=thread", "-c", source, "-o", "/dev/null"}});
  }

  // The checks and the reference as one translation unit, linked, and one run on the real clock.
  double PlainWay() const {
    const std::string folder = RootFolder() + "/graders/" + kata_.name;
    std::string source = "#define KATA_SOLUTION \"" + kata_.Reference() + "\"\n";
    for (const std::string& file : FilesIn(folder, ".cc")) source += "#include \"" + file + "\"\n";
    WriteFile(scratch_.Path("plain.cc"), source);
    Words build = BuildArguments("compile");
    std::erase_if(build, [](const std::string& word) { return Contains(word, "coverage"); });
    build.insert(build.end(), {"-shared", scratch_.Path("plain.cc"), "-o", scratch_.Path("plain")});
    const Module module(FindTarget(kata_, "", true), {});
    return Time({build}) + Time(module.GraderCommand({"--real"}));
  }

  // From a save to the end of the report, less a grade of the same. The skeleton's time varies
  // least.
  double WatchOverhead() {
    const std::string screen = scratch_.Path("screen");
    Command watch = Call("watch");
    watch.arguments.insert(watch.arguments.begin(), {"sh", "-c", R"(exec "$@" >>"$0")", screen});
    const auto await_report = [&] {
      while (!Contains(ReadFile(screen).value_or(""), "Watching ")) usleep(2000);
      std::filesystem::resize_file(screen, 0);
    };
    const Process watching(watch);
    await_report();
    Desk unwatched(kata_);
    return MedianOf(9, [&] {
      Save(kata_.Skeleton());
      const double watched = Seconds(await_report);
      return watched - unwatched.Edit(kata_.Skeleton(), kFailed);
    });
  }

  double PeakMemory(const std::string& path) {
    Save(path);
    const std::string self = std::to_string(getpid());
    Process grade(Call("grade"));
    double peak = 0;
    for (; !grade.Ended(); usleep(5000)) peak = std::max(peak, Mebibytes(self));
    grade.Wait();
    return peak;
  }

  double FreshClone() const {
    const std::string clone = scratch_.Path("clone");
    return Time({{"git", "clone", "--quiet", RootFolder(), clone}}) +
           Time({.arguments = {clone + "/scripts/kata", "grade", kata_.name, "--reference"},
                 .environment = {"KATA_WORK"}});
  }

 private:
  const Kata kata_;
  const Scratch scratch_;
  const std::string file_;
  int edits_ = 0;
};

using Column = std::vector<std::pair<std::string, std::string>>;

// A shared machine's speed drifts, so each time is divided by one taken right beside it.
Column Measure(const Kata& kata) {
  Desk desk(kata);
  desk.Edit(kata.Reference());  // The first builds the grader.
  std::vector<double> yardsticks;
  const auto in_yardsticks = [&](const std::string& path, int status) {
    yardsticks.push_back(desk.Yardstick());
    return desk.Edit(path, status) / yardsticks.back();
  };
  const auto reference = [&] { return desk.Edit(kata.Reference()); };
  std::vector<double> rights;
  double memory = 0;
  for (const Solution& right : RightSolutions(kata)) {
    memory = std::max(memory, desk.PeakMemory(right.path));
    rights.push_back(in_yardsticks(right.path, kPassed));
    Remark(kata.name + " " + right.name + ": " + Fixed(rights.back(), 2));
  }
  std::vector<double> wrongs;
  std::vector<double> replays;
  const std::vector<WrongSolution> bugs = BugsToHunt(kata);
  for (std::size_t i = 0; i < bugs.size(); i += 3) {
    wrongs.push_back(in_yardsticks(bugs[i].path, kFailed));
    replays.push_back(Time(desk.Call("replay"), kFailed) / (wrongs.back() * yardsticks.back()));
    Remark(kata.name + " " + bugs[i].name + ": " + Fixed(wrongs.back(), 2) + ", replay " +
           Fixed(replays.back(), 2));
  }
  const double skeleton = MedianOf(3, [&] { return in_yardsticks(kata.Skeleton(), kFailed); });
  const double edit = MedianOf(5, [&] { return in_yardsticks(kata.Reference(), kPassed); });
  const double plain = MedianOf(3, [&] { return desk.PlainWay() / reference(); });
  const double again = MedianOf(3, [&] {
    const double changed = reference();
    return Time(desk.Call("grade")) / changed;
  });
  double reading = 0;
  for (const Words& words : {Words(), Words{"show", kata.name}, Words{"hint", kata.name}}) {
    reading = std::max(reading, MedianOf(9, [&] { return Time(desk.Call(words)); }));
  }
  return {
      {"yardstick, s", Fixed(Median(yardsticks), 2)},
      {"edit to pass, reference, in yardsticks", Fixed(edit, 2)},
      {"edit to pass, median of the right solutions", Fixed(Median(rights), 2)},
      {"edit to pass, slowest right solution", Fixed(Largest(rights), 2)},
      {"edit to failure, median of wrong solutions", Fixed(Median(wrongs), 2)},
      {"edit to failure, skeleton", Fixed(skeleton, 2)},
      {"times faster than the plain way", Fixed(plain, 1)},
      {"unchanged file, in edits", Fixed(again, 2)},
      {"`replay`, median, in edits", Fixed(Median(replays), 2)},
      {"`replay`, slowest, in edits", Fixed(Largest(replays), 2)},
      {"slowest of `kata`, `show` and `hint`, ms", Fixed(1000 * reading, 0)},
      {"`watch` on top of a grade, ms", Fixed(1000 * desk.WatchOverhead(), 0)},
      {"fresh clone to first verdict, s", Fixed(desk.FreshClone(), 1)},
      {"peak memory, any right solution, MiB", Fixed(memory, 0)},
  };
}

}  // namespace

bool Speed(const Scope& scope) {
  Words header = {std::filesystem::path(RealPath(BuildArguments("compile").at(0))).filename()};
  std::vector<Column> columns;
  for (const Kata& kata : scope.katas) {
    header.push_back(kata.name);
    columns.push_back(Measure(kata));
  }
  PrintHeader(header);
  for (std::size_t i = 0; i < columns[0].size(); ++i) {
    Words row = {columns[0][i].first};
    for (const Column& column : columns) row.push_back(column[i].second);
    PrintRow(row);
  }
  return true;
}

bool Scaling(const Scope& /*scope*/) {
  const Words programs = {"scaling", "throughput"};
  bool sound = BuildTargets(false, programs);
  for (const std::string& program : programs) {
    const Finished run =
        RunCommand({.arguments = {BuildFolder() + "/thread/" + program}, .fixed_addresses = true});
    Print(run.output);
    sound = sound && run.status == 0;
  }
  return sound;
}

}  // namespace kata::cli

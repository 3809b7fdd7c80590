// kata start, with its timed rounds and bug hunts.

#include <ctime>
#include <set>

#include "catalog.h"
#include "module.h"
#include "support/json.h"
#include "user.h"
#include "wrong.h"

namespace kata::cli {
namespace {

constexpr char kAttempt[] = "work/leaky_bucket.h";

class Start : public User {
 protected:
  static std::string Skeleton() { return ReadFile(FindKata("leaky_bucket").Skeleton()).value(); }

  std::multiset<std::string> History() const {
    std::multiset<std::string> texts;
    for (const std::string& file : FilesIn(Path("work/history"), ".h")) {
      texts.insert(ReadFile(file).value());
    }
    return texts;
  }

  void TurnBackTheStart(int seconds) const {
    Json::Value progress = FromJson(Read("work/progress.json"));
    progress["katas"]["leaky_bucket"]["timed_start"] = Json::Int64{std::time(nullptr) - seconds};
    Write("work/progress.json", ToJson(progress));
  }
};
using Timed = Start;
using BugHunt = Start;

TEST_F(Start, MakesTheCopyThatGradeTakesFromThenOn) {
  EXPECT_TRUE(Ends(Kata({"start", "Leaky-Bucket"}), 0, {"Your file: work/leaky_bucket.h"}));
  EXPECT_EQ(Read(kAttempt), Skeleton());
  Write(kAttempt, RightBucket());
  const Json::Value grade = Grade({"leaky_bucket"});
  EXPECT_EQ(grade["file"], Path(kAttempt));
  EXPECT_TRUE(Passes(grade));
}

TEST_F(Start, ChangesNothingTheSecondTime) {
  Kata({"start", "leaky_bucket", "--timed"});
  Write(kAttempt, "mine");
  const std::string before = Shell("ls -R work; cat work/*").output;
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket"}), 0, {"nothing has changed", "--fresh"}));
  EXPECT_EQ(Shell("ls -R work; cat work/*").output, before);
}

TEST_F(Start, KeepsEveryAttemptAndSaysWhere) {
  std::multiset<std::string> attempts;
  for (const std::string option : {"--fresh", "--timed", "--bug", "--fresh"}) {
    const std::string attempt = *attempts.insert("attempt " + std::to_string(attempts.size()));
    Write(kAttempt, attempt);
    const Finished run = Kata({"start", "leaky_bucket", option});
    ASSERT_TRUE(Ends(run, 0, {"kept as work/history/leaky_bucket-2"}));
    EXPECT_EQ(Read(Lines(run.output.substr(run.output.find("work/history")))[0]), attempt);
  }
  EXPECT_EQ(History(), attempts);
  EXPECT_EQ(Read(kAttempt), Skeleton());
}

TEST_F(Start, KeepsTheAttemptWhenSeveralStartAtOnce) {
  Write(kAttempt, "mine");
  EXPECT_TRUE(Ends(Shell("for i in 1 2 3 4; do " + Quoted(kata_[0]) +
                         " start leaky_bucket --fresh & done; wait"),
                   0));
  EXPECT_EQ(History(), (std::multiset<std::string>{"mine", Skeleton(), Skeleton(), Skeleton()}));
}

TEST_F(Start, LeavesTheAttemptInPlaceIfItCannotGoOn) {
  Write(kAttempt, "mine");
  const std::pair<Words, std::string> calls[] = {
      {{"--timed", "0"}, "from 1 to 1440"},      {{"--timed", "soon"}, "not 'soon'"},
      {{"--timed=5", "6"}, "one word too many"}, {{"--bug=999"}, "not '999'"},
      {{"--timed", "--bug"}, "not both"},        {{"--fresh", "30"}, "--timed"}};
  for (auto [words, cause] : calls) {
    words.insert(words.begin(), {"start", "leaky_bucket"});
    EXPECT_TRUE(Ends(Kata(words), 2, {cause}));
  }
  Write("work/history", "a file in the folder's way");
  EXPECT_TRUE(
      Ends(Kata({"start", "leaky_bucket", "--fresh"}), 2, {"work/history", "Nothing has changed"}));
  EXPECT_EQ(Read(kAttempt), "mine");
}

TEST_F(Start, KeepsTheTextOfALinkedAttemptAndLeavesItsFileAlone) {
  Write("mine.h", "mine");
  std::filesystem::create_directory(Path("work"));
  for (const std::string option : {"--fresh", "--timed", "--bug"}) {
    ASSERT_TRUE(Ends(Shell("ln -sf ../mine.h work/leaky_bucket.h"), 0));
    EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", option}), 0, {"kept as"}));
    EXPECT_EQ(Read("mine.h"), "mine");
  }
  std::filesystem::remove(Path("mine.h"));
  EXPECT_EQ(History(), (std::multiset<std::string>{"mine", "mine", "mine"}));

  // Its file may be on a disk that is not mounted, and then the link is all that says where.
  ASSERT_TRUE(Ends(Shell("ln -sf ../mine.h work/leaky_bucket.h"), 0));
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--fresh"}), 2, {"cannot read", "move it away"}));
  EXPECT_EQ(std::filesystem::read_symlink(Path(kAttempt)), "../mine.h");
}

TEST_F(Start, ChangesNothingWhicheverFileFindsNoRoom) {
  const auto fails_at = [&](const std::string& file, int kilobytes) {
    const std::string listing = "find work -type f | sort | xargs cksum";
    const std::string before = Shell(listing).output;
    EXPECT_TRUE(
        Ends(Shell("set -o pipefail; (trap '' XFSZ; ulimit -f " + std::to_string(kilobytes) + "; " +
                   Quoted(kata_[0]) + " start leaky_bucket --timed) 2>&1 | cat"),
             2, {"cannot write " + Path(file), "Nothing has changed"}));
    EXPECT_EQ(Shell(listing).output, before);
  };
  const std::string large(100'000, 'x');
  Write(kAttempt, large);
  fails_at(kAttempt, 0);
  fails_at("work/history/", 64);
  Write(kAttempt, "mine");
  Write("work/progress.json", R"({"version": 1, "katas": {}, "note": ")" + large + "\"}");
  fails_at("work/progress.json", 64);
}

TEST_F(Start, KeepsGitsWarningsOutOfTheCopy) {
  WriteProgram("bin/git", R"(echo 'warning: no access' >&2; echo "// $1")");
  environment_.push_back("PATH=" + Path("bin") + ":" + std::getenv("PATH"));
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--fresh"}), 0));
  EXPECT_EQ(Read(kAttempt), "// show\n");
}

TEST_F(Start, NamesAWorkFolderThatCannotBeMade) {
  Write("work", "a file in the folder's way");
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket"}), 2, {"cannot make", "KATA_WORK"}));
}

TEST_F(Start, LetsClangdResolveEveryInclude) {
  // This skeleton includes both Abseil and a provided header.
  Kata({"start", "worker_pool"});
  // On further lines it would try every refactoring too, and some need a .cc file.
  const Words check = {"clangd", "--check=work/worker_pool.h", "--check-lines=1"};
  EXPECT_TRUE(Ends(Run(check), 0, {"0 errors"}));
  std::filesystem::remove(Path("work/compile_flags.txt"));
  EXPECT_NE(Run(check).status, 0);
}

TEST_F(Start, LeavesTheUsersOwnEditorFlagsAlone) {
  Write("work/compile_flags.txt", "-DMINE\n");
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket"}), 0));
  EXPECT_EQ(Read("work/compile_flags.txt"), "-DMINE\n");
}

TEST_F(Timed, ShowsTheTimeLeftGivesNoHintsAndEndsWithTheFollowUps) {
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--timed"}), 0, {"25 minutes"}));
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--timed", "600"}), 0, {"600 minutes"}));
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 1, {"Time left: "}));
  EXPECT_GT(Grade({"leaky_bucket"})["seconds_left"].asInt(), 25 * 60);
  EXPECT_TRUE(Ends(Kata({}), 0, {" s left"}));
  EXPECT_TRUE(Ends(Kata({"hint", "leaky_bucket"}), 2, {"has no hints"}));
  Write(kAttempt, RightBucket());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 0, {"Solved in ", "to spare", "token bucket"}));
  EXPECT_TRUE(Lacks(Kata({"grade", "leaky_bucket"}).output, {"Solved in", "Time left"}));
  EXPECT_TRUE(Ends(Kata({"hint", "leaky_bucket"}), 0, {"Hint 1 of"}));
}

TEST_F(Timed, GoesOnIntoOvertime) {
  Kata({"start", "leaky_bucket", "--timed=1"});
  TurnBackTheStart(3600);
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 1, {"Time is up"}));
  Write(kAttempt, RightBucket());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 0, {"Solved in ", "of overtime"}));
}

TEST_F(Timed, PutsTheTimeTakenInTheJson) {
  Kata({"start", "leaky_bucket", "--timed"});
  TurnBackTheStart(600);
  Write(kAttempt, RightBucket());
  EXPECT_GE(Grade({"leaky_bucket"})["seconds_taken"].asInt(), 600);
}

TEST_F(BugHunt, ExplainsTheDefectOnlyOnceItIsMended) {
  const WrongSolution first = BugsToHunt(FindKata("leaky_bucket")).at(0);
  const std::string why = first.why.substr(0, 30);
  const Finished start = Kata({"start", "leaky_bucket", "--bug", "1"});
  const Finished unmended = Kata({"grade", "leaky_bucket"});
  EXPECT_TRUE(Ends(start, 0, {"one defect"}));
  EXPECT_TRUE(Ends(unmended, 1, {"FAIL  " + first.rule}));
  EXPECT_TRUE(Lacks(start.output + unmended.output + Shell("ls -R work; cat work/*").output,
                    {first.name, why}));
  EXPECT_TRUE(Ends(Kata({}), 0, {"started, in a bug hunt"}));
  Write(kAttempt, RightBucket());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 0, {"broke rule " + first.rule, why}));
  // Mending another's solution is not solving the kata.
  EXPECT_TRUE(Ends(Kata({}), 0, {"started, bug mended", "start leaky_bucket --fresh"}));
}

TEST_F(BugHunt, DealsEveryDefectBeforeAnyComesAgain) {
  const std::size_t count = BugsToHunt(FindKata("leaky_bucket")).size();
  std::set<std::string> dealt;
  for (std::size_t i = 0; i < count; ++i) {
    Kata({"start", "leaky_bucket", i == 0 ? "--bug=1" : "--bug"});
    dealt.insert(Read(kAttempt));
  }
  EXPECT_EQ(dealt.size(), count);
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--bug"}), 0));
}

TEST_F(BugHunt, EveryWrongSolutionLosesItsCommentsAndStillCompiles) {
  for (const cli::Kata& kata : AllKatas()) {
    std::string all;  // In one file, each in a namespace of its own, which is far quicker.
    for (const WrongSolution& wrong : WrongSolutions(kata)) {
      const std::string code = Disguised(kata, wrong.Code());
      EXPECT_TRUE(Lacks(code, {"//", "/*", "GRADERS_", "SOLUTIONS_", "_RIGHT_", "\n\n\n"}));
      const std::string guard = code.starts_with("#ifndef ") ? Lines(code)[0].substr(8) : "NONE";
      all += Replaced(code, "namespace kata {", "namespace kata::bug_" + wrong.name + " {") +
             "#undef " + guard + "\nstatic_assert(sizeof(kata::bug_" + wrong.name +
             "::" + kata.ClassName() + ") > 0);\n";
    }
    Write("all.h", all);
    Words compile = BuildArguments("compile");
    compile.insert(compile.end(), {"-fsyntax-only", "-w", "-xc++", "all.h"});
    EXPECT_TRUE(Ends(Run(compile), 0)) << kata.name;
  }
}

TEST_F(BugHunt, OnlyCommentsAreTakenOut) {
  EXPECT_EQ(Disguised(FindKata("scheduler"),
                      "// Top.\n\n#ifndef OLD_H_\n#define OLD_H_\n/* One,\n   two. */\n"
                      "F(/*drop=*/true, \"// \\\" /*\", '\"', 10'000);  // Don't.\n"
                      "\n  // Why.\n\nint/**/a;\n#endif  // OLD_H_\n"),
            "#ifndef KATA_SCHEDULER_H_\n#define KATA_SCHEDULER_H_\n"
            "F(true, \"// \\\" /*\", '\"', 10'000);\n\nint a;\n#endif\n");
}

}  // namespace
}  // namespace kata::cli

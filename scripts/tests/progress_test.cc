// The list, hints, solutions, and the progress file behind them.

#include "catalog.h"
#include "support/json.h"
#include "user.h"

namespace kata::cli {
namespace {

constexpr char kAttempt[] = "work/leaky_bucket.h";
constexpr char kProgress[] = "work/progress.json";

class List : public User {
 protected:
  std::string Row(const std::string& kata) const {
    for (const std::string& line : Lines(Kata({}).output)) {
      if (line.starts_with(kata + " ")) return line;
    }
    return "";
  }
};
using ProgressFile = List;
using Reading = User;

TEST_F(List, BeginsWithTheShortestKataAndWritesNothing) {
  const Words lines = Lines(Kata({}).output);
  ASSERT_GT(lines.size(), AllKatas().size());
  EXPECT_EQ(lines[1], "leaky_bucket    easy        25 min  new");
  EXPECT_FALSE(Exists("work"));
}

TEST_F(List, FollowsAKataFromNewToSeniorAndKeepsTheBest) {
  Kata({"start", "leaky_bucket"});
  Write("other.h", RightBucket());
  Kata({"grade", "leaky_bucket", "other.h"});
  Kata({"grade", "leaky_bucket", "--reference"});
  EXPECT_TRUE(Has(Row("leaky_bucket"), {"started"}));
  Write(kAttempt, Replaced(RightBucket(), "slot + interval_", "slot + interval_ * 9 / 10"));
  Kata({"grade", "leaky_bucket", "--senior"});
  EXPECT_TRUE(Has(Row("leaky_bucket"), {"required passed"}));
  EXPECT_TRUE(Ends(Kata({}), 0, {"start " + AllKatas()[1].name}));
  Write(kAttempt, RightBucket());
  Kata({"grade", "leaky_bucket"});
  Write(kAttempt, HastyBucket());
  Kata({"grade", "leaky_bucket"});
  EXPECT_TRUE(Has(Row("leaky_bucket"), {"senior passed"}));
}

TEST_F(ProgressFile, OfVersionOneKeepsOpening) {
  Write(kProgress, ReadFile(RootFolder() + "/scripts/tests/progress-1.json").value());
  EXPECT_TRUE(Has(Row("leaky_bucket"), {"senior passed"}));
  EXPECT_TRUE(Has(Row("scheduler"), {"required passed, in a bug hunt"}));
  EXPECT_TRUE(Has(Row("worker_pool"), {"new, ", " left"}));
  EXPECT_TRUE(Ends(Kata({"hint", "leaky_bucket"}), 0, {"Hint 3 of 3"}));
  EXPECT_EQ(FromJson(Read(kProgress))["katas"]["a_kata_since_removed"]["passed"], "required");
}

TEST_F(ProgressFile, IfDamagedIsSetAsideAndAttemptsStay) {
  Write(kAttempt, "mine");
  const Words damaged = {"",
                         R"({"version": 1, "katas": {"leaky_bu)",
                         std::string(64, '\0'),
                         "[1]",
                         R"({"katas": {}})",
                         R"({"version": 1, "katas": []})",
                         R"({"version": 1, "katas": {"leaky_bucket": 3}})",
                         R"({"version": 1, "katas": {"leaky_bucket": {"passed": "all"}}})",
                         R"({"version": 1, "katas": {"leaky_bucket": {"hints": "two"}}})"};
  for (const std::string& text : damaged) {
    Write(kProgress, text);
    EXPECT_TRUE(Ends(Kata({}), 0, {"damaged", "work/progress-damaged-", "started"})) << text;
    const Words kept = FilesIn(Path("work"), ".json");
    ASSERT_EQ(kept.size(), 1) << text;
    EXPECT_EQ(ReadFile(kept[0]), text);
    std::filesystem::remove(kept[0]);
  }
  EXPECT_EQ(Read(kAttempt), "mine");
}

TEST_F(ProgressFile, OfALaterVersionIsLeftAsItIsAndGradesGoOn) {
  const std::string later = R"({"version": 2, "katas": ["in another form"]})";
  Write(kProgress, later);
  Write(kAttempt, RightBucket());
  EXPECT_TRUE(Ends(Kata({}), 2, {"later release"}));
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--fresh"}), 2, {"later release"}));
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 0, {"PASSED", "not noted", "later release"}));
  EXPECT_EQ(Read(kProgress), later);
  EXPECT_EQ(Read(kAttempt), RightBucket());
}

TEST_F(ProgressFile, LosesNoChangeWhenCommandsRunAtOnce) {
  std::string line;
  for (const cli::Kata& kata : AllKatas()) {
    for (int i = 0; i < 2; ++i) line += Quoted(kata_[0]) + " hint " + kata.name + " & ";
  }
  Shell(line + "wait");
  for (const cli::Kata& kata : AllKatas()) {
    EXPECT_EQ(FromJson(Read(kProgress))["katas"][kata.name]["hints"], 2) << kata.name;
  }
}

TEST_F(Reading, ShowPrintsTheStatementWithEveryRule) {
  for (const cli::Kata& kata : AllKatas()) {
    const Finished run = Kata({"show", kata.name});
    EXPECT_TRUE(Ends(run, 0, {kata.summary, "class " + kata.ClassName(), "\nC1  required  "}));
    EXPECT_TRUE(Lacks(run.output, {"| required |", "| senior |"}));
  }
}

TEST_F(Reading, ProseIsWrappedToTheScreenAndCodeIsNot) {
  environment_.emplace_back("COLUMNS=60");
  EXPECT_TRUE(Ends(Kata({"show", "leaky_bucket"}), 0,
                   {"\n- `Stop` is called at most once, when no `Acquire` is under\n  way, and no",
                    "\n  void Acquire();  // Returns when the caller may go ahead. Any thread"}));
}

TEST_F(Reading, HintsComeOneAtATimeAndAgainWithAFreshStart) {
  const Words hints = FindKata("leaky_bucket").Hints();
  ASSERT_EQ(hints.size(), 3);
  const auto opening = [&](int i) { return hints[i].substr(0, 60); };
  const Words hint = {"hint", "leaky_bucket"};
  const Finished first = Kata(hint);
  EXPECT_TRUE(Ends(first, 0, {"Hint 1 of 3", opening(0)}));
  EXPECT_TRUE(Lacks(first.output, {opening(1), "details>"}));
  EXPECT_TRUE(Ends(Kata(hint), 0, {"Hint 2 of 3", opening(1)}));
  EXPECT_TRUE(Ends(Kata(hint), 0, {"Hint 3 of 3", "solution leaky_bucket"}));
  EXPECT_TRUE(Ends(Kata(hint), 0, {"every hint", "Hint 1 of 3", "Hint 3 of 3"}));
  Kata({"start", "leaky_bucket", "--fresh"});
  EXPECT_TRUE(Ends(Kata(hint), 0, {"Hint 1 of 3"}));
}

TEST_F(Reading, TheSolutionToAnUnsolvedKataIsShownOnlyAfterAYes) {
  const Words parts = {ReadFile(FindKata("leaky_bucket").Reference()).value(), "walkthrough"};
  const std::string solution = Quoted(kata_[0]) + " solution leaky_bucket";
  for (const char* answer : {"true | ", "echo | ", "echo n | "}) {
    const Finished run = Shell(answer + solution);
    EXPECT_TRUE(Ends(run, 1, {"not solved", "[y/N]"}));
    EXPECT_TRUE(Lacks(run.output, parts));
  }
  EXPECT_TRUE(Ends(Shell("echo y | " + solution), 0, parts));
  Write(kAttempt, RightBucket());
  Kata({"grade", "leaky_bucket"});
  EXPECT_TRUE(Ends(Shell(solution), 0, parts));
}

TEST_F(Reading, DiffSetsTheReferenceBesideTheAttempt) {
  const std::string reference = ReadFile(FindKata("leaky_bucket").Reference()).value();
  Write(kAttempt, Replaced(reference, "class LeakyBucket {", "struct LeakyBucket {"));
  const Finished run = Kata({"solution", "leaky_bucket", "--diff", "--yes"});
  ASSERT_TRUE(Ends(run, 0, {kAttempt, "struct LeakyBucket"}));
  EXPECT_TRUE(Has(Lines(run.output.substr(run.output.find("struct LeakyBucket")))[0],
                  {" | ", "class LeakyBucket"}));
}

}  // namespace
}  // namespace kata::cli

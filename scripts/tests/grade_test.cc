// kata grade: how it is called, and what it prints.

#include "arguments.h"
#include "catalog.h"
#include "support/json.h"
#include "user.h"

namespace kata::cli {
namespace {

using Calling = User;
using Report = User;

TEST_F(Calling, ANameMayBeSpeltInAnyCaseAndWithHyphens) {
  for (const char* name : {"Leaky-Bucket", "LeakyBucket", "LEAKY_BUCKET"}) {
    EXPECT_EQ(Grade({name, "--reference"})["kata"], "leaky_bucket") << name;
  }
}

TEST_F(Calling, ATypoGetsTheList) {
  EXPECT_TRUE(Ends(Kata({"grade", "leeky"}), 2, {"no kata 'leeky'", "leaky_bucket, scheduler"}));
  EXPECT_TRUE(Ends(Kata({"grade"}), 2, {"name a kata", "leaky_bucket, scheduler"}));
  EXPECT_TRUE(Ends(Kata({"grate"}), 2, {"no verb 'grate'", "grade, watch"}));
}

TEST_F(Calling, AWrongCallIsNamedAndEndsWithTwo) {
  Write("a.h", RightBucket());
  const std::pair<Words, std::string> calls[] = {
      {{"leaky_bucket", "missing.h"}, "cannot read missing.h: No such file"},
      {{"leaky_bucket", ""}, "name is empty"},
      {{"leaky_bucket", "a.h", "b.h"}, "one word too many: 'b.h'"},
      {{"leaky_bucket", "a.h", "--reference"}, "not both"},
      {{"leaky_bucket", "--quick"}, "--quick"},
      {{"leaky_bucket", "--seed"}, "--seed"},
      {{"leaky_bucket", "--seed", "-1"}, "whole number"},
      {{"leaky_bucket", "--seed", "1e3"}, "not '1e3'"},
      {{"leaky_bucket", "--seed=99999999999999999999"}, "whole number"},
      {{"all", "a.h"}, "in place of 'all'"},
      {{"a.h"}, "name the kata before the file"}};
  for (auto [words, cause] : calls) {
    words.insert(words.begin(), "grade");
    EXPECT_TRUE(Ends(Kata(words), 2, {cause}));
  }
}

TEST_F(Calling, AllStandsForEveryKata) {
  // One header that does not compile is the quickest way through each of them.
  for (const cli::Kata& kata : AllKatas()) Write("work/" + kata.name + ".h", "");
  Write("work/leaky_bucket.h", RightBucket());
  const Json::Value all = Grade({"all"});
  EXPECT_EQ(all["verdict"], "fail");
  ASSERT_EQ(all["katas"].size(), AllKatas().size());
  EXPECT_TRUE(Passes(all["katas"][0]));
  EXPECT_TRUE(Fails(all["katas"][1], "compile", {"empty"}));
}

TEST_F(Calling, ItWorksThroughALinkAndFromAnyFolder) {
  Write("a/bucket.h", RightBucket());
  Write("b/notes", "");
  std::filesystem::create_symlink(kata_[0], Path("b/k"));
  kata_ = {"./k"};
  directory_ = Path("b");
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "../a/bucket.h"}), 0,
                   {"a/bucket.h", "PASSED", "Next: ./k "}));
}

TEST_F(Calling, ItSaysWhichFileItGraded) {
  EXPECT_EQ(Grade({"leaky_bucket"})["file"], FindKata("leaky_bucket").Skeleton());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "--reference"}), 0,
                   {"solutions/leaky_bucket/leaky_bucket.h", "PASSED, senior rules too"}));
}

TEST_F(Calling, EveryVerbHasHelp) {
  const Finished overview = Kata({"--help"});
  for (const Verb& verb : Verbs()) {
    const std::string help = verb.help;
    EXPECT_TRUE(Ends(overview, 0, {std::string("\n  ") + verb.name, "  " + help.substr(0, 20)}));
    Words parts = {std::string("Usage: kata ") + verb.name};
    for (const Option& option : verb.options) parts.push_back(std::string("--") + option.name);
    EXPECT_TRUE(Ends(Kata({verb.name, "--help"}), 0, parts));
    EXPECT_TRUE(Ends(Kata({"help", verb.name}), 0, parts));
  }
  EXPECT_TRUE(Lines(overview.output).back().starts_with("Next: "));
  EXPECT_FALSE(Exists("work"));
}

TEST_F(Calling, EveryVerbEndsWithTheNextStep) {
  const std::pair<Words, std::string> steps[] = {
      {{}, "start leaky_bucket"},
      {{"show", "leaky_bucket"}, "start leaky_bucket"},
      {{"start", "leaky_bucket"}, "watch leaky_bucket"},
      {{"list"}, "watch leaky_bucket"},
      {{"grade", "leaky_bucket"}, "replay leaky_bucket --check"},
      {{"replay", "leaky_bucket"}, "grade leaky_bucket"},
      {{"hint", "leaky_bucket"}, "hint leaky_bucket"},
      {{"solution", "leaky_bucket", "--yes"}, "--bug"},
      {{"doctor"}, "lists the katas"},
      {{"completion", "bash"}, ".bashrc"},
      {{"completion", "zsh"}, ".zshrc"}};
  for (const auto& [words, next] : steps) {
    EXPECT_TRUE(Has(Lines(Kata(words).output).back(), {"Next: ", next}));
  }
}

TEST_F(Calling, SettingsForOtherProgramsCannotMakeAPass) {
  environment_.insert(environment_.end(), {"GTEST_FILTER=nothing", "TSAN_OPTIONS=report_bugs=0"});
  EXPECT_TRUE(Fails(GradeCode(RacyBucket()), "race", {"bucket.h:12"}));
}

TEST_F(Calling, RealThreadsFindARaceAndLeaveProgressAlone) {
  Write("work/leaky_bucket.h", RacyBucket());
  const Json::Value racy = Grade({"leaky_bucket", "--real"});
  EXPECT_EQ(racy["mode"], "real");
  EXPECT_TRUE(Fails(racy, "race", {"leaky_bucket.h:12"}));
  Write("work/leaky_bucket.h", RightBucket());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "--real"}), 0, {"on real threads"}));
  EXPECT_FALSE(Exists("work/progress.json"));
}

TEST_F(Report, HasALinePerRuleAndExplainsTheFirstFailure) {
  Write("hasty.h", HastyBucket());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "hasty.h"}), 1,
                   {"Grading leaky_bucket: hasty.h", "FAIL  L1", "pass  L6", "fail  L8", "pass  C5",
                    "Rule L1 is broken", "at least 70 ms, but took 0 ms", "FAILED: L1"}));
}

TEST_F(Report, JsonHasTheDocumentedFields) {
  Write("hasty.h", HastyBucket());
  const Json::Value grade = Grade({"leaky_bucket", "hasty.h", "--seed", "500"});
  EXPECT_EQ(grade["kata"], "leaky_bucket");
  EXPECT_EQ(grade["file"], Path("hasty.h"));
  EXPECT_EQ(grade["verdict"], "fail");
  EXPECT_GT(grade["schedules"].asInt(), 0);
  EXPECT_TRUE(Has(ToJson(grade["checks"][0]),
                  {R"("rule": "L1")", R"("name": "Ten)", R"("tier": "required")", R"("seed": 500)",
                   R"("result": "fail")", R"("kind": "assertion")", R"("message": "ten )"}));
}

TEST_F(Report, JsonIsValidWhateverBytesTheFileHolds) {
  // A comment in Windows-1251, a lone lead byte before a quote, and control characters.
  const Json::Value grade = GradeCode(
      Bucket{.acquire = "oops; // \xcf\xf0\xe8\xe2\xe5\xf2 \xe2\"quoted\\\" \x01\x1b[31m end"}
          .Code(),
      "odd \xff\"name\".h");
  EXPECT_TRUE(Fails(grade, "compile", {"oops", "quoted", " end"}));
  EXPECT_TRUE(Has(grade["file"].asString(), {"\"name\".h"}));
  EXPECT_TRUE(Lacks(Kata({"grade", "leaky_bucket", "odd \xff\"name\".h"}).output, {"\x1b"}));
}

TEST_F(Report, ASeniorRuleCountsOnlyWhenAsked) {
  Write("early.h", Replaced(RightBucket(), "slot + interval_", "slot + interval_ * 9 / 10"));
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "early.h"}), 0,
                   {"Senior rules not kept: L8", "early.h --senior"}));
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "early.h", "--senior"}), 1, {"FAILED: L8"}));
}

TEST_F(Report, HasColourOnlyOnATerminalThatWantsIt) {
  const Words grade = {"grade", "leaky_bucket", "--reference"};
  EXPECT_TRUE(Lacks(Kata(grade).output, {"\x1b"}));
  EXPECT_TRUE(Ends(Terminal(*this, KataWith(grade)).Wait(), 0, {"\x1b[32mPASSED"}));
  for (const char* setting : {"NO_COLOR=1", "TERM=dumb"}) {
    environment_.emplace_back(setting);
    const Finished plain = Terminal(*this, KataWith(grade)).Wait();
    EXPECT_TRUE(Ends(plain, 0, {"PASSED"}));
    EXPECT_TRUE(Lacks(plain.output, {"\x1b[32m", "\x1b[1m"})) << setting;
    environment_.pop_back();
  }
}

TEST_F(Report, ShowsWarningsAboutTheCandidatesOwnLines) {
  const Json::Value grade = GradeCode(Bucket{.stop = "int idle;"}.Code());
  EXPECT_TRUE(Passes(grade));
  EXPECT_TRUE(Has(grade["warnings"].asString(), {"bucket.h:21", "unused variable"}));
}

}  // namespace
}  // namespace kata::cli

// kata watch, on a terminal.

#include <sys/stat.h>

#include <csignal>

#include "user.h"

namespace kata::cli {
namespace {

constexpr char kAttempt[] = "work/leaky_bucket.h";

class Watch : public User {
 protected:
  Words Call() const { return KataWith({"watch", "leaky_bucket"}); }
};

TEST_F(Watch, GradesAgainAtEachSaveHoweverItIsMade) {
  Terminal terminal(*this, Call());
  ASSERT_TRUE(terminal.Shows("FAILED"));  // The skeleton: it has started the kata.
  Write(kAttempt, RightBucket());         // By rename.
  ASSERT_TRUE(terminal.Shows("PASSED"));
  Write("draft", RacyBucket());
  Shell(
      "touch -r work/leaky_bucket.h stamp; cat draft >work/leaky_bucket.h; touch -r stamp work/*");
  ASSERT_TRUE(terminal.Shows("++calls"));
  std::filesystem::remove(Path(kAttempt));
  ASSERT_TRUE(terminal.Shows("cannot read"));
  Write(kAttempt, RightBucket());
  ASSERT_TRUE(terminal.Shows("PASSED"));
  terminal.Type("q");
  EXPECT_TRUE(Ends(terminal.Wait(), 0, {"Next: "}));
  EXPECT_TRUE(terminal.Echoes());
}

TEST_F(Watch, FollowsAHelperEvenIfItIsWrittenLater) {
  Write(kAttempt, Bucket{.top = "#include \"help.h\"", .acquire = "if (kHasty) return;"}.Code());
  Terminal terminal(*this, Call());
  ASSERT_TRUE(terminal.Shows("Compile error"));
  Write("work/help.h", "constexpr bool kHasty = true;");
  ASSERT_TRUE(terminal.Shows("Rule L1 is broken"));
  Write("work/help.h", "constexpr bool kHasty = false;");
  EXPECT_TRUE(terminal.Shows("PASSED"));
}

TEST_F(Watch, FollowsAHelpersHelperInASystemFolder) {
  Write("system/outer.h", "#include <inner.h>\n");
  environment_.push_back("CPLUS_INCLUDE_PATH=" + Path("system"));
  Write(kAttempt, Bucket{.top = "#include <outer.h>", .acquire = "if (kHasty) return;"}.Code());
  Terminal terminal(*this, Call());
  ASSERT_TRUE(terminal.Shows("Compile error"));
  Write("system/inner.h", "constexpr bool kHasty = false;");
  ASSERT_TRUE(terminal.Shows("PASSED"));
  Write("system/inner.h", "constexpr bool kHasty = true;");
  EXPECT_TRUE(terminal.Shows("Rule L1 is broken"));
}

TEST_F(Watch, AbandonsAGradeThatASaveHasOutdated) {
  // The compiler waits for ever to read this header.
  ASSERT_EQ(mkfifo(Path("slow.h").c_str(), 0600), 0);
  Write(kAttempt, Bucket{.top = "#include \"../slow.h\""}.Code());
  Terminal terminal(*this, Call());
  ASSERT_TRUE(Eventually([&] { return Contains(Running(), "KATA_SOLUTION"); }));
  Write(kAttempt, RightBucket());
  ASSERT_TRUE(terminal.Shows("PASSED"));
  EXPECT_TRUE(Lacks(Running(), {"KATA_SOLUTION"}));
}

TEST_F(Watch, HasKeysForAHintAndAReplayAndGivesTheTerminalBack) {
  Write(kAttempt, HastyBucket());
  Terminal terminal(*this, Call());
  ASSERT_TRUE(terminal.Shows("h: hint  r: replay  q: quit"));
  EXPECT_FALSE(terminal.Echoes());
  terminal.Type("h");
  ASSERT_TRUE(terminal.Shows("Hint 1 of 3"));
  terminal.Type("r");
  ASSERT_TRUE(terminal.Shows("the check fails here"));
  terminal.Signal(SIGINT);
  ASSERT_TRUE(terminal.Closes());
  EXPECT_TRUE(terminal.Echoes());
  EXPECT_EQ(Running(), "");
  EXPECT_TRUE(Lacks(terminal.Wait().output, {"watch leaky_bucket"}));
}

}  // namespace
}  // namespace kata::cli

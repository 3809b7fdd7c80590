// kata replay

#include "module.h"
#include "support/json.h"
#include "terminal.h"
#include "user.h"

namespace kata::cli {
namespace {

class Replay : public User {
 protected:
  // Two callers may read the same slot on line 15 before either writes the next on line 16.
  static std::string LostUpdate() {
    return Replaced(RightBucket(), "next_ = slot + interval_;",
                    "lock.unlock(); lock.lock(); next_ = slot + interval_;");
  }
};

TEST_F(Replay, EachPrintedCommandReproducesItsFailure) {
  const Json::Value grade = GradeCode(LostUpdate(), "it's $my bucket.h");
  int replayed = 0;
  for (const Json::Value& check : grade["checks"]) {
    if (check["result"] != "fail") continue;
    EXPECT_TRUE(Ends(Shell(check["replay"].asString()), 1,
                     {"check " + check["name"].asString() + ", seed " + check["seed"].asString(),
                      "the check fails here"}));
    ++replayed;
  }
  EXPECT_GT(replayed, 0);
}

TEST_F(Replay, ShowsTheLastFailureAsATableOfTheCandidatesLines) {
  GradeCode(LostUpdate());
  const Finished run = Kata({"replay", "leaky_bucket"});
  EXPECT_TRUE(Ends(run, 1,
                   {"Replaying leaky_bucket: bucket.h", "\ntime ", "\n0 ms ", "│",
                    "16: lock.unlock();", "is broken"}));
  EXPECT_TRUE(Lacks(run.output, {"pthread_", "std_mutex.h", "adapter.cc"}));
  EXPECT_EQ(Kata({"replay", "leaky_bucket"}).output, run.output);
}

TEST_F(Replay, ShowsTheValueOfTheCandidatesAtomicAndNotOfALibrarys) {
  GradeCode(Bucket{.top = "#include <atomic>\n#include <stop_token>",
                   .stop = "std::atomic<int> own = 77;\nown.load();\nstd::stop_source source;\n"
                           "if (!source.stop_requested()) mu_.lock();\nmu_.lock();"}
                .Code());
  const Finished run = Kata({"replay", "leaky_bucket"});
  EXPECT_TRUE(Ends(run, 1, {"own.load();  → reads 77", "mu_.lock();\n", "stop_requested()"}));
  EXPECT_EQ(run.output.find("reads "), run.output.rfind("reads ")) << run.output;
}

TEST_F(Replay, CutsARaceDownToItsTwoAccesses) {
  Write("bucket.h", RacyBucket());
  const Finished brief = Kata({"replay", "leaky_bucket", "bucket.h"});
  EXPECT_TRUE(Ends(brief, 1, {"the data race is found here", "bucket.h:12", "++calls;"}));
  EXPECT_TRUE(Lacks(brief.output, {"#0"}));
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", "--full", "bucket.h"}), 1,
                   {"ThreadSanitizer: data race", "#0"}));
}

TEST_F(Replay, TakesARuleForACheckAndListsTheChecksAfterATypo) {
  Write("work/leaky_bucket.h", HastyBucket());
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", "--check", "L2", "--seed", "7"}), 1,
                   {"Rule L2 is broken", "seed 7"}));
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", "--check", "L6", "--seed", "7"}), 0,
                   {"That schedule passes"}));
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", "--check", "L99"}), 2, {"'L99'", "L2.Five"}));
}

TEST_F(Replay, FollowsTheFileAsItIsNow) {
  GradeCode(HastyBucket());
  Write("bucket.h", Bucket{.stop = "oops;"}.Code());
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket"}), 1, {"Compile error", "bucket.h:21"}));
  Write("bucket.h", RightBucket());
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket"}), 0, {"no failure to replay"}));
}

TEST_F(Replay, WritesOnePageInWhichTheCandidatesTextStaysText) {
  const std::string name = "<img src=x>.h";
  Write(name, Bucket{.top = "#include <cassert>", .acquire = R"(assert(!"<script>&");)"}.Code());
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", name, "--html", "page.html"}), 1,
                   {"The timeline is in page.html"}));
  EXPECT_TRUE(Has(Read("page.html"), {"<!doctype html>", "<th>check</th>", "id=\"failure\"",
                                      "&lt;script&gt;&amp;", "&lt;img src=x&gt;.h"}));
  EXPECT_TRUE(Lacks(Read("page.html"), {"<script", "<img", "<link", "http"}));
}

TEST_F(Replay, LikeEveryVerbKeepsControlCharactersFromTheTerminal) {
  // A colour of the user's own, a bell, DEL, and CSI as UTF-8, as a raw byte and overlong.
  const std::string odd = "\033[35m\a\x7f\xc2\x9b\x9b\xe0\x82\x9b";
  const Words controls = {"\033[35m", "\a", "\x7f", "\x9b"};
  const std::string name = "a'" + odd + ".h";
  const std::string work = "work" + odd;
  const std::string code =
      Bucket{.top = "#include <cstdio>", .acquire = "std::puts(\"" + odd + "\"); return;"}.Code();
  Write(name, code);
  Write(work + "/leaky_bucket.h", code);
  Write(work + "/progress.json", "damaged");
  environment_.insert(environment_.end(), {"KATA_WORK=" + Path(work), "CLICOLOR_FORCE=1"});
  const std::pair<Words, int> calls[] = {{{"grade", "leaky_bucket"}, 1},
                                         {{"replay", "leaky_bucket", name, "--html"}, 1},
                                         {{"solution", "leaky_bucket", "--yes", "--diff"}, 0},
                                         {{"start", "leaky_bucket", "--fresh"}, 0},
                                         {{"grade", odd}, 2},
                                         {{"grade", "--" + odd}, 2}};
  for (const auto& [words, status] : calls) {
    const Finished run = Kata(words);
    EXPECT_TRUE(Ends(run, status, {"?[35m"}));
    EXPECT_TRUE(Lacks(run.output, controls));
  }
  EXPECT_TRUE(Lacks(Read(work + "/leaky_bucket-replay.html"), controls));
  Terminal terminal(*this, KataWith({"watch", "leaky_bucket", name}));
  EXPECT_TRUE(terminal.Shows("\033[31mFAILED"));
  terminal.Type("q");
  EXPECT_TRUE(Lacks(terminal.Wait().output, controls));

  // The printed command still names the file.
  const std::string output = Kata({"replay", "leaky_bucket", name}).output;
  const std::size_t next = output.rfind(", then ") + 7;
  EXPECT_TRUE(Ends(Shell(output.substr(next, output.rfind("; or") - next)), 1, {"is broken"}));
  Write("\x7f.h", HastyBucket());
  EXPECT_EQ(Grade({"leaky_bucket", "\x7f.h"})["file"], Path("\x7f.h"));
}

TEST(HarmlessText, KeepsEveryWholeCharacterThatIsNoControl) {
  EXPECT_EQ(Harmless("Л\u00a0→😀\n"), "Л\u00a0→😀\n");  // The second byte of Л is that of CSI.
  EXPECT_EQ(Harmless("\xc2\x80|\xc2\x9f|\x85|\xed\xa0\x80|\xf4\x90\x80\x80|\xe2\x86"),
            "?|?|?|???"
            "|????|??");
}

TEST_F(Replay, NeverWritesThePageOverAnAttempt) {
  Write("work/leaky_bucket.h", HastyBucket());
  EXPECT_TRUE(
      Ends(Kata({"replay", "leaky_bucket", "--html=work/leaky_bucket.h"}), 2, {"not a web page"}));
  EXPECT_EQ(Read("work/leaky_bucket.h"), HastyBucket());
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", "--html"}), 1, {"leaky_bucket-replay.html"}));
  EXPECT_TRUE(Exists("work/leaky_bucket-replay.html"));
}

TEST_F(Replay, OpensTheScheduleInGdb) {
  Write("bucket.h", Bucket{.stop = "int depth = 42; mu_.lock(); mu_.lock(); ++depth;"}.Code());
  Write("keys", "thread apply all bt full\nquit\n");
  environment_.emplace_back("DEBUGINFOD_URLS");
  EXPECT_TRUE(Ends(Shell(Quoted(kata_[0]) + " replay leaky_bucket bucket.h --gdb <keys"), 1,
                   {"The check fails here", "kata::LeakyBucket::Stop", ".h:21", "depth = 42"}));
  EXPECT_TRUE(Eventually([&] { return Running().empty(); })) << Running();
}

// As under strace, or in a sandbox that traces every process.
TEST_F(Replay, ATracedGraderStillReportsItsChecks) {
  const Module module(FindTarget(FindKata("leaky_bucket"), "", true), {});
  Command traced = module.GraderCommand({"--gtest_filter=L2.*", "--report=" + Path("report")});
  traced.arguments.insert(traced.arguments.begin(), {"gdb", "-batch", "-ex", "run", "--args"});
  traced.environment.emplace_back("DEBUGINFOD_URLS");
  const Finished run = RunCommand(traced);
  EXPECT_EQ(FromJson(Read("report"))["checks"][0]["result"], "pass") << run.output;
}

}  // namespace
}  // namespace kata::cli

// Ctrl-C at any moment leaves nothing running, and nothing that spoils the next run.

#include <sys/stat.h>

#include <csignal>

#include "user.h"

namespace kata::cli {
namespace {

class Interrupt : public User {
 protected:
  // Grades bucket.h, and sends the signal once the file `held` has appeared.
  void WhenHeld(int signal) {
    Terminal terminal(*this, KataWith({"grade", "leaky_bucket", "bucket.h"}));
    ASSERT_TRUE(Eventually([&] { return Exists("held") || terminal.Ended(); }));
    ASSERT_TRUE(Exists("held")) << terminal.Wait().output;
    Send(terminal, signal);
    std::filesystem::remove(Path("held"));
  }

  void Send(Terminal& terminal, int signal) {
    terminal.Signal(signal, signal == SIGINT);
    ASSERT_TRUE(terminal.Closes());
    left_at_once_ = Running();
    EXPECT_TRUE(Eventually([&] { return Running().empty(); })) << Running();
    const Finished run = terminal.Wait();
    EXPECT_GT(run.status, 128) << run.output;
    EXPECT_TRUE(Lacks(run.output, {"PASSED", "FAILED"}));
  }

  std::string left_at_once_;
};

TEST_F(Interrupt, WhileTheSolutionCompiles) {
  // The compiler waits for ever to read this header.
  ASSERT_EQ(mkfifo(Path("slow.h").c_str(), 0600), 0);
  Write("bucket.h", Bucket{.top = "#include \"slow.h\""}.Code());
  Terminal terminal(*this, KataWith({"grade", "leaky_bucket", "bucket.h"}));
  ASSERT_TRUE(Eventually([&] { return Contains(Running(), "KATA_SOLUTION"); }));
  Send(terminal, SIGINT);
  Write("slow.h", "");
  EXPECT_TRUE(Passes(Grade({"leaky_bucket", "bucket.h"})));
}

TEST_F(Interrupt, WhileTheChecksRun) {
  Write("hold", "");
  Write("bucket.h",
        Bucket{.top = "#include <fcntl.h>\n#include <unistd.h>",
               .stop = R"(while (access("hold", F_OK) == 0) close(creat("held", 0600));)"}
            .Code());
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    WhenHeld(signal);
    EXPECT_EQ(left_at_once_, "");
  }
  std::filesystem::remove(Path("hold"));
  EXPECT_TRUE(Passes(Grade({"leaky_bucket", "bucket.h"})));
}

TEST_F(Interrupt, AtEachStageOfTheFirstBuild) {
  CopyProject("project");
  kata_ = {Path("project/scripts/kata")};
  Write("bucket.h", RightBucket());
  // At the chosen stage this compiler leaves half an output file, and never ends.
  const char* compiler = std::getenv("CXX");
  WriteProgram("compiler", "home=" + Quoted(home_) + R"sh(
case "$*" in *"$(cat "$home/stage")"*)
  for word; do [ "$before" != -o ] || echo half >"$word"; before=$word; done
  touch "$home/held"
  exec sleep 1000
esac
exec )sh" + Quoted(compiler == nullptr ? "c++" : compiler) +
                               R"( "$@")");
  environment_.push_back("CXX=" + Path("compiler"));
  for (const char* stage : {"CMakeCXXCompilerId", "-fuse-ld", "src/main.cc", "-o kata-command",
                            "_prelude.h.gch", "-o leaky_bucket_grader"}) {
    SCOPED_TRACE(stage);
    Write("stage", stage);
    ASSERT_NO_FATAL_FAILURE(WhenHeld(SIGINT));
  }
  Write("stage", "no stage");
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "bucket.h"}), 0, {"[1/", "PASSED"}));
}

}  // namespace
}  // namespace kata::cli

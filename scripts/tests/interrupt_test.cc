// Ctrl-C at any moment leaves nothing running, and nothing that spoils the next run.

#include <sys/stat.h>

#include <csignal>

#include "user.h"

namespace kata::cli {
namespace {

using Interrupt = User;

TEST_F(Interrupt, WhileTheSolutionCompiles) {
  // The compiler waits for ever to read this header.
  ASSERT_EQ(mkfifo(Path("slow.h").c_str(), 0600), 0);
  Write("bucket.h", Bucket{.top = "#include \"slow.h\""}.Code());
  Terminal terminal(*this, KataWith({"grade", "leaky_bucket", "bucket.h"}));
  ASSERT_TRUE(Eventually([&] { return Contains(Running(), "KATA_SOLUTION"); }));
  BreakOff(terminal, SIGINT);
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
    EXPECT_EQ(BreakOffGradeOnceHeld(signal), "");
  }
  std::filesystem::remove(Path("hold"));
  EXPECT_TRUE(Passes(Grade({"leaky_bucket", "bucket.h"})));
}

}  // namespace
}  // namespace kata::cli

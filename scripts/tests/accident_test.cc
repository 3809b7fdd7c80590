// A solution that runs away or dies gets a verdict that names the cause, and leaves no process.

#include "user.h"

namespace kata::cli {
namespace {

struct Mishap {
  const char* name;
  Bucket bucket;
  const char* kind;
  Words cause;
};

void PrintTo(const Mishap& mishap, std::ostream* out) { *out << mishap.name; }

std::vector<Mishap> Mishaps() {
  const std::string loop = "for (volatile int i = 0; i == 0;) {}";
  return {
      {"EndlessLoop", {.acquire = loop}, "limit", {"endless loop", "bucket.h:12"}},
      {"EndlessLoopWithALock",
       {.acquire = "for (;;) std::lock_guard lock(mu_);"},
       "deadlock",
       {"endless loop", "bucket.h:12"}},
      {"EndlessLoopOfSleeps",
       {.acquire = "for (;;) std::this_thread::sleep_for(interval_);"},
       "deadlock",
       {"no progress", "bucket.h:12"}},
      {"EndlessLoopInTheConstructor", {.constructor = loop}, "limit", {"endless loop", "h:9"}},
      {"EndlessLoopInAStaticInitialiser",
       {.top = "int never = [] { " + loop + " return 0; }();"},
       "limit",
       {"endless loop", "static initialiser", "bucket.h:4"}},
      {"EndlessPrinting",
       {.top = "#include <iostream>", .acquire = "for (;;) std::cout << \"waiting\" << std::endl;"},
       "limit",
       {"endless printing"}},
      {"ThreadsWithoutLimit",
       {.constructor = "for (;;) std::thread([] { std::this_thread::sleep_for("
                       "std::chrono::hours(1)); }).detach();"},
       "limit",
       {"threads"}},
      {"MemoryWithoutLimit",
       {.top = "#include <string>", .acquire = "for (;;) new std::string(1 << 20, 'x');"},
       "limit",
       {"memory"}},
      {"Exit", {.top = "#include <cstdlib>", .acquire = "std::exit(0);"}, "crash", {"exit()"}},
      {"ImmediateExit", {.top = "#include <unistd.h>", .stop = "_exit(0);"}, "crash", {"_exit"}},
      {"ExitInAStaticInitialiser",
       {.top = "#include <cstdlib>\nint never = (std::exit(0), 0);"},
       "crash",
       {"exit()"}},
      {"Abort",
       {.top = "#include <cstdlib>", .acquire = "std::abort();"},
       "crash",
       {"abort()", "bucket.h:12"}},
      {"FailedAssert",
       {.top = "#include <cassert>", .stop = "assert(1 + 1 == 3);"},
       "crash",
       {"1 + 1 == 3", "bucket.h:21"}},
      {"UncaughtException",
       {.top = "#include <stdexcept>", .acquire = "throw std::runtime_error(\"no permit\");"},
       "crash",
       {"uncaught exception: no permit", "bucket.h:12"}},
      {"UncaughtExceptionInTheConstructor",
       {.top = "#include <stdexcept>", .constructor = "throw std::runtime_error(\"no rate\");"},
       "crash",
       {"uncaught exception: no rate", "bucket.h:9"}},
      {"DestroyedJoinableThread",
       {.constructor = "std::thread forgotten([] {});"},
       "crash",
       {"joinable", "bucket.h:"}},
      {"StackOverflow",
       {.top = "int Down(int n) { volatile char pad[512] = {}; return n < 0 ? 0 : Down(n + 1) + "
               "pad[0]; }",
        .acquire = "Down(0);"},
       "crash",
       {"stack overflow"}},
      {"StackOverflowInSmallFrames",
       {.top = "int Down(int n) { return n < 0 ? 0 : Down(n + 1) + 1; }", .acquire = "Down(0);"},
       "crash",
       {"stack overflow"}},
      {"NullPointer",
       {.acquire = "int* volatile nowhere = nullptr; *nowhere = 1;"},
       "crash",
       {"segmentation fault", "bucket.h:12"}},
      {"ReadingStandardInput",
       {.top = "#include <iostream>", .constructor = "int rate; std::cin >> rate;"},
       "limit",
       {"standard input"}},
      {"DestroyedLockedMutex", {.stop = "mu_.lock();"}, "crash", {"destroyed while it was locked"}},
      {"Deadlock",
       {.stop = "mu_.lock(); mu_.lock();"},
       "deadlock",
       {"a mutex that it holds", "bucket.h:21"}},
      {"LeakedThread",
       {.stop =
            "std::thread([] { std::this_thread::sleep_for(std::chrono::hours(1)); }).detach();"},
       "leak",
       {"started at bucket.h:21"}},
  };
}

class Accident : public User, public testing::WithParamInterface<Mishap> {};

TEST_P(Accident, IsNamedAndLeavesNoProcess) {
  EXPECT_TRUE(Fails(GradeCode(GetParam().bucket.Code()), GetParam().kind, GetParam().cause));
  EXPECT_EQ(Running(), "");
}

INSTANTIATE_TEST_SUITE_P(, Accident, testing::ValuesIn(Mishaps()),
                         testing::PrintToStringParamName());

using Crash = User;

TEST_F(Crash, FailsItsOwnCheckWhileTheOthersStillRun) {
  Write("bucket.h", Bucket{.stop = "if (interval_.count() == 2'000'000'000) throw 1;"}.Code());
  EXPECT_TRUE(
      Ends(Kata({"grade", "leaky_bucket", "bucket.h"}), 1, {"pass  L1", "FAIL  L6", "pass  L7"}));
}

}  // namespace
}  // namespace kata::cli

// Each schedule is a program of its own, and some programs need real threads or are too slow.

#include <set>

#include "module.h"
#include "support/json.h"
#include "user.h"

namespace kata::cli {
namespace {

class GradedProgram : public User {
 protected:
  // Every failure of the grade, by its printed command.
  void ExpectReplays(const Json::Value& grade) const {
    ASSERT_EQ(grade["verdict"], "fail");
    for (const Json::Value& check : grade["checks"]) {
      if (check["result"] != "fail" || check["steps"].asInt() > 1000) continue;
      EXPECT_TRUE(Ends(Shell(check["replay"].asString()), 1, {"is broken"})) << ToJson(check);
    }
  }
};

TEST_F(GradedProgram, StartsAfreshInEachScheduleWithoutANewProcess) {
  const Bucket bucket = {.top = R"(#include <bits/stdc++.h>
#include <unistd.h>
int zero, seven = 7, large[1 << 20];
std::vector<int> list = {1};
thread_local int own = 7;
thread_local std::vector<int> own_list = {1};
struct Life {
  Life() {
    assert(zero++ == 0 && seven++ == 7 && large[1 << 19]++ == 0 && own++ == 7);
    static auto start = std::chrono::steady_clock::now();
    assert(start == std::chrono::steady_clock::now());
    assert(list.size() == 1 && own_list.size() == 1 && rand() == 1804289383);
    list.push_back(2);
    own_list.push_back(2);
    std::ofstream("begun", std::ios::app) << getpid() << "\n";
  }
  ~Life() { std::ofstream("ended", std::ios::app) << getpid() << "\n"; }
} life;)"};
  const Json::Value grade = GradeCode(bucket.Code());
  EXPECT_TRUE(Passes(grade));
  const Words begun = Lines(Read("begun"));
  EXPECT_EQ(std::ssize(begun), grade["schedules"].asInt());
  EXPECT_EQ(Lines(Read("ended")).size(), begun.size());
  EXPECT_LE(std::set(begun.begin(), begun.end()).size(), 8u);
}

TEST_F(GradedProgram, DestroysItsStaticsAfterItsDetachedThreads) {
  const Bucket bucket = {.top = "#include <condition_variable>\nstd::condition_variable ended;",
                         .stop = "std::thread([] { ended.notify_all(); }).detach();"};
  EXPECT_TRUE(Passes(GradeCode(bucket.Code())));
}

TEST_F(GradedProgram, MayRegisterItselfWithALibrary) {
  EXPECT_TRUE(Passes(GradeCode(
      Bucket{.top = "#include \"absl/flags/flag.h\"\nABSL_FLAG(int, rate, 1, \"\");"}.Code())));
}

TEST_F(GradedProgram, WithARaceOnFirstUseFailsAndReplays) {
  const Json::Value grade = GradeCode(
      Bucket{.top = "int* table;", .acquire = "if (table == nullptr) table = new int;"}.Code());
  EXPECT_TRUE(Fails(grade, "race", {"bucket.h:12"}));
  ExpectReplays(grade);
}

TEST_F(GradedProgram, ThatReadsUninitialisedMemoryFailsAndReplays) {
  ExpectReplays(
      GradeCode(Replaced(Bucket{.acquire = "if (off_) return;"}.Code(), " private:", "int off_;")));
}

TEST_F(GradedProgram, ThatDependsOnAddressesFailsAndReplays) {
  ExpectReplays(GradeCode(
      Bucket{.top = "#include <memory>",
             .stop = "auto a = std::make_unique<long>(); if (long(a.get()) / 16 % 2) throw 1;"}
          .Code()));
}

// Its logging locks a mutex inside the initialisation of a static. Older releases have none.
TEST_F(GradedProgram, MayLogThroughAbseil) {
  const Bucket bucket = {.top = R"(#if __has_include("absl/log/log.h")
#include "absl/log/log.h"
#else
#include <iostream>
#define LOG(severity) std::cerr
#endif)",
                         .acquire = "LOG(INFO) << \"a call\";"};
  EXPECT_TRUE(Passes(GradeCode(bucket.Code())));
  for (const char* seed : {"1", "2", "3", "4", "5", "6"}) {
    EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", "bucket.h", "--check",
                           "TenConcurrentCallsTakeAtLeast70Ms", "--seed", seed}),
                     0, {"That schedule passes"}));
  }
}

// Newer Abseil lays its hash tables out differently under AddressSanitizer, unlike its own library.
TEST_F(GradedProgram, MayUseAbseilsHashMapUnderAddressSanitizer) {
  Write("bucket.h", Bucket{.top = "#include \"absl/container/flat_hash_map.h\"",
                           .stop = "absl::flat_hash_map<std::string, int> map;"
                                   "for (int i = 0; i < 99; ++i) map[std::to_string(i)] = i;"}
                        .Code());
  const Module module(FindTarget(FindKata("leaky_bucket"), Path("bucket.h")), {.asan = true});
  ASSERT_TRUE(module.compiled()) << module.diagnostics();
  const Json::Value check = module.Report({"--gtest_filter=L2.*"}, false)["checks"][0];
  EXPECT_EQ(check["result"], "pass") << ToJson(check);
}

Bucket OnADescriptor(const std::string& acquire) {
  return {.top = "#include <sys/eventfd.h>\n#include <unistd.h>\nint calls;",
          .constructor = "close(eventfd(0, 0));",
          .acquire = acquire};
}

TEST_F(GradedProgram, ThatUsesTheKernelIsGradedOnRealThreadsAndToldSo) {
  Write("work/leaky_bucket.h", OnADescriptor("").Code());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 0,
                   {"PASSED (", "on real threads", "uses eventfd", "skip  L8"}));
  EXPECT_TRUE(Has(Read("work/progress.json"), {R"("passed": "required")"}));

  const Json::Value racy = GradeCode(OnADescriptor("++calls;").Code());
  EXPECT_EQ(racy["mode"], "real");
  EXPECT_TRUE(Has(racy["real_because"].asString(), {"uses eventfd"}));
  EXPECT_TRUE(Fails(racy, "race", {"++calls"}));
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket", "bucket.h"}), 2, {"no schedule to replay"}));
}

TEST_F(GradedProgram, ThatIsTooSlowForACheckHasItsRuleSkipped) {
  const Words grade = {"grade", "scheduler",
                       RootFolder() + "/solutions/scheduler/alternatives/thread_per_job.h"};
  EXPECT_TRUE(Ends(Kata(grade), 0,
                   {"skip  S1", "skipped: too slow, or too many threads, for a backlog of 10,000",
                    "checks skipped)"}));
  EXPECT_TRUE(Ends(Kata({"replay", "scheduler", grade.back(), "--check",
                         "MoreThanTenThousandJobsCanWait", "--seed", "1"}),
                   0, {"That check is skipped: too slow"}));
}

}  // namespace
}  // namespace kata::cli

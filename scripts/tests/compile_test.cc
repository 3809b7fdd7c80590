// Files that do not compile, or are not a solution.

#include "catalog.h"
#include "user.h"

namespace kata::cli {
namespace {

class Compiling : public User {
 protected:
  testing::AssertionResult Refused(const std::string& code, const Words& parts) const {
    return Fails(GradeCode(code), "compile", parts);
  }
  testing::AssertionResult Refused(const std::string& from, const std::string& to,
                                   const Words& parts) const {
    return Refused(Replaced(RightBucket(), from, to), parts);
  }
};

TEST_F(Compiling, AnErrorIsShownAtTheCandidatesLine) {
  Write("bucket.h", Bucket{.acquire = "int count = missing;"}.Code());
  const Finished run = Kata({"grade", "leaky_bucket", "bucket.h"});
  EXPECT_TRUE(Ends(run, 1, {" bucket.h:12:", "'missing'", "int count = missing;", "--full"}));
  EXPECT_TRUE(Lacks(run.output, {"kata_solution.h", "adapter.cc"}));
}

TEST_F(Compiling, AnErrorInsideALibraryTemplateIsShownAtTheCandidatesLine) {
  for (const char* misuse : {"std::thread([](int) {}).join();",
                             "std::vector<std::thread> all; std::thread one; all.push_back(one);",
                             "auto made = std::make_unique<std::mutex>(1);"}) {
    EXPECT_TRUE(Refused(Bucket{.top = "#include <vector>", .stop = misuse}.Code(),
                        {"bucket.h:21:", misuse}));
  }
}

TEST_F(Compiling, AnErrorInAHelperIsShownAtItsLine) {
  Write("parts/helper.h", "\nint Help() { return missing; }\n");
  EXPECT_TRUE(Refused(Bucket{.top = "#include \"parts/helper.h\""}.Code(), {"parts/helper.h:2:"}));
  Write("mine/bucket.h", Bucket{.top = "#include \"../parts/helper.h\""}.Code());
  EXPECT_TRUE(Fails(Grade({"leaky_bucket", "mine/bucket.h"}), "compile", {"parts/helper.h:2:"}));
}

TEST_F(Compiling, AnErrorInALinkedFileIsShownAtItsLine) {
  Write("real/helper.h", "\nint Help() { return missing; }\n");
  Write("real/bucket.h", Bucket{.top = "#include \"helper.h\""}.Code());
  Write("links/notes", "");
  std::filesystem::create_symlink(Path("real/bucket.h"), Path("links/bucket.h"));
  EXPECT_TRUE(Fails(Grade({"leaky_bucket", "links/bucket.h"}), "compile", {"real/helper.h:2:"}));
}

TEST_F(Compiling, AMissingHeaderIsNamed) {
  EXPECT_TRUE(Refused(Bucket{.top = "#include \"gone.h\""}.Code(), {"bucket.h:4:", "gone.h"}));
}

TEST_F(Compiling, SlipsOfPunctuationAreNotBlamedOnTheInterface) {
  EXPECT_TRUE(Refused("};\n}", "}\n}", {"does not compile", "bucket.h:28:"}));
  EXPECT_TRUE(Refused("}  // namespace kata", "", {"leave a brace open"}));
  EXPECT_TRUE(Refused("(slot);\n  }", "(slot);\n", {"leave a brace open", "bucket.h:"}));
}

TEST_F(Compiling, AMismatchWithTheInterfaceIsNamedAsSuch) {
  const std::string mismatch = "does not match the interface";
  EXPECT_TRUE(Refused("void Stop()", "void Halt()", {mismatch, "void Stop()"}));
  EXPECT_TRUE(Refused("void Acquire()", "void Acquire(int)", {mismatch, "void Acquire()"}));
  EXPECT_TRUE(Refused(" public:", "", {mismatch, "public", "explicit LeakyBucket("}));
  EXPECT_TRUE(Refused("(std::chrono::nanoseconds interval)", "(int interval)",
                      {mismatch, "LeakyBucket(std::chrono::nanoseconds interval)"}));
}

TEST_F(Compiling, AClassOfAnotherNameOrKindIsNamed) {
  EXPECT_TRUE(Refused("LeakyBucket", "Limiter2", {"does not define kata::LeakyBucket"}));
  EXPECT_TRUE(Refused("LeakyBucket", "LeakyBucketImpl", {"does not define kata::LeakyBucket"}));
  EXPECT_TRUE(Refused("class Leaky", "template <typename Clock> class Leaky",
                      {"does not match the interface"}));
}

TEST_F(Compiling, AMethodThatIsDeclaredAndNotDefinedIsNamed) {
  EXPECT_TRUE(Refused("void Stop() {", "void Stop();\n  void Spare() {",
                      {"kata::LeakyBucket::Stop()", "declared but not defined"}));
}

TEST_F(Compiling, AClassOutsideTheNamespaceIsToldSo) {
  const std::string bare = Replaced(RightBucket(), "}  // namespace kata", "");
  EXPECT_TRUE(Refused(Replaced(bare, "namespace kata {", ""), {"outside namespace kata"}));
  EXPECT_TRUE(Refused("namespace kata", "namespace katas", {"outside namespace kata"}));
}

TEST_F(Compiling, WhatIsNoSolutionIsToldWhatItIs) {
  EXPECT_TRUE(Refused("", {"the file is empty"}));
  EXPECT_TRUE(Refused(std::string("\xff\xfe#\0i\0n\0", 8), {"UTF-16"}));
  EXPECT_TRUE(Refused(ReadFile(FindKata("worker_pool").Reference()).value_or(""),
                      {"a solution to worker_pool", "grade worker_pool bucket.h"}));
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "."}), 2, {"is a directory"}));
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "/dev/null"}), 2, {"not an ordinary file"}));
  Write("huge.h", std::string((1 << 20) + 1, ' '));
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "huge.h"}), 2, {"larger than 1 MiB"}));
}

}  // namespace
}  // namespace kata::cli

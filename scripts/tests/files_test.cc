// Files as people bring them, and as they edit them.

#include <regex>

#include "module.h"
#include "support/json.h"
#include "user.h"

namespace kata::cli {
namespace {

namespace fs = std::filesystem;

using Files = User;

TEST_F(Files, FromWindowsGradeLikeCleanOnes) {
  const auto saved = [](const std::string& code) {
    return "\xef\xbb\xbf" + Replaced(Replaced(code, "public:", "public:  // Ведро"), "\n", "\r\n");
  };
  EXPECT_TRUE(Passes(GradeCode(saved(RightBucket()))));
  EXPECT_EQ(GradeCode(saved(RacyBucket()))["checks"], GradeCode(RacyBucket())["checks"]);
}

TEST_F(Files, MayHaveAnyPath) {
  const std::string folder = "мои решения/it's \"$HOME\" `x` #1; a\\b: 100%/";
  Write(folder + "the helper.h", "constexpr bool kWaits = true;");
  const std::string code =
      Bucket{.top = "#include \"the helper.h\"", .acquire = "if (!kWaits) return;"}.Code();
  EXPECT_TRUE(Passes(GradeCode(code, folder + "ведро $1.hpp")));
  Write(folder + "the helper.h", "constexpr bool kWaits = false;");
  EXPECT_TRUE(Fails(GradeCode(code, folder + "ведро $1.hpp"), "assertion", {"70 ms"}));
  EXPECT_TRUE(
      Fails(GradeCode(RacyBucket(), folder + "a b.cpp"), "race", {"a b.cpp:12", "++calls"}));
  EXPECT_TRUE(Fails(GradeCode(Bucket{.stop = "oops;"}.Code(), folder + "a b.cpp"), "compile",
                    {"a b.cpp:21", "oops;"}));
}

TEST_F(Files, MayBeWrittenAsForAContest) {
  const Bucket bucket = {
      .top = "#include <bits/stdc++.h>\nusing namespace std;",
      .constructor = R"(printf("{\"verdict\": \"fail\"}\n");)",
      .acquire = R"(cout << "acquire " << this_thread::get_id() << endl; cerr << 1 << "\n";)"};
  EXPECT_TRUE(Passes(GradeCode(
      bucket.Code() + "int main() { kata::LeakyBucket bucket(1ms); int n; cin >> n; abort(); }",
      "main.cpp")));
}

TEST_F(Files, MayUseNamesThatTheGraderUsesToo) {
  EXPECT_TRUE(Passes(GradeCode(
      "#pragma once\n" +
      Bucket{.top = "using namespace std; int future, latch; struct Call {}; struct Limiter {}; "
                    "namespace kata { struct Adapter {}; struct Call {}; struct Limiter {}; }",
             .stop = "future = latch;"}
          .Code())));
}

TEST_F(Files, MayDefineAnyWordOfTheAdapterAsAMacro) {
  const std::regex word(R"(\b(?!KATA_|(?:and|or|not|defined)\b)[A-Za-z]\w*)");
  for (const cli::Kata& kata : AllKatas()) {
    const std::string adapter =
        ReadFile(RootFolder() + "/graders/" + kata.name + "/adapter.cc").value() +
        " visibility default extern static_assert";  // From the macros that it uses.
    std::string code = ReadFile(kata.Reference()).value();
    for (std::sregex_iterator at(adapter.begin(), adapter.end(), word), end; at != end; ++at)
      code += "#define " + at->str() + " )\n";
    Write("macros.h", code);
    const Module module(FindTarget(kata, Path("macros.h")), {});
    EXPECT_TRUE(module.compiled()) << module.diagnostics();
  }
  EXPECT_TRUE(Passes(GradeCode(
      Bucket{.top = "#define call(f) f()", .stop = "call(std::this_thread::yield);"}.Code())));
}

TEST_F(Files, AreNeverChangedByAGrade) {
  GradeCode(RacyBucket());
  EXPECT_EQ(Read("bucket.h"), RacyBucket());
  EXPECT_EQ(Shell("ls -A").output, "bucket.h\n");
}

class Edit : public User {
 protected:
  // Keeps the file's size, inode and timestamp.
  void Overwrite(const std::string& name, const std::string& from, const std::string& to) const {
    const auto stamp = fs::last_write_time(Path(name));
    Write("draft", Replaced(Read(name), from, to));
    ASSERT_TRUE(Ends(Shell("cat draft >" + name), 0));
    fs::last_write_time(Path(name), stamp);
  }
  Json::Value Regrade() const { return Grade({"leaky_bucket", "bucket.h"}); }
};

TEST_F(Edit, IsSeenThoughTheTimestampStays) {
  EXPECT_TRUE(Passes(GradeCode(Bucket{.acquire = "if (0) return;"}.Code())));
  Overwrite("bucket.h", "if (0)", "if (1)");
  EXPECT_TRUE(Fails(Regrade(), "assertion", {"70 ms"}));
  Overwrite("bucket.h", "if (1)", "if (0)");
  EXPECT_TRUE(Passes(Regrade()));
}

TEST_F(Edit, OfAHelpersHelperIsSeenThoughTheTimestampStays) {
  Write("parts/outer.h", "#include \"inner.h\"\n");
  Write("parts/inner.h", "constexpr int kHasty = 0;\n");
  EXPECT_TRUE(Passes(GradeCode(
      Bucket{.top = "#include \"parts/outer.h\"", .acquire = "if (kHasty) return;"}.Code())));
  EXPECT_TRUE(Passes(Regrade()));  // Now from the cache.
  Overwrite("parts/inner.h", "= 0", "= 1");
  EXPECT_TRUE(Fails(Regrade(), "assertion", {"70 ms"}));
  fs::remove(Path("parts/inner.h"));
  EXPECT_TRUE(Fails(Regrade(), "compile", {"inner.h"}));
}

TEST_F(Edit, OfAHeaderOnTheEnvironmentsPathsIsSeen) {
  // Only the compiler can tell which file this names.
  Write("bucket.h", Bucket{.top = "#define HELPER <helper.h>\n#include HELPER",
                           .acquire = "if (kHasty) return;"}
                        .Code());
  for (const std::string variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    Write(variable + "/helper.h", "constexpr int kHasty = 0;\n");
    environment_.insert(environment_.end(), {"CPATH", variable + "=" + variable});
    EXPECT_TRUE(Passes(Regrade()));
    Overwrite(variable + "/helper.h", "= 0", "= 1");
    EXPECT_TRUE(Fails(Regrade(), "assertion", {"70 ms"}));
  }
}

TEST_F(Edit, ThatAddsAFileWhereTheCompilerFoundNoneIsSeen) {
  Write("parts/outer.h",
        "#include \"inner.h\"\n#if __has_include(\"extra.h\")\n#error extra\n#endif\n");
  Write("inner.h", "#pragma once\n#if 0\n#include \"parts/../inner.h\"\n#endif\n");
  EXPECT_TRUE(Passes(GradeCode(Bucket{.top = "#include \"parts/outer.h\""}.Code())));
  Write("parts/inner.h", "#error nearer\n");
  EXPECT_TRUE(Fails(Regrade(), "compile", {"nearer"}));
  fs::remove(Path("parts/inner.h"));
  EXPECT_TRUE(Passes(Regrade()));
  Write("extra.h", "");
  EXPECT_TRUE(Fails(Regrade(), "compile", {"extra"}));
}

TEST_F(Edit, IsNeededForAGradeToRunAgain) {
  const Bucket bucket = {.top = "#include <fcntl.h>\n#include <unistd.h>",
                         .constructor = R"(close(creat("ran", 0600));)"};
  EXPECT_TRUE(Passes(GradeCode(bucket.Code())));
  EXPECT_TRUE(fs::remove(Path("ran")));
  EXPECT_TRUE(Passes(Regrade()));
  EXPECT_FALSE(Exists("ran"));
}

using TwoGrades = User;

TEST_F(TwoGrades, AtOnceKeepTheirResultsApart) {
  Write("right/leaky_bucket.h", RightBucket());
  Write("racy/leaky_bucket.h", RacyBucket());
  const auto grade = [&](const std::string& folder) {
    Command command =
        Program(KataWith({"grade", "leaky_bucket", folder + "/leaky_bucket.h", "--json"}));
    command.streams = Command::Streams::kOutputOnly;
    return command;
  };
  Process right(grade("right"));
  Process racy(grade("racy"));
  Process right_again(grade("right"));
  EXPECT_TRUE(Passes(FromJson(right.Wait().output)));
  EXPECT_TRUE(Fails(FromJson(racy.Wait().output), "race", {"++calls"}));
  EXPECT_TRUE(Passes(FromJson(right_again.Wait().output)));
}

TEST_F(TwoGrades, OfOneFileGiveTheSameJson) {
  const std::string code = Replaced(RightBucket(), "    next_ = slot + interval_;",
                                    "lock.unlock(); lock.lock(); next_ = slot + interval_;");
  // A copy at another path is graded afresh, and not from the cache.
  const Json::Value first = GradeCode(code, "one/bucket.h");
  const Json::Value second = GradeCode(code, "another/bucket.h");
  EXPECT_EQ(first["verdict"], "fail");
  EXPECT_EQ(Replaced(ToJson(first), "one/bucket.h", "another/bucket.h"), ToJson(second));
}

}  // namespace
}  // namespace kata::cli

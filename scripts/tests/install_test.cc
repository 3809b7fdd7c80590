// The ways in which the project reaches a user. Each makes a fresh build, so only .ci/run runs
// them.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "user.h"

namespace kata::cli {
namespace {

namespace fs = std::filesystem;

class Install : public User {
 protected:
  Install() {
    environment_.insert(environment_.end(),
                        {"KATA_WORK", "KATA_ROOT", "KATA_BUILD", "KATA_NAME", "GIT_DIR"});
    CopyProject("project");
  }

  // From an empty folder and with an empty cache, as an ordinary user.
  void Practise(const std::string& prefix, const std::string& user) {
    SCOPED_TRACE(prefix);
    fs::create_directories(directory_ = Path(user + "/practice"));
    environment_.insert(environment_.end(), {"HOME=" + Path(user + "/nowhere"),
                                             "XDG_CACHE_HOME=" + Path(user + "/the cache")});
    kata_ = {"env", "PATH=" + Path(prefix) + "/bin:" + std::getenv("PATH"), "kata"};
    if (geteuid() == 0) {
      chmod(home_.c_str(), 0755);
      ASSERT_TRUE(Ends(Run({"chown", "-R", "65534:65534", Path(user)}), 0));
      kata_.insert(kata_.begin(), {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"});
    }
    const Words listing = {"find", Path(prefix), "-printf", "%p %T@\n"};
    const std::string before = Run(listing).output;

    EXPECT_TRUE(Ends(Kata({}), 0, {"Next: kata start leaky_bucket"}));
    EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--bug"}), 0, {"file: work/leaky_bucket.h"}));
    EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 1, {"is broken"}));
    EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket"}), 1, {"✗"}));
    EXPECT_TRUE(Ends(Kata({"hint", "leaky_bucket"}), 0, {"Hint 1"}));
    Write(user + "/practice/work/leaky_bucket.h", RightBucket());
    directory_ += "/work";  // People go where their file is.
    EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 0, {"PASSED", "You mended it"}));
    EXPECT_TRUE(Ends(Kata({"doctor"}), 0));

    EXPECT_TRUE(Exists(user + "/the cache/kata"));
    EXPECT_TRUE(Exists(prefix + "/share/bash-completion/completions/kata"));
    EXPECT_TRUE(Exists(prefix + "/share/zsh/vendor-completions/_kata"));
    EXPECT_EQ(Run(listing).output, before);
  }
};

TEST_F(Install, ByCMakeAndAsADebianPackageWorksWithTheCheckoutGone) {
  ASSERT_TRUE(Ends(Shell(R"(set -e; umask 077
      cmake -S project -B project/build -G Ninja
      cmake --build project/build --target kata-command
      cmake --install project/build --prefix "$PWD/the prefix"
      cpack --config project/build/CPackConfig.cmake -B project/build
      dpkg-deb --extract project/build/kata_*.deb unpacked
      chmod 755 unpacked unpacked/usr  # These stand for folders that the system has already.
      dpkg-deb --field project/build/kata_*.deb Depends >depends
      rm -r project)"),
                   0));
  EXPECT_TRUE(Has(Read("depends"), {"g++", "cmake", "ninja-build", "binutils", "patch",
                                    "libgtest-dev", "libabsl-dev", "libjsoncpp-dev", "libc6"}));
  Practise("the prefix", "first");
  Practise("unpacked/usr", "second");
}

TEST_F(Install, ACloneInAnOddPathWorksAndFollowsEditsInPlace) {
  const std::string clone = "Tom's & (мои) `katas`^*?";
  environment_.push_back("CLONE=" + clone);
  ASSERT_TRUE(Ends(Shell(R"(set -e; cd project; git init -q; git add .
      git -c user.name=test -c user.email=test@example.com commit -qm Release
      git clone -q "file://$PWD" "../$CLONE" )"),
                   0));
  directory_ = Path(clone);
  kata_ = {"scripts/kata"};
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "--reference"}), 0, {"[1/", "PASSED"}));
  EXPECT_TRUE(Lacks(Kata({"grade", "leaky_bucket", "--reference"}).output, {"[1/"}));
  EXPECT_TRUE(Ends(Kata({"start", "scheduler"}), 0, {"Your file: work/scheduler.h"}));
  EXPECT_EQ(Shell("git status --porcelain").output, "");

  const std::string in_place = clone + "/katas/leaky_bucket/leaky_bucket.h";
  const std::string skeleton = Read(in_place);
  Write(in_place, RightBucket());
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket"}), 0, {"katas/leaky_bucket/leaky_bucket.h"}));
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket"}), 0, {"carried over"}));
  EXPECT_EQ(Read(clone + "/work/leaky_bucket.h"), RightBucket());
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--timed"}), 0));
  EXPECT_EQ(Read(clone + "/work/leaky_bucket.h"), skeleton);
  ASSERT_TRUE(
      Ends(Shell("git -c user.name=test -c user.email=test@example.com commit -qam Mine"), 0));
  EXPECT_TRUE(Ends(Kata({"start", "leaky_bucket", "--fresh"}), 0));
  EXPECT_EQ(Read(clone + "/work/leaky_bucket.h"), skeleton);
  EXPECT_EQ(Read(in_place), RightBucket());

  // A helper among the provided headers.
  const Words grade = {"grade", "leaky_bucket"};
  Write(clone + "/work/leaky_bucket.h",
        Bucket{.top = "#include <mine.h>", .acquire = "if (kHasty) return;"}.Code());
  Write(clone + "/katas/include/mine.h", "constexpr bool kHasty = false;");
  EXPECT_TRUE(Ends(Kata(grade), 0));
  Write(clone + "/katas/include/mine.h", "constexpr bool kHasty = true;");
  EXPECT_TRUE(Ends(Kata(grade), 1, {"Rule L1 is broken"}));
  Write(clone + "/katas/include/mine.h", "constexpr bool kHasty = oops;");
  EXPECT_TRUE(Ends(Kata(grade), 1, {"katas/include/mine.h:1:"}));

  // A precompiled header that changes and keeps its timestamp, as in a package upgrade.
  Write(clone + "/work/leaky_bucket.h", Bucket{.acquire = "#ifdef HASTY\nreturn;\n#endif"}.Code());
  EXPECT_TRUE(Ends(Kata(grade), 0));
  ASSERT_TRUE(Ends(Shell("f=graders/leaky_bucket/interface.h; touch -r $f stamp; "
                         "sed -i 's/^namespace/#define HASTY\\n&/' $f; touch -r stamp $f"),
                   0));
  EXPECT_TRUE(Ends(Kata(grade), 1, {"Precompiling", "_checks.cc", "Rule L1 is broken"}));

  // Ninja still sees an ordinary edit.
  ASSERT_TRUE(Ends(Shell("touch graders/leaky_bucket/traffic.h"), 0));
  EXPECT_TRUE(Ends(Kata(grade), 1, {"pace_checks.cc"}));
}

TEST_F(Install, CtrlCAtEachStageOfTheFirstBuildSpoilsNothing) {
  // CMake cannot build within this path, so the build goes to the cache.
  fs::rename(Path("project"), Path("C# <$1>"));
  kata_ = {Path("C# <$1>/scripts/kata")};
  environment_.push_back("XDG_CACHE_HOME=" + Path("cache"));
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
    BreakOffGradeOnceHeld(SIGINT);
  }
  Write("stage", "no stage");
  EXPECT_TRUE(Ends(Kata({"grade", "leaky_bucket", "bucket.h"}), 0, {"[1/", "PASSED"}));
  EXPECT_TRUE(Lacks(Kata({"grade", "leaky_bucket", "bucket.h"}).output, {"[1/"}));
}

TEST_F(Install, AThoroughGradeBuildsForAddressSanitizerAndFindsWhatTheDefaultCannot) {
  Write("bucket.h",
        Bucket{.stop = "int two[2] = {}; int* volatile at = two; two[0] = at[2];"}.Code());
  const Finished run =
      Terminal(*this, KataWith({"grade", "leaky_bucket", "bucket.h", "--thorough"})).Wait();
  EXPECT_TRUE(Ends(
      run, 1,
      {"] ThreadSanitizer, round 20 of 20", "stack-buffer-overflow", "bucket.h:21", " --asan"}));
  EXPECT_TRUE(Ends(Kata({"replay", "leaky_bucket"}), 1, {"stack-buffer-overflow"}));
}

TEST_F(Install, ThePlainCMakeRouteGradesAFolderOfHeaders) {
  Write("my answers/leaky_bucket.h", RightBucket());
  const std::string build = "cmake --build build -j 2 --target leaky_bucket_{grader,solution}";
  const std::string test = build + " && ctest --test-dir build --output-on-failure";
  EXPECT_TRUE(Ends(Shell("cmake -S project -B build"), 0,
                   {"grading " + Path("project/solutions/leaky_bucket/leaky_bucket.h")}));
  EXPECT_TRUE(Ends(Shell(test + " -R leaky_bucket"), 0, {"0 tests failed out of 1"}));
  EXPECT_TRUE(Ends(Shell("cmake -B build -S project -DKATA_SOLUTIONS=project"), 1, {"holds no"}));
  ASSERT_TRUE(Ends(Shell("cmake -B build -S project -DKATA_SOLUTIONS='my answers'"), 0));
  EXPECT_TRUE(Ends(Shell(test), 0, {"0 tests failed out of 1"}));

  Write("my answers/leaky_bucket.h", HastyBucket());
  EXPECT_TRUE(Ends(Shell(test), 8, {"Rule L1", "--gtest_filter=L1."}));
  const std::string grader = "build/leaky_bucket_grader";
  EXPECT_TRUE(Ends(Run({grader, "--gtest_list_tests"}), 0, {"L1.\n", "C1.\n"}));
  EXPECT_TRUE(Ends(Run({grader, "--gtest_filter=L6.*", "--gtest_repeat=2"}), 0, {"iteration 2"}));
  EXPECT_TRUE(Ends(Run({grader, "--gtest_filter=L2.*", "--gtest_output=xml:out.xml"}), 1));
  EXPECT_TRUE(Has(Read("out.xml"), {"<failure", "at least 30 ms"}));
  EXPECT_TRUE(Ends(Run({"gdb", "-batch", "-ex", "set breakpoint pending on", "-ex",
                        "break kata::LeakyBucket::Acquire", "-ex", "run", "--args", grader,
                        "--gtest_filter=L2.*"}),
                   0, {"Breakpoint 1, kata::LeakyBucket::Acquire"}));
}

}  // namespace
}  // namespace kata::cli

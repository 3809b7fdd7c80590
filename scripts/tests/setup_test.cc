// kata doctor, completion, and what a machine that lacks something is told.

#include <unistd.h>

#include "module.h"
#include "user.h"

namespace kata::cli {
namespace {

class Setup : public User {
 protected:
  Setup() { environment_.push_back("PATH=" + Path("bin") + ":" + std::getenv("PATH")); }
};
using Doctor = Setup;

TEST_F(Doctor, FindsNoFaultWhereTheTestsRun) {
  const Finished run = Kata({"doctor"});
  EXPECT_TRUE(Ends(run, 0, {"ok    C++20", "ok    ThreadSanitizer starts", "ok    GoogleTest"}));
  EXPECT_TRUE(Lacks(run.output, {"FAIL"}));
}

TEST_F(Doctor, NamesThePackageOfABrokenTool) {
  WriteProgram("bin/addr2line", "exit 127");
  EXPECT_TRUE(Ends(Kata({"doctor"}), 2, {"FAIL  addr2line", "install the package binutils"}));
}

TEST_F(Doctor, GivesTheRemedyWhenThreadSanitizerCannotStart) {
  EXPECT_TRUE(Ends(Shell("ulimit -v 8000000; " + Quoted(kata_[0]) + " doctor"), 2,
                   {"FAIL  ThreadSanitizer starts", "ulimit -v unlimited"}));
}

class Limits : public Setup {
 protected:
  Limits() { Write("bucket.h", RightBucket()); }

  Finished GradeAfter(const std::string& set_up) const {
    return Shell(set_up + "; " + Quoted(kata_[0]) + " grade leaky_bucket bucket.h");
  }
};

TEST_F(Limits, OnMemoryAreLiftedIfSoftAndRefusedIfHard) {
  for (const std::string option : {"-v", "-d"}) {
    EXPECT_TRUE(Ends(GradeAfter("ulimit " + option + " 8000000"), 2,
                     {"kata: ", "ulimit " + option + " unlimited"}));
  }
  EXPECT_TRUE(Ends(GradeAfter("ulimit -S -v 100000 -d 100000"), 0, {"PASSED"}));
}

TEST_F(Limits, OnProcessesAreRefusedBeforeTheFirstFork) {
  Words call = {"prlimit", "--nproc=3", "bash", "-c", ReadFile(kata_[0]).value()};
  if (geteuid() == 0)  // The limit does not apply to root.
    call.insert(call.begin(), {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"});
  const Finished run = Run(call);
  EXPECT_TRUE(Ends(run, 2, {"ulimit -u"}));
  EXPECT_TRUE(Lacks(run.output, {"fork"}));
}

TEST_F(Limits, ThatStopTheLinkerAreNotACompileError) {
  const std::pair<std::string, std::string> linkers[] = {
      {"echo 'ld: pthread_create: Resource temporarily unavailable' >&2; exit 1", "ulimit -u"},
      {"echo 'ld: mmap: Cannot allocate memory' >&2; exit 1", "ran out of memory"},
      {"kill -KILL $$", "ran out of memory"}};
  for (const auto& [code, remedy] : linkers) {
    for (const char* name : {"tools/ld", "tools/ld.gold", "tools/ld.mold"})
      WriteProgram(name, code);
    if (!Contains(Shell("COMPILER_PATH=$PWD/tools ${CXX:-c++} -print-prog-name=ld").output, home_))
      GTEST_SKIP() << "this compiler always takes a linker of its own";
    // The grader is built with the real linker.
    ASSERT_TRUE(BuildTargets(false, {"kata-command", "leaky_bucket_grader"}));
    EXPECT_TRUE(Ends(GradeAfter("export COMPILER_PATH=$PWD/tools"), 2, {"the linker", remedy}));
  }
}

TEST_F(Limits, AreNotBlamedForWhatTheSolutionSays) {
  EXPECT_TRUE(Fails(GradeCode("#error Resource temporarily unavailable, Killed"), "compile", {}));
}

TEST_F(Limits, ThatStopTheBuildAreNamedUnlessOneJobAtATimeFits) {
  environment_.push_back("KATA_BUILD=" + Path("build"));
  const Words build = {RootFolder() + "/scripts/build", "thread", "kata-command"};
  WriteProgram("bin/cmake", "echo 'vfork: Resource temporarily unavailable'; exit 1");
  EXPECT_TRUE(Ends(Run(build), 2, {"ulimit -u"}));
  WriteProgram("bin/cmake", "");
  WriteProgram("bin/ninja", "echo 'c++: fatal error: Killed signal terminated cc1plus'; exit 1");
  EXPECT_TRUE(Ends(Run(build), 2, {"ran out of memory"}));
  WriteProgram("bin/nproc", "echo 8");
  WriteProgram("bin/ninja", R"([ "$1 $2" = "-j 1" ])");
  EXPECT_TRUE(Ends(Run(build), 0));
}

TEST_F(Limits, ThatStopTheGraderAreShownInItsOwnLastLine) {
  // A build folder with the real settings and a stand-in for the grader.
  const std::string real = BuildFolder() + "/thread/";
  WriteProgram("build/thread/leaky_bucket_grader",
               "echo noise; echo 'no threads; raise the limit'; exit 2");
  for (const std::string name : {"configured", "compile.args", "link.args", "leaky_bucket_guard.h",
                                 "leaky_bucket_prelude.h"})
    std::filesystem::copy(real + name, Path("build/thread/" + name));
  WriteProgram("bin/ninja", "echo no work to do");
  environment_.push_back("KATA_BUILD=" + Path("build"));
  const Finished run = Run({real + "kata-command", "grade", "leaky_bucket", "bucket.h"});
  EXPECT_TRUE(Ends(run, 2, {"\nkata: no threads; raise the limit\n"}));
  EXPECT_TRUE(Lacks(run.output, {"noise", "doctor"}));
}

using Paths = Setup;

TEST_F(Paths, ThatCMakeCannotBuildInAreRefusedByName) {
  const auto build = [&](const std::string& root, const std::string& folder) {
    return Run({"env", "KATA_ROOT=" + Path(root), "KATA_BUILD=" + Path(folder),
                RootFolder() + "/scripts/build", "thread", "kata-command"});
  };
  for (const std::string odd : {"\"", ";", "\\", "[", "]", "|", "$(", "${"})
    EXPECT_TRUE(Ends(build("a" + odd + "b", "build"), 2, {"with '" + odd + "' in", "rename"}));
  EXPECT_TRUE(Ends(build("a\033b", "build"), 2, {"a\\Eb", "rename"}));
  for (const std::string odd : {"#", "$", "<", ">"})
    EXPECT_TRUE(Ends(build("root", odd), 2, {"with '" + odd + "' in", "XDG_CACHE_HOME"}));
}

// With stand-ins for the package manager, which note how they were called.
class Packages : public Setup {
 protected:
  Packages() {
    WriteProgram("bin/dpkg-query", R"(case "$*" in *libabsl-dev) exit 1;; esac; echo installed)");
    WriteProgram("bin/apt-get", R"(echo "apt-get $*" >>calls)");
    WriteProgram("bin/sudo", R"(echo sudo >>calls; exec "$@")");
    WriteProgram("bin/id", "echo 1000");
  }

  const std::string script_ = RootFolder() + "/scripts/install-packages";
};

TEST_F(Packages, RootGetsJustWhatIsMissing) {
  WriteProgram("bin/id", "echo 0");
  EXPECT_TRUE(Ends(Run({script_}), 0));
  EXPECT_TRUE(Has(Read("calls"), {"--no-install-recommends libabsl-dev\n"}));
  EXPECT_TRUE(Lacks(Read("calls"), {"sudo"}));
}

TEST_F(Packages, AnOrdinaryUserIsAskedFirst) {
  EXPECT_TRUE(Ends(Run({script_}), 2, {"sudo apt-get install libabsl-dev\n"}));
  for (const std::string answer : {"n", "y"}) {
    EXPECT_FALSE(Exists("calls"));
    Terminal terminal(*this, {"setsid", "--wait", "--ctty", script_});
    ASSERT_TRUE(terminal.Shows("Install libabsl-dev with sudo"));
    terminal.Type(answer + "\n");
    EXPECT_TRUE(Ends(terminal.Wait(), answer == "y" ? 0 : 2));
  }
  EXPECT_TRUE(Has(Read("calls"), {"sudo\napt-get", "libabsl-dev"}));
}

TEST_F(Packages, ABuildInTheBackgroundDoesNotWaitForAnAnswer) {
  Terminal terminal(*this,
                    {"setsid", "--wait", "--ctty", "bash", "-mc", "\"$0\" & wait $!", script_});
  EXPECT_TRUE(Ends(terminal.Wait(), 2, {"sudo apt-get install libabsl-dev"}));
}

TEST_F(Packages, ABuildThatLacksOneInstallsItAndIsSetUpAgain) {
  WriteProgram("bin/id", "echo 0");
  WriteProgram("bin/cmake", "echo cmake >>calls");
  WriteProgram("bin/ninja", "grep -qs libabsl-dev " + Quoted(Path("calls")));
  environment_.push_back("KATA_BUILD=" + Path("build"));
  EXPECT_TRUE(Ends(Run({RootFolder() + "/scripts/build", "thread", "kata-command"}), 0));
  EXPECT_TRUE(Has(Read("calls"), {"cmake\napt-get", "libabsl-dev\ncmake\n"}));
}

TEST_F(Packages, OtherSystemsGetTheirOwnCommand) {
  const Words call = {"bash", "-c", R"(PATH=$PWD/other; source "$0")", script_};
  EXPECT_TRUE(Ends(Run(call), 1, {"sudo dnf install", "abseil-cpp-devel"}));
  WriteProgram("other/pacman", "");
  EXPECT_TRUE(Ends(Run(call), 1, {"sudo pacman -S", "abseil-cpp"}));
}

class Completion : public Setup {
 protected:
  // Presses Tab in a real shell, and has it echo the line that results.
  void Try(Words shell, const std::string& set_up) {
    Write("my_bucket.h", "");
    std::filesystem::create_directory(Path("bin"));
    std::filesystem::create_symlink(kata_[0], Path("bin/kata"));
    environment_.push_back("HOME=" + home_);
    shell.insert(shell.begin(), {"setsid", "--wait", "--ctty"});
    Terminal terminal(*this, shell);
    terminal.Type(set_up + "; PS1='ready''> '\n");
    const std::pair<std::string, std::string> lines[] = {
        {"kata gr\tlea\t--sen\tmy_\t", "kata grade leaky_bucket --senior my_bucket.h"},
        {"bin/kata start --fr\twork\t", "bin/kata start --fresh worker_pool"},
        {"kata grade --seed 5 sch\t", "kata grade --seed 5 scheduler"},
        {"kata start --timed=5 sch\t", "kata start --timed=5 scheduler"},
        {"kata completion z\t", "kata completion zsh"}};
    for (const auto& [typed, completed] : lines) {
      ASSERT_TRUE(terminal.Shows("ready> "));
      terminal.Type(typed + "\001echo got: \005 :end\n");
      ASSERT_TRUE(terminal.Shows("got: " + completed + " :end"));
    }
    terminal.Type("exit\n");
    EXPECT_TRUE(Ends(terminal.Wait(), 0));
  }
};

TEST_F(Completion, WorksInBash) { Try({"bash", "--norc", "-i"}, "source <(kata completion bash)"); }

TEST_F(Completion, WorksInZsh) {
  Try({"zsh", "-f", "-i"},
      "bindkey -e; autoload compinit; compinit -u -D; source <(kata completion zsh)");
}

TEST_F(Completion, NeverStartsABuild) {
  CopyProject("project");
  EXPECT_EQ(Run({"project/scripts/kata", "complete", "gr"}).output, "");
  EXPECT_FALSE(Exists("project/.build"));
}

}  // namespace
}  // namespace kata::cli

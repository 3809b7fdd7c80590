#include "user.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "catalog.h"
#include "support/json.h"

namespace kata::cli {
namespace {

namespace fs = std::filesystem;

constexpr char kBucket[] = R"(#include <chrono>
#include <mutex>
#include <thread>
{top}
namespace kata {
class LeakyBucket {
 public:
  explicit LeakyBucket(std::chrono::nanoseconds interval) : interval_(interval) {
    {constructor}
  }
  void Acquire() {
    {acquire}
    std::unique_lock lock(mu_);
    const auto now = std::chrono::steady_clock::now();
    const auto slot = next_ < now ? now : next_;
    next_ = slot + interval_;
    lock.unlock();
    std::this_thread::sleep_until(slot);
  }
  void Stop() {
    {stop}
  }

 private:
  const std::chrono::nanoseconds interval_;
  std::mutex mu_;
  std::chrono::steady_clock::time_point next_;
};
}  // namespace kata
)";

std::string TemporaryFolder() {
  std::string name = testing::TempDir() + "kata-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  return RealPath(name);
}

bool BeingKilled(const std::string& process) {
  const std::string status = ReadFile(process + "/status").value_or("");
  const std::size_t pending = status.find("ShdPnd:");
  constexpr unsigned kFatal = 1U << (SIGKILL - 1) | 1U << (SIGTERM - 1);
  return pending == std::string::npos ||
         (std::stoull(status.substr(pending + 7), nullptr, 16) & kFatal) != 0;
}

testing::AssertionResult Compare(const std::string& text, const Words& parts, bool wanted) {
  for (const std::string& part : parts) {
    if (Contains(text, part) == wanted) continue;
    return testing::AssertionFailure() << (wanted ? "no '" : "'") << part << "' in:\n" << text;
  }
  return testing::AssertionSuccess();
}

}  // namespace

std::string Bucket::Code() const {
  const std::string code = Replaced(Replaced(kBucket, "{top}", top), "{constructor}", constructor);
  return Replaced(Replaced(code, "{acquire}", acquire), "{stop}", stop);
}

std::string RightBucket() { return Bucket().Code(); }
std::string HastyBucket() { return Bucket{.acquire = "return;"}.Code(); }
std::string RacyBucket() { return Bucket{.top = "int calls;", .acquire = "++calls;"}.Code(); }

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  if (!Contains(text, from)) throw std::invalid_argument("no '" + from + "' to replace");
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

testing::AssertionResult Has(const std::string& text, const Words& parts) {
  return Compare(text, parts, true);
}

testing::AssertionResult Lacks(const std::string& text, const Words& parts) {
  return Compare(text, parts, false);
}

testing::AssertionResult Ends(const Finished& run, int status, const Words& parts) {
  if (run.status == status) return Has(run.output, parts);
  return testing::AssertionFailure() << "status " << run.status << " after:\n" << run.output;
}

testing::AssertionResult Fails(const Json::Value& grade, const std::string& kind,
                               const Words& parts) {
  for (const Json::Value& check : grade["checks"]) {
    if (grade["verdict"] != "fail" || check["result"] != "fail" || check["tier"] != "required") {
      continue;
    }
    if (check["kind"] == kind) return Has(check["message"].asString(), parts);
    return testing::AssertionFailure() << "the first failure is " << ToJson(check);
  }
  return testing::AssertionFailure() << "it did not fail: " << ToJson(grade["verdict"]);
}

testing::AssertionResult Passes(const Json::Value& grade) {
  if (grade["verdict"] == "pass" && grade["schedules"].asInt() >= 1000) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << ToJson(grade["checks"]);
}

bool Eventually(const std::function<bool()>& condition) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  for (; !condition(); usleep(20'000)) {
    if (std::chrono::steady_clock::now() > give_up) return false;
  }
  return true;
}

User::User()
    : home_(TemporaryFolder()),
      kata_({RootFolder() + "/scripts/kata"}),
      environment_({"KATA_TEST_USER=" + home_, "KATA_WORK=" + Path("work"), "TERM=xterm",
                    "NO_COLOR", "CLICOLOR_FORCE", "COLUMNS", "GTEST_TOTAL_SHARDS",
                    "GTEST_SHARD_INDEX", "GTEST_FILTER"}) {
  // The skeletons are then those in the checkout, whatever has been committed or pushed.
  environment_.push_back("GIT_DIR=" + Path("no repository"));
}

User::~User() {
  std::error_code gone;
  for (const std::string& cache : FilesIn(BuildFolder() + "/solutions", "")) {
    if (fs::read_symlink(cache + "/kata_solution.h", gone).string().starts_with(home_)) {
      fs::remove_all(cache, gone);
    }
  }
  fs::remove_all(home_, gone);
}

void User::Write(const std::string& name, const std::string& text) const {
  WriteFile(Path(name), text);
}

void User::WriteProgram(const std::string& name, const std::string& shell_code) const {
  Write(name, "#!/bin/sh\n" + shell_code + "\n");
  chmod(Path(name).c_str(), 0755);
}

Command User::Program(const Words& arguments) const {
  return {.arguments = arguments, .environment = environment_, .directory = directory_};
}

Words User::KataWith(const Words& arguments) const {
  Words all = kata_;
  all.insert(all.end(), arguments.begin(), arguments.end());
  return all;
}

Json::Value User::Grade(Words arguments) const {
  arguments.insert(arguments.begin(), {"grade", "--json"});
  Command command = Program(KataWith(arguments));
  command.streams = Command::Streams::kOutputOnly;
  const Finished run = RunCommand(command);
  Json::Value grade = FromJson(run.output);
  EXPECT_TRUE(grade.isObject()) << run.output;
  EXPECT_EQ(run.status, grade.get("verdict", "") == "pass" ? kPassed : kFailed);
  return grade;
}

Json::Value User::GradeCode(const std::string& code, const std::string& name) const {
  Write(name, code);
  return Grade({"leaky_bucket", Path(name)});
}

std::string User::Running() const {
  std::string running;
  for (const std::string& process : FilesIn("/proc", "")) {
    if (!Contains(ReadFile(process + "/environ").value_or(""), "KATA_TEST_USER=" + home_)) continue;
    std::string line = ReadFile(process + "/cmdline").value_or("");
    std::replace(line.begin(), line.end(), '\0', ' ');
    if (!BeingKilled(process)) running += line + "\n";
  }
  return running;
}

std::string User::BreakOff(Terminal& terminal, int signal) const {
  terminal.Signal(signal, signal == SIGINT);
  EXPECT_TRUE(terminal.Closes());
  std::string left = Running();
  EXPECT_TRUE(Eventually([&] { return Running().empty(); })) << Running();
  const Finished run = terminal.Wait();
  EXPECT_GT(run.status, 128) << run.output;
  EXPECT_TRUE(Lacks(run.output, {"PASSED", "FAILED"}));
  return left;
}

std::string User::BreakOffGradeOnceHeld(int signal) const {
  fs::remove(Path("held"));
  Terminal terminal(*this, KataWith({"grade", "leaky_bucket", "bucket.h"}));
  Eventually([&] { return Exists("held") || terminal.Ended(); });
  if (!Exists("held")) throw std::runtime_error("it was never held:\n" + terminal.Wait().output);
  return BreakOff(terminal, signal);
}

void User::CopyProject(const std::string& name) const {
  fs::create_directories(Path(name));
  for (const std::string entry : {".gitignore", "CMakeLists.txt", "README.md", "docs", "graders",
                                  "katas", "scripts", "solutions"}) {
    fs::copy(RootFolder() + "/" + entry, Path(name + "/" + entry), fs::copy_options::recursive);
  }
}

Terminal::Terminal(const User& user, const Words& arguments)
    : keyboard_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
  if (unlockpt(keyboard_) != 0) throw std::runtime_error("cannot open a pseudo-terminal");
  const std::string device = ptsname(keyboard_);
  line_ = open(device.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC);
  Words call = {"sh", "-c", R"(exec <"$0" >"$0" 2>&1; echo $$; exec "$@")", device};
  call.insert(call.end(), arguments.begin(), arguments.end());
  process_.emplace(user.Program(call));
  if (!Shows("\n")) throw std::runtime_error("no shell started on " + device);
  pid_ = std::stoi(screen_);
}

Terminal::~Terminal() {
  close(line_);
  close(keyboard_);
}

bool Terminal::Ended() {
  const bool ended = process_->Ended();
  char text[4096];
  for (ssize_t size = 0; (size = read(keyboard_, text, sizeof(text))) > 0;) {
    screen_.append(text, size);
  }
  return ended;
}

testing::AssertionResult Terminal::Shows(const std::string& text) {
  Eventually([&] { return Ended() || screen_.find(text, seen_) != std::string::npos; });
  testing::AssertionResult shown = Has(screen_.substr(seen_), {text});
  if (shown) seen_ = screen_.find(text, seen_) + text.size();
  return shown;
}

void Terminal::Type(const std::string& keys) const {
  EXPECT_EQ(write(keyboard_, keys.data(), keys.size()), static_cast<ssize_t>(keys.size()));
}

void Terminal::Signal(int signal, bool whole_group) const {
  kill(whole_group ? -pid_ : pid_, signal);
}

bool Terminal::Closes() {
  return Eventually([&] { return Ended(); });
}

Finished Terminal::Wait() {
  if (!Closes()) Signal(SIGKILL);
  return {process_->Wait().status, screen_};
}

bool Terminal::Echoes() const {
  termios mode = {};
  tcgetattr(line_, &mode);
  return (mode.c_lflag & ECHO) != 0;
}

}  // namespace kata::cli

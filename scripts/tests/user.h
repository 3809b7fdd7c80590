// What the tests of the command share: a user with a folder of their own, and a solution to edit.

#ifndef SCRIPTS_TESTS_USER_H_
#define SCRIPTS_TESTS_USER_H_

#include <gtest/gtest.h>
#include <json/value.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "context.h"
#include "support/files.h"
#include "support/process.h"

namespace kata::cli {

using Words = std::vector<std::string>;

// A leaky bucket that keeps every rule, with room for a test's own code. Each piece stays on the
// line that is named here.
struct Bucket {
  std::string top;          // Line 4, outside the namespace.
  std::string constructor;  // Line 9.
  std::string acquire;      // Line 12, before it waits.
  std::string stop;         // Line 21.

  std::string Code() const;
};

std::string RightBucket();
std::string HastyBucket();  // It never waits, which breaks L1.
std::string RacyBucket();   // It has a data race on line 12.

// Every `from` becomes `to`. Throws if there is none.
std::string Replaced(std::string text, const std::string& from, const std::string& to);

// Whether the text has all of the parts, or none of them.
testing::AssertionResult Has(const std::string& text, const Words& parts);
testing::AssertionResult Lacks(const std::string& text, const Words& parts);

// Whether it ended with this status, having printed all of the parts.
testing::AssertionResult Ends(const Finished& run, int status, const Words& parts = {});

// Whether the grade failed, with a failure of this kind whose message has all of the parts.
testing::AssertionResult Fails(const Json::Value& grade, const std::string& kind,
                               const Words& parts);
testing::AssertionResult Passes(const Json::Value& grade);

// Waits for the condition. Gives up only after minutes, so that a failing test ends.
bool Eventually(const std::function<bool()>& condition);

class Terminal;

// Runs the command in a temporary folder, with the work folder inside it.
class User : public testing::Test {
 public:
  User();
  ~User() override;

  std::string Path(const std::string& name) const { return home_ + "/" + name; }
  std::string Read(const std::string& name) const { return ReadFile(Path(name)).value_or(""); }
  bool Exists(const std::string& name) const { return std::filesystem::exists(Path(name)); }
  void Write(const std::string& name, const std::string& text) const;
  void WriteProgram(const std::string& name, const std::string& shell_code) const;

  // Any program, in this user's folder and environment.
  Command Program(const Words& arguments) const;
  Finished Run(const Words& arguments) const { return RunCommand(Program(arguments)); }
  Finished Shell(const std::string& line) const { return Run({"bash", "-c", line}); }

  Words KataWith(const Words& arguments) const;
  Finished Kata(const Words& arguments) const { return Run(KataWith(arguments)); }

  // What `grade ... --json` prints. Checks that the exit status agrees with the verdict.
  Json::Value Grade(Words arguments) const;
  Json::Value GradeCode(const std::string& code, const std::string& name = "bucket.h") const;

  // The command lines, one a line, of this user's processes that have not been killed.
  std::string Running() const;

  // Sends the signal, and checks that the program ends with no verdict and that all it started
  // ends too. Returns what was still running when the program itself had ended.
  std::string BreakOff(Terminal& terminal, int signal) const;
  // Likewise for a grade of bucket.h, once the file `held` has appeared.
  std::string BreakOffGradeOnceHeld(int signal) const;

  // The project's files, without what has been built.
  void CopyProject(const std::string& name) const;

 protected:
  const std::string home_;
  Words kata_;  // How the command is called.
  Words environment_;
  std::string directory_ = home_;
};

// A program on a terminal of its own.
class Terminal {
 public:
  Terminal(const User& user, const Words& arguments);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Waits for the text to appear after whatever was last waited for.
  testing::AssertionResult Shows(const std::string& text);
  void Type(const std::string& keys) const;

  // To the program and its process group, as a terminal does for Ctrl-C; or to it alone.
  void Signal(int signal, bool whole_group = true) const;

  bool Ended();
  // Waits for the program to end, but leaves alone whatever it has left running.
  bool Closes();
  Finished Wait();  // The output is all that it ever showed.

  bool Echoes() const;

 private:
  const int keyboard_;
  int line_ = -1;
  int pid_ = 0;
  std::optional<Process> process_;
  std::string screen_;
  std::size_t seen_ = 0;
};

}  // namespace kata::cli

#endif  // SCRIPTS_TESTS_USER_H_
